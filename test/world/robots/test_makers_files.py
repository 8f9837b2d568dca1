"""Whatever makers put in their files: macros, rails, linkages, limits and surroundings."""

import pickle
import re

import mujoco
import numpy as np
import pytest

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import CannotRunError, SettingError
from cobot_test.subjects.cell.robot_settings import RobotSettings
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.robots.collisions import collisions
from cobot_test.world.robots.drives import ServoDrive
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.robot import ur5e
from cobot_test.world.scene.solid import Block, Opening, Solid
from cobot_test.world.signals import DriveCommand
from cobot_test.world.simulators import arm_physics
from cobot_test.world.simulators.arm_physics import ArmPhysics
from cobot_test.world.simulators.tracking import check_tracking

TICK = 0.05


def link(name, length=0.1, mass=4):
    shape = f'<geometry><cylinder length="{length}" radius="0.045"/></geometry>'
    inertial = f'<inertial><mass value="{mass}"/></inertial>'
    return f'<link name="{name}">{inertial}<collision><origin xyz="0 0 {length / 2}"/>{shape}</collision></link>'  # noqa: E501


def joint(
    name, parent, child, xyz="0 0 0", axis="0 1 0", kind="revolute", span=(-3.1, 3.1), more=""
):
    ends = f'<parent link="{parent}"/><child link="{child}"/><origin xyz="{xyz}"/>'
    limit = f'<limit lower="{span[0]}" upper="{span[1]}" effort="100" velocity="3"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<axis xyz="{axis}"/>{limit}{more}</joint>'


def urdf(*more, **wrist):
    links = [link("foot"), link("turret"), link("upper", 0.45, 8), link("fore", 0.45, 3)]
    joints = [
        joint("pan", "foot", "turret", "0 0 0.1", "0 0 1"),
        joint("lift", "turret", "upper", "0 0 0.1"),
        joint("elbow", "upper", "fore", "0 0 0.45"),
        joint("wrist", "fore", "hand", "0 0 0.45", **wrist),
        joint("end", "hand", "tool0", "0 0 0.15", kind="fixed"),
    ]
    body = "".join([*links, link("hand", 0.15, 2), '<link name="tool0"/>', *joints, *more])
    return f'<robot name="arm" xmlns:xacro="http://wiki.ros.org/xacro">{body}</robot>'


RAIL = '<link name="rail"/>' + joint(
    "slide", "rail", "foot", "0 0 0", "1 0 0", "prismatic", (0, 0.3)
)
MIMIC = '<mimic joint="elbow" multiplier="-1" offset="0.2"/>'
ROD = link("rod", 0.3, 1) + joint(
    "crank", "turret", "rod", "0.1 0 0.1", more='<mimic joint="lift"/>'
)
MJCF = """<mujoco><compiler angle="radian"/><worldbody><geom type="plane" size="5 5 1"/>
<geom name="bench" type="box" size=".3 .6 .2" pos="1 0 0"/>
<geom name="fence" type="box" size=".01 2 1" pos="2 0 0" rgba="1 1 1 0"/>
<body name="aim" mocap="true"><geom size=".02" contype="0" conaffinity="0"/></body>
<body name="rail_link"><joint name="rail" type="slide" axis="1 1 0" range="-1 1"/><geom size=".05"/>
<body name="pan_link" pos="0 0 .1"><joint name="pan"/><geom size=".05" rgba="1 0 0 1"/>
<body pos="0 0 .1"><joint name="lift" axis="0 1 0" ref=".1"/><geom type="capsule" fromto="0 0 0 0 0 .45" size=".05"/>
<body pos="0 0 .45"><joint name="elbow" axis="0 1 0" ref=".3"/><geom type="capsule" fromto="0 0 0 0 0 .4" size=".04"/>
<body pos="0 0 .4"><joint name="roll"/><geom size=".04"/><site name="tool" pos="0 .1 .1" euler="1 0 0"/>
</body></body></body></body></body></worldbody><include file="motors.xml"/>
<equality><joint joint1="elbow" joint2="lift" polycoef=".5 -2 0 0 0"/><joint joint1="roll" polycoef=".7 0 0 0 0"/></equality>
</mujoco>"""  # noqa: E501
MOTORS = """<mujoco><actuator><velocity joint="rail" kv="9" ctrlrange="-.4 .4"/>
<motor joint="pan" gear="20" ctrlrange="-2 2"/>
<position joint="lift" kp="500" ctrlrange="-1 2" forcerange="-30 30"/></actuator></mujoco>"""


