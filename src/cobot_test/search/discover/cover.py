"""Spreads tests over the failure regions that are known."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

from cobot_test.core.arrays import Array
from cobot_test.search.discover.basin import Basin
from cobot_test.search.discover.cube import nearest, squared_distances
from cobot_test.search.discover.gaussian_process import GaussianProcess, fit_scales
from cobot_test.search.discover.landscape import Landscape

MOST_REGIONS = 6
DRAWN, SCORED = 400, 250
# Two failures this far apart, in the features that matter, are half alike.
REACH = 0.1
# Each pass has a reach, and takes the margin to be so many standard deviations lower than expected.
PASSES = ((REACH, 0.0), (REACH, 1.2), (0.4 * REACH, 0.0), (0.15 * REACH, 0.0))
# At 1 every region would weigh the same, and at 0 each as much as its size.
FAIRNESS = 0.7
# A region with 30 failures leaves its tests to others once one gains less than this.
STALE = 0.1
# After so many tests exploring finds ever less, so ever smaller gains are worth a test.
LATE = 160


def cover(landscapes: Sequence[Landscape], spare: int, rng: np.random.Generator) -> Iterator[Array]:
    """One after another, the tests that stand for the most failures unlike the known ones.

    Once no region has much to gain, it tries their fringes and then a finer grain, until it has
    given `spare`.
    """
    failed = [basin for each in landscapes for basin in each.basins if basin.bottom < 0]
    regions = [_Region(failed[i], rng) for i in rng.permutation(len(failed))[:MOST_REGIONS]]
    given = 0
    for number, (reach, optimism) in enumerate(PASSES):
        for region in regions:
            region.begin_pass(reach, optimism)
        while not number or given < spare:
            if not (fresh := [region for region in regions if region.gains.max() > region.stale]):
                break
            best = max(fresh, key=lambda region: region.gains.max() * region.weight)
            index, given = best.gains.argmax(), given + 1
            for region in regions:
                if region.mechanism == best.mechanism:
                    region.count_as_found(best.inputs[[index]])
            yield best.points[index]
        if given >= spare:
            return


class _Region:
    """Candidates round a basin's failures. They are also a sample of what is left to find there."""

    def __init__(self, basin: Basin, rng: np.random.Generator) -> None:
        observed, core, rates = basin.observed, basin.core, basin.model.rates
        self.mechanism = observed.mechanisms[core[0]]
        inside = basin.model.mean(observed.failures) < 0.05
        alike = observed.failure_mechanisms == self.mechanism
        found = np.vstack([observed.inputs[core], observed.failures[inside & alike]])
        kind = _tell_apart(found, observed.failures[inside & ~alike], rng)
        relevance = np.maximum(basin.model.relevance, kind.relevance if kind else 0)
        # Along a ridge the margin hardly changes, and yet its ends are different failures.
        metric = np.clip((rates - 0.04) / min(0.3 * rates.max(), 0.6), 0.02, 1) ** 1.5
        # Cubed, since a smooth margin has such low rates that idle inputs seem slightly relevant.
        metric = np.maximum(metric, basin.model.relevance**3)
        self._metric = observed.forecasts.handed_on(metric, 0.6)

        scaled = observed.inputs[core] * self._metric
        lonely = 1 / _likeness(squared_distances(scaled, scaled), 2 * REACH).sum(axis=1)
        parents = rng.choice(core, min(100 + 10 * len(core), DRAWN), p=lonely / lonely.sum())
        points = observed.around(parents, relevance, rng)
        inputs = observed.inputs_at(points)
        mean, deviation = basin.model.predict(inputs)
        depths, eligible = -mean / deviation, observed.runnable(inputs)
        if kind:
            eligible *= ndtr(np.divide(*kind.predict(inputs)))
        likely = np.argsort(-np.minimum(ndtr(depths) * eligible, 0.3), kind="stable")
        kept = likely[: np.clip((depths > -2.2).sum(), 20, SCORED)]
        self.points, self.inputs = points[kept], inputs[kept]
        self._depths, self._eligible = depths[kept], eligible[kept]

        self._scaled = self.inputs * self._metric
        self._squares = squared_distances(self._scaled, self._scaled)
        self._gaps = nearest(self._scaled, found * self._metric)
        self.stale = STALE * min(len(core) / 30, 1.5 + len(core) / 200)
        self.stale *= min(LATE / len(observed.ids), 1) ** 1.5

    def begin_pass(self, reach: float, optimism: float) -> None:
        self._chances = ndtr(self._depths + optimism) * self._eligible
        # Near a bound, part of what a test would stand for does not exist. A choice has none.
        room = np.where(self.inputs > 0, np.minimum(self.inputs, 1 - self.inputs), 1)
        self._inside = (np.clip(0.5 + 0.7 * room / reach, 0.5, 1) ** (0.7 * self._metric)).prod(1)
        self._reach, self._alike = reach, _likeness(self._squares, reach)
        # How many different failures each candidate stands for.
        self._shares = self._chances / (self._alike @ self._chances + 0.5)
        self.weight = (self._shares.sum() + 0.1) ** -FAIRNESS
        self.count_as_found(self.inputs[:0])

    def count_as_found(self, inputs: Array) -> None:
        self._gaps = np.minimum(self._gaps, nearest(self._scaled, inputs * self._metric))
        unlike = np.maximum(self._alike - _likeness(self._gaps**2, self._reach), 0)
        self.gains = self._chances * self._inside * (unlike @ self._shares)


def _likeness(squared_distance: Array, reach: float) -> Array:
    return 1 / (1 + (squared_distance / reach**2) ** 2)


def _tell_apart(own: Array, others: Array, rng: np.random.Generator) -> GaussianProcess | None:
    """Where mechanisms share a region: a model that is above 0 for one, and below for the rest."""
    if len(others) < 3:
        return None
    own, others = rng.permutation(own)[:25], rng.permutation(others)[:25]
    inputs, signs = np.vstack([own, others]), np.repeat([1.0, -1.0], [len(own), len(others)])
    return GaussianProcess(inputs, signs, fit_scales(inputs, signs, None, 10))
