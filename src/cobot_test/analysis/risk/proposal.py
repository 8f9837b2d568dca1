"""How much each candidate deserves a test, judged from the tests so far.

Nothing here can bias the estimate: a poor judgement only makes it less precise.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from cobot_test.analysis.risk.surrogates import Inputs, forest_scores, kernel_scores
from cobot_test.core.arrays import Array

MOST_KNOWN = 700  # the kernel's cost grows with the cube of this
FEWEST_FAILURES = 3  # to learn from the verdicts themselves
CLIFF = 0.3  # the step between passes and failures, added to the margin's rank in 0..1
BY_RANK = 0.3  # the share of effort that follows each model alone
FINEST_RANK = 0.002
SURE = 0.8


def interest(known: Inputs, margins: Array, candidates: Inputs, rng: np.random.Generator) -> Array:
    """A positive number per candidate, in proportion to which they should be tested."""
    kept = _instructive(margins < 0, rng)
    known, margins = known[kept], margins[kept]
    failed = margins < 0
    target = rankdata(margins) / len(margins) - CLIFF * failed
    models = [
        forest_scores(known, target, candidates, rng),
        kernel_scores(known, target, candidates),
    ]
    learnable = min(failed.sum(), (~failed).sum()) >= FEWEST_FAILURES
    if learnable:  # the margin may be flat up to the failures, or lead away from them
        models.append(forest_scores(known, np.where(failed, -1.0, 0.0), candidates, rng))
    ranks = np.column_stack([_rank(scores, scores) for _, scores in models])
    # Equal effort for the best 1%, the next 9% and the rest, which suits a model of any quality.
    by_rank = (1 / ranks).sum(axis=1)
    if not learnable:
        return by_rank
    ranks_known = np.column_stack([_rank(left_out, scores) for left_out, scores in models])
    chance = _chance_of_failure(np.log(ranks_known), failed, np.log(ranks))
    # Variance is least with effort in proportion to the verdict's standard deviation.
    doubt = np.sqrt(chance * (1 - SURE * chance))
    return BY_RANK * by_rank / by_rank.sum() + (1 - BY_RANK) * doubt / doubt.sum()


def _instructive(failed: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.intp]:
    """A random choice of tests, with up to a quarter of the places kept for failures."""
    order = rng.permutation(len(failed))
    favoured = failed[order] & (np.cumsum(failed[order]) <= MOST_KNOWN // 4)
    return order[np.argsort(~favoured, kind="stable")][:MOST_KNOWN]


def _rank(scores: Array, among: Array) -> Array:
    """The share of `among` that lies below each score; ties count half."""
    ordered = np.sort(among)
    below = np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, side="right")
    return below / (2 * len(among)) + FINEST_RANK


def _chance_of_failure(known: Array, failed: NDArray[np.bool_], candidates: Array) -> Array:
    """Logistic regression on the models' log ranks, which learns how far to trust each.

    The prior trusts them alike, and a better rank never lowers the chance.
    """
    centre, count = known.mean(axis=0), known.shape[1]
    design = np.column_stack([np.ones(len(known)), known - centre])
    prior = np.array([0.0, *[-2 / count] * count])
    strength = np.array([0.01, *[1.0] * count])

    def loss(slopes: Array) -> tuple[float, Array]:
        odds, pull = design @ slopes, strength * (slopes - prior)
        value = np.logaddexp(0, odds).sum() - odds[failed].sum() + pull @ (slopes - prior) / 2
        return value, design.T @ (expit(odds) - failed) + pull

    slopes = minimize(loss, prior, jac=True, bounds=[(None, None), *[(None, 0)] * count]).x
    return expit(slopes[0] + (candidates - centre) @ slopes[1:])