@pytest.fixture
def load(tmp_path):
    """Gives the mounted robot, or with a `programme` the robot and its plan."""

    def read(text, **keys):
        (tmp_path / "arm.xml").write_text(text)
        (tmp_path / "motors.xml").write_text(MOTORS)
        settings = RobotSettings(file="arm.xml", **{"position": (0, 0, 0)} | keys)
        robot = settings.mounted(settings.load(files := UserFiles.beside(tmp_path)))
        return (robot, settings.plan(robot, {}, files)) if settings.programme else robot

    return read


def test_an_mjcf_s_actuators_equalities_and_surroundings_are_honoured(load, tmp_path):
    robot = load(MJCF, tip="tool")
    rail, pan, lift = robot.joints
    assert (rail.sliding, rail.max_speed, pan.max_torque) == (True, pytest.approx(0.4), 40)
    assert (lift.max_torque, lift.lower, lift.upper) == (30, -1, 2)
    assert [solid.block.size for solid in robot.statics] == [pytest.approx((0.6, 1.2, 0.4))]
    assert all(word in " ".join(robot.notes) for word in ("bench", "fence", "aim", "roll"))
    assert robot.visuals[2][0].colours[0] == pytest.approx([1, 0, 0])
    assert robot.visuals[3][0].colours[0] == pytest.approx(robot.colour)
    model = mujoco.MjModel.from_xml_path(str(tmp_path / "arm.xml"))
    data, arm = mujoco.MjData(model), Kinematics(robot)
    for joints in np.random.default_rng(0).uniform(-1, 1, (5, 3)):
        data.qpos[:] = [*joints, 0.3 + 0.5 - 2 * (joints[2] - 0.1), 0.7]
        mujoco.mj_kinematics(model, data)
        expected = np.column_stack([data.site_xmat[0].reshape(3, 3), data.site_xpos[0]])
        assert arm.tool(joints) == pytest.approx(expected, abs=1e-8)
        number, offset = robot.frame("tool")
        assert arm.frames(joints)[number] @ [*offset[:, 3], 1] == pytest.approx(expected[:, 3])


def test_speeds_with_a_rail_and_linkages_are_those_of_the_simulated_motion(load):
    robot = load(urdf(RAIL, ROD, more=MIMIC))
    assert robot.joint_names == ["slide", "pan", "lift", "elbow"]
    arm, physics = Kinematics(robot), ArmPhysics(robot, 0.001)
    physics.reset(np.array([0.1, 0.3, 0.5, 1.0]))
    for _ in range(300):
        before = physics.state(0.0)
        physics.step(np.array([0.2, 0.5, -0.4, 0.7]))
    state = physics.state(0.0)
    assert state.joint_velocities == pytest.approx([0.2, 0.5, -0.4, 0.7], abs=1e-3)
    assert state.capsules == pytest.approx(arm.capsules(state.joint_positions), abs=1e-9)
    moved = np.linalg.norm((state.capsules - before.capsules)[:, :6].reshape(-1, 2, 3), axis=2)
    assert state.speeds == pytest.approx(moved.max(axis=1) / 0.001, abs=1e-3)
    slide, pan, lift, elbow = state.joint_positions
    tilts = np.array([lift, lift + elbow, lift + 0.2])
    out, up = np.array([np.sin(tilts), np.cos(tilts)]) @ [0.45, 0.45, 0.15]
    expected = [slide + out * np.cos(pan), out * np.sin(pan), 0.2 + up]
    assert state.capsules[-1, :3] == pytest.approx(expected)


