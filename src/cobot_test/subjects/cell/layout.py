"""The sections of a campaign file that lay out the cell: shipped fixtures, box and person."""

import math
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from cobot_test.core.settings import NonNegative, Number, Settings, fold
from cobot_test.subjects.cell.robot_settings import RobotSettings
from cobot_test.world.paper_scene import BOX, FIXTURES, Scene
from cobot_test.world.people.body import BodyPart
from cobot_test.world.people.plain_figure import BODY, HEIGHT
from cobot_test.world.robots.robot import Robot
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.values import Extent, Point, Rgb, Spot

_SHIPPED = Scene()


def with_shipped(fixtures: dict[str, Any], every: bool) -> dict[str, Any]:
    """The user's fixtures laid over the shipped ones, key by key. The floor is always shipped."""
    merged = {}
    for block in FIXTURES if every else FIXTURES[:1]:
        given = fixtures.get(block.name, {})
        if isinstance(given, dict):
            shipped = {"centre": block.centre, "size": block.size, "colour": block.colour}
            given = {fold(key): value for key, value in given.items()}
            given = given if given.get("file") else shipped | given
        merged[block.name] = given
    return merged | {name: fixtures[name] for name in sorted(fixtures.keys() - merged, key=str)}


class BoxSettings(Settings):
    """It lies at the waypoint that the robot picks at. `mass` is in kg."""

    size: tuple[Extent, Extent, Extent] = _SHIPPED.box.size
    colour: Rgb = _SHIPPED.box.colour
    mass: NonNegative = 0.5


class FigureSettings(Settings):
    """The race's person, and their places on the floor.

    Attributes:
        height: the whole figure is scaled to it.
        start: where they wait.
        via: up to 50 corners on their way.
        stand: where they reach from, with the right hand.
        carry_to: where they take the box, without turning; by default the last waypoint.
        approach: turns all those places about the box, in degrees anticlockwise.
        colour: of the clothes, in place of the named `clothing`.
    """

    height: Annotated[Number, Field(ge=1.0, le=2.3)] = HEIGHT
    start: Spot = _SHIPPED.person_start
    via: Annotated[tuple[Spot, ...], Field(max_length=50)] = ()
    stand: Spot = _SHIPPED.person_stand
    carry_to: Spot | None = None
    approach: Number = 0.0
    colour: Rgb | None = None

    @property
    def body(self) -> tuple[BodyPart, ...]:
        scale = self.height / HEIGHT
        return tuple(replace(p, length=p.length * scale, radius=p.radius * scale) for p in BODY)

    def turned(self, spot: Spot, box: Point) -> Spot:
        if not self.approach:
            return spot
        angle, x, y = math.radians(self.approach), spot[0] - box[0], spot[1] - box[1]
        cos, sin = math.cos(angle), math.sin(angle)
        return box[0] + cos * x - sin * y, box[1] + sin * x + cos * y


def race_scene(
    robot: RobotSettings,
    arm: Robot,
    fixtures: tuple[Block, ...],
    box: BoxSettings,
    person: FigureSettings,
    camera: Camera,
) -> Scene:
    """`arm` is the robot as it is mounted."""
    names = tuple(waypoint.name for waypoint in robot.waypoints)
    pick = names.index(robot.pick)
    at = robot.waypoints[pick].at
    return Scene(
        robot=arm,
        robot_colour=robot.colour,
        fixtures=fixtures,
        box=Block(BOX, at, box.size, box.colour),
        waypoints=tuple(waypoint.at for waypoint in robot.waypoints),
        waypoint_names=names,
        pick=pick,
        tool_down=robot.pointing == "down",
        posture=robot.first_posture(arm),
        other_postures=robot.posture is None,
        body=person.body,
        person_start=person.turned(person.start, at),
        person_via=tuple(person.turned(spot, at) for spot in person.via),
        person_stand=person.turned(person.stand, at),
        carry_to=person.carry_to and person.turned(person.carry_to, at),
        camera=camera,
    )
