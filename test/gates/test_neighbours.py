import pytest

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.gates.neighbours import neighbours


def moves(seed, count=4, depends_on=()):
    """Of each neighbour of the middle of five ranges that are 100 wide."""
    features = {name: {"min": 100, "max": 200} for name in "abcde"}
    subject = {"kind": "function", "call": min}
    plan = load_plan({"features": features, "subject": subject, "check": {"neighbours": count}})
    found = neighbours(plan.campaign, Scenario(dict.fromkeys(features, 150.0)), seed, depends_on)
    return [
        {n: round(v - 150, 9) for n, v in s.features.items() if v != 150} for s in found.values()
    ]


@pytest.mark.parametrize(("seed", "first", "second"), [(0, "a", "b"), (4, "e", "a")])
def test_without_times_each_case_takes_its_turn_at_every_range(seed, first, second):
    assert moves(seed)[:4] == [{first: -1}, {first: 1}, {second: -1}, {second: 1}]


def test_every_float_is_nudged_and_what_the_cause_depends_on_moves_ever_further():
    nudged, opposite, *further = moves(0, 6, ["c"])[6:]
    assert nudged == {name: -move for name, move in opposite.items()}
    assert (len(nudged), set(nudged.values())) == (5, {-0.1, 0.1})
    assert sorted(further, key=lambda move: move["c"]) == [{"c": by} for by in (-6, -3, 3, 6)]
