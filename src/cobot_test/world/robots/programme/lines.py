"""Straight lines of the tool, as joint positions."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.robots.kinematics import Kinematics

SPACING = 0.01  # m between solved points
TURN_AS_LENGTH = 0.2  # m of line that a radian of the tool's turning counts for
LARGEST_STEP = 0.5  # rad; a joint that moves more between two points has flipped the arm over

Joints = tuple[float, ...]


class Line(NamedTuple):
    """`joints` are at equal steps along it. `length` allows for the tool's turning."""

    joints: Array
    length: float


@lru_cache(maxsize=256)
def straight_line(
    arm: Kinematics,
    start: Joints,
    target: Vector,
    directions: tuple[Vector, ...],
    end: Joints | None = None,
) -> Line | None:
    """None if the arm cannot follow it.

    The tool turns evenly to `directions`: those of its z and then its x, as far as given. With
    `end`, the arm must arrive at those joint positions, and its spare joints head for them.
    """
    solved = [np.array(start)]
    found, _ = arm.jacobian(solved[0], len(directions))
    turn = np.zeros(3)
    if directions:
        turn = Rotation.align_vectors(np.array(directions), found[1:])[0].as_rotvec()
    length = max(math.dist(found[0], target), TURN_AS_LENGTH * math.hypot(*turn))
    count = max(math.ceil(length / SPACING), 2)
    shares = np.arange(1, count + 1)[:, None] / count
    points = found[0] + shares * (target - found[0])
    aims = found[1:] @ Rotation.from_rotvec(shares * turn).as_matrix().transpose(0, 2, 1)
    for n, (point, aim) in enumerate(zip(points, aims, strict=True)):
        here = solved[-1]
        joints = arm.solve(point, here if end is None else here + (end - here) / (count - n), aim)
        if joints is None or np.abs(joints - here).max() > LARGEST_STEP:
            return None
        solved.append(joints)
    if end is not None:
        before, last = np.abs(np.diff(solved[-3:], axis=0)).max(axis=1)
        if last > 3 * before + 1e-3:  # it came in another posture, and jumped at the end
            return None
        solved[-1] = np.array(end)
    return Line(np.array(solved), length)
