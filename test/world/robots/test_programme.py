import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from cobot_test.core.errors import SettingError
from cobot_test.subjects.cell.robot_settings import RobotSettings
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.robots.programme import ProgrammeWork
from cobot_test.world.robots.robot import ur5e
from cobot_test.world.signals import DriveCommand, GuardCommand
from cobot_test.world.simulators.arm_physics import ArmPhysics

TICK, BRAKING = 0.05, 10 / 3
LEFT, RIGHT = ([pan, -1.2, 1.5, -1.87, -1.57, 0.0] for pan in (0.9, -0.9))
ROBOT = RobotSettings().mounted(ur5e())
NAMES = ROBOT.joint_names
TENDING = [
    {"at": [0.5, 0.3, 1.1], "speed": 0.8, "blend": 0.05},
    {"at": [0.5, 0.3, 0.9]},
    {"grip": 0.5},
    {"open": "door"},
    {"at": [0.5, -0.1, 1.1], "speed": 1.0, "blend": 0.1},
    {"at": [0.7, -0.3, 1.0], "speed": 1.0, "rpy": [180, -60, 0]},
    {"release": 0.25},
    {"joints": LEFT, "speed": 2.5, "blend": 0.2},
    {"joints": [0.3, -1.6, 1.8, -1.77, -1.57, 1.0], "speed": 2.0},
    {"close": "door"},
    {"wait": 1},
]


def planned(programme, folder=None, **keys):
    files = UserFiles.beside(*[folder] if folder else [])
    return RobotSettings(programme=programme, **keys).plan(ROBOT, {"door": 2.0}, files)


def tool(plan, times):
    return np.array([plan.arm.tool(plan.joints_at(time)) for time in times])


def simulate(plan, scales, phase=0.0):
    """The progress and the arm's state after each tick."""
    work, physics = ProgrammeWork(plan, phase, "guard", BRAKING, TICK), ArmPhysics(ROBOT, TICK)
    physics.reset(work.start)
    state, rows = physics.state(plan.payload_radius), []
    for n, scale in enumerate(scales):
        work.drive.obey(GuardCommand(n * TICK, scale), n * TICK, state.joint_positions)
        physics.step(work.drive.velocities(n * TICK, state.joint_positions))
        work.advance((n + 1) * TICK, state := physics.state(plan.payload_radius))
        rows.append((work.progress, state))
    return rows


def test_a_joint_move_takes_the_time_of_a_trapezoid_and_the_way_home_counts():
    steps = [{"joints": LEFT, "speed": 0.4}, {"joints": RIGHT, "speed": 0.8}, {"wait": 2}]
    plan = planned(steps)
    ends = plan.arm.capsules(np.array(LEFT))[:, :6].reshape(-1, 3)
    lever = np.hypot(ends[:, 0], ends[:, 1]).max()
    there, back = (1.8 / speed + speed * lever / BRAKING for speed in (0.8, 0.4))
    assert plan.cycle_seconds == pytest.approx(there + 2 + back, abs=5e-3)
    assert plan.top_speed == pytest.approx(0.8 * lever, rel=1e-4)
    assert plan.joints_at(there + 1) == pytest.approx(RIGHT)
    assert plan.joints_at(plan.cycle_seconds + there / 2)[0] == pytest.approx(0, abs=5e-3)
    once = planned({"steps": steps, "repeat": False})
    assert once.cycle_seconds == pytest.approx(there + 2, abs=5e-3)
    progress, state = simulate(once, [1.0] * 100)[-1]
    assert progress.finished
    assert not progress.due
    assert state.joint_positions == pytest.approx(RIGHT, abs=1e-4)


def test_a_line_is_straight_at_its_speed_and_turns_the_tool_evenly():
    a, b = np.array([0.5, 0.3, 1.1]), np.array([0.6, -0.3, 1.0])
    plan = planned(
        [{"at": a.tolist(), "rpy": [180, 0, 0]}, {"at": b.tolist(), "rpy": [180, -40, 0]}]
    )
    seconds = math.dist(a, b) / 0.25
    assert plan.spans[0].end == pytest.approx(seconds + 0.25 / BRAKING, abs=0.03)
    poses = tool(plan, np.linspace(0, plan.cycle_seconds, 50))
    shares = (poses[:, :, 3] - a) @ (b - a) / ((b - a) @ (b - a))
    assert poses[:, :, 3] == pytest.approx(a + shares[:, None] * (b - a), abs=1e-4)
    assert poses[:, 0, 2] == pytest.approx(np.sin(shares * math.radians(40)), abs=1e-3)
    frames = plan.arm.frames(plan.joints_at(0))
    assert frames[3, 2, 3] > max(frames[2, 2, 3], 1.2), "the elbow is up"


