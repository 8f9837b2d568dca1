"""The surrogate of the margin: basins for its outline, and a Gaussian process in each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from cobot_test.core.arrays import Array
from cobot_test.search.discover.basins import Basins
from cobot_test.search.discover.gaussian_process import GaussianProcess
from cobot_test.search.discover.observations import Observations

# These bound the cost of a batch, however long the campaign.
OUTLINE_TESTS = 1000
LOCAL_TESTS = 80
RECENT_TESTS = 12
# A basin explains a failure if it is this low there, and this share of its lower tests failed.
EXPLAINED_BELOW = 0.2
EXPLAINED_SHARE = 0.35


@dataclass(frozen=True)
class BasinModel:
    """One basin, with the tests for which it is the lowest.

    Attributes:
        column: its place among the basins' heights.
        rows: its tests among the observations, lowest first.
        failures: those of them that failed where the basin says they would.
        relevance: how much each input matters here, from 0 to 1.
    """

    basins: Basins
    column: int
    rows: NDArray[np.int_]
    failures: NDArray[np.int_]
    correction: GaussianProcess
    relevance: Array

    @property
    def centre(self) -> Array:
        return self.basins.centres[self.column]

    def predict(self, inputs: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
        """The level, its standard deviation, and whether no other basin would hide this one."""
        heights = self.basins.heights(inputs)
        own = heights[:, self.column]
        mean, deviation = self.correction.predict(inputs)
        return own + mean, deviation + 0.003, own <= heights.min(axis=1) + 0.05

    def chance(self, inputs: Array) -> Array:
        """The probability of a failure."""
        level, deviation, visible = self.predict(inputs)
        return ndtr(-level / deviation) * np.where(visible, 1, 0.5)


class Surrogate:
    """Each update starts from the last one's models."""

    def __init__(self, inputs: int) -> None:
        self.basins = Basins.none(inputs)
        self._corrections: dict[int, tuple[Array, float]] = {}  # each basin's rates and noise

    def state(self) -> dict[str, Any]:
        corrections = [(name, r.tolist(), noise) for name, (r, noise) in self._corrections.items()]
        basins = vars(self.basins) | {"shapes": self.basins.shapes.tolist()}
        return {"basins": basins, "corrections": corrections}

    def restore(self, state: dict[str, Any]) -> None:
        saved, width = state["basins"], self.basins.shapes.shape[1]
        shapes = np.reshape(saved["shapes"], (len(saved["names"]), width))
        self.basins = Basins(shapes, tuple(saved["names"]), saved["plateau"], saved["born"])
        self._corrections = {name: (np.array(r), noise) for name, r, noise in state["corrections"]}

    def update(
        self, observed: Observations, live: Array, rng: np.random.Generator
    ) -> list[BasinModel]:
        rows = rng.permutation(len(observed.levels))[:OUTLINE_TESTS]
        for _ in range(1 if self.basins.names else 3):
            self.basins = self.basins.refit(observed.inputs[rows], observed.levels[rows], rng)
        heights = self.basins.heights(observed.inputs)
        owners, excess = heights.argmin(axis=1), observed.levels - heights.min(axis=1)
        regions, corrections = [], {}
        for column, name in enumerate(self.basins.names):
            rows = np.flatnonzero(owners == column)
            if not len(rows):
                continue
            slopes = live * self.basins.slopes[column]
            chosen = rows[_most_telling(observed.levels[rows], rng)]
            correction = _refit(
                self._corrections.get(name), observed.inputs[chosen], excess[chosen], slopes
            )
            relevance = _relevance(np.hypot(slopes, excess[rows].std() * correction.rates * live))
            ranked = rows[np.argsort(observed.levels[rows], kind="stable")]
            failures = rows[_explained(heights[rows, column], observed.failed[rows])]
            regions.append(BasinModel(self.basins, column, ranked, failures, correction, relevance))
            corrections[name] = correction.rates, correction.noise
        self._corrections = corrections
        return regions


def _refit(
    last: tuple[Array, float] | None, inputs: Array, values: Array, slopes: Array
) -> GaussianProcess:
    if last is None:
        return GaussianProcess.fit(inputs, values, 0.5 + slopes, 0.01, 10)
    # An input that was written off gets another chance with each batch.
    rates, noise = last
    return GaussianProcess.fit(inputs, values, np.maximum(rates, 0.15), noise, 3)


def _most_telling(levels: Array, rng: np.random.Generator) -> NDArray[np.int_]:
    """The latest tests, so that no mistake is made twice, and then those near the boundary."""
    rank = np.abs(levels) + 0.3 * rng.random(len(levels))
    rank[-RECENT_TESTS:] = -1
    return np.argsort(rank, kind="stable")[:LOCAL_TESTS]


def _relevance(sensitivity: Array) -> Array:
    """1 for every input that matters about as much as the leading ones, and little for the rest."""
    leading = np.median(sensitivity[sensitivity >= 0.3 * sensitivity.max()])
    return np.minimum(sensitivity / (0.4 * leading + 1e-9), 1) ** 2


def _explained(heights: Array, failed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    order = np.argsort(heights, kind="stable")
    lower = np.searchsorted(heights[order], heights + 0.03)
    share = np.cumsum(failed[order])[lower - 1] / lower
    return failed & (heights < EXPLAINED_BELOW) & (share >= EXPLAINED_SHARE)
