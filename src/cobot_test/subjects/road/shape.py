"""Builds a scenario's road from the points in its payload, or else from its features."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import spelt_as
from cobot_test.subjects.road.geometry import DECIMALS, Road
from cobot_test.subjects.road.signals import GRAVITY, MAX_ACCELERATION
from cobot_test.subjects.road.validity import MAX_POINTS, build_road

MAX_SECTIONS = 50
SECTION = re.compile(r"(curve|length)_([1-9]\d{0,3})")
DEFAULT_LENGTH = 20.0
STRAIGHT_END = 10.0  # before the first section, and after the last
BLEND = 8.0  # over which one section's curvature becomes the next one's
SPACING = 4.0  # of the control points
FINE = 8  # steps of integration between two of them

Sections = Sequence[tuple[float, float]]


def sections_of(features: Mapping[str, Value]) -> list[tuple[float, float]]:
    """Each section's curvature (1/m, left is positive) and length."""
    count = max((int(found[2]) for n in features if (found := SECTION.fullmatch(n))), default=0)
    return [
        (float(features.get(f"curve_{i}", 0.0)), float(features.get(f"length_{i}", DEFAULT_LENGTH)))
        for i in range(1, count + 1)
    ]


def lay_out(sections: Sections, map_size: float) -> Array:
    """Control points for these sections, centred along the map's diagonal, where most fits."""
    curves, lengths = np.array([(0.0, STRAIGHT_END), *sections, (0.0, STRAIGHT_END)]).T
    ends = np.append(0.0, np.cumsum(lengths))
    turned = np.append(0.0, np.cumsum(curves * lengths))
    steps = min(math.ceil(ends[-1] / SPACING), MAX_POINTS - 1) * FINE
    middles = (np.arange(steps) + 0.5) * ends[-1] / steps
    nearby = middles + np.linspace(-BLEND / 2, BLEND / 2, 9)[:, None]
    headings = np.interp(nearby, ends, turned).mean(axis=0)
    path = np.append(0, np.cumsum(np.exp(1j * headings)))[::FINE] * ends[-1] / steps
    path *= np.exp(1j * (math.pi / 4 - np.angle(path[-1])))
    points = np.column_stack([path.real, path.imag])
    return (points + (map_size - points.min(axis=0) - points.max(axis=0)) / 2).round(DECIMALS)


def read_points(content: Any) -> Array:
    """The points in ``{"road_points": [[x, y], ...]}``. Raises ``ValueError`` with a remedy."""
    points = content.get(spelt_as("road_points", content)) if type(content) is dict else None
    if not isinstance(points, list):
        raise ValueError('there is no list of points. Write {"road_points": [[x, y], ...]}.')
    for number, point in enumerate(points, 1):
        if not (isinstance(point, list) and len(point) == 2 and all(map(_is_number, point))):
            raise ValueError(f"point {number} is {repr(point)[:60]}. Write it as [x, y] in metres.")
    return np.array(points, dtype=float).reshape(-1, 2)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and -1e300 < value < 1e300


def points_of(scenario: Scenario, map_size: float) -> Array:
    """Raises ``ValueError`` if the scenario describes no road."""
    if scenario.payload is not None:
        return read_points(scenario.payload)
    if sections := sections_of(scenario.features):
        return lay_out(sections, map_size)
    raise ValueError("there is no road. Add features curve_1, curve_2 and so on, or list roads.")


@lru_cache(maxsize=8)  # a scenario is checked, and then run
def road_of(scenario: Scenario, map_size: float) -> Road | str:
    """The scenario's road, or why it cannot exist."""
    try:
        points = points_of(scenario, map_size)
    except ValueError as error:
        return str(error)
    return build_road(points, map_size)


def sections_along(road: Road, count: int = 0) -> list[tuple[float, float]]:
    """Any road as equal sections, by default of the usual length, each at its sharpest."""
    count = count or max(round(road.length / DEFAULT_LENGTH), 1)
    repeats = math.ceil(count / len(road.curvatures))  # no section may be empty
    parts = np.array_split(np.repeat(road.curvatures, repeats), count)
    return [(float(part[np.abs(part).argmax()]), road.length / count) for part in parts]


def describe_shape(sections: Sections, speed_limit: float, grip: float) -> dict[str, float]:
    """What a rule can say about a road, wherever along it the bend in question lies.

    Road engineers judge a bend by how much slower it must be taken than what precedes it. Here a
    car speeds up from rest as far as the limit and each bend's grip allow, and the slowing is the
    loss of speed from one section to the next.
    """
    found = dict.fromkeys(("sharpest_left", "sharpest_right", "slowing_left", "slowing_right"), 0.0)
    speed = 0.0
    for curve, length in ((0.0, STRAIGHT_END), *sections):
        side = "left" if curve > 0 else "right"
        allowed = min(math.sqrt(grip * GRAVITY / max(abs(curve), 1e-9)), speed_limit)
        found[f"sharpest_{side}"] = max(found[f"sharpest_{side}"], abs(curve))
        found[f"slowing_{side}"] = max(found[f"slowing_{side}"], speed - allowed)
        speed = min(math.sqrt(speed**2 + 2 * MAX_ACCELERATION * length), allowed)
    return found


def fewer_points(points: Array) -> Iterator[Array]:
    """The points without a run at either end, the longest first, and then thinned."""
    cut = len(points) // 2
    while cut and len(points) > 2:
        yield from (points[:-cut], points[cut:])
        cut //= 2
    if len(points) > 4:
        yield np.vstack([points[:-1:2], points[-1]])
