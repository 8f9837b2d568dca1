"""One figure among the fixtures: its stances stood on the ground, and tested for room."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.people import stance as at
from cobot_test.world.people.footprint import STEP
from cobot_test.world.people.postures import Figure
from cobot_test.world.people.routes import Mask, Routes
from cobot_test.world.people.skeleton import CHEST
from cobot_test.world.people.surroundings import Surroundings

_SOLES = np.array([(0.0, 0.1), (0.0, -0.1), (0.15, 0.1), (0.15, -0.1)])


class Load(NamedTuple):
    """A box of this size, at this pose in the chest's frame."""

    size: Vector
    pose: Array

    def capsules(self, bones: Array) -> Array:
        """Four that enclose it, for each set of bones."""
        depth, width, height = self.size
        corners = [(x, y, z) for x in (-1, 1) for z in (-1, 1) for y in (-1, 1)]
        ends = np.multiply(corners, (depth / 4, width / 2, height / 4))
        ends = ends @ self.pose[:, :3].T + self.pose[:, 3]
        sizes = np.column_stack([ends.reshape(4, 6), np.full(4, math.hypot(depth, height) / 4)])
        return at.capsules_of(bones[:, CHEST, None].repeat(4, axis=1), sizes)


class Posed(NamedTuple):
    """For each row of a movement."""

    bones: Array
    capsules: Array
    blocked: Mask

    @property
    def clear(self) -> int:
        """The number of rows before the first that is blocked."""
        return int(np.argmax(np.r_[self.blocked, True]))

    def travel(self) -> Array:
        """How far the fastest end of a capsule goes from each row to the next."""
        steps = np.diff(self.capsules[..., :6], axis=0).reshape(len(self.capsules) - 1, -1, 3)
        return np.sqrt(np.einsum("ijk,ijk->ij", steps, steps).max(axis=1))


@dataclass(frozen=True)
class Stage:
    figure: Figure
    surroundings: Surroundings
    load: Load | None = None

    def pose(self, stances: Array, place: Array | None = None) -> Posed:
        """Stances at a place of x, y, z and heading, or else each at its own."""
        if place is not None:
            stances = stances.copy()
            stances[:, :4] = place
        return self.settle(at.bones_of(stances, self.figure.skeleton.offsets))

    def settle(self, bones: Array) -> Posed:
        """Lifts each set of bones as far as any of its capsules is in the ground."""
        capsules = at.capsules_of(bones, self.figure.skeleton.sizes)
        ends = capsules[..., :6].reshape(len(bones), -1, 3)
        depths = self.figure.radii.repeat(2) - ends[..., 2]
        low = depths > -STEP
        depths[low] += self.surroundings.ground.under(ends[low][:, :2])
        lifts = depths.max(axis=1, initial=0.0)[:, None]
        bones[..., 2, 3] += lifts
        capsules[..., 2:6:3] += lifts[..., None]
        blocked = self.surroundings.blocked(capsules)
        if self.load:
            blocked |= self.surroundings.blocked(self.load.capsules(bones))
        return Posed(bones, capsules, blocked)

    def places(self, rows: Array) -> Array:
        """Rows of x, y and heading, with the height of the ground under the feet put in."""
        cos, sin = np.cos(rows[:, 2:]), np.sin(rows[:, 2:])
        x, y = _SOLES.T * self.figure.scale
        soles = np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1) + rows[:, None, :2]
        levels = (self.surroundings.ground.under(soles) + np.zeros(soles.shape[:2])).max(axis=1)
        return np.column_stack([rows[:, :2], levels, rows[:, 2]])

    def place(self, spot: Array, heading: float) -> Array:
        return self.places(np.array([[spot[0], spot[1], heading]]))[0]

    @property
    def routes(self) -> Routes:
        """For standing, with room to turn round."""
        return self.surroundings.routes(self.figure.standing.radius, self.figure.standing.top)


def bearing(start: Array, end: Array) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def seen_from(place: Array, point: Array) -> Array:
    """A point of the world in a place's frame."""
    (x, y, z), cos, sin = point - place[:3], math.cos(place[3]), math.sin(place[3])
    return np.array([cos * x + sin * y, cos * y - sin * x, z])
