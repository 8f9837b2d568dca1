"""From control points to a road, as the SBFT competition builds it. Lengths are in metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cobot_test.core.arrays import Array

LANE_WIDTH = 4.0
MIN_STEPS = 20
DECIMALS = 3  # nodes are kept to the millimetre, and points closer than that are one


def without_repeats(points: ArrayLike) -> Array:
    """A spline cannot pass through one point twice in a row."""
    given = np.asarray(points, dtype=float).reshape(-1, 2)
    kept: list[list[float]] = []
    for x, y in given.tolist():
        if not kept or max(abs(x - kept[-1][0]), abs(y - kept[-1][1])) >= 10.0**-DECIMALS:
            kept.append([x, y])
    return np.array(kept).reshape(-1, 2)


def stations_of(line: Array) -> Array:
    """The distance along a polyline to each of its points."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])


def cross(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def curvatures_of(line: Array) -> Array:
    """At each point, that of the circle through it and its second neighbours. Left is positive."""
    before, at, after = line[:-4], line[2:-2], line[4:]
    sides = [np.hypot(*side.T) for side in (at - before, after - at, after - before)]
    inner = 2 * cross(at - before, after - at) / np.maximum(np.prod(sides, axis=0), 1e-12)
    return np.concatenate([inner[[0, 0]], inner, inner[[-1, -1]]])


@dataclass(frozen=True, eq=False)
class Road:
    """Two lanes along `nodes`, which lie about a metre apart. The car keeps right."""

    nodes: Array

    @classmethod
    def through(cls, points: ArrayLike) -> "Road":
        """The road through at least two distinct points."""
        from scipy.interpolate import splev, splprep

        distinct = without_repeats(points)
        steps = max(MIN_STEPS, int(stations_of(distinct)[-1]))
        spline, _ = splprep(distinct.T, s=0, k=min(len(distinct) - 1, 3))
        nodes = np.transpose(splev(np.linspace(0, 1, steps + 1), spline))
        return cls(np.ascontiguousarray(nodes.round(DECIMALS)))

    @cached_property
    def headings(self) -> Array:
        """From each node to the next (rad). The last node keeps the heading before it."""
        steps = np.diff(self.nodes, axis=0)
        headings = np.arctan2(steps[:, 1], steps[:, 0])
        return np.append(headings, headings[-1])

    @cached_property
    def curvatures(self) -> Array:
        return curvatures_of(self.nodes)

    @cached_property
    def length(self) -> float:
        return float(stations_of(self.nodes)[-1])

    @cached_property
    def left(self) -> Array:
        return self.beside(LANE_WIDTH)

    @cached_property
    def right(self) -> Array:
        return self.beside(-LANE_WIDTH)

    @cached_property
    def lane(self) -> Array:
        """The middle of the right lane."""
        return self.beside(-LANE_WIDTH / 2)

    @cached_property
    def stations(self) -> Array:
        """The distance along `lane` to each node."""
        return stations_of(self.lane)

    def beside(self, offset: float) -> Array:
        """The line that runs `offset` to the left of the nodes."""
        return self.nodes + offset * np.column_stack(
            [-np.sin(self.headings), np.cos(self.headings)]
        )

    def pose_at(self, station: float) -> tuple[float, float, float]:
        """The position and heading of the lane's middle, that far along it."""
        index = min(int(np.searchsorted(self.stations, station, "right")), len(self.nodes) - 1) - 1
        x, y = (float(np.interp(station, self.stations, values)) for values in self.lane.T)
        return x, y, float(self.headings[index])
