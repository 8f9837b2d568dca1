import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cobot_test.analysis.risk.operating import draw, quantile
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space

GRID = (np.arange(20_000) + 0.5) / 20_000


@pytest.mark.parametrize(
    ("keys", "reference"),
    [
        ({"min": 2, "max": 5}, stats.uniform(2, 3)),
        ({"min": 0, "max": 2, "mean": 1.6, "std": 0.4}, stats.truncnorm(-4, 1, 1.6, 0.4)),
        ({"min": 20, "max": 21, "mean": 0, "std": 1}, stats.truncnorm(20, 21)),
        ({"min": -21, "max": -20, "mean": 0, "std": 1}, stats.truncnorm(-21, -20)),
        ({"min": 0, "max": 1, "mean": 0, "std": 1e20}, stats.uniform(0, 1)),
        ({"min": 1, "max": 1e4, "distribution": "Log-Uniform"}, stats.loguniform(1, 1e4)),
    ],
)
def test_floats_follow_their_truncated_distribution(keys, reference):
    assert np.sort(quantile(Feature(**keys), GRID)) == pytest.approx(reference.ppf(GRID), abs=1e-7)


@pytest.mark.parametrize(
    ("keys", "odds"),
    [
        ({}, [1, 1, 1]),
        ({"weights": [3, 0, 1]}, [3, 0, 1]),
        ({"mean": 1, "std": 1}, np.diff(stats.norm.cdf([0.5, 1.5, 2.5, 3.5], 1))),
        ({"distribution": "log_uniform"}, np.diff(np.log([0.5, 1.5, 2.5, 3.5]))),
    ],
)
def test_integers_take_the_half_unit_on_each_side(keys, odds):
    values = quantile(Feature(min=1, max=3, type="int", **keys), GRID)
    shares = [np.mean(values == level) for level in (1, 2, 3)]
    assert shares == pytest.approx(np.divide(odds, sum(odds)), abs=1e-4)


@given(st.floats(-1e6, 1e6), st.floats(0, 1e6), st.floats(1e-6, 1e9), st.floats(-29, 29))
def test_every_draw_is_a_value_of_its_feature(low, width, std, away):
    space = Space(
        {
            "normal": Feature(min=low, max=low + width, mean=low + away * std, std=std),
            "count": Feature(min=1, max=1 + int(width), type="int", distribution="log_uniform"),
            "word": Feature(choices=["never", True, 0.5], weights=[0, 1e308, 1e308]),
        }
    )
    draws = draw(space, np.random.default_rng(0), 20)
    assert np.isfinite(draws.inputs()).all()
    for features in (draws.scenario(row).features for row in range(20)):
        assert all(space[name].holds(value) for name, value in features.items())
        assert features["word"] != "never"
        assert type(features["count"]) is int


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("min: 0, max: 1, distribution: gauss", "'gauss' is not known"),
        ("min: 0, max: 1, mean: 0.5", "needs 'std'"),
        ("min: 0, max: 1, mean: 0.5, std: 0", "std: found 0"),
        ("min: 0, max: 1, mean: 500, std: 1", "mean: 500 is over 30 std away"),
        ("min: 0, max: 1, mean: 0.5, std: 1, distribution: uniform", "has no 'mean'"),
        ("min: 0, max: 1, distribution: log_uniform", "min: found 0"),
        ("min: 0, max: 1, weights: [1, 2]", "a float has no weights"),
        ("choices: [a, b], weights: [1]", "1 weights for 2 values"),
        ("choices: [a, b], weights: [0, 0]", "every weight is 0"),
        ("choices: [a, b], weights: [1, -1]", r"weights\.1: found -1"),
        ("choices: [a, b], weights: {a: 1, b: 2}", "one weight per value"),
        ("choices: [a, b], mean: 1, std: 1", "choices cannot be normal"),
    ],
)
def test_a_wrong_distribution_is_refused_with_its_line(function_campaign, keys, message):
    with pytest.raises(InputError, match=rf"campaign\.yaml:2: features\.x.*{message}"):
        load_plan(function_campaign("", features=f"x: {{{keys}}}"))


def test_a_stored_feature_reads_back_the_same():
    for feature in (Feature(min=0, max=1, mean=1, std=2), Feature(choices=[1], weights=[2])):
        assert Feature(**feature.model_dump(mode="json")) == feature
