import json
import math
import shutil
from contextlib import closing

import numpy as np
import pytest
from rosbags.rosbag2 import Reader, Writer
from ruamel.yaml import YAML
from scipy.spatial.transform import Rotation

import cobot_test
from cobot_test import InputError
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import CannotRunError
from cobot_test.ros import own_messages
from cobot_test.ros.bag import typestore, write_bag
from cobot_test.ros.braking import last_safe_braking
from cobot_test.ros.feed import feed_bag
from cobot_test.subjects.cell.assembly import monitor_of
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.cell.subject import Cell
from cobot_test.world.signals import DriveCommand, GuardCommand
from cobot_test.world.systems.system import SystemSpec

pytestmark = pytest.mark.long

CAMPAIGN = {
    "features": {"light_g": {"min": 0.1, "max": 0.1}},
    "subject": {
        "kind": "cell",
        "conditions": {
            **{"light_r": 0, "light_b": 0.1},
            **{"human_wait": 0, "human_speed": 0.5, "robot_wait": 1.5},
        },
    },
    "search": {"strategy": "random", "budget": 1},
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, read):
    plan = load_plan(CAMPAIGN)
    outcome, trace = plan.campaign.subject.build(plan.user_files).record(plan.campaign.nominal, 0)
    bag = tmp_path_factory.mktemp("bags") / "failure"
    write_bag(bag, trace, 0)
    return bag, read(bag), outcome, trace


def test_the_oracle_gives_the_recorded_verdict_from_the_bag_alone(recorded):
    _, topics, outcome, _ = recorded
    [(_, episode)], [(_, verdict)] = topics["/cobot_test/episode"], topics["/cobot_test/verdict"]
    cell = CellSettings()
    monitor = monitor_of(cell, cell.conditions_of(own_messages.read_scenario(episode)), "guard")
    ticks = zip(topics["/cobot_test/safety_zone"], topics["/cobot_test/ground_truth"], strict=True)
    for (_, zone), (_, truth) in ticks:
        monitor.observe(own_messages.read_snapshot(zone, truth))
    judged = monitor.outcome()
    assert judged.verdict == verdict.verdict == outcome.verdict == "fail"
    assert judged.margin == verdict.margin == outcome.margin
    assert judged.mechanism == outcome.mechanism


def test_sensors_and_commands_are_in_simulation_time(recorded):
    _, topics, _, trace = recorded
    times = [50_000_000 * tick for tick in range(len(trace.moments))]
    assert [m.clock.sec * 10**9 + m.clock.nanosec for _, m in topics["/clock"]] == times
    assert [time for time, _ in topics["/camera/color/image_raw"]] == times
    assert [m.data for _, m in topics["/cobot_test/command/speed_scale"]] == [1.0] * len(times[1:])
    assert (
        bytes(topics["/camera/color/image_raw"][-1][1].data) == trace.sensors[-1].colour.tobytes()
    )
    joints = topics["/joint_states"][-1][1]
    assert list(joints.position) == trace.sensors[-1].joint_positions.tolist()
    markers = topics["/cobot_test/markers"][-1][1].markers
    assert {"person", "robot", "zone"} <= {marker.ns for marker in markers}


def test_transforms_and_calibration_lead_to_the_tool_and_the_floor(recorded):
    _, topics, _, trace = recorded
    moves = [*topics["/tf_static"][0][1].transforms, *topics["/tf"][-1][1].transforms]
    parents = {move.child_frame_id: move for move in moves}

    def in_world(frame, point):
        while frame != "world":
            q, t = parents[frame].transform.rotation, parents[frame].transform.translation
            point = Rotation.from_quat([q.x, q.y, q.z, q.w]).apply(point) + np.array(
                [t.x, t.y, t.z]
            )
            frame = parents[frame].header.frame_id
        return point

    tool = trace.moments[-1].snapshot.truth.arm.capsules[-1, :3]
    assert in_world("wrist_3_link", [0, 0, 0.27]) == pytest.approx(tool)
    info, depth = topics["/camera/color/camera_info"][0][1], topics["/camera/depth/image_raw"][0][1]
    corner = np.linalg.solve(np.reshape(info.k, (3, 3)), [0, 0, 1])
    point = corner * np.frombuffer(bytes(depth.data), "<f4")[0]
    half_height = 3.4 * np.tan(np.radians(32.5)) * 95 / 96
    expected = [1.3 - half_height * 127 / 95, half_height, 0]
    assert in_world(depth.header.frame_id, point) == pytest.approx(expected, abs=1e-5)


