import math
import os
import random

import numpy as np
import pytest

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Job, execute
from cobot_test.road import CarState, Controls
from cobot_test.subjects.road import training
from cobot_test.subjects.road.car import Bicycle
from cobot_test.subjects.road.diagnosis import direction_coverage
from cobot_test.subjects.road.drivers import MapDriver
from cobot_test.subjects.road.log import read_log
from cobot_test.subjects.road.settings import SHIPPED_MODEL
from cobot_test.subjects.road.shape import road_of
from cobot_test.subjects.road.spec import RoadSpec
from cobot_test.subjects.road.subject import LaneKeeping
from cobot_test.usercode.user_files import UserFiles

STRAIGHT = Scenario({}, {"road_points": [[20, 100], [120, 100]]})  # the lane's middle is y = 98


class Scripted:
    """A driver or a simulator that answers as a function of the time says."""

    def __init__(self, script):
        self.script = script

    def reset(self, given):
        self.time = 0.0

    def step(self, *given):
        self.time += 0.1
        return self.script(self.time)


def judge(simulator=None, driver=None, scenario=STRAIGHT, **settings):
    spec = RoadSpec(kind="road", driver="map", **settings)
    subject = LaneKeeping(spec, simulator or Bicycle(), driver or MapDriver())
    return execute(subject, Job(0, scenario, 0)).outcome


def built(**settings):
    return RoadSpec(kind="road", **settings).build(UserFiles.beside())


@pytest.mark.parametrize("driver", ["map", "camera"])
def test_both_drivers_keep_wholly_within_their_lane_on_gentle_roads(driver):
    subject, rng = built(driver=driver), np.random.default_rng(1)
    for curves in [[0.01] * 6, [-0.01] * 6, *rng.uniform(-0.01, 0.01, (6, 6))]:
        outcome = subject.run(Scenario({f"curve_{i}": c for i, c in enumerate(curves, 1)}), 0)
        assert (outcome.verdict, outcome.measures["out_of_lane"]) == ("pass", 0)
        limit = {"map": 70, "camera": 25}[driver] / 3.6
        assert outcome.measures["top_speed"] == pytest.approx(limit, rel=0.02)


def test_the_map_driver_skids_on_ice_in_a_bend_that_it_takes_when_dry():
    bend = {"curve_1": 0.0, "curve_2": 0.03, "length_2": 40}
    assert judge(scenario=Scenario(bend)).verdict == "pass"
    assert judge(scenario=Scenario({**bend, "grip": 0.25})).mechanism == "skidded_left"


def test_the_camera_driver_needs_its_picture_and_forgets_each_test():
    subject, bend = built(), {"curve_1": 0.03, "length_1": 40}
    first = subject.run(Scenario(bend), 0)
    assert first.verdict == "pass"
    assert subject.run(Scenario({**bend, "light": 0.0}), 0).verdict == "fail"
    outcome, drive = subject.record(Scenario(bend), 0)
    assert outcome == first
    assert len(drive.seen) == len(drive.timeline().times) - 1


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("share", "tolerance"), [(0.84, 0.85), (0.86, 0.85), (0.2, 0.1), (0, 0)])
def test_the_margin_is_the_tolerance_less_the_share_outside(side, share, tolerance):
    y = 98 + side * (2 - 1.85 / 2 + share * 1.85)
    outcome = judge(Scripted(lambda t: CarState(23 + 10 * t, y, 0, 10)), tolerance=tolerance)
    assert outcome.verdict == ("fail" if share > tolerance else "pass")
    assert outcome.mechanism == ("strayed" if share > tolerance else "")
    if share:
        assert outcome.margin == pytest.approx(tolerance - share)


@pytest.mark.parametrize(("speed", "mechanism"), [(0.0, "stalled"), (0.099, "stalled"), (0.11, "")])
def test_a_car_must_move_more_than_a_metre_in_ten_seconds(speed, mechanism):
    short = Scenario({}, {"road_points": [[20, 100], [41, 100]]})
    outcome = judge(Scripted(lambda t: CarState(22.5 + speed * t, 98, 0, speed)), scenario=short)
    assert outcome.mechanism == mechanism
    assert read_log(outcome.log)[-1].x == pytest.approx(
        22.5 + 10 * speed if mechanism else 33, 0.01
    )


