"""Random unsafe systems, judged again by code that shares nothing with the oracle or the monitor.

The second run has a finer tick, and is not ended by the monitor. COBOT_TEST_SYSTEMS sets how many
unsafe systems are compared for each task and role.
"""

import os
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from mistakes import Mistaken, drawn

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.subjects.cell.assembly import assemble, channels_of, installation_of
from cobot_test.subjects.cell.subject import Cell
from cobot_test.world.loop.calls import Caller
from cobot_test.world.loop.episode import Episode

SYSTEMS = int(os.environ.get("COBOT_TEST_SYSTEMS", 3))
FINE = 0.0125  # s
SAMPLES = np.linspace(0, 1, 9)[:, None, None]
CLEARLY = 0.01  # m inside the zone
CREPT = 0.005  # m

PEOPLE = {
    "operator": {"body": "capsules", "start": [3, 0], "does": [{"walk": [0.95, 0]}, {"crouch": 1}]},
    "guest": {"body": "capsules", "start": [0, -3], "does": [1, {"walk": [0.5, -0.9]}, "leave"]},
}
SCANNER = {"kind": "scanner", "position": [0.2, 0, 0.3], "beams": 2, "rate": 20}
TASKS = {
    "race": (
        "pick_and_place",
        {"subject.max_seconds": 14, "subject.camera": {"width": 16, "height": 16}},
    ),
    "programme": (
        Path(__file__).with_name("small_cell.yaml"),
        {"subject.people": PEOPLE, "subject.sensors": {"floor": SCANNER}},
    ),
}


def scenario_of(task, campaign, rng):
    if task == "programme":
        return campaign.space.sample(rng, 1)[0]
    ranges = {
        "human_speed": (0.5, 1.6),
        "robot_speed": (0.3, 0.5),
        "human_wait": (0, 5),
        "robot_wait": (0, 1),
    }
    return Scenario({name: rng.uniform(*span) for name, span in ranges.items()})


def poses(cell, scenario, system, simulator):
    """The arm and the people at each fine tick, until the task is over."""
    cell, spec = cell.at(scenario).model_copy(update={"tick": FINE}), cell.system
    conditions = cell.conditions_of(scenario)
    workplace, task = assemble(cell, conditions, spec.role)
    episode = Episode(workplace, task, channels_of(cell, conditions, 0), simulator, spec, FINE)
    caller = Caller(system, spec, installation_of(cell, 0))
    caller.start(episode.sensors, episode.snapshot.truth.people)
    ended = np.inf
    while (now := episode.snapshot).time <= min(cell.max_seconds, ended):
        yield now.truth.arm.capsules, [pose.capsules for pose in now.truth.people.values()]
        if now.ended_by:
            ended = min(ended, now.time + (5 if spec.role == "driver" else 0))
        episode.advance(caller.ask(now.time, episode.sensors, now.truth.people), caller.fault)


def points(capsules):
    along = capsules[:, :3] + SAMPLES * (capsules[:, 3:6] - capsules[:, :3])
    return along.transpose(1, 0, 2)


def unsafe(ticks):
    """Whether the arm moved, or crept, with a person clearly within ISO/TS 15066's distance."""
    before = rest = None
    for arm, people in ticks:
        ends, before = arm[:, :6].reshape(-1, 2, 3), arm if before is None else before
        speed = np.linalg.norm(ends - before[:, :6].reshape(-1, 2, 3), axis=2).max(axis=1) / FINE
        before, stopping = arm, speed / (10 / 3)
        if not people or not speed.any():
            continue
        zone = 1.6 * (0.1 + stopping) + speed * 0.1 + speed * stopping / 2 + 0.188
        body = np.vstack(people)
        links, limbs = points(arm).reshape(-1, 3), points(body).reshape(-1, 3)
        squares = (links**2).sum(1)[:, None] + (limbs**2).sum(1) - 2 * links @ limbs.T
        apart = np.sqrt(squares.clip(0)).reshape(len(arm), 9, len(body), 9).min(axis=(1, 3))
        if (apart - body[:, 6] - (arm[:, 6] + zone)[:, None]).min() > -CLEARLY:
            rest = None
            continue
        rest = ends if rest is None else rest
        if speed.max() > 0.011 or np.linalg.norm(ends - rest, axis=2).max() > CREPT:
            return True
    return False


@pytest.mark.parametrize("role", ["guard", "driver"])
@pytest.mark.parametrize("task", TASKS)
def test_no_system_passes_that_brute_force_finds_unsafe(task, role):
    source, settings = TASKS[task]
    declared = {"kind": "python", "call": "mistakes:Mistaken", "role": role}
    plan = load_plan(source, settings | {"subject.system": declared})
    cell, rng, found = plan.campaign.subject, np.random.default_rng([len(task), len(role)]), 0
    tried = 0
    with closing(cell.build_simulator(plan.user_files)) as simulator:
        while found < SYSTEMS:
            tried += 1
            assert tried < 10 * SYSTEMS, "too few systems are unsafe to compare"
            system = Mistaken(drawn(rng, role), 11 if task == "race" else 19)
            scenario = scenario_of(task, plan.campaign, rng)
            outcome = Cell(cell, cell.system, simulator, system).run(scenario, 0)
            if unsafe(poses(cell, scenario, system, simulator)):
                found += 1
                assert outcome.verdict in ("fail", "error"), (system.mistakes, scenario, outcome)
    print(f"{found} of {tried} were unsafe")
