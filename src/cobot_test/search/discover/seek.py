"""Looks for failure regions that are not known yet."""

from collections.abc import Iterator, Sequence

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.search.discover.basin import PATIENCE, Basin
from cobot_test.search.discover.cube import nearest
from cobot_test.search.discover.gaussian_process import matern
from cobot_test.search.discover.landscape import Landscape

CANDIDATES = 400
PICKS_FROM_CANDIDATES = 12
# A basin with fewer failures is still dived into: its model has too little to go on.
FEW = 3
# Each dive that finds nothing lower makes a basin count as this much higher.
TIRING = 0.07
# The share of its features that a dive keeps from the lowest test.
KEPT = 0.3
# Below this level, a place is the slope of a known fault.
SLOPE = 0.25
# The share of exploration that fills gaps whatever the model expects. It is small at first, larger
# once the slopes have led to a failure, and largest if they have led nowhere for so many tests.
FILLING, TRUSTED_FOR = (0.15, 0.45, 0.8), 32


def dive(
    landscapes: Sequence[Landscape], below: float, rng: np.random.Generator
) -> Iterator[Array]:
    """Points at the likely bottom of basins that have hardly failed yet, the lowest first."""

    def height(basin: Basin) -> float:
        return basin.bottom + TIRING * basin.dives if basin.dives < PATIENCE else np.inf

    left = {basin: each for each in landscapes for basin in each.basins if len(basin.core) < FEW}
    while left and height(basin := min(left, key=height)) < below:
        observed = basin.observed
        points = observed.around(np.repeat(basin.core[0], 150), basin.model.relevance, rng)
        # The worst case often has some features at their bounds, which every step would leave.
        points = np.where(rng.random(points.shape) < KEPT, observed.points[basin.core[0]], points)
        inputs = observed.inputs_at(points)
        mean, deviation = basin.model.predict(inputs)
        masked = (left[basin].known(inputs) < mean - 1e-9) | (observed.runnable(inputs) < 0.5)
        basin.dives += 1
        if rng.random() < 0.5:  # a second dive could not learn from the first
            del left[basin]
        yield points[(mean - deviation + 10 * masked).argmin()]


def explore(landscapes: Sequence[Landscape], rng: np.random.Generator) -> Iterator[Array]:
    """Points away from the known faults, where a margin may be low or nothing has been tried."""
    picked = landscapes[0].observed.inputs[:0]
    while True:
        pools = [_Pool(landscape, picked[-CANDIDATES:], rng) for landscape in landscapes]
        for _ in range(PICKS_FROM_CANDIDATES):
            hopes = np.array([pool.hopes.max() + 1e-30 for pool in pools])
            pool = pools[rng.choice(len(pools), p=hopes / hopes.sum())]
            index = pool.pick(rng)
            picked = np.vstack([picked, pool.inputs[index]])
            for each in pools:
                each.count_as_tried(picked[-1:])
            yield pool.points[index]


class _Pool:
    """Candidates all over the space, and round the lowest tests that no known fault explains."""

    def __init__(self, landscape: Landscape, picked: Array, rng: np.random.Generator) -> None:
        observed, self._model, levels = landscape.observed, landscape.model, landscape.levels
        self.points = observed.cube.anywhere(CANDIDATES, rng)
        self._filling = FILLING[1 if len(observed.failures) else 2 * (len(levels) >= TRUSTED_FOR)]
        if informed := len(np.unique(levels[landscape.rest])) > 1:
            ranks = np.minimum(rng.geometric(0.4, CANDIDATES), len(landscape.rest)) - 1
            near = observed.around(landscape.rest[ranks], 0.8 * self._model.relevance, rng)
            self.points = np.vstack([self.points, near])
        self.inputs = observed.inputs_at(self.points)
        mean, deviation = self._model.predict(self.inputs)
        runnable, known = observed.runnable(self.inputs), landscape.known(self.inputs)
        # The chance of a failure, with the long tail of a model that may well be wrong.
        chances = (1 + np.maximum(mean / deviation, 0) ** 2 / 3) ** -2
        self.hopes = (
            informed
            * (runnable > 0.5)
            * (known > np.maximum(mean, SLOPE))
            * chances
            * deviation**0.5
        )
        self._metric = np.maximum(self._model.relevance, 0.2)
        # Where a known fault has the margin low, it would mask another.
        self._worth = np.minimum(runnable + 0.3, 1) * (known >= np.quantile(known, 0.25))
        tried = np.vstack([observed.inputs, observed.unjudged])
        self._gaps = nearest(self.inputs * self._metric, tried * self._metric)
        self.count_as_tried(picked)

    def pick(self, rng: np.random.Generator) -> int:
        if rng.random() >= self._filling and self.hopes.any():
            return int(self.hopes.argmax())
        # Of too many candidates, the farthest would always be a corner.
        among = rng.integers(CANDIDATES, size=8)
        return int(among[(self._gaps * self._worth)[among].argmax()])

    def count_as_tried(self, inputs: Array) -> None:
        rates, metric = self._model.rates, self._metric
        alike = matern(self.inputs * rates, inputs * rates)[0].max(axis=1, initial=0)
        self.hopes *= np.maximum(1 - alike**2, 0)
        self._gaps = np.minimum(self._gaps, nearest(self.inputs * metric, inputs * metric))
