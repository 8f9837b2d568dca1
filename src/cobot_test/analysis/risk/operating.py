"""Drawing scenarios as they occur in operation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from cobot_test.core.arrays import Array
from cobot_test.core.features import Feature, Space
from cobot_test.core.scenario import Scenario, Value

Possible = Callable[[Scenario], bool]
MOST_REDRAWS = 200_000
# A feature with more choices than this is shown to the surrogates as one column of indices.
MOST_COLUMNS_PER_CHOICE = 12
# A normal this many times wider than the range is flat on it, and its CDF loses digits there.
FLAT = 1e8


@dataclass(frozen=True)
class Draws:
    """Independent draws, one per row. A choice is held as its index."""

    space: Space
    values: Array

    def scenario(self, row: int) -> Scenario:
        pairs = zip(self.space.items(), self.values[row].tolist(), strict=True)
        return Scenario({name: _value(feature, number) for (name, feature), number in pairs})

    def inputs(self) -> NDArray[np.float32]:
        """The draws as a surrogate sees them, on a scale that is the same for all draws."""
        columns = []
        for feature, values in zip(self.space.values(), self.values.T, strict=True):
            if feature.choices and 2 < len(feature.choices) <= MOST_COLUMNS_PER_CHOICE:
                columns += [values == index for index in range(len(feature.choices))]
                continue
            ends = quantile(feature, np.array([0.02, 0.98]))
            if feature.distribution == "log_uniform":
                values, ends = np.log(values), np.log(ends)
            columns.append((values - ends[0]) / (ends[1] - ends[0] or 1.0))
        return np.column_stack(columns).astype(np.float32)


def draw(
    space: Space, rng: np.random.Generator, count: int, possible: Possible | None = None
) -> Draws:
    """What is not `possible` is drawn again, so as to cost no test. Past a limit it stays."""
    columns = [quantile(feature, rng.random(count)) for feature in space.values()]
    draws = Draws(space, np.array(columns).T)
    rows, redraws = list(range(count)), 0
    while possible and redraws < MOST_REDRAWS:
        if not (rows := [row for row in rows if not possible(draws.scenario(row))]):
            break
        draws.values[rows] = draw(space, rng, len(rows)).values
        redraws += len(rows)
    return draws


def quantile(feature: Feature, shares: Array) -> Array:
    """The inverse of the feature's distribution function, truncated to its range."""
    low, high = feature.bounds
    if feature.weights is not None:
        total = np.cumsum(np.array(feature.weights) / max(feature.weights))
        return low + np.searchsorted(total / total[-1], shares, side="right").astype(float)
    # An integer takes the half unit on each side of it.
    pad = 0.0 if feature.levels is None else 0.5
    start, end = low - pad, high + pad
    if feature.distribution == "log_uniform":
        values = np.exp(np.log(start) + shares * (np.log(end) - np.log(start)))
    elif feature.mean is not None and feature.std and feature.std < FLAT * (end - start):
        # Mirrored so as to work in the lower tail, where the CDF keeps its digits.
        std = -feature.std if start > feature.mean else feature.std
        first, last = ndtr((start - feature.mean) / std), ndtr((end - feature.mean) / std)
        values = feature.mean + std * ndtri(first + shares * (last - first))
    else:
        values = start + shares * (end - start)
    return np.clip(np.rint(values) if pad else values, low, high)


def _value(feature: Feature, number: float) -> Value:
    return feature.choices[int(number)] if feature.choices else feature.canonical(number)
