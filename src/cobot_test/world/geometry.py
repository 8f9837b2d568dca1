"""Distances between capsules.

Every body that matters to safety is a set of capsules: an array of shape (n, 7) whose rows are
two end points and a radius, in metres in the world frame. A sphere has equal end points.
These functions run on every tick, on arrays too small for NumPy to be fast, so they are compiled.
"""

import math
from typing import cast

import numpy as np
from numba import njit

from cobot_test.core.arrays import Array
from cobot_test.world.compiling import watch_compiling

watch_compiling()  # here, because every process that simulates a cell imports this module

# For a row number in compiled code. Given a plain 0, Numba would compile `gap` again, just for it.
ZERO = cast(int, np.int64(0))


@njit(cache=True, inline="always")
def _clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@njit(cache=True)
def gap(first: Array, i: int, second: Array, j: int) -> float:
    """The distance between two capsules' surfaces; below 0 where they overlap."""
    uu = uv = vv = uw = vw = 0.0
    for k in range(3):
        u = first[i, k + 3] - first[i, k]
        v = second[j, k + 3] - second[j, k]
        w = first[i, k] - second[j, k]
        uu, uv, vv, uw, vw = uu + u * u, uv + u * v, vv + v * v, uw + u * w, vw + v * w
    # The closest pair on the two lines, then each point in turn brought back onto its segment.
    skew = uu * vv - uv * uv
    s = _clamp((uv * vw - vv * uw) / skew) if skew > 1e-14 * uu * vv else 0.0
    t = _clamp((uv * s + vw) / vv) if vv > 0.0 else 0.0
    s = _clamp((uv * t - uw) / uu) if uu > 0.0 else 0.0
    square = 0.0
    for k in range(3):
        p = first[i, k] + s * (first[i, k + 3] - first[i, k])
        q = second[j, k] + t * (second[j, k + 3] - second[j, k])
        square += (p - q) ** 2
    return math.sqrt(square) - first[i, 6] - second[j, 6]


@njit(cache=True, inline="always")
def travel(now: Array, before: Array, i: int) -> float:
    """How far the further moved of a capsule's ends has come."""
    furthest = 0.0
    for end in (0, 3):
        square = 0.0
        for k in range(end, end + 3):
            square += (now[i, k] - before[i, k]) ** 2
        furthest = max(furthest, math.sqrt(square))
    return furthest


@njit(cache=True, inline="always")
def within(first: Array, i: int, second: Array, j: int, limit: float) -> bool:
    """Whether two capsules' gap is below `limit`. Most pairs are told by their bounding boxes."""
    reach = limit + first[i, 6] + second[j, 6] + 1e-9
    square = 0.0
    for k in range(3):
        ahead = min(first[i, k], first[i, k + 3]) - max(second[j, k], second[j, k + 3])
        behind = min(second[j, k], second[j, k + 3]) - max(first[i, k], first[i, k + 3])
        square += max(ahead, behind, 0.0) ** 2
    return square <= max(reach, 0.0) ** 2 and gap(first, i, second, j) < limit


@njit(cache=True)
def gaps(first: Array, second: Array) -> Array:
    """For each of the first capsules, the gap to the nearest of the second."""
    nearest = np.full(len(first), np.inf)
    for i in range(len(first)):
        for j in range(len(second)):
            if within(first, i, second, j, nearest[i]):
                nearest[i] = gap(first, i, second, j)
    return nearest


@njit(cache=True)
def separation(first: Array, second: Array) -> float:
    """The smallest gap between two bodies; infinite if either is empty."""
    nearest = np.inf
    for i in range(len(first) - 1, -1, -1):  # an arm's last links are the likeliest to be nearest
        for j in range(len(second)):
            if within(first, i, second, j, nearest):
                nearest = gap(first, i, second, j)
    return nearest


@njit(cache=True)
def touches(first: Array, second: Array, limit: float) -> bool:
    """Whether two bodies come within `limit` of each other."""
    for i in range(len(first)):
        for j in range(len(second)):
            if within(first, i, second, j, limit):
                return True
    return False
