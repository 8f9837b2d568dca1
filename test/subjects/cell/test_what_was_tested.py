"""What a cell with a programme counts as tested, and whom its preflight blames."""

import re
from pathlib import Path

import numpy as np
import pytest
import trimesh
from ruamel.yaml import YAML

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError

SMALL = Path(__file__).with_name("small_cell.yaml")
SCANNER = {"kind": "scanner", "position": [0.2, 0, 0.3], "beams": 91, "rate": 20}
GATE = {"kind": "curtain", "start": [3.5, -0.5], "end": [3.5, 0.5], "rate": 20}
NEVER_STOPS = {"kind": "python", "call": "controls:Constant"}


def person(start, *does, **more):
    return {"body": "capsules", "start": start, "does": list(does), **more}


def swing(angle, speed=0.8):
    return {"joints": [angle, -1.2, 1.5, -1.87, -1.57, 0], "speed": speed}


def fence(half, gap):
    """A square round the robot, with a gap in its +x side."""
    post, wing = (half + gap / 2) / 2, half - gap / 2
    walls = {
        "north": (0, half, 2 * half, 0.04),
        "south": (0, -half, 2 * half, 0.04),
        "west": (-half, 0, 0.04, 2 * half),
        "left": (half, post, 0.04, wing),
        "right": (half, -post, 0.04, wing),
    }
    return {n: {"centre": [x, y, 1], "size": [a, b, 2]} for n, (x, y, a, b) in walls.items()}


class Tried:
    """The small cell with a scanner alone, and these settings in place of its own."""

    def __init__(self, features=None, **settings):
        data = YAML(typ="safe").load(SMALL)
        data["features"] = features or {"robot.phase": {"min": 0, "max": 1}}
        data["subject"] |= {"sensors": {"floor": SCANNER}, **settings}
        plan = load_plan(data)
        self.campaign, self.spec = plan.campaign, plan.campaign.subject
        self.subject = self.spec.build(plan.user_files)

    def run(self, phase=0.0):
        return self.subject.run(Scenario({"robot.phase": phase}), 0)

    def warnings(self, *outcomes):
        return " ".join(self.spec.review(outcomes).warnings)

    def problems(self):
        runs = self.spec.preflight(self.campaign.nominal).items()
        results = (self.spec.judge_preflight(n, self.subject.run(s, 0)) for n, s in runs)
        return {result.name: result.problem for result in results if result.problem}


@pytest.fixture(autouse=True)
def beside_the_controls(monkeypatch):
    monkeypatch.chdir(SMALL.parent)


def test_a_dwell_tests_nothing_until_the_arm_is_held_past_its_end():
    def vacuous(seconds):
        programme = [{"wait": seconds}, swing(0), swing(0.3)]
        return Tried(robot={"programme": programme}, people=late).run(0.05).vacuous

    late = {"a": person([3.4, 0], {"walk": [0.95, 0]})}
    assert vacuous(30)
    assert not vacuous(4)


def test_someone_who_joins_another_at_a_stopped_arm_has_not_been_tested():
    people = {
        "first": person([3, 0], {"walk": [0.95, 0]}),
        "second": person([-3, 0], 1, {"walk": [-0.7, 0]}),
    }
    cell = Tried(people=people)
    outcome = cell.run(0.1)
    assert (outcome.measures["met_by"], outcome.measures["met_from"]) == ("first", "the +x side")
    assert "'second' never came near" in cell.warnings(outcome)


def test_the_stretches_of_a_recording_at_which_nobody_was_near_are_named(tmp_path):
    times = np.linspace(0, 10, 201)
    rest = np.tile([-1.2, 1.5, -1.87, -1.57, 0], (len(times), 1))
    rows = np.column_stack([times, np.cos(times * np.pi / 5), rest])
    path = tmp_path / "cycle.csv"
    np.savetxt(path, rows, delimiter=",", header="time,q1,q2,q3,q4,q5,q6", comments="")
    brisk = {"a": person([2.6, 0], {"walk": [0.95, 0]}, speed=1.6)}
    cell = Tried(robot={"programme": {"file": str(path)}}, people=brisk)
    outcome = cell.run(0.2)
    assert outcome.measures["met_in_steps"] == "3"
    times = re.search(r"from (\S+) to (\S+) s or (\S+) to (\S+) s", cell.warnings(outcome))
    assert list(map(float, times.groups())) == pytest.approx([0, 2, 3, 10], abs=0.05)


def test_a_failure_through_a_fence_says_so_and_the_preflight_blames_no_system():
    people = {"a": person([3, 0.4], {"walk": [1.4, 0.4]})}
    cell = Tried(fixtures=fence(1.1, 0.01), people=people, system=NEVER_STOPS)
    outcome = cell.run(0.1)
    assert (outcome.verdict, outcome.measures["screened_by"]) == ("fail", "left")
    assert "straight through fixtures" in cell.warnings(outcome)
    assert ["no way was found" in problem for problem in cell.problems().values()] == [True]
    assert Tried(system=NEVER_STOPS).run(0.1).measures["screened_by"] is None


