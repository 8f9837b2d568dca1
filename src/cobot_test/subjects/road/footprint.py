"""Where a car is in its lane, and how much of it is outside."""

import math

import numpy as np
from numba import njit

from cobot_test.core.arrays import Array

# No part of the lane that is further along or back than this can lie under the car.
REACH = 8.0


@njit(cache=True)
def _span(stations: Array, station: float, reach: float) -> tuple[int, int]:
    """The first and last of at least two nodes that enclose a stretch of the lane."""
    first = min(max(int(np.searchsorted(stations, station - reach)) - 1, 0), len(stations) - 2)
    last = min(int(np.searchsorted(stations, station + reach)), len(stations) - 1)
    return first, max(last, first + 1)


@njit(cache=True)
def locate(
    lane: Array, stations: Array, x: float, y: float, near: float, reach: float
) -> tuple[float, float, float]:
    """A point's station, its distance to the left of the lane's middle, and the lane's heading.

    Only the stretch within `reach` of the station `near` counts, since a road may pass by itself.
    """
    first, last = _span(stations, near, reach)
    least, station, side, best = np.inf, near, 1.0, first
    for i in range(first, last):
        dx, dy = lane[i + 1, 0] - lane[i, 0], lane[i + 1, 1] - lane[i, 1]
        px, py = x - lane[i, 0], y - lane[i, 1]
        share = min(max((px * dx + py * dy) / max(dx * dx + dy * dy, 1e-12), 0.0), 1.0)
        square = (px - share * dx) ** 2 + (py - share * dy) ** 2
        if square < least:
            least, side, best = square, dx * py - dy * px, i
            station = stations[i] + share * (stations[i + 1] - stations[i])
    heading = math.atan2(lane[best + 1, 1] - lane[best, 1], lane[best + 1, 0] - lane[best, 0])
    return station, math.copysign(math.sqrt(least), side), heading


@njit(cache=True)
def share_outside(
    left: Array,
    right: Array,
    stations: Array,
    station: float,
    pose: tuple[float, float, float],
    size: tuple[float, float],
) -> float:
    """The share of a rectangle that is not between a lane's two edges.

    The lane's outline is clipped to the rectangle by Sutherland and Hodgman's method. Shapely
    gives the same area, and would take most of an episode's time.
    """
    first, last = _span(stations, station, REACH)
    nodes = last - first + 1
    count = 2 * nodes
    outline, clipped = np.empty((6 * count, 2)), np.empty((6 * count, 2))
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    for i in range(count):
        point = right[first + i] if i < nodes else left[last - (i - nodes)]
        dx, dy = point[0] - pose[0], point[1] - pose[1]
        outline[i, 0], outline[i, 1] = dx * cos + dy * sin, dy * cos - dx * sin
    for side in range(4):
        axis, sign, kept = side // 2, 1 - 2 * (side % 2), 0
        for i in range(count):
            j = i - 1 if i else count - 1
            before = sign * outline[j, axis] - size[axis] / 2
            now = sign * outline[i, axis] - size[axis] / 2
            if (before > 0) != (now > 0):
                for k in range(2):
                    step = outline[i, k] - outline[j, k]
                    clipped[kept, k] = outline[j, k] + step * before / (before - now)
                kept += 1
            if now <= 0:
                clipped[kept, 0], clipped[kept, 1] = outline[i, 0], outline[i, 1]
                kept += 1
        outline, clipped, count = clipped, outline, kept
    twice = 0.0
    for i in range(count):
        j = i - 1 if i else count - 1
        twice += outline[j, 0] * outline[i, 1] - outline[i, 0] * outline[j, 1]
    share = 1 - abs(twice) / (2 * size[0] * size[1])
    return share if share > 1e-9 else 0.0
