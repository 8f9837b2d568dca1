import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test.analysis.causes import sampling
from cobot_test.analysis.causes.ascent import roundest
from cobot_test.analysis.causes.experiments import Lab
from cobot_test.analysis.causes.fit import fit_box
from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import Condition, in_rule, rule_in_words
from cobot_test.analysis.causes.shrink import shrink
from cobot_test.core.features import Feature, Space
from cobot_test.store.records import Row

SPACE = Space(
    {
        "x": Feature(min=0, max=1),
        "wait": Feature(min=1, max=10, type="int", unit="s"),
        "sleeve": Feature(choices=("bare", "blue", "hi_vis")),
    }
)
QUANTITIES = Quantities(SPACE, SPACE.nominal(), phrases={"x": ("the light", "lux")})
DARK, SOON = Condition("x", high=0.2), Condition("wait", high=3)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (((DARK, SOON),), "the light is below 0.2 lux and wait is at most 3 s"),
        (((DARK,), (Condition("wait", 4, 4),)), "the light is below 0.2 lux, or wait is 4 s"),
        (
            ((DARK, Condition("wait", 2, 5)), (DARK, Condition("sleeve", allowed=(0, 2)))),
            "the light is below 0.2 lux and either wait is between 2 and 5 s, "
            "or sleeve is one of bare, hi_vis",
        ),
    ],
)
def test_rules_in_words(rule, words):
    assert rule_in_words(QUANTITIES, rule) == words


def test_samples_are_uniform_where_boxes_overlap():
    rule, rng = ((DARK,), (SOON,)), np.random.default_rng(0)
    table = QUANTITIES.table(sampling.inside(QUANTITIES, rule, 1500, rng))
    assert in_rule(QUANTITIES, rule, table).all()
    union = 0.2 + 0.3 - 0.2 * 0.3
    assert in_rule(QUANTITIES, ((DARK, SOON),), table).mean() == pytest.approx(
        0.06 / union, abs=0.03
    )
    assert sampling.share_of_space(QUANTITIES, rule, rng) == pytest.approx(union, abs=0.015)


def test_a_near_miss_breaks_exactly_one_condition():
    box = (DARK, SOON, Condition("sleeve", allowed=(1,)))
    table = QUANTITIES.table(sampling.near_misses(QUANTITIES, (box,), 30, np.random.default_rng(0)))
    broken = np.array([~condition.holds(table[:, i]) for i, condition in enumerate(box)])
    assert (broken.sum(axis=0) == 1).all()
    assert broken.sum(axis=1).tolist() == [10, 10, 10]


@settings(max_examples=50)
@given(
    st.lists(st.sampled_from([-3.0, -1.0, 2.0]), min_size=10, max_size=10).filter(lambda w: 2 in w)
)
def test_in_one_dimension_the_fit_equals_brute_force(weights):
    space = Space({"n": Feature(min=0, max=9, type="int")})
    table = np.arange(10.0)[:, None]
    _, score = fit_box(Quantities(space, space.nominal()), table, np.array(weights), ["n"], 0.25)
    assert score == max(
        sum(weights[a : b + 1]) - 0.25 * ((a > 0) + (b < 9))
        for a, b in itertools.combinations_with_replacement(range(10), 2)
    )


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 1e6))
def test_a_rounded_bound_stays_in_its_gap(low, width):
    assert low < roundest(low, low + width) < low + width


@settings(max_examples=30)
@given(st.sets(st.integers(0, 11), min_size=1, max_size=4), st.integers(0, 1000))
def test_shrinking_leaves_exactly_what_matters(planted, needed, seed):
    names = {f"f{i}" for i in needed}
    subject = planted.Planted(
        planted.unit(*(f"f{i}" for i in range(12))),
        {"all_high": lambda values: max(0.8 - values[name] for name in names)},
        {},
    )
    space = subject.space
    [scenario] = space.sample(np.random.default_rng(seed), 1)
    scenario = scenario.replace(dict.fromkeys(names, 0.9))
    row = Row(0, scenario, subject.outcome(scenario))
    core = Lab(subject.evaluate, {}, 100).run(shrink(Quantities(space, space.nominal()), row))
    assert core.scenario == space.nominal().replace(dict.fromkeys(names, 0.9))


def test_a_scenario_can_be_built_from_a_derived_quantity(planted):
    subject = planted.SUBJECTS["dark_meeting"]
    quantities = Quantities(subject.space, subject.space.nominal(), subject.derived)
    for gap in (-30, -4, 20):
        built = quantities.build({"gap": gap, "human_speed": 0.45}).features
        assert built["human_speed"] == 0.45
        assert planted.gap(built) == pytest.approx(gap, abs=1)