def test_an_arm_travels_on_its_rail_and_a_driver_cannot_run_it_off(load):
    robot, plan = load(urdf(RAIL), programme=[{"at": [0.3, 0.3, 0.2]}, {"at": [1.1, 0, 0.2]}])
    assert plan.path[:, 0].max() > 0.2
    physics, drive = ArmPhysics(robot, TICK), ServoDrive(plan.arm, 10 / 3, TICK)
    drive.obey(DriveCommand(0, velocities=np.array([1.0, 0, 0, 0, 0])), 0, np.zeros(5))
    for _ in range(60):
        physics.step(drive.velocities(0, physics.state(0).joint_positions))
        assert physics.state(0).joint_positions[0] <= 0.3
    assert physics.state(0).joint_positions[0] == pytest.approx(0.3, abs=2e-3)


def test_walls_markers_and_a_second_arm_are_no_part_of_the_arm(load):
    wall = '<link name="wall"><collision><geometry><box size="5 .1 2.4"/></geometry></collision></link>'  # noqa: E501
    glow = '<material name="glow"><color rgba="1 0 0 .2"/></material>'
    beam = (
        f'<link name="beam"><visual><geometry><sphere radius="1"/></geometry>{glow}</visual></link>'
    )
    more = [wall, beam, link("other"), joint("twin", "foot", "other", "0.2 0 0")]
    more += [
        joint("a", "foot", "wall", "1 2 1", kind="fixed"),
        joint("b", "hand", "beam", kind="fixed"),
    ]
    plain, robot = load(urdf()), load(urdf(*more), tip="tool0", position=(1, 0, 0), yaw=90)
    assert robot.shapes == plain.shapes
    assert (plain.digest, plain.notes, bool(robot.digest)) == ("", (), True)
    assert [solid.name for solid in robot.statics] == ["robot_wall", "robot_other"]
    assert robot.statics[0].block.centre == pytest.approx((-1, 1, 1))
    assert all(word in " ".join(robot.notes) for word in ("wall", "twin", "beam"))


def test_a_joint_without_play_is_locked_unless_no_range_was_filled_in(load):
    locked = load(urdf(span=(0.5, 0.5)))
    assert locked.joint_names == ["pan", "lift", "elbow"]
    assert locked.pointing == pytest.approx((np.sin(0.5), 0, np.cos(0.5)))
    assert load(urdf().replace("-3.1", "0").replace("3.1", "0")).joints[3].upper == np.inf


def test_xacro_takes_arguments_and_finds_packages(load, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/rail.xacro").write_text(
        f"<robot>{RAIL.replace('0.3', '${2 * $(arg half)}')}</robot>"
    )
    include = '<xacro:include filename="$(find maker)/rail.xacro"/>'
    text = urdf(
        f'<xacro:arg name="rail" default="false"/><xacro:if value="$(arg rail)">{include}</xacro:if>'  # noqa: E501
    )
    assert len(load(text).joints) == 4
    robot = load(text, arguments={"rail": True, "half": 0.4}, packages={"maker": "parts"})
    assert robot.joints[0].upper == 0.8
    assert len(pickle.loads(pickle.dumps(robot)).visuals) == 6
    with pytest.raises(SettingError, match=re.escape("packages: {maker: FOLDER}")):
        load(text, arguments={"rail": True})
    with pytest.raises(SettingError, match=r"robot\.arguments\.rails: .*Did you mean 'rail'"):
        load(text, arguments={"rails": True})


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (
            urdf(RAIL),
            {"hold": {"slide": 2}},
            "robot.hold.slide: found 2. Keep to its range, 0 to 0.3 m",
        ),
        (urdf(more='<mimic joint="elbo"/>'), {}, "Did you mean 'elbow'"),
        (urdf(more='<mimic joint="wrist"/>'), {}, "mimics itself"),
        (urdf(), {"arguments": {"a": 1}}, "no xacro file"),
        (MJCF.replace(".5 -2 0", ".5 -2 1"), {"tip": "tool"}, "nor in proportion"),
    ],
    ids=range(5),
)
def test_what_cannot_be_honoured_is_refused(load, text, keys, message):
    with pytest.raises(SettingError, match=re.escape(message)):
        load(text, **keys)


