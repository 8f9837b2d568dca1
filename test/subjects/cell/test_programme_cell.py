"""A cell with a programme, several people and several sensors, in closed loop."""

import pickle
import re
import sys
from contextlib import closing
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML
from scipy.spatial.distance import cdist

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError

SMALL = Path(__file__).with_name("small_cell.yaml")
NOMINAL = Scenario({})
SCANNER = {"kind": "scanner", "position": [0.2, 0, 0.3], "beams": 271}
CAMERA = {"kind": "camera", "position": [3, -3, 2.7], "look_at": [1, 0, 0.8], "rate": 10}
CURTAIN = {"kind": "curtain", "start": [2.2, -2], "end": [2.2, 2], "rate": 20}


def person(start, *does, **more):
    return {"body": "capsules", "start": start, "does": list(does), **more}


@pytest.fixture
def small(cell):
    """The small cell, without the features, which are about its own person."""
    campaign = YAML(typ="safe").load(SMALL) | {"features": {"robot.phase": {"min": 0, "max": 1}}}
    return lambda *control, **settings: cell(*control, campaign=campaign, **settings)


@pytest.mark.parametrize("mode", ["srms", "ssm", "pfl"])
def test_ideal_perception_fails_nowhere(small, mode):
    subject = small(system={"perception": "ideal", "mode": mode})
    for scenario in load_plan(SMALL).campaign.space.sample(np.random.default_rng(0), 4):
        assert subject.run(scenario, 0).margin > 0


def test_the_failure_names_the_unseen_person_and_not_the_seen_one(small):
    people = {"seen": person([2.5, 1.5]), "unseen": person([3, -1], {"walk": [0.9, -0.3]})}
    outcome = small(people=people, system={"perception": "controls:OneSided"}).run(NOMINAL, 0)
    assert (outcome.verdict, outcome.mechanism) == ("fail", "never_detected")
    measures = outcome.measures
    assert (measures["person"], measures["people.unseen.mechanism"]) == ("unseen", "never_detected")
    assert measures["people.seen.margin"] > 0 > measures["people.unseen.margin"] == outcome.margin
    assert measures["missed_share"] == 1


def test_distances_to_each_person_match_sampled_points(small):
    people = {"a": person([2, 1], {"crouch": 1}), "b": person([2, -1], {"reach": [0.7, -0.5, 1]})}
    _, trace = small(people=people, max_seconds=2).record(NOMINAL, 0)
    shares = np.linspace(0, 1, 80)[:, None, None]

    def points(capsules):
        along = capsules[:, :3] + shares * (capsules[:, 3:6] - capsules[:, :3])
        return along.reshape(-1, 3), np.tile(capsules[:, 6], len(shares))

    for tick in range(0, len(trace.moments) - 1, 13):
        truth = trace.moments[tick].snapshot.truth
        arm, thick = points(truth.arm.capsules)
        for name, pose in truth.people.items():
            body, radii = points(pose.capsules)
            brute = (cdist(arm, body) - thick[:, None] - radii).min()
            assert trace.looks_at[name][tick].separation == pytest.approx(brute, abs=1e-4)


def test_a_system_is_called_for_each_new_reading_and_is_told_no_faults(small):
    sensors = {"left": CAMERA | {"rate": 15, "delay": 0.2}, "floor": SCANNER | {"rate": 25}}
    small("Listener", sensors=sensors, people={}, max_seconds=1).run(NOMINAL, 0)
    listener = sys.modules["controls"].Listener
    stamps = {name: sorted({seen[name] for _, seen in listener.steps}) for name in sensors}
    assert stamps["floor"] == pytest.approx(np.arange(25) / 25, abs=1e-6)
    assert stamps["left"] == pytest.approx(np.arange(12) / 15, abs=1e-6)
    assert all(now - seen["left"] > 0.199 for now, seen in listener.steps if seen["left"])
    assert listener.last.colour is listener.last.readings["left"].colour
    assert listener.installation.sensors["left"].delay == 0


@pytest.mark.parametrize(
    "sensor",
    [SCANNER, CURTAIN, CAMERA, CAMERA | {"streams": "depth"}, CAMERA | {"streams": "colour"}],
)
def test_the_reference_system_stops_by_each_kind_of_sensor_alone(small, sensor):
    outcome = small(sensors={"only": sensor}, system={"perception": "colour"}).run(NOMINAL, 0)
    assert outcome.margin > 0
    assert outcome.measures["cycles"] > 0.05
    assert not outcome.vacuous
    assert small("Constant", sensors={"only": sensor}).run(NOMINAL, 0).verdict == "fail"


def test_a_dead_sensor_stops_the_arm_and_a_frozen_one_does_not(small):
    def run(**fault):
        sensors = {
            "floor": SCANNER | fault,
            "behind": SCANNER | {"position": [-0.2, 0, 0.3], "yaw": 180, "fov": 90},
        }
        return small(sensors=sensors, system={"perception": "colour"}).run(NOMINAL, 0)

    assert run(dead_from=0.2).margin > 0
    assert run(frozen_from=0.2).mechanism == "never_detected"


def test_a_dwell_is_no_needless_stop_but_parking_is(small):
    steps = [{"joints": [0, -1.2, 1.5, -1.87, -1.57, 0]}, {"wait": 3}, {"at": [0.5, 0.3, 1]}]
    alone = {"people": {}, "robot": {"programme": steps}}
    assert not small("Constant", **alone).run(NOMINAL, 0).measures["needless_stop"]
    for phase in (0.0, 0.8):
        parked = small("Constant", {"scale": 1e-6}, **alone).run(
            Scenario({"robot.phase": phase}), 0
        )
        assert (parked.measures["needless_stop"], parked.measures["task_done"]) == (True, False)


