import math

import numpy as np
import pytest

from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensing.sensing import Sensing
from cobot_test.world.sensors.scanner import Curtain, Scanner


def read(workplace, truth):
    sensing = Sensing()
    sensing.reset(workplace)
    return sensing.read("it", truth)


def test_a_wall_is_its_distance_over_the_cosine_and_no_echo_is_infinite(place, moment):
    wall = Block("wall", (0, 3.05, 1), (100, 0.1, 2), (1, 1, 1)).solid()
    housing = Block("housing", (0.3, 0, 0.3), (0.1, 0.1, 0.1), (1, 1, 0)).solid()
    scanner = Scanner(position=(0.3, 0, 0.3), yaw=90, fov=270, beams=541, range=10)
    scan = read(place(fixtures=(wall, housing), it=scanner), moment())
    assert scan.angles == pytest.approx(np.radians(np.arange(-135, 135.1, 0.5)))
    expected = np.where(np.cos(scan.angles) >= 0.3, 3 / np.cos(scan.angles), np.inf)
    assert scan.ranges == pytest.approx(expected)


def test_a_person_to_the_left_is_at_a_positive_angle(place, moment):
    scan = read(place(fixtures=(), it=Scanner(position=(0, 0, 0.3))), moment(ann=(0, 2)))
    assert scan.angles[scan.ranges.argmin()] == pytest.approx(math.pi / 2)
    assert scan.ranges.min() == pytest.approx(1.8, abs=0.004)


def test_a_person_who_stands_over_the_scanner_is_seen(place, moment):
    scan = read(place(fixtures=(), it=Scanner(position=(2, 0, 0.3))), moment(ann=(2, 0)))
    assert scan.ranges == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize(
    "keys",
    [
        {"position": (2, 0.7, 0.85), "yaw": 170, "fov": 360},
        {"position": (-2, -2, 1.2), "yaw": 40, "pitch": 7, "roll": -4, "fov": 100},
        {"position": (0, 0, 0.3), "link": "wrist_3_link", "fov": 360},
    ],
)
def test_ranges_are_those_of_rays_cast_at_every_triangle(place, moment, cast, keys):
    workplace = place(it=Scanner(beams=240, **keys))
    truth = moment(door=0.4, crate=(0.7, -1, 0.8), ann=(1, -0.4), bob=(-0.6, 1.0))
    scan = read(workplace, truth)
    rays = np.column_stack([np.cos(scan.angles), np.sin(scan.angles)]) @ scan.pose[:, :2].T
    expected, owners = cast(workplace, truth, scan.pose[:, 3], rays)
    assert scan.ranges == pytest.approx(np.where(expected <= 10, expected, np.inf))
    assert {"ann", "bob", "door", "robot"} <= set(owners)
    if "link" in keys:
        flange = Kinematics(workplace.robot).frames(truth.arm.joint_positions)[-1]
        assert scan.pose[:, 3] == pytest.approx(flange @ (0, 0, 0.3, 1))


def test_a_curtain_is_broken_at_the_heights_of_what_crosses_it(place, moment):
    curtain = Curtain(start=(3, -1), end=(3, 1), heights=(0.3, 2.1), spacing=0.04)
    posts = [Block(f"post{y}", (3, y, 1), (0.08, 0.08, 2), (1, 1, 0)).solid() for y in (-1, 1)]
    workplace = place(fixtures=tuple(posts), it=curtain)
    levels = 0.3 + 0.04 * np.arange(46)
    assert not read(workplace, moment(ann=(3.25, 0), bob=(3, 1.4))).blocked.any()
    assert (read(workplace, moment(ann=(3, 0))).blocked == (levels < 1.8)).all()
    crate = read(workplace, moment(crate=(2.9, 0.5, 1.0))).blocked
    assert (crate == (np.abs(levels - 1) < 0.15)).all()