@pytest.mark.parametrize("tuned_at", [None, (0, 0, 0, 0), (0, 1.57, 0, 0)])
def test_the_arm_comes_to_rest_in_every_posture_within_its_torques(load, tuned_at):
    physics, rng = ArmPhysics(load(urdf()), TICK, tuned_at), np.random.default_rng(0)
    for posture in rng.uniform(-3, 3, (20, 4)):
        physics.reset(posture)
        for velocities in [rng.uniform(-3, 3, 4)] * 6 + [None] * 12:
            physics.step(velocities)
        assert physics.resting
    physics.reset(np.array([0, np.pi / 2, 0, 0]))
    physics.step(np.array([3.0, 0, 0, 0]))
    # Stretched out, three rods of 8, 3 and 2 kg, under 100 N·m.
    rods = zip((8, 3, 2), (0.225, 0.675, 0.975), (0.51, 0.51, 0.21), strict=True)
    inertia = sum(mass * (middle**2 + length**2 / 12) for mass, middle, length in rods)
    assert physics.state(0).joint_velocities[0] == pytest.approx(100 / inertia * TICK, rel=0.05)


@pytest.mark.parametrize(
    "text",
    [
        urdf(RAIL),
        urdf(more=MIMIC),
        urdf().replace('"upper"/><origin', '"upper"/><origin rpy="0 1.5708 0"'),
    ],
    ids=["rail", "linkage", "stretched at zero"],
)
def test_such_an_arm_does_the_paper_s_task_and_stops_for_the_person(tmp_path, text):
    (tmp_path / "arm.urdf").write_text(text)
    robot = {"file": str(tmp_path / "arm.urdf"), "position": [0.1, 0, 0.8]}
    plan = load_plan(overrides={"subject.robot": robot, "subject.system": {"perception": "ideal"}})
    subject = plan.campaign.subject.build(plan.user_files)
    assert subject.run(Scenario({"human_wait": 100, "robot_wait": 0}), 0).measures["task_done"]
    assert 0 < subject.run(Scenario({"human_wait": 1, "robot_wait": 3}), 0).margin < 1


SWING = [{"joints": [-1, 1.2, 0.4, 0], "speed": 2}, {"joints": [1, 1.5, 0, 0], "speed": 2}]


def test_weak_motors_are_told_from_a_fault_of_the_harness(load, monkeypatch):
    check_tracking(*load(urdf(), programme=SWING), 10 / 3, TICK)
    weak = urdf().replace('effort="100"', 'effort="6"')
    with pytest.raises(SettingError, match=r"robot\.deceleration: .*They give") as refusal:
        check_tracking(*load(weak, programme=SWING), 10 / 3, TICK)
    able = float(re.search(r"They give ([\d.]+)", str(refusal.value))[1])
    assert able == pytest.approx(6 / 4.0 * 1.05, rel=0.35)  # torque over inertia, times reach
    check_tracking(*load(weak, programme=SWING, deceleration=able), able, TICK)
    monkeypatch.setattr(arm_physics, "STIFF_LAG", 0.3)
    with pytest.raises(CannotRunError, match="harness's fault"):
        check_tracking(*load(urdf(), programme=SWING), 10 / 3, TICK)


def test_only_a_fixture_in_the_way_is_warned_of_and_a_door_only_while_closed():
    def block(name, centre, size):
        return Block(name, centre, size, (1, 1, 1)).solid()

    leaf = block("door", (0.62, 0, 1), (0.02, 1, 1))
    door = Solid("door", leaf.meshes, opening=Opening(1, slide=(0, 1.2, 0)))
    tray, pedestal = (
        block("tray", (0.75, 0, 0.8), (1, 1, 0.1)),
        block("pedestal", (0, 0, 0.4), (0.3, 0.3, 0.8)),
    )
    inside = [{"at": [0.75, 0, 1]}, {"at": [0.75, 0, 0.9]}, {"at": [0.4, 0, 1]}]

    def warnings(*steps):
        settings = RobotSettings(programme={"steps": [inside[-1], *steps], "part": {}})
        robot = settings.mounted(ur5e())
        plan = settings.plan(robot, {"door": 1}, UserFiles.beside())
        return collisions(plan, robot, [pedestal, tray, door])

    assert not warnings({"open": "door"}, *inside, {"close": "door"})
    [closed] = warnings(*inside)
    assert "'door' in steps 2, 3, 4" in closed
    [early] = warnings({"open": "door"}, inside[0], {"close": "door"})
    assert "'door'" in early
    [deep] = warnings({"at": [0.4, 0, 0.84]})
    assert "'tray'" in deep
