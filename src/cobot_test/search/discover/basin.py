"""One basin of a margin, with a Gaussian process of its own."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.search.discover.cube import nearest, squared_distances
from cobot_test.search.discover.gaussian_process import GaussianProcess, fit_scales, likeliest
from cobot_test.search.discover.observations import Observations, Rows

Mask = NDArray[np.bool_]
# The model learns from so many tests of the core, and so many round it.
INSIDE, AROUND = 60, 70
# The latest tests come first, so that no mistake is made twice.
RECENT = 16
# A way down falls at least by this share of its mean slope, but for bumps of this height.
FALL, BUMP = 0.5, 0.02
# A near miss is left alone after so many dives that have not lowered it.
PATIENCE = 8


class Basin:
    """The tests from which the margin falls to one near miss, or to one region of failures.

    Each basin has its own length scales, since each fault depends on features of its own.

    Attributes:
        core: the rows of its failures, lowest first, or else the row of its lowest test.
        support: the rows from which its model learns.
        dives: the tests aimed at its bottom since that last fell by much.
    """

    def __init__(
        self, observed: Observations, levels: Array, core: Rows, support: Rows, scales: Array
    ) -> None:
        self.observed, self.levels = observed, levels
        self.core, self.support, self.scales, self.dives = core, support, scales, 0
        self.model = self._model(support, scales)

    @classmethod
    def from_state(cls, observed: Observations, levels: Array, state: dict[str, Any]) -> Self:
        ids = observed.ids
        core = np.searchsorted(ids, np.array(state["core"])[np.isin(state["core"], ids)])
        support = np.flatnonzero(np.isin(ids, [*state["support"], state["core"][0]]))
        basin = cls(observed, levels, core, support, np.array(state["scales"]))
        basin.dives = state["dives"]
        return basin

    def state(self) -> dict[str, Any]:
        core, support = (self.observed.ids[rows].tolist() for rows in (self.core, self.support))
        scales = self.scales.tolist()
        return {"core": core, "support": support, "scales": scales, "dives": self.dives}

    @property
    def bottom(self) -> float:
        return float(self.levels[self.core[0]])

    @property
    def hopeful(self) -> bool:
        """Whether it has not failed yet, and still may."""
        return self.bottom >= 0 and self.dives < PATIENCE

    def expected(self) -> Array:
        """The level of each test, as the model would have it without that test."""
        mean = self.model.mean(self.observed.inputs)
        mean[self.support] = self.levels[self.support] - self.model.errors()
        return mean

    def drains(self, rows: Rows) -> Mask:
        """Whether the way from each test to the core leads down, and from no other mechanism."""
        observed, rates = self.observed, self.model.rates
        inputs, core, levels = observed.inputs[rows], observed.inputs[self.core], self.levels[rows]
        way = core[squared_distances(inputs * rates, core * rates).argmin(axis=1)] - inputs
        alike = observed.mechanisms[rows] == observed.mechanisms[self.core[0]]
        linked, floor = alike | (levels >= 0) | (self.bottom >= 0), max(self.bottom, 0)
        if self.bottom >= 0 and not self.hopeful:
            # The model rounds off a sharp floor. Each test there would else be a new near miss.
            floor = max(floor, self.model.mean(core)[0])
        for share in (0.25, 0.6):
            # Where the way is level, the test lies in the valley of some other fault.
            top = floor + np.maximum(levels - floor, 0) * (1 - FALL * share) + BUMP
            linked[linked] = self.model.mean((inputs + share * way)[linked]) <= top[linked]
        return linked | (rows == self.core[0])

    def continues(self, other: "Basin") -> bool:
        """Whether both are stretches of one bent region: they touch, and the same inputs matter."""
        alike = np.abs(self.model.relevance - other.model.relevance).max() < 0.6
        return bool(alike and max(self.bottom, other.bottom) < 0 and self.drains(other.core).any())

    def absorb(self, other: "Basin") -> None:
        self.own(np.union1d(self.core, other.core))
        self.support = np.union1d(self.support, other.support)
        self.model = self._model(self.support, self.scales)

    def own(self, rows: Rows) -> None:
        """Takes its core from among these tests."""
        rows = rows[np.argsort(self.levels[rows], kind="stable")]
        lowest = self.levels[rows[0]]
        if lowest < min(0.8 * self.bottom, self.bottom - 0.05) or lowest < 0 <= self.bottom:
            self.dives = 0
        self.core = rows[: max((self.levels[rows] < 0).sum(), 1)]

    def refit(
        self, allowed: Mask, others: Sequence[Array], steps: int, rng: np.random.Generator
    ) -> None:
        """Learns from the nearest allowed tests. It takes `others`' scales if they fit better."""
        scaled = self.observed.inputs * self.scales[:-1]
        rows = np.setdiff1d(np.flatnonzero(allowed), self.core)
        apart = nearest(scaled[rows], scaled[self.core])
        if len(rows):
            apart[(rows >= len(scaled) - RECENT) & (apart < np.median(apart))] = 0
        around = rows[np.argsort(apart, kind="stable")[: AROUND + min(len(self.core), INSIDE)]]
        self.support = np.concatenate([around, rng.permutation(self.core)[:INSIDE]])
        rows = np.concatenate([rng.permutation(around)[:AROUND], self.support[len(around) :][:25]])
        inputs, levels, pruned = self.observed.inputs[rows], self.levels[rows], self.scales.copy()
        pruned[:-1] *= np.where(pruned[:-1] < rng.uniform(0.1, 0.7) * pruned.max(), 0.1, 1)
        start = likeliest(inputs, levels, [self.scales, pruned, *others])
        self.scales = fit_scales(inputs, levels, start, steps)
        # A fit may take a lone failure for noise. Then the basin is narrow, in any input.
        core = self.support[len(around) :]
        depth = np.median(self.levels[around]) - self.levels[core].mean() if len(around) else 0
        for least in (0, 0.5, 1, 2, 4):
            self.scales[:-1] = np.maximum(self.scales[:-1], least)
            self.model = self._model(self.support, self.scales)
            missed = self.model.mean(self.observed.inputs[core]) - self.levels[core]
            if missed.mean() <= 0.25 * abs(depth) + 1e-9:
                break

    def _model(self, rows: Rows, scales: Array) -> GaussianProcess:
        return GaussianProcess(self.observed.inputs[rows], self.levels[rows], scales)
