"""Whether one strategy beats another, by the tests usual for randomised search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.stats import mannwhitneyu, rankdata

# Vargha and Delaney's levels.
_EFFECTS = ((0.71, "large"), (0.64, "medium"), (0.56, "small"))
MAX_SPLITS = 20_000  # enough for eight runs a side


@dataclass(frozen=True)
class Spread:
    min: float
    q1: float
    median: float
    q3: float
    max: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(*np.percentile(values, [0, 25, 50, 75, 100]).tolist())


@dataclass(frozen=True)
class Pair:
    """A two-sided Mann-Whitney test.

    Attributes:
        u: the pairs of runs in which `a` has the larger value, ties counting half.
        p_holm: `p`, exact where runs are few, and corrected by Holm's method for all the pairs.
        a12: Vargha and Delaney's Â, the chance that a run of `a` beats one of `b`.
    """

    a: str
    b: str
    u: float
    p: float
    p_holm: float
    a12: float
    effect: str


def compare_pairs(samples: Mapping[str, Sequence[float]]) -> list[Pair]:
    names = list(combinations(samples, 2))
    tests = [_mann_whitney(samples[a], samples[b]) for a, b in names]
    exact = [_exact_p(samples[a], samples[b]) for a, b in names]
    corrected = holm([sure or p for sure, (_, p) in zip(exact, tests, strict=True)])
    pairs = []
    for (a, b), (u, p), p_holm in zip(names, tests, corrected, strict=True):
        a12 = u / (len(samples[a]) * len(samples[b]))
        pairs.append(Pair(a, b, u, p, p_holm, a12, effect(a12)))
    return pairs


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)].tolist()


def effect(a12: float) -> str:
    size = round(max(a12, 1 - a12), 9)
    return next((word for level, word in _EFFECTS if size >= level), "negligible")


def _mann_whitney(a: Sequence[float], b: Sequence[float]) -> tuple[float, float]:
    if len({*a, *b}) == 1:  # no variance, so the normal approximation has no p
        return len(a) * len(b) / 2, 1.0
    found = mannwhitneyu(a, b, alternative="two-sided")
    return float(found.statistic), float(found.pvalue)


def _exact_p(a: Sequence[float], b: Sequence[float]) -> float | None:
    """Over every split of the runs. With ties SciPy approximates, too low where runs are few."""
    fewer, more = sorted((a, b), key=len)
    if math.comb(len(a) + len(b), len(fewer)) > MAX_SPLITS:
        return None
    ranks = rankdata([*fewer, *more]).tolist()
    sums = np.fromiter(map(sum, combinations(ranks, len(fewer))), float)
    return min(1.0, 2 * float(min((sums <= sums[0]).mean(), (sums >= sums[0]).mean())))
