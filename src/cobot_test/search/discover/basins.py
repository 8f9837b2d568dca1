"""The margin as the lowest of several basins, each of which depends on a few inputs.

A system is as safe as its worst hazard, and each hazard has its own few causes. So a basin is a
cone, ``floor + |slopes * (x - centre)|``, with most slopes 0, and the margin is the lowest cone or
else a plateau. That is too stiff to trace a boundary, but few tests suffice to fit it, and it says
what a flexible model cannot: how many basins there are, where each bottoms out, and which inputs
matter in which.
"""

from dataclasses import dataclass, replace

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.search.discover.descent import descend

MAX_BASINS = 14
STARTS = 24
STEPS = 60
# What a basin, and each input that it uses, must add to the log likelihood.
BASIN_COST = 4.0
INPUT_COST = 2.5
FAINT = 0.3
LEAST_SCALE = 0.02


@dataclass(frozen=True)
class Basins:
    """`shapes` has a row for each basin: its floor, its centre and its slopes."""

    shapes: Array
    names: tuple[int, ...] = ()
    plateau: float = 1.0
    born: int = 0

    @classmethod
    def none(cls, inputs: int) -> "Basins":
        return cls(np.empty((0, 1 + 2 * inputs)))

    @property
    def centres(self) -> Array:
        return _parts(self.shapes)[1]

    @property
    def slopes(self) -> Array:
        return _parts(self.shapes)[2]

    def heights(self, inputs: Array) -> Array:
        """A column for each basin, and a last one for the plateau."""
        cones = self.shapes[:, 0] + _reach(self.shapes, inputs, inputs**2)
        return np.column_stack([cones, np.full(len(inputs), self.plateau)])

    def refit(self, inputs: Array, levels: Array, rng: np.random.Generator) -> "Basins":
        """Adjusts the basins, adds one if that explains enough, and drops those that do not."""
        basins = self._adjusted(inputs, levels)
        if len(basins.names) < MAX_BASINS:
            basins = basins._grown(inputs, levels, rng)
        return basins._pruned(inputs, levels)

    def _errors(self, inputs: Array, levels: Array) -> tuple[Array, float, float]:
        """The errors, their scale on the slopes, and the scale by which to judge a basin.

        The last is smaller where much of the margin is exactly flat, since any dent is then real.
        """
        errors = self.heights(inputs).min(axis=1) - levels
        sloping, overall = (
            max(1.5 * float(np.median(np.abs(some))) if some.size else 0, LEAST_SCALE)
            for some in (errors[levels < levels.max()], errors)
        )
        return errors, sloping, min(overall, sloping)

    def _adjusted(self, inputs: Array, levels: Array) -> "Basins":
        high = float(np.quantile(levels, 0.9))
        if not self.names:
            return replace(self, plateau=high)
        flat = self.heights(inputs).argmin(axis=1) == len(self.names)
        basins = replace(self, plateau=float(np.median(levels[flat | (levels >= high)])))
        scale = basins._errors(inputs, levels)[1]
        shapes = _fit(self.shapes, inputs, levels, basins.plateau, scale, jointly=True)
        return replace(basins, shapes=shapes)

    def _grown(self, inputs: Array, levels: Array, rng: np.random.Generator) -> "Basins":
        errors, loose, scale = self._errors(inputs, levels)
        surprise = np.maximum(errors, 0) ** 2 + 1e-12
        seeds = rng.choice(len(levels), STARTS, p=surprise / surprise.sum())
        size = inputs.shape[1]
        used = rng.random((STARTS, size)) < rng.uniform(2, 8, (STARTS, 1)) / size
        if self.names:
            used[::3] = self.slopes[rng.integers(len(self.names), size=len(used[::3]))] > FAINT
        slopes = np.where(used, 2 ** rng.uniform(0, 3, (STARTS, 1)), 0.3)
        starts = np.column_stack([levels[seeds] - 0.3, inputs[seeds], slopes])
        ceiling = (errors + levels)[:, None]
        shapes = _fit(starts, inputs, levels, ceiling, loose, jointly=False)
        heights = np.minimum(shapes[:, 0] + _reach(shapes, inputs, inputs**2), ceiling)
        losses = _loss(heights - levels[:, None], scale) + _cost(shapes)
        if losses.min() >= _loss(errors, scale):
            return self
        shapes = np.vstack([self.shapes, shapes[losses.argmin()]])
        grown = Basins(shapes, (*self.names, self.born), self.plateau, self.born + 1)
        return grown._adjusted(inputs, levels)

    def _pruned(self, inputs: Array, levels: Array) -> "Basins":
        if not self.names:
            return self
        errors, _, scale = self._errors(inputs, levels)
        heights = self.heights(inputs)
        without = [np.delete(heights, k, axis=1).min(axis=1) for k in range(len(self.names))]
        worth = _loss((np.array(without) - levels).T, scale) - _loss(errors, scale)
        worth -= _cost(self.shapes)
        if worth.min() > 0:
            return self
        worst = int(worth.argmin())
        names = self.names[:worst] + self.names[worst + 1 :]
        fewer = replace(self, shapes=np.delete(self.shapes, worst, axis=0), names=names)
        return fewer._pruned(inputs, levels)


