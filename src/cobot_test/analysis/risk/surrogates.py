"""Cheap models of the margin. Each ranks scenarios: the lower the score, the likelier a failure.

Each gives two scores: for every known test as if it had been left out, and for the candidates.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import spotri
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from cobot_test.core.arrays import Array

Inputs = NDArray[np.float32]
TREES = 24
FOLDS = 4
RIDGE = 1e-2
METRIC_STEPS = 4
BANDWIDTH = 3.0  # in typical distances between tests
ROWS_AT_ONCE = 256  # so that a block of the kernel stays in the processor's cache


def forest_scores(
    known: Inputs, target: Array, candidates: Inputs, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Extra trees, which suit cliffs, boxes and choices."""
    left_out, scores = np.zeros(len(known)), np.zeros(len(candidates))
    state = np.random.RandomState(rng.integers(2**31))
    with config_context(skip_parameter_validation=True):
        for index in range(TREES):
            if index % FOLDS == 0:
                fold = rng.permutation(len(known)) % FOLDS
            out = fold == index % FOLDS
            tree = ExtraTreeRegressor(min_samples_leaf=2, random_state=state)
            tree.fit(known[~out], target[~out], check_input=False)
            left_out[out] += tree.predict(known[out], check_input=False)
            scores += tree.predict(candidates, check_input=False)
    return left_out / (TREES / FOLDS), scores / TREES


def kernel_scores(known: Inputs, target: Array, candidates: Inputs) -> tuple[Array, Array]:
    """Kernel ridge regression, which suits smooth margins and slanted boundaries.

    Distance is measured along the directions in which the fit itself changes (a recursive feature
    machine), so that irrelevant features drop out.
    """
    level = target.mean()
    metric = np.eye(known.shape[1], dtype=np.float32)
    for step in range(METRIC_STEPS + 1):
        points = known @ metric
        metric = metric / np.float32(BANDWIDTH * np.sqrt(2 * points.var(axis=0).sum()) + 1e-12)
        points = known @ metric
        distances = _distances(points, points)
        np.fill_diagonal(distances, 0.0)
        kernel = np.exp(-distances)
        np.fill_diagonal(kernel, 1 + RIDGE)
        factor = cho_factor(kernel, check_finite=False)
        weights = cho_solve(factor, (target - level).astype(np.float32), check_finite=False)
        if step < METRIC_STEPS:
            pull = np.where(distances > 1e-3, kernel * weights / np.maximum(distances, 1e-3), 0)
            slopes = (pull @ points - pull.sum(axis=1)[:, None] * points) @ metric.T
            sizes, directions = np.linalg.eigh(slopes.T @ slopes)
            metric = directions * np.sqrt(np.maximum(sizes, 0) + 1e-4 * sizes[-1] + 1e-12)
    inverse = np.diag(spotri(factor[0])[0])
    scores = [
        np.exp(-_distances(candidates[start : start + ROWS_AT_ONCE] @ metric, points)) @ weights
        for start in range(0, len(candidates), ROWS_AT_ONCE)
    ]
    return target - weights / inverse, level + np.concatenate(scores)


def _distances(rows: Inputs, columns: Inputs) -> Inputs:
    squares = rows @ (-2 * columns.T)
    squares += np.square(rows).sum(axis=1)[:, None]
    squares += np.square(columns).sum(axis=1)
    return np.sqrt(np.abs(squares, out=squares), out=squares)
