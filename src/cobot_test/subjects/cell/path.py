"""The arm's programme: straight tool lines between the waypoints, as joint positions."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from cobot_test.core.errors import InputError
from cobot_test.subjects.cell.kinematics import Kinematics
from cobot_test.subjects.cell.scene import Scene
from cobot_test.subjects.cell.signals import Array

SPACING = 0.01  # m between solved points


@dataclass(frozen=True, eq=False)
class Leg:
    """One line.

    Attributes:
        joints: positions at equal steps along it.
        top_speed: the tool speed at which some joint reaches its limit.
        leverage: the most that any link moves per metre of the tool's travel.
    """

    length: float
    joints: Array
    top_speed: float
    leverage: float


@cache
def plan_legs(scene: Scene) -> tuple[Leg, ...]:
    kinematics = Kinematics(scene.robot, scene.payload_radius)
    limits = np.array([joint.max_speed for joint in scene.robot.joints])
    positions = np.array(scene.posture)
    legs = []
    for number, (start, end) in enumerate(pairwise(scene.waypoints), 1):
        length = math.dist(start, end)
        solved = []
        for point in np.linspace(start, end, math.ceil(length / SPACING) + 1):
            found = kinematics.reach(point, positions)
            if found is None:
                raise InputError(f"the arm cannot follow the line to waypoint {number}. Move it.")
            solved.append(positions := found)
        joints = np.array(solved)
        rates = np.diff(joints, axis=0) * (len(joints) - 1) / length
        speeds = [
            kinematics.motion(q, rate)[1].max() for q, rate in zip(joints, rates, strict=False)
        ]
        legs.append(Leg(length, joints, float(1 / np.max(np.abs(rates) / limits)), max(speeds)))
    return tuple(legs)