def test_a_blend_cuts_the_corner_along_a_parabola_without_a_stop():
    corner = [0.6, 0.2, 1.0]
    steps = [{"at": [0.6, -0.2, 1.0]}, {"at": corner, "blend": 0.1}, {"at": [0.3, 0.2, 1.0]}]
    plan = planned({"steps": steps, "repeat": False})
    times = np.linspace(0.2, plan.cycle_seconds - 0.2, 400)
    places = tool(plan, times)[:, :, 3]
    assert np.linalg.norm(places - corner, axis=1).min() == pytest.approx(0.1 / 8**0.5, abs=1e-3)
    speeds = np.linalg.norm(np.diff(places, axis=0), axis=1) / np.diff(times)
    assert 0.15 < speeds.min() < speeds.max() < 0.26


def test_part_and_door_follow_the_steps_and_a_guard_scales_their_time():
    plan = planned(TENDING)
    ticks = round(2 * plan.cycle_seconds / TICK)
    progress = [progress for progress, _ in simulate(plan, [0.5] * ticks)]
    assert progress[-1].cycles == pytest.approx(1, abs=0.01)
    assert {p.step for p in progress if p.carrying} == {3, 4, 5, 6}
    assert sum(0 < p.openings["door"] < 1 for p in progress) * TICK == pytest.approx(8, abs=0.1)
    assert sum(p.dwelling for p in progress) * TICK == pytest.approx(2 * 5.75, abs=0.2)
    opening = next(span for span in plan.spans if span.kind == "open")
    phase = (opening.start + 0.5) / plan.cycle_seconds
    held, _ = simulate(plan, [0.0] * 5, phase)[-1]
    assert (held.carrying, held.cycles, held.openings["door"]) == (True, 0, pytest.approx(0.25))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Blends, a recording with sharp corners, and a line that passes close to a singularity."""
    folder = tmp_path_factory.mktemp("recording")
    rows = np.random.default_rng(0).uniform(-0.4, 0.4, (8, 6)) + LEFT
    table = np.column_stack([0.4 * np.arange(8), rows])
    np.savetxt(folder / "a.csv", table, delimiter=",", header=",".join(["t", *NAMES]))
    close = [{"at": [0.145, y, 1.1], "speed": 1.0} for y in (0.4, -0.4)]
    return [planned(TENDING), planned({"file": "a.csv"}, folder), planned(close)]


@settings(max_examples=40, deadline=None)
@given(st.integers(0, 2), st.floats(0, 1), st.floats(0.1, 1), st.integers(2, 30))
def test_the_arm_stops_on_its_path_as_the_zone_assumes(awkward, which, phase, scale, ticks):
    plan = awkward[which]
    rows = simulate(plan, [scale] * ticks + [0.0] * 25, phase)
    for progress, state in rows:
        planned_joints = plan.joints_at((phase + progress.cycles) * plan.cycle_seconds)
        assert state.joint_positions == pytest.approx(planned_joints, abs=2e-3)
        assert np.abs(state.joint_velocities).max() <= math.pi + 1e-2
    # The speed that is read back is a tick's mean, and the arm may have been speeding up.
    speed = rows[ticks - 1][1].speeds.max() + BRAKING * TICK / 2
    ends = np.array([state.capsules[:, :6].reshape(-1, 3) for _, state in rows[ticks - 1 :]])
    travel = np.linalg.norm(np.diff(ends, axis=0), axis=2)
    assert travel.sum(axis=0).max() <= speed**2 / (2 * BRAKING) + 1e-3
    assert travel[math.ceil(speed / BRAKING / TICK) :].max() < 1e-4


def test_a_driver_is_led_through_every_step():
    plan = planned(TENDING)
    work, physics = ProgrammeWork(plan, 0.0, "driver", BRAKING, TICK), ArmPhysics(ROBOT, TICK)
    physics.reset(work.start)
    seen = []
    for time in TICK * np.arange(400):
        work.advance(time, state := physics.state(0.0))
        seen.append(work.progress.step)
        command = DriveCommand(time, positions=work.order.goal_joints)
        work.drive.obey(command if work.order.start else None, time, state.joint_positions)
        physics.step(work.drive.velocities(time, state.joint_positions))
    assert list(dict.fromkeys(seen)) == [*range(1, len(TENDING)), 0]
    assert work.progress.cycles > 1


def swing(times):
    """There and back in 4 s, then a pause."""
    return LEFT - np.outer(1 - np.cos(np.pi * np.minimum(times, 4) / 2), [0.5, 0.1, 0, 0, 0, 0.3])


def write_csv(folder, times, joints):
    names = ["Time (ms)", *(f"{name} [deg]" for name in NAMES[::-1])]
    table = np.column_stack([1000 * times + 5000, np.degrees(joints[:, ::-1])])
    np.savetxt(folder / "run.csv", table, delimiter=";", header=";".join(names), comments="")
    return "run.csv"


def write_bag(folder, times, joints):
    store = get_typestore(Stores.ROS2_HUMBLE)
    kinds = ("sensor_msgs/msg/JointState", "std_msgs/msg/Header", "builtin_interfaces/msg/Time")
    state, header, stamp = (store.types[kind] for kind in kinds)
    with Writer(folder / "bag", version=8) as writer:
        topic = writer.add_connection("/ur/joint_states", kinds[0], typestore=store)
        for time, row in zip((1e9 * (times + 100)).astype(int).tolist(), joints, strict=True):
            head = header(stamp(*divmod(time, 10**9)), "")
            for names, values in ((NAMES[::-1], row[::-1].copy()), (["finger"], np.zeros(1))):
                message = state(head, names, values, np.empty(0), np.empty(0))
                writer.write(topic, time, store.serialize_cdr(message, kinds[0]))
    return "bag"


@pytest.mark.parametrize("write", [write_csv, write_bag])
def test_a_noisy_recording_is_replayed_in_its_own_time_and_its_pause_is_still(tmp_path, write):
    times = np.linspace(0, 6, 751)
    noisy = swing(times) + np.random.default_rng(0).normal(0, 2e-5, (751, 6))
    plan = planned({"file": write(tmp_path, times, noisy)}, tmp_path)
    assert plan.cycle_seconds == pytest.approx(6, abs=0.05)
    assert np.array([plan.joints_at(t) for t in times]) == pytest.approx(swing(times), abs=0.03)
    assert (plan.joints_at(4.2) == plan.joints_at(5.8)).all()
    assert not plan.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,q1,q2\n0,0,0\n1,0,0", "has no column 'shoulder_pan_joint'"),
        ("time,a,b,c,d,e,f\n0,0,0,0,0,0,0\n1,90,0,0,0,0,0", "use no degrees"),
        ("time,a,b,c,d,e,f\n0,0,0,0,0,0,0\n1,,0,0,0,0,0", "run.csv:3: 'a' is empty"),
        ("time,a,b,c,d,e,f\n1,0,0,0,0,0,0\n0,1,0,0,0,0,0", "before the row above"),
        ("time,a,b,c,d,e,f\n0,0,0,0,0,0,0\n0.1,3,0,0,0,0,0", "moves at 30 a second"),
    ],
)
def test_a_recording_that_cannot_be_right_is_refused(tmp_path, text, message):
    (tmp_path / "run.csv").write_text(text)
    with pytest.raises(SettingError, match=f"robot.programme.file: .*{re.escape(message)}"):
        planned({"file": "run.csv"}, tmp_path)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"joints": [0, 1]}, "found 2 values"),
        ({"joints": [90, 0, 0, 0, 0, 0]}, "use no degrees"),
        ({"at": [2, 0, 1]}, "cannot reach (2, 0, 1)"),
        ({"at": [-0.4, -0.6, 1.1], "pointing": "down"}, "singularity"),
        ({"open": "dor"}, "Did you mean 'door'"),
        ({"grip": 1}, "held already when the programme repeats"),
    ],
)
def test_a_step_that_cannot_be_done_is_named(step, message):
    with pytest.raises(SettingError, match=rf"steps\.2\.\w+: in step 2, .*{re.escape(message)}"):
        planned([{"joints": LEFT}, step])


def test_a_programme_excludes_changed_waypoints_but_not_their_spelled_out_defaults():
    stored = RobotSettings(programme=TENDING).model_dump(mode="json")
    assert RobotSettings(**stored) == RobotSettings(programme=TENDING)
    with pytest.raises(ValidationError, match="takes its place"):
        RobotSettings(**stored | {"pick": "lift"})


def test_a_speed_beyond_a_joint_s_limit_is_held_to_it_and_noted():
    plan = planned([{"joints": LEFT}, {"joints": [*LEFT[:5], 6.0], "speed": 10}])
    assert plan.joints_at(1.5)[5] - plan.joints_at(0.5)[5] == pytest.approx(math.pi)
    assert plan.notes == ("In step 2 a joint's speed limit makes the arm slower.",)
