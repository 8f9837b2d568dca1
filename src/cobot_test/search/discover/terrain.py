"""The surrogate of the margin: basins for its outline, and a Gaussian process in each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.search.discover.basins import Basins
from cobot_test.search.discover.descent import Array
from cobot_test.search.discover.evidence import Evidence
from cobot_test.search.discover.process import Process

# These bound the cost of a batch, however long the campaign.
OUTLINE_TESTS = 1000
LOCAL_TESTS = 80
RECENT_TESTS = 12
PLATEAU = -1
# All the inputs that seem irrelevant still count this much together, in case that is wrong.
DOUBT = 0.08


@dataclass(frozen=True)
class Region:
    """One basin, or the plateau, with the tests for which it is the lowest.

    Attributes:
        column: its place among the basins' heights.
        rows: its tests in the evidence, lowest first.
        relevance: how much each input matters here, from 0 to 1.
        metric: the weight of each input in the distance between two scenarios here.
    """

    basins: Basins
    column: int
    rows: NDArray[np.int_]
    correction: Process
    relevance: Array
    metric: Array

    @property
    def centre(self) -> Array | None:
        return self.basins.centres[self.column] if self.column < len(self.basins.names) else None

    def predict(self, inputs: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
        """The level, its standard deviation, and whether no other basin would hide this one."""
        heights = self.basins.heights(inputs)
        own = heights[:, self.column]
        mean, deviation = self.correction.predict(inputs)
        return own + mean, deviation + 0.003, own <= heights.min(axis=1) + 0.05


class Terrain:
    """Each update starts from the last one's models."""

    def __init__(self, inputs: int) -> None:
        self.basins = Basins.none(inputs)
        self._corrections: dict[int, Process] = {}

    def update(self, evidence: Evidence, live: Array, rng: np.random.Generator) -> list[Region]:
        rows = rng.permutation(len(evidence.levels))[:OUTLINE_TESTS]
        for _ in range(1 if self.basins.names else 3):
            self.basins = self.basins.refit(evidence.inputs[rows], evidence.levels[rows], rng)
        heights = self.basins.heights(evidence.inputs)
        owners, excess = heights.argmin(axis=1), evidence.levels - heights.min(axis=1)
        regions, corrections = [], {}
        for column, name in enumerate((*self.basins.names, PLATEAU)):
            rows = np.flatnonzero(owners == column)
            if not len(rows) or (name == PLATEAU and not evidence.failed[rows].any()):
                continue
            slopes = live if name == PLATEAU else live * self.basins.slopes[column]
            chosen = rows[_most_telling(evidence.levels[rows], rng)]
            correction = self._correct(name, evidence.inputs[chosen], excess[chosen], slopes)
            relevance = _relevance(np.hypot(slopes, excess[rows].std() * correction.rates * live))
            metric = np.maximum(relevance, live * DOUBT / np.sqrt(max(live.sum(), 1)))
            ranked = rows[np.argsort(evidence.levels[rows], kind="stable")]
            regions.append(Region(self.basins, column, ranked, correction, relevance, metric))
            corrections[name] = correction
        self._corrections = corrections
        return regions

    def _correct(self, name: int, inputs: Array, excess: Array, slopes: Array) -> Process:
        if last := self._corrections.get(name):
            # An input that was written off gets another chance with each batch.
            return Process.fit(inputs, excess, np.maximum(last.rates, 0.15), last.noise, 3)
        return Process.fit(inputs, excess, 0.5 + slopes, 0.01, 8)


def _most_telling(levels: Array, rng: np.random.Generator) -> NDArray[np.int_]:
    """The latest tests, so that no mistake is made twice, and then those near the boundary."""
    rank = np.abs(levels) + 0.3 * rng.random(len(levels))
    rank[-RECENT_TESTS:] = -1
    return np.argsort(rank, kind="stable")[:LOCAL_TESTS]


def _relevance(sensitivity: Array) -> Array:
    """1 for every input that matters about as much as the leading ones, and little for the rest."""
    leading = np.median(sensitivity[sensitivity >= 0.3 * sensitivity.max()])
    return np.minimum(sensitivity / (0.4 * leading + 1e-9), 1) ** 2
