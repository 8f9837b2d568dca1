"""The ``subject.fixtures`` section."""

import math

from cobot_test.core.settings import (
    Number,
    Settings,
)
from cobot_test.world.scene.solid import Block
from cobot_test.world.values import Extent, Point, Rgb


class Fixture(Settings):
    """An upright box. `size` is its full extent, and `yaw` is in degrees."""

    centre: Point
    size: tuple[Extent, Extent, Extent]
    colour: Rgb = (0.5, 0.51, 0.53)
    yaw: Number = 0.0

    def block(self, name: str) -> Block:
        return Block(name, self.centre, self.size, self.colour, math.radians(self.yaw))
