"""The bag of a cell with a robot's file, a door, a mesh, two people and every kind of sensor."""

import json
from contextlib import closing
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from cobot_test import InputError
from cobot_test.campaign.plan import load_plan
from cobot_test.ros import own_messages as own
from cobot_test.ros.bag import write_bag
from cobot_test.ros.description import description_of
from cobot_test.ros.feed import feed_bag
from cobot_test.subjects.cell.assembly import monitor_of
from cobot_test.subjects.cell.robot_settings import RobotSettings
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.robots.kinematics import Kinematics

BOX = '<geometry><box size="0.3 0.06 0.06"/></geometry>'
BAR = f'<collision><origin xyz="0.15 0 0"/>{BOX}</collision>'
MIMIC = '<mimic joint="to_upper" multiplier="-1"/>'
LIMIT = '<limit lower="-2" upper="2" effort="500" velocity="2"/>'
JOINTS = {  # the child, with its parent and the rest of the joint
    "base_link": ("world", "fixed", '<origin xyz="0 0 0.9"/>'),
    "carriage": ("base_link", "prismatic", f'<axis xyz="0 1 0"/>{LIMIT}'),
    "upper": ("carriage", "revolute", f'<origin xyz="0.3 0 0"/><axis xyz="0 0 1"/>{LIMIT}'),
    "hand": (
        *("upper", "revolute"),
        f'<origin xyz="0.3 0 0"/><axis xyz="0 0 1"/>{LIMIT}{MIMIC}',
    ),
    "tool0": ("hand", "fixed", '<origin xyz="0.3 0 0"/>'),
}
URDF = '<robot name="rail"><link name="world"/>{}</robot>'.format(
    "".join(
        f'<link name="{child}">{BAR * (child != "tool0")}</link><joint name="to_{child}" '
        f'type="{kind}"><parent link="{parent}"/><child link="{child}"/>{rest}</joint>'
        for child, (parent, kind, rest) in JOINTS.items()
    )
)
SMALL = {"kind": "camera", "width": 48, "height": 32}
LENS = [-0.2, 0.05, 0.001, 0.002, 0.0]
SUBJECT = {
    "kind": "cell",
    "max_seconds": 3,
    "shipped_fixtures": False,
    "fixtures": {
        "drum": {"file": "drum.stl", "position": [-2, 2, 0.5]},
        "door": {
            "centre": [-2, 0, 1],
            "size": [0.05, 1, 2],
            "opens": {"slide": [0, -1, 0], "seconds": 0.2},
        },
    },
    "robot": {
        **{"file": "rail.urdf", "tip": "tool0", "pointing": "any"},
        "programme": {
            "part": {"size": [0.05, 0.05, 0.05]},
            "steps": [
                *({"joints": [0, 0], "speed": 0.4}, {"open": "door"}, {"grip": 0.1}),
                *({"joints": [0.8, 0.8], "speed": 0.3}, {"release": 0.1}, {"close": "door"}),
            ],
        },
    },
    "people": {
        "far": {"start": [-3, -3], "does": [{"stand": 5}]},
        "near": {"start": [4, 0.3], "speed": 1.6, "does": [{"walk": [1.3, 0.3]}]},
    },
    "sensors": {
        "top": SMALL
        | {
            "position": [2, -3, 3],
            "look_at": [1, 0, 1],
            "rate": 10,
            "distortion": LENS,
            "delay": 0.1,
        },
        "wrist cam": SMALL
        | {
            "link": "tool0",
            "position": [0.05, 0, 0],
            "look_at": [1, 0, -0.3],
            "rate": 5,
            "streams": "depth",
        },
        "floor": {"kind": "scanner", "position": [0, 0, 0.3], "beams": 91, "rate": 20},
        "gate": {"kind": "curtain", "start": [3, -2], "end": [3, 2], "rate": 20},
    },
    "system": {"perception": "ideal", "latency": 2.5},
}


def plan_in(folder, **overrides):
    return load_plan(folder / "campaign.yaml", {f"subject.{k}": v for k, v in overrides.items()})


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, read):
    folder = tmp_path_factory.mktemp("workplace")
    (folder / "rail.urdf").write_text(URDF)
    (folder / "reckless.py").write_text(
        "from cobot_test.cell import GuardCommand\nclass Go:\n    def reset(self, _): pass\n"
        "    def step(self, sensors): return GuardCommand(sensors.stamp, 1.0)\n"
    )
    trimesh.creation.cylinder(0.3, 1.0, 12).export(folder / "drum.stl")
    campaign = {"features": {"light_g": {"min": 0.9, "max": 1}}, "subject": SUBJECT}
    (folder / "campaign.yaml").write_text(json.dumps(campaign))
    plan = plan_in(folder, system={"kind": "python", "call": "reckless:Go"})
    with closing(plan.campaign.subject.build(plan.user_files)) as cell:
        trace = cell.record(plan.campaign.nominal, 0)[1]
    write_bag(folder / "bag", trace, 0)
    return folder, read(folder / "bag"), trace


def in_world(topics, frame, tick):
    moves = [*topics["/tf_static"][0][1].transforms, *topics["/tf"][tick][1].transforms]
    parents, pose = {move.child_frame_id: move for move in moves}, np.eye(4)
    assert len(parents) == len(moves)
    while frame != "world":
        q, t, step = (
            parents[frame].transform.rotation,
            parents[frame].transform.translation,
            np.eye(4),
        )
        step[:3] = np.column_stack(
            [Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), [t.x, t.y, t.z]]
        )
        pose, frame = step @ pose, parents[frame].header.frame_id
    return pose


