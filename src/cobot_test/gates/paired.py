"""Tests for two systems that ran the same scenarios."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from cobot_test.gates.results import PairedFlags, PairedNumbers

LEVEL = 0.05
_ROUNDING = 9  # digits of a difference; below them it is the arithmetic's, and a tie


def mcnemar(only_a: int, only_b: int) -> float:
    """The exact two-sided p. Scenarios in which both did the same say nothing."""
    return float(stats.binomtest(only_a, only_a + only_b).pvalue) if only_a + only_b else 1.0


def compare_flags(pairs: Sequence[tuple[bool, bool]]) -> PairedFlags:
    only_a, only_b = sum(a and not b for a, b in pairs), sum(b and not a for a, b in pairs)
    a, b, p = sum(a for a, _ in pairs), sum(b for _, b in pairs), mcnemar(only_a, only_b)
    return PairedFlags(pairs=len(pairs), a=a, b=b, only_a=only_a, only_b=only_b, p=p)


def compare_numbers(pairs: Sequence[tuple[float, float]]) -> PairedNumbers | None:
    """Means, the mean of B less A with Student's 95% interval, and Wilcoxon's signed-rank p."""
    if not pairs:
        return None
    a, b = np.array(pairs, dtype=float).T
    differences = np.round(b - a, _ROUNDING)
    mean, low, high = float(differences.mean()), None, None
    if len(pairs) > 1:
        half = float(stats.t.ppf(1 - LEVEL / 2, len(pairs) - 1) * stats.sem(differences))
        low, high = mean - half, mean + half
    changed = differences[differences != 0]
    p = float(stats.wilcoxon(changed).pvalue) if len(changed) > 1 else 1.0
    first, second = float(a.mean()), float(b.mean())
    return PairedNumbers(pairs=len(a), a=first, b=second, difference=mean, low=low, high=high, p=p)
