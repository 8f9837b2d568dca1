from math import comb, sqrt

import pytest

import cobot_test
from cobot_test import InputError, Outcome
from cobot_test.gates.paired import compare_numbers, mcnemar


def system(limit, seconds=10.0):
    def evaluate(scenario):
        measures = {
            "task_done": scenario["speed"] <= limit,
            "needless_stop": seconds > 10 and scenario["wait"] < 5,
            "cycle_time": seconds + scenario["wait"],
        }
        return Outcome.from_margin(limit - scenario["speed"], measures=measures)

    return evaluate


@pytest.fixture
def ab(campaign, in_process):
    def run(a, b):
        return cobot_test.ab(campaign(a, 200), b_overrides={"subject.call": b})

    return run


@pytest.mark.parametrize(("a", "b"), [(0, 0), (5, 0), (6, 0), (3, 12), (7, 7)])
def test_mcnemar_is_the_two_sided_tail_of_a_fair_coin(a, b):
    tail = sum(comb(a + b, k) for k in range(min(a, b) + 1)) / 2 ** (a + b)
    assert mcnemar(a, b) == pytest.approx(min(1, 2 * tail))


def test_a_paired_difference_has_students_interval_and_wilcoxons_p():
    found = compare_numbers([(10 * i, 10 * i + i) for i in range(1, 7)])
    half = 2.5706 * sqrt(3.5 / 6)  # t with 5 degrees of freedom; the variance of 1 to 6
    assert (found["low"], found["high"]) == pytest.approx((3.5 - half, 3.5 + half), abs=1e-3)
    assert found["p"] == pytest.approx(2 / 2**6)
    assert compare_numbers([(0.1 + 0.2, 0.3)] * 9)["p"] == 1


def test_it_finds_the_safer_system_its_cost_and_where_they_differ(ab):
    result = ab(system(0.7), system(0.9, seconds=12.5))
    failures, differing = result["failures"], result["disagreements"]
    assert (result["safer"], failures["only_b"], failures["only_a"]) == ("b", 0, len(differing))
    assert failures["only_a"] == pytest.approx(0.2 * 200, abs=15)
    speeds = [pair["features"]["speed"] for pair in differing]
    assert speeds == sorted(speeds, reverse=True)
    assert 0.7 < speeds[-1] < speeds[0] <= 0.9
    assert result["cycle_time"]["difference"] == 2.5
    assert result["cycle_time"]["pairs"] == 200 - failures["a"]
    assert result["needless_stops"]["only_a"] == 0 < result["needless_stops"]["only_b"]
    assert ab(system(0.9), system(0.7))["safer"] == "a"


def test_safety_that_is_bought_with_idleness_is_named_as_such(ab):
    def timid(scenario):
        return Outcome("pass", 1, {"task_done": scenario["speed"] < 0.1})

    result = ab(system(0.7), timid)
    assert result["safer"] == "b"
    assert "does its task less often" in result["conclusion"]


def test_both_meet_the_same_noise(ab):
    def noisy(scenario, seed):
        return seed % 2 - 0.5

    result = ab(noisy, noisy)
    assert (result["safer"], result["disagreements"], result["failures"]["p"]) == (None, [], 1)
    assert 0 < result["failures"]["a"] < 200


def test_neither_standing_still_nor_crashing_is_safer(ab):
    def standing(scenario):
        return Outcome("pass", 2, {"task_done": False}, vacuous=True)

    def crashing(scenario):
        return 1 / (scenario["speed"] > 0.3)

    for other, words in ((standing, "does not do its job"), (crashing, "errors could hide")):
        result = ab(system(0.8), other)
        assert result["failures"]["p"] < 1e-6
        assert result["safer"] is None
        assert words in result["conclusion"]


def test_a_folders_own_tests_are_run_only_on_request_and_with_a_warning(campaign, in_process):
    old, new = ({"subject.call": system(limit)} for limit in (0.7, 2))
    results = cobot_test.run(campaign(system(0.7)), "out", report=False)
    own = cobot_test.ab("out", a_overrides=old, b_overrides=new, saved=True)
    failing = {tuple(row.scenario.features.values()) for row in results.failures}
    assert {tuple(pair["features"].values()) for pair in own["disagreements"]} == failing
    assert "Only fresh scenarios" in own["warnings"][-1]
    fresh = cobot_test.ab("out", a_overrides=old, b_overrides=new)
    assert failing.isdisjoint(tuple(pair["features"].values()) for pair in fresh["disagreements"])
    with pytest.raises(InputError, match="only one of A and B has the feature 'extra'"):
        cobot_test.ab(campaign(min), b_overrides={"features.extra": {"min": 0, "max": 1}})
