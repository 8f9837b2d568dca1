"""Spreads tests over the failure regions that are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.search.discover.boxes import enclose
from cobot_test.search.discover.models import CANDIDATES, Models
from cobot_test.search.discover.observations import nearest

MAX_BASIN_FRONTS = 16
MAX_CLIFF_FRONTS = 4
# Beyond this distance from every known failure, another is simply new.
FAR = 0.3
# The gain below which a front with 20 failures leaves its tests to exploration.
STALE = 0.025


@dataclass
class _Front:
    """Candidates beside the failures of one mechanism in one region."""

    points: Array
    inputs: Array
    metric: Array
    chances: Array
    gaps: Array
    mechanism: int
    failures: int

    @property
    def gains(self) -> Array:
        """The expected distance from a known failure, where a pass counts as none."""
        return self.chances * np.minimum(self.gaps, FAR)

    @property
    def stale(self) -> bool:
        return bool(self.gains.max() <= STALE * min((self.failures / 20) ** 0.5, 2))


def cover(models: Models, rng: np.random.Generator) -> Iterator[Array]:
    """Likely failures far from the known ones, favouring the fronts that have the fewest."""
    fronts = [*_basin_fronts(models, rng), *_cliff_fronts(models, rng)]
    while fronts := [front for front in fronts if not front.stale]:
        best = max(fronts, key=lambda front: front.gains.max() / front.failures**0.5)
        index = best.gains.argmax()
        best.failures += 1
        for front in fronts:
            if front.mechanism == best.mechanism:
                gaps = nearest(front.inputs, best.inputs[[index]], front.metric)
                front.gaps = np.minimum(front.gaps, gaps)
        best.gaps[index] = 0  # rounding may have left it a little above
        yield best.points[index]


def _basin_fronts(models: Models, rng: np.random.Generator) -> Iterator[_Front]:
    groups = []
    for region in models.regions:
        kinds = models.observed.mechanisms[region.failures]
        groups += [(region, region.failures[kinds == kind]) for kind in np.unique(kinds)]
    for index in rng.permutation(len(groups))[:MAX_BASIN_FRONTS]:
        region, rows = groups[index]
        yield _front(models, rows, region.chance, region.relevance, rng)


def _cliff_fronts(models: Models, rng: np.random.Generator) -> Iterator[_Front]:
    """Fronts around the failures that no basin explains, favouring rare mechanisms."""
    inputs, failed = models.observed.inputs, models.observed.failed
    mechanisms = models.observed.mechanisms
    unexplained = failed.copy()
    for region in models.regions:
        unexplained[region.failures] = False
    for _ in range(MAX_CLIFF_FRONTS):
        rows = np.flatnonzero(unexplained)
        if not len(rows):
            return
        rarity = np.bincount(mechanisms[failed])[mechanisms[rows]] ** -2.0
        anchor = rng.choice(rows, p=rarity / rarity.sum())
        alike = np.flatnonzero(failed & (mechanisms == mechanisms[anchor]))
        boxes = enclose(inputs[anchor], inputs[alike], inputs[~failed], rng)
        members = alike[(boxes.share(inputs[alike]) >= 0.25) | (alike == anchor)]
        unexplained[members] = False
        yield _front(models, members, boxes.share, boxes.relevance, rng)


def _front(
    models: Models,
    rows: NDArray[np.int_],
    chance: Callable[[Array], Array],
    relevance: Array,
    rng: np.random.Generator,
) -> _Front:
    observed = models.observed
    mechanism = observed.mechanisms[rows[0]]
    same = observed.mechanisms == mechanism
    own, others = (observed.inputs[observed.failed & kind] for kind in (same, ~same))
    # Where other mechanisms share the region, what sets this one apart from them matters too.
    others = others[chance(others) > 0.3]
    apart = enclose(observed.inputs[rng.choice(rows)], own, others, rng) if len(others) else None
    if apart:
        relevance = np.maximum(relevance, apart.relevance)
    points = models.inputs.around(observed.points[rows], relevance, CANDIDATES, rng)
    inputs, metric = models.inputs.of(points), models.inputs.metric(relevance)
    chances = chance(inputs) * observed.runnable(inputs, models.inputs.live)
    if apart:
        chances *= 0.1 + 0.9 * apart.share(inputs)
    gaps = nearest(inputs, own, metric)
    return _Front(points, inputs, metric, chances, gaps, mechanism, len(rows))
