"""Looks for failure regions that are not known yet."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from cobot_test.core.arrays import Array
from cobot_test.search.discover.models import CANDIDATES, Models
from cobot_test.search.discover.observations import nearest

# A basin is a near miss once this many tests lie within BOTTOM of its lowest, and all passed.
PATIENCE = 8
BOTTOM = 0.12
# The shares of exploration that go to large margins, to small margins and to new behaviour.
WITHOUT_FORECASTS = (0.8, 0.2, 0.0)
WITH_FORECASTS = (0.25, 0.4, 0.35)


def dive(models: Models, rng: np.random.Generator) -> Iterator[Array]:
    """The most promising point of each basin that has not failed yet and still may, best first."""
    observed, dives = models.observed, []
    for region in models.regions:
        if len(region.failures):
            continue
        lowest = region.rows[0]
        tip = models.inputs.moved(observed.points[lowest], region.centre, region.relevance)
        parents = np.vstack([observed.points[region.rows[:3]], tip, tip])
        points = models.inputs.around(parents, region.relevance, CANDIDATES, rng)
        inputs = models.inputs.of(points)
        level, deviation, visible = region.predict(inputs)
        visible &= observed.runnable(inputs, models.inputs.live) > 0.5
        metric = models.inputs.metric(region.relevance)
        apart = nearest(observed.inputs[region.rows], observed.inputs[[lowest]], metric)
        tries = int((apart < BOTTOM).sum())
        # The Gaussian process does not model the basin's own error, so that is added here.
        deviation += 0.25 / (1 + tries)
        chance = (ndtr(-level / deviation) * visible).max()
        # A cone may be wrong about its floor, so even a shallow one gets the odd test.
        hopeful = tries < PATIENCE and (chance > 0.02 or rng.random() < 0.5 / (1 + tries))
        if visible.any() and (hopeful or (chance > 0.2 and not observed.failed[lowest])):
            dives.append((chance, points[np.where(visible, level - deviation, np.inf).argmin()]))
    for _, point in sorted(dives, key=lambda found: -found[0]):
        yield point


def explore(models: Models, rng: np.random.Generator) -> Iterator[Array]:
    """Points far from earlier tests and from each other, of three kinds by turns.

    Where the margin is large, no known basin hides an unknown one. Where it is small, some
    conditions of a failure already hold, and the missing one may lie in features that have seemed
    irrelevant. A new combination of measures means new behaviour, whatever the margin.
    """
    observed, live, forecasts = models.observed, models.inputs.live, models.inputs.measures.live
    relevant = np.max([0.2 * live, *(region.relevance for region in models.regions)], axis=0)
    behaviour = np.append(0.1 * live[: -len(forecasts)], forecasts)
    shares = WITH_FORECASTS if forecasts.any() else WITHOUT_FORECASTS
    known = np.vstack([observed.inputs, observed.unjudged])
    while True:
        points = models.inputs.anywhere(2 * CANDIDATES, rng)
        inputs = models.inputs.of(points)
        runnable = np.minimum(observed.runnable(inputs, live) + 0.3, 1)
        ranked = np.argsort(models.basins.heights(inputs).min(axis=1), kind="stable")
        # Of too many candidates, the farthest would always be a corner.
        senses = (
            (ranked[len(ranked) // 5 :], 70, relevant),
            (ranked[: len(ranked) // 10], 10, live),
            (ranked, 100, behaviour),
        )
        for sense in rng.choice(len(senses), 8, p=shares):
            among, count, metric = senses[sense]
            rows = rng.choice(among, count)
            index = rows[(nearest(inputs[rows], known, metric) * runnable[rows]).argmax()]
            known = np.vstack([known, inputs[index]])
            yield points[index]
