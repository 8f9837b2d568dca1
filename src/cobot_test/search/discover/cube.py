"""The unit cube of a space: candidate points, their columns as inputs, and distances."""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.features import Space

# A choice with more values shares its columns between them.
MAX_CHOICE_COLUMNS = 16
SHORTEST_STRIDE, LONGEST_STRIDE = 0.03, 0.25
# Even a feature that matters is drawn anew this often.
REDRAWN = 0.1


class Cube:
    """A number is one column. A choice, which has no order, is one for each value."""

    def __init__(self, space: Space) -> None:
        features = space.values()
        self._levels = np.array([1 if len(set(f.bounds)) == 1 else f.levels or 0 for f in features])
        self._choices = np.array([f.choices is not None for f in features])
        widths = np.where(self._choices, np.minimum(self._levels, MAX_CHOICE_COLUMNS), 1)
        self._feature = np.repeat(np.arange(len(space)), widths)
        self._value = np.concatenate([np.arange(width) for width in widths])
        self.width = len(self._feature)

    def columns(self, points: Array) -> Array:
        columns = points[:, self._feature]
        chosen = self._choices[self._feature]
        index = np.floor(columns[:, chosen] * self._levels[self._feature][chosen])
        columns[:, chosen] = 0.5 * (index % MAX_CHOICE_COLUMNS == self._value[chosen])
        return columns

    def anywhere(self, count: int, rng: np.random.Generator) -> Array:
        return self._snap(rng.random((count, len(self._levels))))

    def around(self, parents: Array, relevance: Array, rng: np.random.Generator) -> Array:
        """A point near each parent in the columns that matter, and anywhere in the others."""
        matters, shape = np.zeros(len(self._levels)), parents.shape
        np.maximum.at(matters, self._feature, relevance[: self.width])
        stride = SHORTEST_STRIDE * (LONGEST_STRIDE / SHORTEST_STRIDE) ** rng.random((shape[0], 1))
        # The difference between two parents points along a ridge, however it is slanted.
        along = rng.uniform(-0.7, 0.7, stride.shape) * (rng.random(stride.shape) < 0.3)
        step = stride * rng.normal(size=shape) + along * (rng.permutation(parents) - parents)
        # Mirrored, since clipping would heap the points up on the bounds.
        near = np.where(self._choices, parents, 1 - np.abs(1 - np.abs(parents + step) % 2))
        redrawn = rng.random(shape) < np.maximum(1 - matters, REDRAWN)
        return self._snap(np.where(redrawn, rng.random(shape), near))

    def _snap(self, points: Array) -> Array:
        """Puts discrete values in the middle of their share."""
        discrete = self._levels > 0
        levels = self._levels[discrete]
        index = np.minimum(np.floor(points[:, discrete] * levels), levels - 1)
        points[:, discrete] = (index + 0.5) / levels
        return points


def squared_distances(a: Array, b: Array) -> Array:
    """|a|² - 2 a·b + |b|², as one product of matrices: further passes would cost more than it."""
    left, right = np.ones((len(a), a.shape[1] + 2)), np.ones((b.shape[1] + 2, len(b)))
    left[:, 2:], right[2:] = a, -2 * b.T
    left[:, 0], right[1] = np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b)
    squares = left @ right
    return np.abs(squares, out=squares)


def nearest(inputs: Array, known: Array) -> Array:
    """The distance from each input to the nearest known one."""
    return np.sqrt(squared_distances(inputs, known).min(axis=1, initial=1e3))
