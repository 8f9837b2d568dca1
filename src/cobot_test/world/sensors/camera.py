"""A pinhole camera."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from cobot_test.core.arrays import Array
from cobot_test.core.settings import Count, Number, Positive, Settings

Point = tuple[Number, Number, Number]
Pixels = Annotated[Count, Field(ge=16, le=1920)]


class Camera(Settings):
    """Its optical frame has z forward, x right and y down. `fov` is vertical, in degrees."""

    position: Point = (1.3, 0.0, 3.4)
    look_at: Point = (1.3, 0.0, 0.0)
    fov: Annotated[Positive, Field(lt=170)] = 65.0
    width: Pixels = 128
    height: Pixels = 96
    rate: Annotated[Positive, Field(ge=0.01, le=200)] = 20.0

    def model_post_init(self, context: object) -> None:
        if self.position == self.look_at:
            raise ValueError("position and look_at are the same point. Move one of them.")

    @cached_property
    def rotation(self) -> Array:
        """The optical frame's axes in the world, as columns. Looking straight down, +y is up."""
        forward = np.subtract(self.look_at, self.position)
        forward /= np.linalg.norm(forward)
        right = np.cross(forward, (0, 0, 1) if abs(forward[2]) < 1 - 1e-9 else (0, 1, 0))
        right /= np.linalg.norm(right)
        return np.column_stack([right, np.cross(forward, right), forward])

    @cached_property
    def matrix(self) -> Array:
        """The intrinsic matrix K, with pixel centres at whole coordinates."""
        focal = self.height / 2 / math.tan(math.radians(self.fov) / 2)
        centre_x, centre_y = (self.width - 1) / 2, (self.height - 1) / 2
        return np.array([[focal, 0, centre_x], [0, focal, centre_y], [0, 0, 1]])

    @cached_property
    def rays(self) -> Array:
        """Each pixel's direction in the world: ``position + depth * ray`` is the point it sees."""
        columns, rows = np.meshgrid(np.arange(self.width), np.arange(self.height))
        pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1)
        return np.ascontiguousarray(pixels @ np.linalg.inv(self.matrix).T @ self.rotation.T)

    @cached_property
    def projection(self) -> Array:
        """The 3×4 matrix from a world point to (column × depth, row × depth, depth)."""
        to_camera = self.rotation.T
        return self.matrix @ np.column_stack([to_camera, -to_camera @ self.position])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash(self.model_dump_json())