def test_the_metadata_suits_humble_and_jazzy(recorded):
    metadata = YAML(typ="safe").load(recorded[0] / "metadata.yaml")["rosbag2_bagfile_information"]
    assert (metadata["version"], metadata["storage_identifier"]) == (8, "mcap")
    described = {t["topic_metadata"]["name"]: t for t in metadata["topics_with_message_count"]}
    assert "durability: 1" in described["/tf_static"]["topic_metadata"]["offered_qos_profiles"]


@pytest.mark.parametrize(
    ("system", "in_time"),
    [({}, False), ({"perception": "ideal"}, True), ({"perception": "ideal", "latency": 2}, False)],
)
def test_feeding_a_bag_tells_whether_a_system_would_stop_in_time(recorded, system, in_time):
    bag, _, _, trace = recorded
    plan = load_plan(CAMPAIGN, {"subject.system": system})
    assert feed_bag(bag, plan.campaign.subject, plan.user_files, trace.scenario).in_time == in_time


class StopsAt:
    def __init__(self, time):
        self.time = time

    def reset(self, installation):
        pass

    def step(self, sensors):
        return GuardCommand(sensors.stamp, float(sensors.stamp < self.time - 1e-9))


@pytest.mark.parametrize(("deceleration", "early"), [(10 / 3, 0.05), (1.0, 0.15), (0.3, 0.3)])
def test_the_deadline_leaves_the_arm_time_to_brake(deceleration, early):
    """The closed loop is the reference: a stop at the deadline is safe, and not much too early."""
    settings = {"subject.robot.deceleration": deceleration, "subject.system.latency": 0}
    plan = load_plan(CAMPAIGN, {**settings, "subject.max_seconds": 6})
    spec, guard, scenario = plan.campaign.subject, StopsAt(math.inf), plan.campaign.nominal
    with closing(Cell(spec, spec.system, spec.build_simulator(plan.user_files), guard)) as cell:
        outcome, trace = cell.record(scenario, 0)
        ticks = [moment.snapshot for moment in trace.moments]
        guard.time = last_safe_braking(spec, ticks, outcome.measures["hazard_time"])
        assert cell.run(scenario, 0).verdict != "fail"
        guard.time += early
        assert cell.run(scenario, 0).verdict == "fail"


def test_the_system_whose_arm_braked_too_slowly_is_not_in_time(tmp_path):
    weak = {"subject.robot.deceleration": 0.1, "subject.system.perception": "ideal"}
    plan = load_plan(CAMPAIGN, {**weak, "subject.conditions.robot_wait": 0.5})
    spec, scenario = plan.campaign.subject, plan.campaign.nominal
    with closing(spec.build(plan.user_files)) as cell:
        outcome, trace = cell.record(scenario, 0)
    write_bag(tmp_path / "bag", trace, 0)
    fed = feed_bag(tmp_path / "bag", spec, plan.user_files, scenario)
    assert outcome.mechanism == "braking_too_slow"
    assert fed.stop_at < fed.hazard_time - spec.system.latency - spec.tick
    assert not fed.in_time


def test_a_system_that_stops_and_then_falls_silent_is_not_in_time(recorded, monkeypatch):
    bag, _, _, trace = recorded
    plan, mute = load_plan(CAMPAIGN), StopsAt(0)
    mute.step = lambda sensors: None if sensors.stamp else GuardCommand(0.0, 0.0)
    monkeypatch.setattr(type(plan.campaign.subject.system), "build", lambda *_: mute)
    with pytest.raises(CannotRunError, match=r"gave no answer for 1 s, at 1\.05 s"):
        feed_bag(bag, plan.campaign.subject, plan.user_files, trace.scenario)


