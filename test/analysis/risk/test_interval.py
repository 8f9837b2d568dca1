import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from cobot_test.analysis.risk.interval import limit_without_hits, lower_limit, upper_limit
from cobot_test.analysis.risk.selection import chances, choose


@pytest.mark.parametrize(("hits", "tests"), [(0, 50), (1, 1000), (20, 1000), (7, 9), (30, 30)])
def test_equal_weights_give_the_clopper_pearson_interval(hits, tests):
    weights = np.ones(hits), np.ones(tests - hits)
    for heaviest, error in ((1.0, 1e-6), (1 + 1e-9, 0.05)):  # nearly equal ones are resampled
        limits = lower_limit(*weights, heaviest), upper_limit(*weights, heaviest)
        assert limits == pytest.approx(binomtest(hits, tests).proportion_ci(), rel=error)


@pytest.mark.parametrize("tests", [1, 30, 100_000])
def test_plain_misses_give_the_exact_binomial_limit(tests):
    assert limit_without_hits(np.ones(tests)) == pytest.approx(1 - 0.025 ** (1 / tests))


def test_steered_misses_hardly_lower_the_limit():
    steered = np.concatenate([np.ones(100), np.full(900, 1e-4)])
    assert limit_without_hits(steered) == pytest.approx(1 - 0.025**0.01, rel=0.01)


@pytest.mark.parametrize("hidden", [0.007, 0.009, 0.03])
def test_the_upper_limit_holds_a_region_that_only_plain_draws_reach(hidden):
    """600 light tests measure a known region almost exactly; 400 heavy ones may hit another."""
    light = np.full(300, 0.01)
    truth = (light.sum() + 400 * hidden) / (2 * light.sum() + 400)
    too_low = sum(
        binom.pmf(hits, 400, hidden)
        for hits in range(20)
        if upper_limit(np.r_[light, np.ones(hits)], np.r_[light, np.ones(400 - hits)], 1) < truth
    )
    assert too_low <= 0.025


@given(st.lists(st.floats(1e-9, 1e9), min_size=4, max_size=40), st.floats(0.1, 0.9))
def test_each_candidate_is_chosen_with_its_stated_chance(interest, defensive):
    count = len(interest) // 2
    chance = chances(np.array(interest), count, defensive)
    assert chance.sum() == pytest.approx(count)
    assert defensive * count / len(interest) <= chance.min() <= chance.max() <= 1 + 1e-12

    class Sweep:
        starts = iter((np.arange(100) + 0.5) / 100)

        def random(self):
            return next(self.starts)

    chosen = np.concatenate([choose(chance, count, Sweep()) for _ in range(100)])
    assert np.bincount(chosen, minlength=len(chance)) / 100 == pytest.approx(chance, abs=0.0101)