def test_tf_has_the_file_s_own_tree_with_its_sliding_and_mimic_joints(recorded):
    _, topics, _ = recorded
    moves = [*topics["/tf_static"][0][1].transforms, *topics["/tf"][0][1].transforms]
    parents = {move.child_frame_id: move.header.frame_id for move in moves}
    assert {child: parents[child] for child in JOINTS} == {c: j[0] for c, j in JOINTS.items()}
    rail, turn = topics["/joint_states"][-1][1].position
    assert min(rail, turn) > 0.2
    tool = [0.6 + 0.3 * np.cos(turn), rail + 0.3 * np.sin(turn), 0.9]
    mount = np.array(RobotSettings().position)
    assert in_world(topics, "tool0", -1)[:3, 3] == pytest.approx(mount + tool)
    assert in_world(topics, "wrist_cam_optical_frame", -1)[:3, 3] == pytest.approx(
        mount + tool + [0.05, 0, 0]
    )
    assert ElementTree.fromstring(topics["/robot_description"][0][1].data).get("name") == "rail"


def test_each_reading_is_written_once_with_the_stamp_of_when_it_was_taken(recorded):
    _, topics, trace = recorded
    end = trace.moments[-1].snapshot.time + 1e-6
    assert len(topics["/wrist_cam/depth/image_raw"]) == int(5 * end) + 1
    assert len(topics["/floor/scan"]) == len(topics["/gate/beams"]) == int(20 * end) + 1
    assert "/wrist_cam/color/image_raw" not in topics
    times = [
        (time, m.header.stamp.sec * 10**9 + m.header.stamp.nanosec)
        for time, m in topics["/top/color/image_raw"]
    ]
    assert times[:3] == [(0, 0), (2 * 10**8, 10**8), (3 * 10**8, 2 * 10**8)]
    assert {message.data for _, message in topics["/gate/blocked"]} == {False, True}


def test_the_calibration_and_the_scan_lead_to_the_floor_and_the_door(recorded):
    _, topics, _ = recorded
    info, depth = topics["/top/depth/camera_info"][0][1], topics["/top/depth/image_raw"][0][1]
    assert (info.distortion_model, list(info.d)) == ("plumb_bob", LENS)
    ideal = cv2.undistortPoints(
        np.array([[[40.0, 30.0]]]), np.reshape(info.k, (3, 3)), np.array(info.d)
    )
    metres = np.frombuffer(bytes(depth.data), "<f4").reshape(32, 48)[30, 40]
    point = in_world(topics, depth.header.frame_id, 0) @ [*np.append(ideal, 1) * metres, 1]
    assert point[2] == pytest.approx(0, abs=0.02)
    scan = topics["/floor/scan"][0][1]
    angle = scan.angle_min + 90 * scan.angle_increment  # it points at the drum's centre
    assert angle == pytest.approx(np.radians(135))
    assert scan.ranges[90] == pytest.approx(np.hypot(2, 2) - 0.3, abs=0.02)


def test_markers_show_the_mesh_the_moving_door_the_part_and_both_people(recorded):
    _, topics, _ = recorded
    first, last = (topics["/cobot_test/markers"][i][1].markers for i in (0, -1))
    assert [len(m.points) for m in first if m.type == 11] == [3 * 48]
    doors = [
        next(m for m in each if m.ns == "fixtures" and m.scale.x == 0.05) for each in (first, last)
    ]
    assert [door.pose.position.y for door in doors] == pytest.approx([0, -1])
    assert ["box" in {m.ns for m in each} for each in (first, last)] == [False, True]
    assert {m.pose.position.x < 0 for m in last if m.ns == "person"} == {False, True}


def test_the_oracle_gives_the_recorded_outcome_from_the_bag_alone(recorded):
    folder, topics, trace = recorded
    cell = plan_in(folder).campaign.subject
    monitor = monitor_of(cell, cell.conditions_of(trace.scenario), "guard")
    for tick in zip(
        *(topics[t] for t in (own.SAFETY_ZONE, own.GROUND_TRUTH, own.WORLD)), strict=True
    ):
        monitor.observe(own.read_snapshot(*(message for _, message in tick)))
    assert monitor.outcome() == trace.outcome
    assert (trace.outcome.verdict, trace.outcome.measures["person"]) == ("fail", "near")


def test_it_can_be_fed_to_a_system_with_the_same_sensors_only(recorded):
    folder, _, trace = recorded

    def fed(**overrides):
        plan = plan_in(folder, **overrides)
        return feed_bag(folder / "bag", plan.campaign.subject, plan.user_files, trace.scenario)

    assert not fed().in_time
    assert fed(system={"perception": "ideal"}).in_time
    for change in ({"sensors.floor.beams": 50}, {"sensors.top.position": [2, -3, 2]}):
        with pytest.raises(InputError, match="other sensors"):
            fed(**change)


def test_the_description_of_an_arm_without_urdf_reads_back_as_that_arm(tmp_path):
    files, joints = UserFiles((tmp_path,)), np.linspace(-1, 1, 6)
    arm = RobotSettings().load(files)
    (tmp_path / "arm.urdf").write_text(description_of(arm))
    again = RobotSettings(file="arm.urdf", tip="tool0").load(files)
    assert again.joint_names == arm.joint_names
    np.testing.assert_allclose(*(Kinematics(a).frames(joints) for a in (again, arm)), atol=1e-6)
