"""Looks for failure regions that are not known yet."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from cobot_test.search.discover.descent import Array
from cobot_test.search.discover.evidence import nearest
from cobot_test.search.discover.survey import CANDIDATES, Survey

# A basin is a near miss once this many tests lie within BOTTOM of its lowest, and all passed.
PATIENCE = 8
BOTTOM = 0.12
# The shares of exploration that go to high ground, to valleys and to new behaviour.
WITHOUT_FORECASTS = (0.8, 0.2, 0.0)
WITH_FORECASTS = (0.25, 0.4, 0.35)


def dive(survey: Survey, rng: np.random.Generator) -> Iterator[Array]:
    """The most promising point of each basin that has not failed yet and still may, best first."""
    evidence, dives = survey.evidence, []
    for region in survey.regions:
        if len(region.failures):
            continue
        lowest = region.rows[0]
        tip = survey.inputs.moved(evidence.points[lowest], region.centre, region.relevance)
        parents = np.vstack([evidence.points[region.rows[:3]], tip, tip])
        points = survey.inputs.around(parents, region.relevance, CANDIDATES, rng)
        inputs = survey.inputs.of(points)
        level, deviation, visible = region.predict(inputs)
        visible &= evidence.runnable(inputs, survey.inputs.live) > 0.5
        metric = survey.inputs.metric(region.relevance)
        apart = nearest(evidence.inputs[region.rows], evidence.inputs[[lowest]], metric)
        tries = int((apart < BOTTOM).sum())
        # The process cannot doubt the cone where it has no tests, so the doubt is added here.
        deviation += 0.25 / (1 + tries)
        chance = (ndtr(-level / deviation) * visible).max()
        # A cone may be wrong about its floor, so even a shallow one gets the odd test.
        hopeful = tries < PATIENCE and (chance > 0.02 or rng.random() < 0.5 / (1 + tries))
        if visible.any() and (hopeful or (chance > 0.2 and not evidence.failed[lowest])):
            dives.append((chance, points[np.where(visible, level - deviation, np.inf).argmin()]))
    for _, point in sorted(dives, key=lambda found: -found[0]):
        yield point


def explore(survey: Survey, rng: np.random.Generator) -> Iterator[Array]:
    """Points far from every test and from each other, in one of three senses by turns.

    On high ground, no known basin hides an unknown one. In a valley some conditions of a failure
    already hold, and the missing one may lie in features that have seemed irrelevant. And measures
    in a combination not seen before mean new behaviour, even where the margin gives no hint.
    """
    evidence, live, forecasts = survey.evidence, survey.inputs.live, survey.inputs.measures.live
    relevant = np.max([0.2 * live, *(region.relevance for region in survey.regions)], axis=0)
    behaviour = np.append(0.1 * live[: -len(forecasts)], forecasts)
    shares = WITH_FORECASTS if forecasts.any() else WITHOUT_FORECASTS
    known = np.vstack([evidence.inputs, evidence.unjudged])
    while True:
        points = survey.inputs.anywhere(2 * CANDIDATES, rng)
        inputs = survey.inputs.of(points)
        runnable = np.minimum(evidence.runnable(inputs, live) + 0.3, 1)
        ranked = np.argsort(survey.basins.heights(inputs).min(axis=1), kind="stable")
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
