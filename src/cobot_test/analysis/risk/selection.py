"""Choosing a fixed number of candidates, each with a known chance."""

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array


def chances(interest: Array, count: int, defensive: float) -> Array:
    """Chances that sum to `count`: a `defensive` share spread evenly, the rest by interest."""
    floor = defensive * count / len(interest)
    certain = np.zeros(len(interest), dtype=bool)
    while True:
        spare = (1 - defensive) * count - (1 - floor) * certain.sum()
        extra = interest * spare / interest[~certain].sum()
        over = ~certain & (extra > 1 - floor)
        if not over.any():
            return np.where(certain, 1.0, floor + extra)
        certain |= over


def choose(chances: Array, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Systematic sampling in order of chance, which also stratifies by it."""
    order = np.argsort(chances, kind="stable")
    total = np.cumsum(chances[order])
    marks = (rng.random() + np.arange(count)) * (total[-1] / count)
    return np.sort(order[np.minimum(np.searchsorted(total, marks), len(order) - 1)])
