"""How widely failures are spread: the grid cells that they occupy, and their CID."""

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from cobot_test.analysis.clusters import MAX_POINTS, positions, sample_of
from cobot_test.analysis.dataset import Dataset

BINS = 3


def grid_cells(tests: Dataset) -> NDArray[np.intp]:
    """A number for each test's cell, in a grid of `BINS` per range and one bin per choice."""
    bins = [
        tests.numbers(name)
        if feature.choices is not None
        else np.minimum(np.floor(tests.scaled(name) * BINS + 1e-8), BINS - 1)
        for name, feature in tests.space.items()
    ]
    return np.unique(np.column_stack(bins), axis=0, return_inverse=True)[1].ravel()


def cid(found: Dataset, pooled: Dataset, seed: int = 0) -> float | None:
    """Coverage inverted distance: from each pooled failure to the nearest in `found`, on average.

    A whole range is 1 long. It is 0 if `found` has every failure, and None if it has none.
    """
    if not len(found):
        return None
    nearest = NearestNeighbors(n_neighbors=1).fit(positions(found))
    return float(nearest.kneighbors(sample_of(positions(pooled), MAX_POINTS, seed))[0].mean())