def test_an_arm_that_parks_without_saying_stop_has_not_been_tested(small):
    assert small("Constant", {"scale": 1e-6}).run(NOMINAL, 0).vacuous


def test_output_is_that_of_the_programme_s_timing(small):
    # Two moves of 1.8 rad at 0.8 rad/s and the wait, and a little for speeding up and braking.
    outcome = small("Constant", people={}, max_seconds=22).run(NOMINAL, 0)
    assert 3600 / 5.6 < outcome.measures["cycles_per_hour"] < 3600 / 5.0


def test_an_episode_ends_when_everyone_has_left_and_says_if_it_was_cut_short(small):
    people = {"a": person([4, 1], {"leave": [4, 2.2]}, speed=1.2)}
    left = small(people=people).run(NOMINAL, 0).measures
    assert (left["sim_seconds"] < 2.5, left["cut_short"]) == (True, False)
    assert small(people=people, max_seconds=0.5).run(NOMINAL, 0).measures["cut_short"]


def test_a_contact_is_recorded_with_its_link_body_part_and_speed(small):
    people = {"fitter": person([0.72, 0.0], facing=180)}
    outcome, trace = small("Constant", people=people).record(Scenario({"robot.phase": 0.08}), 0)
    measures = outcome.measures
    assert measures["closest"] < 0
    assert measures["contact_link"] in trace.rules.links
    assert measures["contact_part"] in trace.rules.people["fitter"]
    assert 0.1 < measures["contact_speed"] <= max(m.reading.speed for m in trace.moments)
    warnings = load_plan(SMALL).campaign.subject.review([outcome]).warnings
    assert any("touched a person" in warning for warning in warnings)
    assert not any("passes here" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("controller", "missed"),
    [
        (None, []),
        ("controls:SeesOnlyMotion", ["standing still", "low person"]),
        ("controls:SeesOnlyTheTall", ["low person"]),
        ("controls:Creeps", ["it stops"]),
    ],
)
@pytest.mark.parametrize("campaign", [SMALL, "pick_and_place"])
def test_the_preflight_exposes_what_a_search_might_not(cell, campaign, controller, missed):
    system = {"perception": "ideal", "controller": controller}
    subject, loaded = cell(system=system, campaign=campaign), load_plan(campaign).campaign
    failed = [
        name
        for name, scenario in loaded.subject.preflight(loaded.nominal).items()
        if loaded.subject.judge_preflight(name, subject.run(scenario, 0)).problem
    ]
    assert bool(failed) == bool(missed)
    assert all(any(words in name for name in failed) for words in missed)


def test_shortcuts_change_nothing(small):
    fast, slow = (
        small(system={"perception": "colour"}, shortcuts=on, max_seconds=2.5)
        for on in (True, False)
    )
    fast.run(Scenario({"light_r": 0.2, "people.operator.height": 1.5}), 1)
    assert fast.run(NOMINAL, 0) == slow.run(NOMINAL, 0)


@pytest.mark.parametrize("dumps", [pickle.dumps, ForkingPickler.dumps])
def test_a_recording_gives_back_what_the_system_was_shown(small, dumps):
    subject = small("Listener", sensors={"left": CAMERA | {"noise": 0.05}}, max_seconds=0.55)
    trace = pickle.loads(dumps(subject.record(NOMINAL, 0)[1]))
    shown, stored = sys.modules["controls"].Listener.last, [s for s in trace.sensors if s]
    assert np.array_equal(stored[-1].colour, shown.colour)
    assert np.array_equal(stored[-1].depth, shown.depth, equal_nan=True)
    assert not np.array_equal(stored[-2].colour, shown.colour)
    assert next(trace.frames())[0].width == 800


def test_keys_under_camera_drive_the_first_camera():
    cell = load_plan(SMALL, {"features.camera.fov": {"min": 40, "max": 80}}).campaign.subject
    assert cell.at(Scenario({"camera.fov": 50})).sensors["left"].fov == 50


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features.human_speed": {"min": 1, "max": 2}}, "belongs to the race"),
        ({"subject.person.height": 1.6}, "belongs to the race"),
        ({"subject.people.operator.start": [0, 0]}, "people.operator.start"),
        ({"subject.people.operator": person([1.2, 0], enters=1)}, "would appear"),
        ({"subject.sensors.floor.link": "wrist"}, "sensors.floor.link"),
        ({"subject.simulator": "coppelia"}, "cannot run: robot.programme, people, sensors"),
        ({"subject.simulator": "controls:OldSimulator"}, "cannot run: robot.programme"),
        ({"subject.simulators.mujoco.shadows": True}, "under 'lights'"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_plan(SMALL, settings)


@pytest.mark.long
def test_the_example_with_a_ur10_and_cad_fixtures_passes_its_preflight_and_can_fail():
    small = {f"subject.sensors.overhead.{k}": v for k, v in {"width": 160, "height": 120}.items()}
    plan = load_plan(SMALL.parents[3] / "examples/lathe_cell/campaign.yaml", small)
    spec, nominal = plan.campaign.subject, plan.campaign.nominal
    with closing(spec.build(plan.user_files)) as subject:
        for name, scenario in list(spec.preflight(nominal).items())[1:]:
            assert spec.judge_preflight(name, subject.run(scenario, 0)).problem == ""
        # The trolley hides them from the scanner, and the camera knows only vests.
        behind = nominal.replace({"people.fitter.start.y": -0.5, "robot.phase": 0.85})
        assert subject.run(behind.replace({"people.fitter.vest": False}), 0).verdict == "fail"
        assert subject.run(behind, 0).margin > 0
