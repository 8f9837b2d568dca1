"""Confidence limits for a share, from weighted tests."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv

from cobot_test.core.arrays import Array

TAIL = 0.025  # on each side of a 95% interval
DRAWS = 20_000


def upper_limit(hits: Array, misses: Array, heaviest: float) -> float:
    """An upper limit on the share of hits, given the weights of the hits and of the misses.

    `heaviest` is the most that any test could have weighed. The usual interval, from the sample's
    variance, is far too low when a region that the proposal neglects was never hit. So one such
    hit is added, and the weights are resampled by the Bayesian bootstrap. With equal weights this
    is the Clopper-Pearson limit, which needs no draws.
    """
    if not len(misses):
        return 1.0
    if (hits == heaviest).all() and (misses == heaviest).all():
        return float(betaincinv(len(hits) + 1, len(misses), 1 - TAIL))
    rng = np.random.default_rng(0)  # only integrates; the limit is a function of the weights
    unseen = -heaviest * np.log((np.arange(DRAWS) + 0.5) / DRAWS)
    hit = _resampled_sum(hits, rng) + unseen
    return float(np.quantile(hit / (hit + _resampled_sum(misses, rng)), 1 - TAIL))


def lower_limit(hits: Array, misses: Array, heaviest: float) -> float:
    return 1.0 - upper_limit(misses, hits, heaviest)


def limit_without_hits(plainness: Array) -> float:
    """The exact upper limit when every test was a miss.

    A test's plainness is its weight over the most that it could have weighed: 1 for a plain draw.
    At the true share p, betting that much on a miss at each test is a fair game, however the
    proposals adapted. So p is rejected where the winnings reach 1 / TAIL (Ville's inequality).
    """

    def surplus(odds: float) -> float:
        return float(np.log1p(plainness * odds).sum() + np.log(TAIL))

    odds = brentq(surplus, 0.0, 2 / (TAIL * plainness.max()))
    return odds / (1 + odds)


def _resampled_sum(weights: Array, rng: np.random.Generator) -> Array:
    """Draws of the sum of the weights, each times an exponential variable of its own.

    Weights within a factor of 3 share one gamma variable with their mean and variance.
    """
    total = np.zeros(DRAWS)
    sizes = np.floor(np.log(weights) / np.log(3))
    for size in np.unique(sizes):
        alike = weights[sizes == size]
        mean, variance = alike.sum(), np.square(alike).sum()
        total += rng.gamma(mean**2 / variance, variance / mean, DRAWS)
    return total
