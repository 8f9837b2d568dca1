from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test.analysis.led import led, ranking_distances

rankings = st.permutations("abcdefg").map("".join)


@cache
def edits(a, b):
    """Levenshtein's distance, by its recursive definition."""
    if not a or not b:
        return len(a) + len(b)
    return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))


@given(rankings, rankings, rankings)
def test_the_distance_is_yujian_and_bos_metric(a, b, c):
    ab, ba, bc, ac = ranking_distances([a, b, b, a], [b, a, c, c])
    assert ab == ba == pytest.approx(2 * edits(a, b) / (7 + 7 + edits(a, b)))
    assert ac <= ab + bc + 1e-12


def test_led_worked_out_from_its_definition():
    # Between rankings of four, 2 edits give 4/10, 3 give 6/11 and 4 give 8/12. Edits:
    #         abcd  abdc  dcba  cdab
    #   abcd     0     2     4     4
    #   abdc                 4     4
    #   dcba                       3
    found = led(["abcd", "dcba", "abcd", "bcda", "abdc", "cdab"], [0, 1, 0, -1, 0, 1])
    assert found.by_cluster == pytest.approx({0: (0 + 4 / 10 + 4 / 10) / 3, 1: 6 / 11})
    assert found.by_pair == pytest.approx({(0, 1): 8 / 12})
    assert found.within == pytest.approx((4 / 15 + 6 / 11) / 2)
    assert found.between == pytest.approx(2 / 3)


def test_led_needs_a_pair():
    assert led([], []).to_json() == {"within": None, "between": None}
    assert led(["ab", "ba"], [0, 1]).to_json() == {"within": None, "between": 2 / 3}
    assert led(["ab", "ba"], [0, 0]).to_json() == {"within": 2 / 3, "between": None}
