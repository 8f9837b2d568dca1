"""The three uses of a test: to dive into a basin, to cover a failure region, or to explore.

Each yields points, best first, and assumes that what it has yielded will be run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from cobot_test.search.discover.basins import Basins
from cobot_test.search.discover.descent import Array
from cobot_test.search.discover.evidence import Evidence, nearest
from cobot_test.search.discover.inputs import Inputs
from cobot_test.search.discover.terrain import Region

CANDIDATES = 300
# A basin is a near miss once this many tests lie within BOTTOM of its lowest, and all passed.
PATIENCE = 8
BOTTOM = 0.12
MAX_FRONTS = 16
# Beyond this distance a failure is simply new, and below that expected distance hardly so.
FAR = 0.3
STALE = 0.02
NPOW = 0.5
LOW = 0.2
LOWM = 0.6


@dataclass(frozen=True)
class Survey:
    """All that is known at the start of a batch."""

    inputs: Inputs
    evidence: Evidence
    basins: Basins
    regions: Sequence[Region]


def dive(survey: Survey, rng: np.random.Generator) -> Iterator[Array]:
    """The most promising point of each basin that has not failed yet, and still may."""
    evidence, dives = survey.evidence, []
    for region in survey.regions:
        lowest = region.rows[0]
        if evidence.failed[lowest] or region.centre is None:
            continue
        tip = survey.inputs.moved(evidence.points[lowest], region.centre, region.relevance)
        parents = np.vstack([evidence.points[region.rows[:3]], tip, tip])
        points = survey.inputs.around(parents, region.relevance, CANDIDATES, rng)
        inputs = survey.inputs.of(points)
        level, deviation, visible = region.predict(inputs)
        visible &= evidence.runnable(inputs, survey.inputs.live) > 0.5
        apart = nearest(evidence.inputs[region.rows], evidence.inputs[[lowest]], region.metric)
        tries = int((apart < BOTTOM).sum())
        # The process cannot doubt the cone where it has no tests, so the doubt is added here.
        deviation += 0.25 / (1 + tries)
        chance = (ndtr(-level / deviation) * visible).max()
        hopeful = tries < PATIENCE and (chance > 0.02 or rng.random() < 1 / (1 + tries))
        if visible.any() and (hopeful or chance > 0.2):
            dives.append((chance, points[np.where(visible, level - deviation, np.inf).argmin()]))
    for _, point in sorted(dives, key=lambda found: -found[0]):
        yield point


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
        return self.chances * np.minimum(self.gaps, FAR)


def cover(survey: Survey, rng: np.random.Generator) -> Iterator[Array]:
    """Likely failures far from the known ones, favouring the fronts that have the fewest."""
    evidence = survey.evidence
    groups = []
    for region in survey.regions:
        rows = region.rows[evidence.failed[region.rows]]
        kinds = evidence.mechanisms[rows]
        groups += [(region, rows[kinds == kind]) for kind in np.unique(kinds)]
    drawn = [groups[i] for i in rng.permutation(len(groups))[:MAX_FRONTS]]
    fronts = [_front(survey, region, rows, rng) for region, rows in drawn]
    while fronts := [front for front in fronts if front.gains.max() > STALE]:
        best = max(fronts, key=lambda front: front.gains.max() / front.failures**NPOW)
        index = best.gains.argmax()
        best.failures += 1
        for front in fronts:
            if front.mechanism == best.mechanism:
                gaps = nearest(front.inputs, best.inputs[[index]], front.metric)
                front.gaps = np.minimum(front.gaps, gaps)
        yield best.points[index]


def _front(
    survey: Survey, region: Region, rows: NDArray[np.int_], rng: np.random.Generator
) -> _Front:
    evidence, metric = survey.evidence, region.metric
    points = survey.inputs.around(evidence.points[rows], region.relevance, CANDIDATES, rng)
    inputs = survey.inputs.of(points)
    level, deviation, visible = region.predict(inputs)
    chances = ndtr(-level / deviation) * np.where(visible, 1, 0.5)
    chances *= evidence.runnable(inputs, survey.inputs.live)
    mechanism = evidence.mechanisms[rows[0]]
    same = evidence.mechanisms == mechanism
    gaps = nearest(inputs, evidence.inputs[evidence.failed & same], metric)
    chances[nearest(inputs, evidence.inputs[evidence.failed & ~same], metric) < gaps] *= 0.3
    return _Front(points, inputs, metric, chances, gaps, mechanism, len(rows))


def explore(survey: Survey, rng: np.random.Generator) -> Iterator[Array]:
    """Points far from every test, by turns on high ground and along the valleys.

    On high ground no known basin hides an unknown one. In a valley some conditions of a failure
    already hold, and the missing one may lie in features that have seemed irrelevant.
    """
    evidence, live = survey.evidence, survey.inputs.live
    relevant = np.max([0.2 * live, *(region.relevance for region in survey.regions)], axis=0)
    known = np.vstack([evidence.inputs, evidence.unjudged])
    while True:
        points = survey.inputs.anywhere(2 * CANDIDATES, rng)
        inputs = survey.inputs.of(points)
        runnable = evidence.runnable(inputs, live)
        ranked = np.argsort(survey.basins.heights(inputs).min(axis=1), kind="stable")
        valley, high = ranked[: len(ranked) // 10], ranked[3 * len(ranked) // 10 :]
        for _ in range(8):
            low = rng.random() < (LOWM if survey.inputs.measures.live.any() else LOW)
            rows = rng.choice(valley, 10) if low else rng.choice(high, 70)
            gaps = nearest(inputs[rows], known, live if low else relevant)
            index = rows[(gaps * np.minimum(runnable[rows] + 0.3, 1)).argmax()]
            known = np.vstack([known, inputs[index]])
            yield points[index]
