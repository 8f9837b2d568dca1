"""A workplace with one of everything, in Gazebo and before the embedded sensors."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from simulator_contract import same_capsules

from cobot_test.world.mesh import Mesh
from cobot_test.world.people.body import CapsuleBody
from cobot_test.world.people.lifelike.body import LifelikeBody
from cobot_test.world.people.lifelike.settings import Looks
from cobot_test.world.people.skeleton import Skeleton
from cobot_test.world.poses import compose, pose_of
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.robot import Capsule, Joint, Mimic, Robot
from cobot_test.world.scene.light import LightSettings, lighting
from cobot_test.world.scene.solid import Block, Opening, Solid
from cobot_test.world.sensing.sensing import Sensing
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.scanner import Curtain, Scanner
from cobot_test.world.simulators.gazebo.simulator import GazeboSimulator
from cobot_test.world.workplace import Staging, Workplace

TICK, GREY = 0.05, (0.5, 0.5, 0.5)
HOME, RATES = np.array([0.1, 0.3, -0.2]), np.array([0.4, -0.5, 0.6])
SKELETON = Skeleton.of()
OPENING = Opening(1.0, hinge=(-1.5, 0.5, 0.0), angle=1.5)
LENS = {"camera_matrix": (90, 0, 66, 0, 93, 45, 0, 0, 1), "distortion": (-0.25, 0.06, 0.002, 0, 0)}
SENSORS = {
    "corner": Camera(position=(3, -3, 2.7), look_at=(0, 0, 0.8), fov=55),
    "bent": Camera(position=(3.5, 1, 1.7), look_at=(0, 0, 0.8), roll=10, **LENS),
    "wrist": Camera(position=(0, 0, 0.2), look_at=(1, 0, 0), link="tool", streams="depth"),
    "floor": Scanner(position=(1, 0, 0.3), yaw=20, fov=360, beams=360),
    "gate": Curtain(start=(2.5, -2.5), end=(2.5, 0.5)),
}


def robot():
    """On a rail, with a wrist that mimics its elbow."""

    def joint(name, position, axis, **more):
        shapes = (Capsule((0.0, 0.0, 0.0), (0.3, 0.0, 0.0), 0.05),)
        return Joint(name, name, position, (0.0, 0.0, 0.0), shapes, 2.0, 500.0, axis=axis, **more)

    rail = joint("rail", (0.0, 0.0, 0.0), (0.0, 1.0, 0.0), sliding=True)
    elbow = joint("elbow", (0.3, 0.0, 0.0), (0.0, 1.0, 0.0))
    wrist = joint("wrist", (0.3, 0.0, 0.0), (0.0, 1.0, 0.0), mimic=Mimic("elbow", -1.0, 0.1))
    hand = joint("hand", (0.3, 0.0, 0.0), (0.0, 0.0, 1.0), rated=False)
    place = (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)
    return Robot("arm", *place, (), (rail, elbow, hand), (0.4, 0.0, 0.0), followers=((2, wrist),))


def poster():
    """A sheet that the cameras see from behind, with another colour in each quarter."""
    corners = np.array([(-1, 2, 0), (-1, 2, 2), (1, 2, 2), (1, 2, 0)], float)
    quarters = np.array(
        [[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (120, 120, 120)]], np.uint8
    )
    uv = np.array([(0, 1), (0, 0), (1, 0), (1, 1)], np.float32)
    faces, white = np.array([(0, 1, 2), (0, 2, 3)], np.int32), np.ones((4, 3), np.float32)
    return Solid("poster", (Mesh(corners, faces, white, uv, quarters.repeat(32, 0).repeat(32, 1)),))


def workplace_in(level):
    lights = {
        "roof": LightSettings(direction=(0.3, -0.2, 0.9), brightness=0.4, shadows=False),
        "side": LightSettings(direction=(0.5, -0.8, 0.3), colour=(1, 0.8, 0.5), shadows=False),
    }
    door = Block("door", (-1.5, 0, 1), (0.05, 1, 2), (0.8, 0.6, 0.1)).solid()
    floor = Block("floor", (0, 0, -0.05), (12, 12, 0.1), GREY).solid()
    sizes = {"part": (0.2, 0.1, 0.1), "crate": (0.3, 0.3, 0.3)}
    props = tuple(
        Block(name, (0, 0, 0), size, (0.9, 0.1, 0.1)).solid() for name, size in sizes.items()
    )
    people = {
        "worker": LifelikeBody(Looks()),
        "dummy": CapsuleBody(SKELETON.parts(), (0.2, 0.3, 0.8)),
    }
    fixtures = floor, poster(), replace(door, opening=OPENING)
    return Workplace(robot(), GREY, 0.12, fixtures, props, people, SENSORS, lighting(lights, level))


WORKPLACE = workplace_in((0.8, 0.8, 0.8))
NOBODY = Staging({}, {"door": OPENING.pose(0.0)})


def standing(skeleton, x, y, yaw):
    place = pose_of((x, y, 0.0), (0.0, 0.0, yaw))
    return skeleton.posed(np.array([compose(place, bone) for bone in skeleton.rest().bones]))


def busy():
    people = {
        "worker": standing(WORKPLACE.people["worker"].skeleton, 2.0, 0.8, -1.0),
        "dummy": standing(SKELETON, 1.0, -1.5, 0.3),
    }
    return Staging(people, {"door": OPENING.pose(0.6), "crate": pose_of((2.5, -1.6, 1.0))}, "part")


def embedded(name, truth, workplace=WORKPLACE):
    sensing = Sensing()
    sensing.reset(workplace)
    return sensing.read(name, truth)


@pytest.fixture(scope="module")
def gazebo():
    with closing(GazeboSimulator()) as simulator:
        yield simulator


@pytest.fixture(scope="module")
def moment(gazebo):
    """The truth and the readings, half a second after an empty start."""
    gazebo.reset(WORKPLACE, TICK, HOME, NOBODY)
    for _ in range(9):
        gazebo.step(RATES, NOBODY, ())
    truth = gazebo.step(RATES, busy(), tuple(SENSORS))
    return truth, {name: gazebo.read(name) for name in SENSORS}


def test_sliding_and_mimic_joints_move_as_their_kinematics_say(moment):
    arm = moment[0].arm
    assert arm.joint_positions == pytest.approx(HOME + 10 * TICK * RATES, abs=0.002)
    capsules, speeds = Kinematics(robot(), 0.12).motion(arm.joint_positions, RATES)
    assert arm.capsules == pytest.approx(capsules, abs=1e-5)
    assert arm.speeds == pytest.approx(speeds, abs=1e-4)


def test_people_doors_and_props_are_read_back_where_they_were_put(moment):
    truth, put = moment[0], busy()
    for name, person in put.people.items():
        assert same_capsules(truth.people[name].capsules, person.capsules)
    assert truth.people["worker"].bones == pytest.approx(put.people["worker"].bones, abs=1e-6)
    for name, pose in put.poses.items():
        assert truth.poses[name] == pytest.approx(pose, abs=1e-6)
    tool = Kinematics(robot()).tool(truth.arm.joint_positions)
    assert truth.poses["part"] == pytest.approx(tool, abs=1e-3)


@pytest.mark.parametrize(("name", "share"), [("corner", 0.99), ("wrist", 0.99), ("bent", 0.95)])
def test_depth_agrees_with_the_embedded_cameras(moment, name, share):
    theirs, ours = moment[1][name], embedded(name, moment[0])
    assert theirs.pose == pytest.approx(ours.pose, abs=1e-5)
    assert np.isfinite(ours.depth).mean() > 0.3
    assert np.isclose(theirs.depth, ours.depth, rtol=0, atol=0.01, equal_nan=True).mean() > share
    assert (theirs.colour is None) == (name == "wrist")


@pytest.mark.parametrize("name", ["corner", "bent"])
def test_colours_agree_with_the_embedded_cameras(moment, name):
    gaps = abs(moment[1][name].colour.astype(int) - embedded(name, moment[0]).colour).max(axis=2)
    assert np.median(gaps) <= 2
    assert (gaps > 30).mean() < 0.03


def test_ranges_agree_with_the_embedded_scanners(moment):
    theirs, ours = moment[1]["floor"], embedded("floor", moment[0])
    assert np.array_equal(theirs.angles, ours.angles)
    assert np.isfinite(ours.ranges).sum() > 60
    assert np.isclose(theirs.ranges, ours.ranges, rtol=0, atol=0.02).mean() > 0.97


def test_a_crate_breaks_the_beams_at_its_height(moment):
    off = abs(SENSORS["gate"].levels - 1.0)
    blocked = moment[1]["gate"].blocked
    assert blocked[off < 0.145].all()
    assert not blocked[off > 0.165].any()


def test_whoever_has_left_is_seen_no_more(gazebo):
    empty = gazebo.reset(WORKPLACE, TICK, HOME, NOBODY)
    before = {name: gazebo.read(name) for name in SENSORS}
    gazebo.step(None, busy(), ("floor",))
    assert not np.array_equal(gazebo.read("floor").ranges, before["floor"].ranges)
    truth = gazebo.step(None, NOBODY, tuple(SENSORS))
    assert (truth.people, truth.poses.keys()) == ({}, empty.poses.keys())
    assert np.array_equal(gazebo.read("floor").ranges, before["floor"].ranges)
    assert np.array_equal(gazebo.read("corner").colour, before["corner"].colour)
    assert not gazebo.read("gate").blocked.any()


def test_another_light_needs_no_new_gazebo(gazebo):
    gazebo.reset(WORKPLACE, TICK, HOME, NOBODY)
    process, dusk = gazebo.process, workplace_in((0.4, 0.2, 0.1))
    truth = gazebo.reset(dusk, TICK, HOME, busy())
    assert gazebo.process is process
    gaps = gazebo.read("corner").colour.astype(int) - embedded("corner", truth, dusk).colour
    assert abs(gaps).mean() < 1.5


def test_beams_too_fine_for_its_lidar_are_refused_by_name():
    fine = {
        "s": Scanner(position=(0, 0, 1), beams=5000),
        "c": Curtain(start=(0, 0), end=(20, 0), spacing=0.01),
    }
    assert not GazeboSimulator.lacks(WORKPLACE)
    lacking = GazeboSimulator.lacks(replace(WORKPLACE, sensors=fine))
    assert list(lacking) == ["sensors.s.beams", "sensors.c.spacing"]


def test_cameras_and_lidars_that_are_due_at_odd_ticks_each_show_their_own_tick(gazebo):
    """The rail carries both towards the poster."""
    place = {"position": (0, 0, 0.2), "link": "rail"}
    sensors = {
        "eye": Camera(look_at=(0, 1, 0.2), fov=5, width=16, height=16, **place),
        "beam": Scanner(yaw=90, fov=2, beams=5, **place),
    }
    gazebo.reset(replace(WORKPLACE, people={}, sensors=sensors), 1 / 30, HOME, NOBODY)
    for draws in np.random.default_rng(0).random((60, 2)):
        due = tuple(name for name, draw in zip(sensors, draws, strict=True) if draw < 0.5)
        travel = gazebo.step(np.array([0.5, 0, 0]), NOBODY, due).arm.joint_positions[0]
        for name in due:
            reading = gazebo.read(name)
            seen = reading.depth[8, 8] if name == "eye" else reading.ranges[2]
            assert seen == pytest.approx(2 - travel, abs=0.002)
