"""Forecasts of the measures that a subject reports beside its margin."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from cobot_test.core.arrays import Array
from cobot_test.core.outcome import Outcome
from cobot_test.search.discover.gaussian_process import GaussianProcess

MAX_MEASURES = 4
TRAINING = 130
# The share of a measure's variance that its forecast must explain in tests that it has not seen.
LEAST_SKILL = 0.35
# A measure this much like the margin is a copy, and would hide which features matter.
SAME = 0.97


class Measures:
    """Forecasts of the measures that say most about the margin, as further columns.

    Where the margin is a cliff, a smooth measure can be learnt from every test, and the cliff may
    be simple in terms of it.
    """

    def __init__(self) -> None:
        self._slots: list[str] = []
        self._models: dict[str, GaussianProcess] = {}
        self._skill: dict[str, float] = {}

    @property
    def live(self) -> Array:
        """1 for each column that holds a forecast, else 0."""
        live = np.zeros(MAX_MEASURES)
        live[: len(self._slots)] = [self._skill[name] > LEAST_SKILL for name in self._slots]
        return live

    def state(self) -> dict[str, Any]:
        models = {
            name: (model.inputs.tolist(), model.values.tolist(), model.rates.tolist(), model.noise)
            for name, model in self._models.items()
        }
        return {"slots": self._slots, "skill": self._skill, "models": models}

    def restore(self, state: dict[str, Any]) -> None:
        self._slots, self._skill = list(state["slots"]), dict(state["skill"])
        self._models = {
            name: GaussianProcess(np.array(inputs), np.array(values), np.array(rates), noise)
            for name, (inputs, values, rates, noise) in state["models"].items()
        }

    def learn(
        self, columns: Array, outcomes: Sequence[Outcome], levels: Array, rng: np.random.Generator
    ) -> None:
        table = _numbers(outcomes)
        best = self._choose(table, levels)
        # A measure keeps its column for as long as it is chosen, since the basins refer to it.
        new = [name for name in best if name not in self._slots]
        self._slots = [n if n in best or not new else new.pop() for n in self._slots] + new
        for name in best:
            self._learn_one(name, columns, table[name], rng)

    def _choose(self, table: dict[str, Array], levels: Array) -> list[str]:
        """The measures that bear on the margin, can be forecast, and do not repeat each other."""
        worth = {}
        for name, values in table.items():
            if _likeness(values, levels) < SAME:
                bearing = max(
                    _bearing(values, levels), _bearing(values, (levels < 0).astype(float))
                )
                held = 1.5 if name in self._slots else 1
                worth[name] = (bearing + 0.02) * self._skill.get(name, 1) * held
        best: list[str] = []
        while worth and len(best) < MAX_MEASURES:
            best.append(max(worth, key=worth.__getitem__))
            del worth[best[-1]]
            for name in worth:
                worth[name] *= 1 - _likeness(table[name], table[best[-1]]) ** 2
        return best

    def _learn_one(
        self, name: str, columns: Array, values: Array, rng: np.random.Generator
    ) -> None:
        known = np.flatnonzero(np.isfinite(values))
        early = np.unique(values[known][:TRAINING])
        low, high = np.quantile(early if len(early) > 1 else values[known], [0.02, 0.98])
        rows = rng.permutation(known)[:TRAINING]
        scaled = np.clip((values[rows] - low) / ((high - low) or 1), -0.25, 1.25) - 0.5
        if last := self._models.get(name):
            model = GaussianProcess.fit(columns[rows], scaled, last.rates, last.noise, 3)
        else:
            model = GaussianProcess.fit(columns[rows], scaled, np.ones(columns.shape[1]), 0.01, 20)
        self._models[name] = model
        self._skill[name] = max(1 - np.mean(model.errors() ** 2) / (scaled.var() + 1e-12), 0.01)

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


def _likeness(one: Array, other: Array) -> float:
    """The size of the rank correlation, over the tests that have both."""
    known = np.isfinite(one) & np.isfinite(other)
    if known.sum() < 3 or not np.ptp(one[known]) or not np.ptp(other[known]):
        return 0.0
    return abs(float(np.corrcoef(rankdata(one[known]), rankdata(other[known]))[0, 1]))


def _bearing(values: Array, levels: Array) -> float:
    """The share of the variance of `levels` that a measure explains, monotonically or not."""
    known = np.isfinite(values)
    ranks, levels = rankdata(values[known]), levels[known]
    if not np.ptp(levels):
        return 0.0
    bins = (min(8, 2 + len(ranks) // 12) * (ranks - 1) / len(ranks)).astype(int)
    means = np.bincount(bins, levels) / np.maximum(np.bincount(bins), 1)
    return float(means[bins].var() / levels.var())
