"""The models' inputs: a scenario's features, and the forecasts of its measures."""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.features import Space
from cobot_test.search.discover.measures import Measures

# A choice with more values shares its columns between them.
MAX_CHOICE_COLUMNS = 16
# Limits are where systems fail most, so each bound gets this share of a feature's draws.
AT_BOUND = 0.04
# All the inputs that seem irrelevant still count this much together, in case that is wrong.
IRRELEVANT_WEIGHT = 0.08


class ModelInputs:
    """Turns points of the unit cube into a model's inputs, and draws candidate points.

    A number is one column. A choice, which has no order, is one for each value. The forecasts of
    measures come last.
    """

    def __init__(self, space: Space) -> None:
        features = space.values()
        self._levels = np.array([1 if len(set(f.bounds)) == 1 else f.levels or 0 for f in features])
        self._choices = np.array([f.choices is not None for f in features])
        widths = np.where(self._choices, np.minimum(self._levels, MAX_CHOICE_COLUMNS), 1)
        self._feature = np.repeat(np.arange(len(space)), widths)
        self._value = np.concatenate([np.arange(width) for width in widths])
        self._firsts = np.flatnonzero(self._value == 0)
        self.measures = Measures()

    @property
    def live(self) -> Array:
        """1 for each column that can vary, else 0."""
        return np.append(self._levels[self._feature] != 1, self.measures.live)

    def columns(self, points: Array) -> Array:
        """The features' columns alone."""
        columns = points[:, self._feature]
        chosen = self._choices[self._feature]
        index = np.floor(columns[:, chosen] * self._levels[self._feature][chosen])
        columns[:, chosen] = index % MAX_CHOICE_COLUMNS == self._value[chosen]
        return columns

    def of(self, points: Array) -> Array:
        columns = self.columns(points)
        return np.hstack([columns, self.measures.forecast(columns)])

    def metric(self, relevance: Array) -> Array:
        """The weight of each input in the distance between two scenarios."""
        live, size = self.live, len(self._feature)
        metric = np.maximum(relevance, live * IRRELEVANT_WEIGHT / np.sqrt(max(live.sum(), 1)))
        # Two ways to the same forecast may well be two faults.
        sources = self.measures.sources(relevance[size:], size)
        metric[:size] = np.maximum(metric[:size], 0.6 * sources)
        return metric

    def moved(self, point: Array, goal: Array, relevance: Array) -> Array:
        """`point`, with its relevant numbers set as in the inputs `goal`."""
        taken = (relevance[self._firsts] > 0.3) & ~self._choices
        return np.where(taken, goal[self._firsts], point)

    def anywhere(self, count: int, rng: np.random.Generator) -> Array:
        reach = np.where(self._choices, 0, AT_BOUND / (1 - 2 * AT_BOUND))
        return self._snap(rng.uniform(-reach, 1 + reach, (count, len(reach))))

    def around(
        self, parents: Array, relevance: Array, count: int, rng: np.random.Generator
    ) -> Array:
        """Points near the parents in the features that matter, and anywhere in the others."""
        size = len(self._feature)
        direct, indirect = (
            np.maximum.reduceat(weights, self._firsts)
            for weights in (relevance[:size], self.measures.sources(relevance[size:], size))
        )
        # A forecast may come out the same from quite other features, so some points ignore it.
        matters = np.maximum(direct, indirect * (rng.random((count, 1)) < 0.7))
        start, one, other = parents[rng.integers(len(parents), size=(3, count))]
        stride = np.exp(rng.uniform(np.log(0.015), np.log(0.25), (count, 1)))
        step = stride * rng.normal(size=start.shape) * (rng.random(start.shape) < 0.8)
        # The difference between two parents points along a ridge, however it is slanted.
        step += (one - other) * rng.random((count, 1)) * (rng.random((count, 1)) < 0.3)
        near = np.where(self._choices, start, start + step)
        redrawn = rng.random(start.shape) < np.maximum(1 - matters, 0.07)
        return self._snap(np.where(redrawn, self.anywhere(count, rng), near))

    def _snap(self, points: Array) -> Array:
        """Points within the unit cube, with discrete values in the middle of their share."""
        points = np.clip(points, 0, 1)
        discrete = self._levels > 0
        levels = self._levels[discrete]
        index = np.minimum(np.floor(points[:, discrete] * levels), levels - 1)
        points[:, discrete] = (index + 0.5) / levels
        return points
