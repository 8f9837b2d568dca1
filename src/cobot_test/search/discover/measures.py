"""Forecasts of the measures that a subject reports beside its margin."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from cobot_test.core.outcome import Outcome
from cobot_test.search.discover.descent import Array
from cobot_test.search.discover.process import Process

MAX_MEASURES = 3
TRAINING = 130


class Measures:
    """Forecasts of the measures that say most about the margin, as further columns.

    Where the margin is a cliff, a smooth measure can be learnt from every test, and the cliff may
    be simple in terms of it.
    """

    def __init__(self) -> None:
        self._slots: list[str] = []
        self._models: dict[str, Process] = {}
        self._trusted: set[str] = set()

    @property
    def live(self) -> Array:
        """1 for each column that holds a forecast, else 0."""
        live = np.zeros(MAX_MEASURES)
        live[: len(self._slots)] = [name in self._trusted for name in self._slots]
        return live

    def learn(
        self, columns: Array, outcomes: Sequence[Outcome], levels: Array, rng: np.random.Generator
    ) -> None:
        table = _numbers(outcomes)
        worth = {name: _bearing(values, levels) for name, values in table.items()}
        for name in self._slots:  # the basins are fitted to these, so a rival must be well ahead
            worth[name] = 1.5 * worth.get(name, 0) * (name in self._trusted)
        best = [name for name in sorted(worth, key=lambda n: -worth[n]) if name in table]
        best = [name for name in best if worth[name] >= 0][:MAX_MEASURES]
        new = [name for name in best if name not in self._slots]
        self._slots = [n if n in best or not new else new.pop() for n in self._slots] + new
        self._trusted = set()
        for name in best:
            self._learn_one(name, columns, table[name], rng)

    def _learn_one(
        self, name: str, columns: Array, values: Array, rng: np.random.Generator
    ) -> None:
        known = np.flatnonzero(np.isfinite(values))
        early = np.unique(values[known][:TRAINING])
        low, high = np.quantile(early if len(early) > 1 else values[known], [0.02, 0.98])
        rows = rng.permutation(known)[:TRAINING]
        scaled = np.clip((values[rows] - low) / ((high - low) or 1), -0.25, 1.25) - 0.5
        if last := self._models.get(name):
            model = Process.fit(columns[rows], scaled, last.rates, last.noise, 3)
        else:
            model = Process.fit(columns[rows], scaled, np.ones(columns.shape[1]), 0.01, 20)
        self._models[name] = model
        if np.mean(model.errors() ** 2) < 0.6 * scaled.var():
            self._trusted.add(name)

    def forecast(self, columns: Array) -> Array:
        forecasts = np.zeros((len(columns), MAX_MEASURES))
        for slot in np.flatnonzero(self.live):
            forecasts[:, slot] = 0.5 + self._models[self._slots[slot]].mean(columns)
        return forecasts

    def sources(self, weights: Array, size: int) -> Array:
        """Hands the weights of forecasts on to the columns from which they are made."""
        sources = np.zeros(size)
        for slot in np.flatnonzero(self.live):
            rates = self._models[self._slots[slot]].rates
            sources = np.maximum(sources, weights[slot] * rates / rates.max())
        return sources


def _numbers(outcomes: Sequence[Outcome]) -> dict[str, Array]:
    """Each measure that is a number in a quarter of the outcomes and takes several values."""
    table: dict[str, Array] = {}
    for row, outcome in enumerate(outcomes):
        for name, value in outcome.measures.items():
            if isinstance(value, int | float) and abs(value) < 1e100:
                if name not in table:
                    table[name] = np.full(len(outcomes), np.nan)
                table[name][row] = value
    known = {name: values[np.isfinite(values)] for name, values in sorted(table.items())}
    return {
        name: table[name]
        for name, values in known.items()
        if 4 * len(values) >= len(outcomes) and len(np.unique(values)) > 4
    }


def _bearing(values: Array, levels: Array) -> float:
    """The share of the margin's variance that a measure explains; -1 for a mere copy of it."""
    known = np.isfinite(values)
    ranks, levels = rankdata(values[known]), levels[known]
    if np.ptp(levels) == 0:
        return 0.0
    if abs(np.corrcoef(ranks, rankdata(levels))[0, 1]) > 0.97:
        return -1.0
    bins = (8 * (ranks - 1) / len(ranks)).astype(int)
    means = np.bincount(bins, levels) / np.maximum(np.bincount(bins), 1)
    return float(means[bins].var() / levels.var())
