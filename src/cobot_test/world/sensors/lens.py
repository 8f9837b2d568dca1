"""Lens distortion, in the models of OpenCV and ROS.

Points are in the plane one unit in front of the lens, as arrays whose last axis is (x, y).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cobot_test.core.arrays import Array

WIDEST = math.tan(math.radians(80))  # a lens with distortion shows nothing further off its axis


@dataclass(frozen=True)
class Distortion:
    """`coefficients` are k1, k2, p1, p2, k3, k4, k5, k6, or a fisheye's k1 to k4."""

    coefficients: tuple[float, ...]
    fisheye: bool

    def apply(self, points: Array) -> Array:
        """Where ideal points appear; NaN for those beyond `reach`."""
        inside = np.hypot(points[..., :1], points[..., 1:]) <= self.reach
        return self._bend(np.where(inside, points, np.nan))

    def remove(self, seen: Array) -> Array:
        """The ideal points that appear at `seen`; NaN where none does."""
        radii, bent = self._profile
        ideal, aim = np.zeros_like(seen), seen
        for _ in range(30):  # The radial part is inverted by table, and the small rest by repeats.
            radius = np.maximum(np.hypot(aim[..., :1], aim[..., 1:]), 1e-12)
            ideal = aim * (np.interp(radius, bent, radii) / radius)
            miss = seen - self._bend(ideal)
            if np.abs(miss * (radius < bent[-1])).max() < 1e-7:
                break
            aim = aim + miss
        return np.where(np.abs(miss).max(axis=-1, keepdims=True) < 1e-5, ideal, np.nan)

    @property
    def reach(self) -> float:
        """The radius at which the model ends. A fitted polynomial folds back beyond some radius."""
        return float(self._profile[0][-1])

    @cached_property
    def _profile(self) -> tuple[Array, Array]:
        radii = np.tan(np.linspace(0, math.atan(WIDEST), 20_000))
        bent = radii * self._gain(radii**2)
        count = 1 + int(np.argmin(np.append(np.diff(bent) > 0, False)))
        return radii[:count], bent[:count]

    def _gain(self, square: Array) -> Array:
        if self.fisheye:
            radius = np.maximum(np.sqrt(square), 1e-12)
            angle = np.arctan(radius)
            return angle * np.polyval([*self.coefficients[::-1], 1], angle**2) / radius
        k1, k2, _, _, k3, k4, k5, k6 = (*self.coefficients, 0, 0, 0, 0)[:8]
        above = 1 + square * (k1 + square * (k2 + square * k3))
        return above / (1 + square * (k4 + square * (k5 + square * k6)))

    def _bend(self, points: Array) -> Array:
        x, y = points[..., 0], points[..., 1]
        square = x * x + y * y
        p1, p2 = (0.0, 0.0) if self.fisheye else self.coefficients[2:4]
        gain = self._gain(square) + 2 * (p1 * y + p2 * x)
        return np.stack([x * gain + p2 * square, y * gain + p1 * square], axis=-1)
