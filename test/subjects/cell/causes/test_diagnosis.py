from contextlib import closing
from pathlib import Path

import pytest

import cobot_test
from cobot_test.analysis.causes.experiments import Lab
from cobot_test.campaign.plan import load_plan
from cobot_test.core.outcome import Verdict
from cobot_test.execution.executor import Job, execute
from cobot_test.report import text
from cobot_test.store.records import Row
from cobot_test.workflows.causes_and_films import examiner_of

CELL = Path(__file__).with_name("cell.yaml")
DOES, START, SCANNER = "people.visitor.does", "people.visitor.start", "sensors.floor"
HIGH = {"kind": "scanner", "position": [0.9, 0, 1], "fov": 180, "beams": 120, "rate": 10}
ASIDE = {"start": [2.5, 0.7], "end": [2.5, 2]}
POST = {"fixtures": {"post": {"centre": [1.3, 0.6, 0.5], "size": [0.1, 0.1, 1]}}}
SWING = [{"joints": [pan, -1.2, 1.5, -1.87, -1.57, 0], "speed": 0.4} for pan in (-0.9, 0.9)]
WIDE = {"robot.programme.steps": SWING}
# It is too low and narrow to stop anyone, and hides whoever comes straight at the scanner.
CRATE = {"fixtures": {"crate": {"centre": [0.45, 0, 0.15], "size": [0.1, 0.7, 0.3]}}}
ROUND_THE_CRATE = {**CRATE, DOES: [{"walk": [3, 2]}, {"walk": [0.9, 1.2]}, {"walk": [1.0, 0]}]}
ROUND_THE_CRATE["max_seconds"] = 10


def guard(name, **options):
    return {"system.call": f"black_boxes:{name}", "system.options": options}


def examine(settings, campaign=CELL, features=()):
    """The nominal scenario's diagnosis; None if it does not fail."""
    plan = load_plan(campaign, {f"subject.{key}": value for key, value in settings.items()})
    with closing(plan.campaign.subject.build(plan.user_files)) as subject:
        lab = Lab(lambda ss: [execute(subject, Job(0, s, s.seed(0))).outcome for s in ss], {}, 20)
        scenario = plan.campaign.nominal.replace(dict(features))
        [outcome] = lab.evaluate([scenario])
        if outcome.verdict is not Verdict.FAIL:
            return None
        return lab.run(examiner_of(plan.campaign).examine(Row(0, scenario, outcome)))


def test_the_sound_guard_does_not_fail():
    assert examine({}) is None


MISTAKES = {
    "an occluder": (CRATE, "sensor placement", "behind the crate, hidden from the scanner"),
    "a high scanner": (
        {SCANNER: HIGH, START: [2.2, 0], DOES: [{"crawl": [0.7, 0]}]},
        "sensor placement",
        "below the plane of the scanner",
    ),
    "a narrow scanner": (
        {f"{SCANNER}.yaw": 180, f"{SCANNER}.fov": 180},
        "sensor placement",
        "outside the field of view",
    ),
    "a short curtain": (
        {**guard("Latches"), "sensors.gate": {"kind": "curtain", **ASIDE, "rate": 10}},
        "sensor placement",
        "gap beside the light curtain",
    ),
    "a mask": ({**guard("Masks"), **POST}, "detector", "masks out"),
    "a hold that expires": ({**guard("Remembers"), **ROUND_THE_CRATE}, "tracking", "hold expires"),
    "a background that adapts": (guard("Adapts"), "tracking", "keeps still"),
    "a short distance": (guard("Field", distance=0.4), "stop logic", "in view"),
    "the tool alone": (
        {**guard("ToolAlone", distance=1.0), START: [-3.4, 0], DOES: [{"walk": [-0.5, 0]}]},
        "stop logic",
        "elbow",
    ),
    "muting": ({**guard("Muted"), **WIDE}, "stop logic", "in one step"),
    "a timer": (guard("Timer"), "stop logic", "restarts"),
    "a frozen scanner": ({f"{SCANNER}.frozen_from": 0.3}, "stop logic", "frozen"),
    "a crash": (guard("Crashes"), "stop logic", "crashes"),
    "a slow link": ({"system.latency": 0.7}, "latency", "delay"),
    "a slow filter": (guard("Confirms"), "latency", "slow to react"),
    "a slow scanner": ({f"{SCANNER}.rate": 0.5}, "latency", "between two readings"),
    "weak brakes": ({"robot.deceleration": 0.25}, "braking", "brakes more slowly"),
    "a gentle stop": (guard("Gentle"), "braking", "ramps"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_part_at_fault_in_a_black_box_is_named(mistake):
    settings, part, words = MISTAKES[mistake]
    found = examine(settings)
    suspect = found.diagnosis.suspects[0]
    assert (suspect.part, words in suspect.circumstance) == (part, True), found
    assert found.tried[suspect.change] == "removed the failure"


def test_weak_brakes_are_not_blamed_for_a_stop_that_never_came():
    found = examine({**CRATE, "robot.deceleration": 1.0})
    assert [suspect.part for suspect in found.diagnosis.suspects] == ["sensor placement"]


def test_a_change_that_parks_the_arm_shows_nothing():
    found = examine({**CRATE, **guard("OwnMap")})
    assert found.tried["letting the sensors see through the crate"] == "no longer tested the system"
    assert "crate" not in found.diagnosis.suspects[0].change


def test_no_part_is_named_where_no_change_helps():
    found = examine(guard("Deaf"))
    assert [suspect.part for suspect in found.diagnosis.suspects] == ["not established"]
    assert set(found.tried.values()) == {"still failed"}


def test_a_crash_that_only_a_change_brings_out_is_recorded():
    settings = {**CRATE, **guard("CrashesOnSight")}
    plan = load_plan(CELL, {f"subject.{key}": value for key, value in settings.items()})
    with closing(plan.campaign.subject.build(plan.user_files)) as subject:
        failure = subject.run(plan.campaign.nominal, 0)
        trial = {"person": "visitor", "hazard": failure.measures["hazard_time"]}
        seen = subject.run_changed(plan.campaign.nominal, 0, {**trial, "unseen": ["crate"]})
    assert (failure.verdict, failure.reason.startswith("system:")) == (Verdict.FAIL, False)
    assert "ZeroDivisionError" in seen.crash


@pytest.mark.long
def test_the_race_fails_because_the_light_is_too_dim():
    dark = {"light_r": 0.05, "light_g": 0.1, "light_b": 0.05}
    [suspect] = examine({}, "pick_and_place", dark).diagnosis.suspects
    assert (suspect.part, suspect.circumstance) == ("detector", "the light is too dim")


@pytest.mark.long
def test_a_run_ends_with_one_cause_whose_shrunk_example_still_fails(tmp_path):
    overrides = {"subject.fixtures": CRATE["fixtures"], "causes.budget": 30}
    results = cobot_test.run(CELL, tmp_path / "out", overrides=overrides, workers=1)
    [cause] = results.summary["causes"]
    assert cause["count"] == results.summary["verdicts"]["fail"] >= cause["confirmed"] > 0
    assert text.headline(cause).startswith("Sensor placement: the person is walking")
    assert results.summary["experiments"]["simulations"] <= 30
    assert cause["advice"] in text.cause_lines(cause)
    assert "behind the crate" in (tmp_path / "out" / "report.html").read_text()
    assert examine(CRATE, features=cause["minimal"])
