"""The contract that every kind of system keeps, shown with a guard that can see a person."""

from contextlib import closing
from functools import cache

import pytest

from cobot_test.campaign.plan import load_plan
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.cell.assembly import installation_of
from cobot_test.world.systems.commands import checked_command
from cobot_test.world.systems.system import Informed, Remote

APPROACH = Scenario({"human_wait": 0.5, "human_speed": 1.0, "robot_wait": 0, "robot_speed": 0.2})


@cache
def approach():
    """Each frame of a person who walks up to the arm, with where they truly are."""
    settings = {"subject.max_seconds": 3, "subject.system.perception": "ideal"}
    plan = load_plan(overrides=settings)
    with closing(plan.campaign.subject.build(plan.user_files)) as cell:
        outcome, trace = cell.record(APPROACH, 0)
    assert outcome.measures["exposed"]
    pairs = zip(trace.sensors, trace.moments, strict=True)
    return [
        (sensors, moment.snapshot.truth.people["person"].capsules)
        for sensors, moment in pairs
        if sensors
    ]


def answers(plan, system, frames):
    """One episode, with the calls that the closed loop makes."""
    installation = installation_of(plan.campaign.subject, 0)
    system.reset(installation)
    if isinstance(system, Remote):
        system.prepare(frames[0][0])
    try:
        commands = []
        for sensors, person in frames:
            if isinstance(system, Informed):
                system.reveal(person)
            answer = system.step(sensors)
            commands.append(checked_command(answer, "guard", len(installation.joint_names)))
        return commands
    finally:
        getattr(system, "release", lambda: None)()


def assert_contract(plan):
    """`plan` is a campaign on the shipped cell, with the guard."""
    frames, system = approach(), plan.campaign.subject.system.build(plan.user_files, True)
    try:
        first = answers(plan, system, frames)
        answers(plan, system, frames[:-7])
        again = answers(plan, system, frames)
    finally:
        getattr(system, "close", lambda: None)()
    stamps, scales = [sensors.stamp for sensors, _ in frames], [c.scale for c in first]
    assert [c.stamp for c in first] == pytest.approx(stamps), "not the stamps of the frames"
    assert max(scales[:20]) == 1, "it holds the arm while the person is far"
    assert scales[-1] == 0, "it does not stop for the person"
    assert [c.scale for c in again] == scales, "an episode that was cut short reached the next"