def _parts(shapes: Array) -> tuple[Array, Array, Array]:
    size = shapes.shape[1] // 2
    return shapes[:, 0], shapes[:, 1 : 1 + size], shapes[:, 1 + size :]


def _reach(shapes: Array, inputs: Array, squares: Array) -> Array:
    """How far each cone has risen above its floor at each input."""
    _, centres, slopes = _parts(shapes)
    weights = slopes**2
    pulls = weights * centres
    rise = squares @ weights.T - inputs @ (2 * pulls.T) + ((pulls * centres).sum(axis=1) + 1e-4)
    return np.sqrt(rise)


def _loss(errors: Array, scale: float) -> Array:
    """Student's t: a test that belongs to a basin yet unknown must not bend the known ones."""
    return 2 * np.log1p((errors / scale) ** 2 / 3).sum(axis=0)


def _cost(shapes: Array) -> Array:
    slopes = _parts(shapes)[2]
    return BASIN_COST + INPUT_COST * np.log1p(slopes / FAINT).sum(axis=1) / 2


def _fit(
    shapes: Array, inputs: Array, levels: Array, ceiling: Array | float, scale: float, jointly: bool
) -> Array:
    """Fits cones under `ceiling`: jointly, or each as if it were the only one."""
    squares, size = inputs**2, inputs.shape[1]

    def gradient(shapes: Array) -> Array:
        floors, centres, slopes = _parts(shapes)
        reach = _reach(shapes, inputs, squares)
        heights = floors + reach
        lowest = np.minimum(heights.min(axis=1, keepdims=True) if jointly else heights, ceiling)
        errors = heights - levels[:, None]
        by_height = (heights <= lowest) * 4 * errors / (3 * scale**2 + errors**2)
        by_rise = by_height / reach
        total, first = by_rise.sum(axis=0)[:, None], by_rise.T @ inputs
        by_centre = slopes**2 * (centres * total - first)
        by_slope = slopes * (by_rise.T @ squares + centres * (centres * total - 2 * first))
        by_slope += INPUT_COST / 2 / (FAINT + slopes)
        return np.column_stack([by_height.sum(axis=0), by_centre, by_slope])

    def row(floor: float, centre: float, slope: float) -> Array:
        return np.repeat([floor, centre, slope], [1, size, size])

    rate = row(0.04, 0.015, 0.12) if jointly else row(0.08, 0.04, 0.3)
    return descend(gradient, shapes, (row(-4, -0.3, 0), row(4, 1.3, 40)), STEPS, rate)
