"""A serial arm with revolute joints, as data."""

import math
from dataclasses import dataclass, replace

from cobot_test.core.arrays import Vector

LIGHTEST = 0.1  # kg, for a link whose file gives no mass


@dataclass(frozen=True)
class Capsule:
    start: Vector
    end: Vector
    radius: float


@dataclass(frozen=True)
class Joint:
    """A joint and the link that it moves.

    As in URDF, `position` and `rpy` place the joint in the previous link's frame, and `axis` and
    `shapes` are in the moved link's frame.
    """

    name: str
    link: str
    position: Vector
    rpy: Vector
    shapes: tuple[Capsule, ...]
    mass: float
    max_torque: float
    max_speed: float = math.pi
    axis: Vector = (0.0, 0.0, 1.0)
    lower: float = -math.inf
    upper: float = math.inf


@dataclass(frozen=True)
class Robot:
    """In the last link's frame: `tool` is where a carried box's centre lies, `pointing` its way."""

    name: str
    position: Vector
    rpy: Vector
    base: tuple[Capsule, ...]
    joints: tuple[Joint, ...]
    tool: Vector
    pointing: Vector = (0.0, 0.0, 1.0)

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def shapes(self) -> list[tuple[int, Capsule]]:
        """Each capsule with its link's number, the base being 0. Last is the bare tool point."""
        links = [self.base, *(joint.shapes for joint in self.joints)]
        shapes = [(number, shape) for number, link in enumerate(links) for shape in link]
        return [*shapes, (len(self.joints), Capsule(self.tool, self.tool, 0.0))]

    def with_gripper(self, length: float, radius: float) -> "Robot":
        """The arm with a capsule that carries the tool's point further along its way."""
        x, y, z = (at + length * way for at, way in zip(self.tool, self.pointing, strict=True))
        *joints, last = self.joints
        last = replace(last, shapes=(*last.shapes, Capsule(self.tool, (x, y, z), radius)))
        return replace(self, joints=(*joints, last), tool=(x, y, z))


def ur5e(position: Vector = (0.0, 0.0, 0.0), yaw: float = 0.0) -> Robot:
    """An arm with the UR5e's kinematics, masses and limits, and a plain gripper.

    Each joint is placed by the previous row of the Denavit-Hartenberg table: (a, 0, d), then α.
    """

    def along_z(start: float, end: float, radius: float) -> Capsule:
        return Capsule((0.0, 0.0, start), (0.0, 0.0, end), radius)

    def along_x(length: float, offset: float, radius: float) -> Capsule:
        return Capsule((0.0, 0.0, offset), (length, 0.0, offset), radius)

    upper_arm = (along_z(0.0, 0.135, 0.06), along_x(-0.425, 0.135, 0.05))
    forearm = (along_z(0.01, 0.135, 0.055), along_x(-0.3922, 0.01, 0.04))
    hand = (along_z(0.0, 0.0996, 0.04), along_z(0.0996, 0.235, 0.035))
    quarter = math.pi / 2
    rows = [
        ("shoulder_pan", "shoulder", 0.0, 0.0, 0.0, (along_z(0.1, 0.1625, 0.065),), 3.76, 150.0),
        ("shoulder_lift", "upper_arm", 0.0, 0.1625, quarter, upper_arm, 8.06, 150.0),
        ("elbow", "forearm", -0.425, 0.0, 0.0, forearm, 2.85, 150.0),
        ("wrist_1", "wrist_1", -0.3922, 0.0, 0.0, (along_z(0.01, 0.1333, 0.04),), 1.37, 28.0),
        ("wrist_2", "wrist_2", 0.0, 0.1333, quarter, (along_z(0.0, 0.0997, 0.04),), 1.3, 28.0),
        ("wrist_3", "wrist_3", 0.0, 0.0997, -quarter, hand, 1.0, 28.0),
    ]
    joints = tuple(
        Joint(f"{name}_joint", f"{link}_link", (a, 0.0, d), (alpha, 0.0, 0.0), shapes, mass, torque)
        for name, link, a, d, alpha, shapes, mass, torque in rows
    )
    base = (along_z(0.0, 0.08, 0.075),)
    return Robot("ur5e", position, (0.0, 0.0, yaw), base, joints, (0.0, 0.0, 0.27))
