"""The settings of laser scanners and light curtains."""

import math
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cobot_test.core.arrays import Array
from cobot_test.core.settings import BadKeyError, NonNegative, Positive, Share, Whole
from cobot_test.world.poses import pose_of
from cobot_test.world.sensors.settings import Degrees, Rate, SensorSettings
from cobot_test.world.values import Point, Spot

Height = Annotated[Positive, Field(le=10)]


class Scanner(SensorSettings):
    """A 2D laser scanner. Its beams are spread evenly over `fov`, with `yaw` in their middle.

    Angles are in degrees. As in URDF, a positive `pitch` dips the middle beam. With `link`, the
    position and angles are in the frame of that link of the robot. `noise` is the standard
    deviation of a range, in metres.
    """

    kind: Literal["scanner"] = "scanner"
    position: Point
    yaw: Degrees = 0.0
    pitch: Degrees = 0.0
    roll: Degrees = 0.0
    link: str | None = None
    fov: Annotated[Positive, Field(ge=1, le=360)] = 270.0
    beams: Annotated[Whole, Field(ge=2, le=10_000)] = 541
    range: Annotated[Positive, Field(le=200)] = 10.0
    rate: Rate = 25.0
    noise: Annotated[NonNegative, Field(le=1)] = 0.0

    @cached_property
    def pose(self) -> Array:
        """In the world, or on its link, with x along the angle 0 and z square to the sweep."""
        roll, pitch, yaw = np.radians([self.roll, self.pitch, self.yaw])
        return pose_of(self.position, (roll, pitch, yaw))

    @cached_property
    def angles(self) -> Array:
        """Of each beam, in radians anticlockwise from `yaw`."""
        half = math.radians(self.fov) / 2
        return np.linspace(-half, half, self.beams, endpoint=self.fov < 360)


class Curtain(SensorSettings):
    """An upright light curtain between two spots on the floor.

    Its level beams are `spacing` apart, from the lower of `heights` up to the higher. `noise` is
    the chance that a reading has a beam broken by nothing, as by dust or a spark.
    """

    kind: Literal["curtain"] = "curtain"
    start: Spot
    end: Spot
    heights: tuple[Height, Height] = (0.3, 1.8)
    spacing: Annotated[Positive, Field(ge=0.005)] = 0.03
    rate: Rate = 50.0
    noise: Share = 0.0

    @model_validator(mode="after")
    def _check_extent(self) -> Self:
        if self.length < 0.05:
            raise BadKeyError(("end",), "this is within 5 cm of 'start'. Move one of them.")
        if self.heights[0] > self.heights[1]:
            raise BadKeyError(("heights",), "give the lowest beam's height, then the highest's.")
        return self

    @property
    def link(self) -> None:
        """A curtain never rides on the robot."""

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @cached_property
    def levels(self) -> Array:
        """The height of each beam, lowest first."""
        low, high = self.heights
        return low + self.spacing * np.arange(int((high - low) / self.spacing + 1e-9) + 1)

    @cached_property
    def pose(self) -> Array:
        """On the floor at `start`, with x along the beams and y up."""
        east, north = np.subtract(self.end, self.start)
        return pose_of((*self.start, 0.0), (math.pi / 2, 0.0, math.atan2(north, east)))