@pytest.mark.parametrize(("lowest", "missed"), [(0.3, []), (1.2, ["it stops for a low person"])])
def test_the_preflight_enters_a_cell_through_its_curtain(lowest, missed):
    sensors = {"gate": GATE | {"heights": [lowest, 1.8]}}
    cell = Tried(
        fixtures=fence(3.5, 1), sensors=sensors, people={}, system={"perception": "colour"}
    )
    assert list(cell.problems()) == missed


def test_the_preflight_meets_a_short_programme_that_does_not_repeat():
    robot = {"programme": {"steps": [swing(0), swing(0.3)], "repeat": False}}
    cell = Tried(robot=robot)
    assert not cell.problems()
    assert len(Tried(robot=robot, system=NEVER_STOPS).problems()) == 3
    ended = cell.run(1.0).measures
    assert (ended["task_done"], ended["cycles_per_hour"]) == (False, None)


def test_the_preflight_accepts_an_early_stop_far_from_its_visitor():
    robot = {"programme": {"steps": [swing(-3, 2), swing(0, 2)], "repeat": False}}
    system = {"perception": "ideal", "mode": "pfl", "stop": {"buffer": 3}}
    assert not Tried(robot=robot, system=system, oracle={"near": 0.3}).problems()


def test_in_pfl_the_preflight_exposes_an_arm_that_never_slows():
    assert Tried(system=NEVER_STOPS | {"mode": "pfl"}).problems()
    assert not Tried(system={"perception": "ideal", "mode": "pfl"}).problems()


def test_in_pfl_a_low_head_is_spared_while_someone_taller_stands_elsewhere():
    cell = Tried(
        zone={"human_speed": 0.2},
        system={"perception": "ideal", "mode": "pfl"},
        robot={"position": [0, 0, 0.4], "programme": [swing(-0.9, 0.3), swing(0.9, 0.3)]},
        people={"tall": person([3, 3]), "low": person([0.8, 0], {"crouch": 5}, facing=180)},
    )
    assert cell.run(0.15).margin > 0


def test_a_driver_that_stands_in_a_dwell_has_not_stopped_for_anyone():
    driver = {"kind": "python", "call": "controls:Driver", "role": "driver"}
    driver["options"] = {"by": "positions"}
    assert not Tried(system=driver, people={}).run(0.8).measures["needless_stop"]
    assert Tried(system=driver).run(0.1).mechanism == "never_stopped"


def test_notes_name_a_door_that_stays_shut_and_someone_who_comes_too_late():
    door = {"centre": [0, 1.4, 1.2], "size": [0.8, 0.04, 0.9], "opens": {"slide": [0.8, 0, 0]}}
    warnings = Tried(fixtures={"hatch": door}, people={"a": person([5, 0], enters=30)}).warnings()
    assert "fixtures.hatch: no programme opens this door" in warnings
    assert "people.a: they enter at 30 s" in warnings
    robot = {"programme": [swing(0), {"open": "hatch"}, swing(0.3), {"close": "hatch"}]}
    assert (
        "through 'hatch' while it is open"
        in Tried(fixtures={"hatch": door}, robot=robot).warnings()
    )


@pytest.mark.parametrize(
    ("feature", "settings", "message"),
    [
        ("people.operator.box.x", {}, "never 'carry' it"),
        (
            "sensors.a.glare",
            {"sensors": {"a": {"kind": "camera", "streams": "depth"}}},
            "only depth",
        ),
        ("robot.phase", {"robot": {"programme": [swing(0)]}}, "programme: it never moves the arm"),
    ],
)
def test_what_would_change_nothing_is_refused(feature, settings, message):
    with pytest.raises(InputError, match=message):
        Tried({feature: {"min": 0.1, "max": 0.5}}, **settings)


@pytest.mark.parametrize("heading", ["    programme:\n      steps:\n", "    programme:\n\n"])
def test_a_message_counts_steps_as_features_do_and_gives_their_line(tmp_path, heading):
    text = SMALL.read_text().replace("    programme:\n      steps:\n", heading)
    (path := tmp_path / "cell.yaml").write_text(text.replace("[0.9, -1.2", "[90, -1.2"))
    line = next(n for n, words in enumerate(text.splitlines(), 1) if "[0.9, -1.2" in words)
    with pytest.raises(InputError, match=rf"yaml:{line}: subject.robot.programme.steps.2.joints"):
        load_plan(path)


def test_the_race_s_person_may_not_walk_through_a_mesh(tmp_path):
    trimesh.creation.box((0.3, 0.3, 2)).export(path := tmp_path / "pillar.stl")

    def with_pillar(y):
        pillar = {"file": str(path), "position": [2, y, 1]}
        return load_plan("pick_and_place", {"subject.fixtures.pillar": pillar})

    with_pillar(1.0)
    with pytest.raises(InputError, match="walks through the fixture 'pillar'"):
        with_pillar(0.0)