def test_coming_near_the_end_of_a_road_that_loops_back_is_no_arrival():
    angles = np.radians(np.linspace(0, 345, 40))
    loop = 100 + 25 * np.column_stack([np.cos(angles), -np.sin(angles)])
    scenario = Scenario({}, {"road_points": loop})
    road = road_of(scenario, 200)
    backwards = Scripted(lambda t: CarState(*road.pose_at(2.3)))
    assert math.dist(road.pose_at(2.3)[:2], road.lane[-1]) < 9
    assert judge(backwards, scenario=scenario).mechanism == "stalled"


def test_a_car_that_goes_back_and_forth_gets_no_verdict():
    short = Scenario({}, {"road_points": [[20, 100], [41, 100]]})
    circling = Scripted(lambda t: CarState(27 + 3 * math.sin(t / 3), 98 + math.cos(t / 3), 0))
    assert "did not reach the end" in judge(circling, scenario=short).reason


@pytest.mark.parametrize("answer", [Controls(math.nan, 1), "12", 0.5, (1, 2, 3)])
def test_controls_that_are_no_numbers_are_an_error(answer):
    assert "system: the driver gave" in judge(driver=Scripted(lambda t: answer)).reason


def test_a_driver_that_breaks_down_is_never_a_pass():
    def breaking(controls):
        return Scripted(lambda t: controls if t < 1 else 1 / 0)

    kept_lane = judge(driver=breaking(Controls(0, 1)))
    assert (kept_lane.verdict, kept_lane.reason[:25]) == ("error", "system: ZeroDivisionError")
    assert judge(driver=breaking(Controls(0.05, 1))).mechanism == "driver_fault"
    assert judge(driver=breaking(Controls(0, 0))).verdict == "error"


def test_a_driver_that_falls_silent_is_no_pass_where_its_last_controls_happen_to_do():
    silent = Scripted(lambda time: Controls(0, 1) if time < 1 else None)
    assert judge(driver=silent).reason == "system: the driver gave no controls for over 2 s"
    assert judge(driver=silent, silence=60).verdict == "pass"


def test_a_simulator_that_diverges_is_an_error_of_the_harness():
    outcome = judge(Scripted(lambda t: CarState(math.nan, 98, 0)))
    assert outcome.reason.startswith("harness: ValueError: the simulator gave")


def test_a_simulator_that_jumps_past_the_road_gives_no_pass():
    outcome = judge(Scripted(lambda t: CarState(115, 98, 0)))
    assert outcome.verdict == "error"
    assert "moved the car by 92.5 m in 0.1 s" in outcome.reason


@pytest.mark.parametrize("end", range(120, 128))
def test_a_fast_car_that_passes_the_end_within_a_tick_has_kept_its_lane(end):
    road = Scenario({}, {"road_points": [[20, 100], [end, 100]]})
    fast = Scripted(lambda t: CarState(22.5 + 100 * t, 98, 0, 40))  # 10 m a tick
    outcome = judge(fast, scenario=road, tick=0.25, tolerance=0.1)
    assert (outcome.verdict, outcome.measures["out_of_lane"]) == ("pass", 0)


def test_a_driver_that_draws_from_the_global_generators_repeats():
    def shaky(time):
        return Controls(np.random.normal(0, 0.01) + random.gauss(0, 0.01), 3)  # noqa: NPY002

    assert judge(driver=Scripted(shaky)) == judge(driver=Scripted(shaky))


def test_a_driver_gets_only_its_sensors_and_a_simulators_own_frames():
    class Filming(Bicycle):
        def frame(self):
            return np.full((90, 160, 3), 7, np.uint8)

    class Spy(Scripted):
        frame_size = 18, 32  # its own affair

        def reset(self, briefing):
            self.lane = briefing.lane

        def step(self, observation):
            self.saw = observation
            return Controls(0, 3)

    spy = Spy(None)
    spec = RoadSpec(kind="road", driver="mine:Driver", frame_size=(32, 18))
    assert LaneKeeping(spec, Filming(), spy).run(STRAIGHT, 0).verdict == "pass"
    assert (spy.lane, spy.saw.pose) == (None, None)
    assert np.array_equal(spy.saw.frame, np.full((18, 32, 3), 7))


