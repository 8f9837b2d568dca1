"""The layout of the paper's cell: one arm, one box, one person and one camera.

``Scene`` is public, and stored results hold a hash of its repr, so it stays as it is.
"""

import math
from dataclasses import dataclass, field

from cobot_test.core.arrays import Vector
from cobot_test.world.people.body import BodyPart
from cobot_test.world.people.plain_figure import BODY
from cobot_test.world.robots.robot import Robot, ur5e
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensors.camera import Camera

Spot = tuple[float, float]

PERSON, BOX, CAMERA = "person", "box", "camera"  # their names in a workplace


_BOX = Block("box", (0.6, 0.0, 0.8), (0.1, 0.1, 0.1), (0.72, 0.5, 0.25))
_BUCKET: Vector = (0.15, 0.45, 0.25)
FIXTURES = (
    Block("floor", (1.3, 0.0, -0.05), (12.0, 12.0, 0.1), (0.42, 0.42, 0.4)),
    Block("pedestal", (0.0, 0.0, 0.4), (0.3, 0.3, 0.8), (0.28, 0.29, 0.31)),
    Block("conveyor", (0.6, 0.55, 0.71), (0.36, 1.7, 0.08), (0.16, 0.17, 0.18)),
    Block("conveyor_frame", (0.6, 0.55, 0.335), (0.24, 1.5, 0.67), (0.5, 0.51, 0.53)),
    Block("bucket_base", (0.55, -0.55, 0.25), (0.3, 0.3, 0.5), (0.1, 0.3, 0.17)),
    Block("bucket_west", (0.41, -0.55, 0.625), (0.02, 0.3, 0.25), _BUCKET),
    Block("bucket_north", (0.55, -0.41, 0.625), (0.3, 0.02, 0.25), _BUCKET),
    Block("bucket_east", (0.69, -0.55, 0.625), (0.02, 0.3, 0.25), _BUCKET),
    Block("bucket_south", (0.55, -0.69, 0.625), (0.3, 0.02, 0.25), _BUCKET),
)


@dataclass(frozen=True)
class Scene:
    """Metres in the world frame, with the floor at z = 0.

    Attributes:
        waypoints: the tool's, from home to the drop. It grips at the one numbered `pick`.
        tool_down: the tool points straight down all the way; otherwise, as it happens to.
        posture: joint positions near home; they choose among the inverse kinematic solutions.
        other_postures: if the waypoints cannot be followed from `posture`, others may be tried.
        body: the person's parts, at their size. The order is always that of ``BODY``.
        person_start, person_stand: where the person waits, and where they stand to reach.
        person_via: the corners of their way there.
        carry_to: where they take the box; by default to the robot's last waypoint.
        light_direction: towards the one distant light, whose colour a scenario sets.
    """

    robot: Robot = field(default_factory=lambda: ur5e((0.0, 0.0, 0.8), math.pi))
    robot_colour: Vector = (0.62, 0.63, 0.65)
    fixtures: tuple[Block, ...] = FIXTURES
    box: Block = _BOX
    waypoints: tuple[Vector, ...] = (
        (0.1, 0.5, 1.05),
        (0.6, 0.0, 0.95),
        (0.6, 0.0, 0.8),
        (0.6, 0.0, 0.95),
        (0.55, -0.55, 0.95),
    )
    waypoint_names: tuple[str, ...] = ("home", "above", "pick", "lift", "drop")
    pick: int = 2
    tool_down: bool = True
    posture: tuple[float, ...] = (1.1, -1.6, 1.6, -1.57, -1.57, 0.0)
    other_postures: bool = True
    body: tuple[BodyPart, ...] = BODY
    person_start: Spot = (2.9, -0.18)
    person_via: tuple[Spot, ...] = ()
    person_stand: Spot = (1.15, -0.18)
    carry_to: Spot | None = None
    camera: Camera = field(default_factory=Camera)
    ambient: float = 0.05
    light_direction: Vector = (-0.3, -0.2, 0.93)

    @property
    def payload_radius(self) -> float:
        """Of the sphere round the box, which joins the arm while it is carried."""
        return math.hypot(*self.box.size) / 2

    @property
    def person_scale(self) -> float:
        return self.body[0].radius / BODY[0].radius

    @property
    def furniture(self) -> tuple[object, ...]:
        """What a simulator is built from. The rest says only how things move."""
        things = self.robot, self.robot_colour, self.posture, self.fixtures, self.box, self.body
        return *things, self.camera, self.ambient, self.light_direction
