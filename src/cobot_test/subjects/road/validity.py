"""The competition's rules for which roads can exist."""

import numpy as np
from numpy.typing import ArrayLike

from cobot_test.core.errors import InputError
from cobot_test.subjects.road.geometry import LANE_WIDTH, Road, cross, stations_of, without_repeats

DEFAULT_MAP_SIZE = 200.0
MAX_MAP_SIZE = 1000.0
MAX_POINTS = 500
MIN_LENGTH = 20.0
MIN_RADIUS = 14.3256  # 47 ft

# Each reason, in the order of the checks, with the `validation_message` that tools look for.
MESSAGES = {
    "too_few_points": "Not enough road points.",
    "too_many_points": "The road definition contains too many points",
    "outside_map": "Not entirely inside the map boundaries",
    "self_intersecting": "The road is self-intersecting",
    "too_short": "The road is not long enough.",
    "too_sharp": "The road is too sharp",
}


def build_road(points: ArrayLike, map_size: float = DEFAULT_MAP_SIZE) -> Road | str:
    """The road through the points, or the first reason why it cannot exist."""
    if np.size(points) > 2 * MAX_POINTS:
        return "too_many_points"
    distinct = without_repeats(points)
    if len(distinct) < 2:
        return "too_few_points"
    # The road passes through its points, so this spares sampling one that is light-years long.
    if not _inside(distinct, map_size):
        return "outside_map"
    road = Road.through(distinct)
    if not (_inside(road.left, map_size) and _inside(road.right, map_size)):
        return "outside_map"
    if _covers_map_twice(distinct, map_size) or _overlaps_itself(road):
        return "self_intersecting"
    if road.length <= MIN_LENGTH:
        return "too_short"
    if np.abs(road.curvatures).max() > 1 / MIN_RADIUS:
        return "too_sharp"
    return road


def validate_road(points: ArrayLike, map_size: float = DEFAULT_MAP_SIZE) -> str:
    """``ok``, or the first reason why the road through these (x, y) points cannot exist."""
    try:
        given = np.asarray(points, dtype=float)
    except (TypeError, ValueError):
        given = np.array(np.nan)
    if not np.isfinite(given).all() or (given.size and given.shape[1:] != (2,)):
        found = repr(points)[:80]
        raise InputError(f"points: found {found}. Give each point as two finite numbers, (x, y).")
    road = build_road(given, map_size)
    return road if isinstance(road, str) else "ok"


def _inside(points: np.ndarray, map_size: float) -> bool:
    return bool(points.min() > 0 and points.max() < map_size)


def _covers_map_twice(points: np.ndarray, map_size: float) -> bool:
    """Such a road must overlap itself, and would have very many crossings to find."""
    return bool(stations_of(points)[-1] * 2 * LANE_WIDTH > 2 * map_size**2)


def _overlaps_itself(road: Road) -> bool:
    """Whether a quadrilateral between two nodes is twisted, or any but neighbours meet.

    If none is twisted or turned over, the number of them on a point is the number of times that
    the outline winds around it. So they lie apart exactly if the outline is simple.
    """
    from shapely import LinearRing

    corners = np.stack([road.right[:-1], road.right[1:], road.left[1:], road.left[:-1]])
    sides = corners[[1, 2, 3, 0]] - corners
    left_turns = (cross(sides, sides[[1, 2, 3, 0]]) > 0).sum(axis=0)
    if (left_turns < 3).any():
        return True
    return not LinearRing(np.vstack([road.right, road.left[::-1]])).is_simple