def test_failure_features_are_of_thirty_metres_on_each_side():
    scenario = Scenario({"curve_1": 0.06, "length_2": 45, "curve_3": -0.02, "length_3": 80})
    road = road_of(scenario, 200)

    def path(time):
        x, y, heading = road.pose_at(2.5 + 10 * time)
        offset = 1.6 if time > 11 else 0.5
        x, y = x - offset * math.sin(heading), y + offset * math.cos(heading)
        return CarState(x, y, heading, 10, 0.1 if round(10 * time) % 2 else -0.1)

    outcome = judge(Scripted(path), scenario=scenario, tolerance=0.1)
    assert outcome.mechanism == "ran_wide_right"
    measures = outcome.measures
    assert measures["max_curvature"] == pytest.approx(0.02, abs=0.001)
    assert measures["direction_coverage"] * 360 == pytest.approx(
        math.degrees(60 * 0.02) + 10, abs=10
    )
    assert measures["steering_std"] == pytest.approx(0.1, abs=0.001)
    assert measures["mean_lateral_position"] == pytest.approx((30 * 0.5 + 11 * 1.6) / 41, abs=0.03)
    assert direction_coverage(np.radians([1, 9, 11, -179, 181])) == 3 / 36


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        (Scenario({"curve_1": 0.1}), "too_sharp"),
        (Scenario({"grip": 1.0}), "there is no road"),
        (Scenario({}, {"road_points": [[1, 2], [3, "4"]]}), "point 2 is [3, '4']"),
        (Scenario({}, [1]), "there is no list of points"),
    ],
)
def test_a_road_that_cannot_exist_is_not_simulated(scenario, reason):
    outcome = judge(Scripted(lambda t: 1 / 0), scenario=scenario)
    assert outcome.verdict == "invalid"
    assert outcome.reason.startswith(reason)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"subject.driver": "camra"}, "Did you mean 'camera'"),
        ({"subject.driver": "nowhere:Driver"}, "subject.driver: there is no module"),
        ({"subject.tolerance": 85}, "Use a share below 1"),
        ({"subject.model": "none.tflite"}, "subject.model: there is no file"),
        ({"subject.sensors": "map"}, "for your own class"),
        ({"subject.driver": "map", "features.light": {"min": 0, "max": 1}}, "without a camera"),
        ({"features.curve_1.max": 15}, "Use -1 to 1, in 1/m"),
        ({"features.curve_51": {"min": 0, "max": 0}}, "at most 50 sections"),
        ({"features.grip": {"min": 0, "max": 1}}, "features.grip"),
        ({"features.speed": {"min": 1, "max": 2}}, "Did you mean 'speed_limit'"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_remedy(overrides, message):
    with pytest.raises(InputError, match=message):
        load_plan("lane_keeping", overrides)


def test_the_slowing_for_a_bend_is_from_the_speed_reached_to_what_grip_allows():
    scenario = Scenario({"length_1": 30, "curve_2": -0.05, "curve_3": 0.02, "grip": 0.5})
    assert RoadSpec(kind="road", driver="map").derived(scenario) == pytest.approx(
        {
            "sharpest_left": 0.02,
            "sharpest_right": 0.05,
            "slowing_left": 0,
            "slowing_right": math.sqrt(2 * 3.5 * 40) - math.sqrt(0.5 * 9.81 / 0.05),
        }
    )


def test_a_model_for_another_job_is_refused():
    other = SHIPPED_MODEL.parents[2] / "world/systems/person.tflite"
    with pytest.raises(InputError, match="give one steering angle"):
        built(model=str(other))


def test_the_shipped_network_steers_like_its_teacher_on_unseen_roads():
    frames, angles = training.render_examples(200, 60, np.random.default_rng(12345))
    assert training.steering_error(SHIPPED_MODEL, frames, angles) < 0.1 * angles.std()


@pytest.mark.skipif("COBOT_TEST_SLOW" not in os.environ, reason="slow; set COBOT_TEST_SLOW=1")
def test_training_gives_a_network_that_beats_guessing(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "HELD_OUT", 120)
    _, angles = training.render_examples(120, 60, np.random.default_rng(0))
    assert training.train(tmp_path / "model.tflite", 0, 1024, 3, 60) < 0.5 * angles.std()
