import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test.analysis.statistics import compare_pairs, effect, holm

counts = st.lists(st.integers(0, 5), min_size=1, max_size=8)


@given(counts, counts)
def test_u_counts_the_pairs_that_a_wins(a, b):
    [pair] = compare_pairs({"a": a, "b": b})
    wins = sum((x > y) + (x == y) / 2 for x in a for y in b)
    assert (pair.u, pair.a12) == (wins, wins / (len(a) * len(b)))
    assert 0 < pair.p <= 1


def test_complete_separation_has_the_exact_p():
    pairs = compare_pairs({"a": range(20, 25), "b": range(10, 15), "c": range(5)})
    p = 2 / math.comb(10, 5)
    assert [(pair.a, pair.b) for pair in pairs] == [("a", "b"), ("a", "c"), ("b", "c")]
    assert [pair.p for pair in pairs] == pytest.approx([p] * 3)
    assert [pair.p_holm for pair in pairs] == pytest.approx([3 * p] * 3)


def test_three_tied_runs_a_side_show_no_difference():
    [pair] = compare_pairs({"a": [5, 5, 5], "b": [0, 0, 0]})
    assert pair.p < 0.05  # the approximation that papers report
    assert pair.p_holm == pytest.approx(2 / math.comb(6, 3))


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.7, 0.005]) == pytest.approx([0.09, 0.04, 0.09, 0.7, 0.025])
    assert holm([0.6, 0.9]) == [1, 1]


def test_effects_are_sized_on_both_sides():
    sizes = [effect(a12) for a12 in (0.55, 0.56, 0.44, 0.36, 0.71, 0)]
    assert sizes == ["negligible", "small", "small", "medium", "large", "large"]
