import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test import Outcome, Scenario, Space, Verdict
from cobot_test.core.features import Feature

units = st.floats(0, 1)


@given(st.floats(-1e6, 1e6), st.floats(0, 1e6), units)
def test_a_float_stays_in_its_range(low, width, unit):
    feature = Feature(min=low, max=low + width)
    assert low <= feature.decode(unit) <= low + width


@given(st.integers(-1000, 1000), st.integers(0, 1000), units)
def test_an_integer_survives_the_unit_cube(low, width, unit):
    feature = Feature(min=low, max=low + width, type="int")
    value = feature.decode(unit)
    assert type(value) is int
    assert feature.decode(feature.encode(value)) == value
    assert (feature.decode(0), feature.decode(1)) == (low, low + width)


def test_an_integer_s_bounds_are_as_likely_as_its_other_values():
    feature = Feature(min=1, max=5, type="int")
    values = [feature.decode(unit) for unit in (np.arange(1000) + 0.5) / 1000]
    assert np.bincount(values).tolist() == [0, 200, 200, 200, 200, 200]


def test_the_nominal_value_is_the_file_s_then_the_subject_s_then_the_middle():
    space = Space(
        {
            "own": Feature(min=0, max=1, nominal=0.9),
            "subjects": Feature(min=0, max=1),
            "out_of_range": Feature(min=0, max=1),
            "choice": Feature(choices=["a", "b"]),
        }
    )
    nominal = space.nominal({"own": 0.1, "subjects": 0.2, "out_of_range": 7})
    assert nominal.features == {"own": 0.9, "subjects": 0.2, "out_of_range": 0.5, "choice": "a"}


def test_a_seed_follows_from_campaign_and_scenario_alone():
    scenario = Scenario({"a": 1, "b": 0.5})
    assert scenario.seed(0) == Scenario({"b": 0.5, "a": 1}).seed(0)
    assert len({scenario.seed(0), scenario.seed(1), scenario.replace({"a": 2}).seed(0)}) == 3


@given(st.floats(allow_nan=False, allow_infinity=False), st.text())
def test_an_outcome_fails_exactly_below_zero_and_survives_storage(margin, text):
    outcome = Outcome.from_margin(margin, measures={"note": text, "n": np.int64(3)})
    assert (outcome.verdict is Verdict.FAIL) == (margin < 0)
    assert Outcome.from_json(outcome.to_json()) == outcome


@pytest.mark.parametrize(
    ("verdict", "margin"),
    [("pass", -0.1), ("fail", 0.0), ("pass", float("nan")), ("pass", None), ("error", 1.0)],
)
def test_a_verdict_cannot_contradict_its_margin(verdict, margin):
    with pytest.raises(ValueError, match="margin"):
        Outcome(verdict, margin)
