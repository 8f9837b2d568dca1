"""Subjects whose failure probability is known in closed form. Margins take arrays or numbers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import norm

UNIT = {"min": 0, "max": 1}
NORMAL = {"min": -8, "max": 8, "mean": 0, "std": 1}  # the truncation removes 1e-15


@dataclass(frozen=True)
class Known:
    """`guided` is false where the margin says nothing about most of the failures."""

    features: Mapping[str, Mapping[str, Any]]
    margin: Callable[[Mapping[str, Any]], Any]
    probability: float
    guided: bool = True


def _named(count: int, feature: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    return {f"x{i}": feature for i in range(count)}


def _distance(x: Mapping[str, Any], centre: Mapping[int, float]) -> Any:
    return np.sqrt(sum((x[f"x{i}"] - at) ** 2 for i, at in centre.items()))


def corner(p: float) -> Known:
    """The corner of a cube, in three of six features."""
    size = (6 * p) ** (1 / 3)
    return Known(_named(6, UNIT), lambda x: x["x0"] + x["x1"] + x["x2"] - size, p)


def normal_tail(p: float) -> Known:
    """The sum of ten normal features."""
    limit = norm.isf(p)
    return Known(_named(10, NORMAL), lambda x: limit - sum(x.values()) / math.sqrt(10), p)


def three_regions(p: float) -> Known:
    """Three separate balls with 60, 30 and 10% of the failures, in three of eight features."""
    centres = [(0.2, 0.2, 0.25), (0.8, 0.7, 0.3), (0.3, 0.8, 0.8)]
    radii = [(share * p * 3 / (4 * math.pi)) ** (1 / 3) for share in (0.6, 0.3, 0.1)]

    def margin(x: Mapping[str, Any]) -> Any:
        gaps = [_distance(x, dict(enumerate(c))) - r for c, r in zip(centres, radii, strict=True)]
        return np.min(gaps, axis=0)

    return Known(_named(8, UNIT), margin, p)


def irrelevant(p: float) -> Known:
    """A disc in two of twenty features."""
    radius = math.sqrt(p / math.pi)
    return Known(_named(20, UNIT), lambda x: _distance(x, {3: 0.7, 11: 0.35}) - radius, p)


def cliff(p: float) -> Known:
    """Two arrivals must coincide in the dark. The margin is flat, but for a step at near misses."""
    width = 1 - math.sqrt(1 - p / 0.2)

    def margin(x: Mapping[str, Any]) -> Any:
        gap = abs(x["x0"] - x["x1"])
        near = np.where(gap < 0.25, 0.5 + 0.5 * x["x2"], 2.0)
        return np.where((gap < width) & (x["x2"] < 0.2), -0.1, near)

    return Known(_named(7, UNIT), margin, p)


def mixed() -> Known:
    """A weighted choice, an integer, a log-uniform and a normal feature."""
    sight = {"hi_vis": 3.0, "blue": 2.6, "dark": 2.0}
    weights = (0.7, 0.25, 0.05)
    features = {
        "clothing": {"choices": list(sight), "weights": weights},
        "frames": {"min": 1, "max": 10, "type": "int"},
        "lux": {"min": 10, "max": 1000, "distribution": "log_uniform"},
        "speed": NORMAL,
        "unused": UNIT,
    }

    def margin(x: Mapping[str, Any]) -> Any:
        seen = np.vectorize(sight.get)(x["clothing"]) + 0.5 * np.log10(x["lux"])
        return seen - 0.1 * x["frames"] - x["speed"]

    def integral(z: float) -> float:  # of the normal's survival function
        return z * norm.sf(z) - norm.pdf(z)

    p = sum(
        weight / 10 * (integral(s - 0.1 * frames + 1.5) - integral(s - 0.1 * frames + 0.5))
        for s, weight in zip(sight.values(), weights, strict=True)
        for frames in range(1, 11)
    )
    return Known(features, margin, float(p))


def misleading(p: float) -> Known:
    """The margin leads to a tenth of the failures. The rest lie where it is at its safest."""
    size, side = math.sqrt(0.2 * p), math.sqrt(0.9 * p)

    def margin(x: Mapping[str, Any]) -> Any:
        hidden = (x["x0"] > 1 - side) & (x["x1"] > 1 - side)
        return np.where(hidden, -1.0, x["x0"] + x["x1"] - size)

    return Known(_named(5, UNIT), margin, p, guided=False)


def scattered(p: float) -> Known:
    """The margin leads to near misses, and the failures follow no pattern that can be learned."""

    def margin(x: Mapping[str, Any]) -> Any:
        return np.where(x["x3"] * 1e6 % 1 < p, -1.0, 0.01 + x["x0"])

    return Known(_named(4, UNIT), margin, p, guided=False)


SUBJECTS = {
    "corner": corner(0.02),
    "cliff": cliff(0.02),
    "three_regions": three_regions(0.01),
    "rare_cliff": cliff(0.005),
    "mixed": mixed(),
    "irrelevant": irrelevant(0.001),
    "normal_tail": normal_tail(0.0005),
    "misleading": misleading(0.005),
    "scattered": scattered(0.015),
}