def test_any_trajectory_that_the_cell_takes_can_be_written(tmp_path, read):
    plan, driver = load_plan(CAMPAIGN, {"subject.max_seconds": 0.2}), StopsAt(0)
    by_column = np.arange(12.0).reshape(6, 2).T
    driver.step = lambda sensors: DriveCommand(sensors.stamp, positions=by_column, times=[1, 1e12])
    spec, role = plan.campaign.subject, SystemSpec(kind="mine", role="driver")
    with closing(Cell(spec, role, spec.build_simulator(plan.user_files), driver)) as cell:
        write_bag(tmp_path / "bag", cell.record(plan.campaign.nominal, 0)[1], 0)
    points = read(tmp_path / "bag")["/cobot_test/command/trajectory"][0][1].points
    assert [list(point.positions) for point in points] == by_column.tolist()


def test_a_bag_is_neither_overwritten_nor_taken_for_another(recorded, tmp_path):
    bag, _, _, trace = recorded
    plan = load_plan(CAMPAIGN)
    with pytest.raises(InputError, match="exists already"):
        write_bag(bag, trace, 0)
    with pytest.raises(InputError, match="another scenario"):
        feed_bag(
            bag, plan.campaign.subject, plan.user_files, trace.scenario.replace({"light_g": 1})
        )
    with pytest.raises(InputError, match="no readable bag"):
        feed_bag(tmp_path, plan.campaign.subject, plan.user_files, trace.scenario)


def test_a_bag_that_is_damaged_inside_gives_a_message(recorded, tmp_path):
    bag, _, _, trace = recorded
    [file] = shutil.copytree(bag, tmp_path / "bag").glob("*.mcap")
    zstd_frame = b"\x28\xb5\x2f\xfd"
    file.write_bytes(file.read_bytes().replace(zstd_frame, bytes(4)))
    plan = load_plan(CAMPAIGN)
    with pytest.raises(InputError, match=r"bag is (damaged|no readable bag)"):
        feed_bag(tmp_path / "bag", plan.campaign.subject, plan.user_files, trace.scenario)


def test_a_bag_without_the_topics_that_release_0_1_lacked_feeds_alike(recorded, tmp_path):
    bag, _, _, trace = recorded
    with Reader(bag) as reader, Writer(tmp_path / "old", version=8) as writer:
        kept = [
            c
            for c in reader.connections
            if c.topic not in (own_messages.WORLD, own_messages.READINGS)
        ]
        copies = {
            c.id: writer.add_connection(c.topic, c.msgtype, typestore=typestore()) for c in kept
        }
        for connection, time, data in reader.messages(kept):
            writer.write(copies[connection.id], time, data)
    plan = load_plan(CAMPAIGN, {"subject.system.perception": "ideal"})
    rest = plan.campaign.subject, plan.user_files, trace.scenario
    assert feed_bag(tmp_path / "old", *rest) == feed_bag(bag, *rest)


def test_replay_writes_the_bag_that_feed_reads(tmp_path, cli):
    cobot_test.run(CAMPAIGN, tmp_path / "out", workers=1, report=False)
    cli("replay", "out", 0, "--bag", "bag")
    ideal = "subject.system.perception=ideal"
    assert json.loads(cli("feed", "out", 0, "bag", "--set", ideal, "--json").stdout)["in_time"]


def test_a_campaign_keeps_the_bag_of_each_failure_and_of_nothing_else(tmp_path, read):
    features = {"light_g": {"choices": [0.1, 0.9]}, "robot_wait": {"choices": [1.5, 30]}}
    overrides = {"features": features, "subject.record_failures": True}
    options = {"budget": 12, "workers": 1, "report": False}
    results = cobot_test.run(CAMPAIGN, tmp_path, overrides=overrides, **options)
    assert 0 < len(results.failures) < results.summary["unique"]
    assert {int(bag.name) for bag in (tmp_path / "bags").iterdir()} == {
        row.id for row in results.failures
    }
    first = results.failures[0]
    [(_, verdict)] = read(tmp_path / "bags" / str(first.id))["/cobot_test/verdict"]
    assert verdict.margin == first.outcome.margin
