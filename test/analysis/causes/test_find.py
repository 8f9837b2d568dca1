import math
import random
import re
from dataclasses import replace

import pytest

from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.store.records import Row


class Counting:
    def __init__(self, evaluate):
        self.evaluate, self.batches = evaluate, []

    def __call__(self, scenarios):
        self.batches.append(list(scenarios))
        return self.evaluate(scenarios)

    @property
    def scenarios(self):
        return [scenario for batch in self.batches for scenario in batch]


@pytest.mark.parametrize(
    ("name", "strategy"),
    [
        ("three_faults", "ga"),
        ("two_islands", "random"),
        ("shared_feature", "ga"),
        ("trade_off", "random"),
        ("dark_meeting", "random"),
        ("noisy", "random"),
        ("nominal_fails", "random"),
    ],
)
def test_the_causes_are_the_planted_ones(planted, name, strategy):
    subject = planted.SUBJECTS[name]
    rows = subject.search(strategy)
    findings = subject.explain(rows)
    scores = subject.score(findings, 3000)
    assert sorted(name for name, _, _ in scores) == sorted(subject.causes)
    for cause, (name, precision, recall) in zip(findings.causes, scores, strict=True):
        assert set(cause.features) == subject.matters[name]
        assert min(precision, recall) >= 0.8
        assert cause.precision == pytest.approx(precision, abs=0.2)
    assigned = sorted(id_ for cause in findings.causes for id_ in cause.tests)
    first_ids = {row.scenario: row.id for row in reversed(rows) if row.outcome.margin < 0}
    assert assigned == sorted(first_ids.values())


def test_a_trade_off_is_stated_as_a_sum_and_measured_within_it(planted):
    subject = planted.Planted(
        {"wait": {"min": 0, "max": 10, "unit": "s"}, "speed": {"min": 0.2, "max": 2}}
        | planted.unit("idle"),
        {"early": lambda s: s["wait"] - 2 / s["speed"]},
        {"early": {"wait", "speed"}},
    )
    findings = subject.explain(subject.search("random"))
    [cause], [(_, precision, recall)] = findings.causes, subject.score(findings, 3000)
    [[bounds]] = (box.values() for box in cause.conditions)
    assert bounds["sum"] == [
        {"name": "wait", "factor": 1, "power": 1},
        {"name": "speed", "factor": pytest.approx(-2, abs=0.15), "power": -1},
    ]
    assert re.fullmatch(r"wait is below \(\S+ \+ \S+ / speed\) s", cause.rule)
    assert min(precision, recall, cause.precision) > 0.95
    assert cause.share == pytest.approx(2 * math.log(10) / 18, abs=0.03)  # the area under 2 / speed


def test_a_fault_found_hundreds_of_times_is_one_cause_and_is_shrunk_only_a_few_times(planted):
    subject = planted.SUBJECTS["one_corner"]
    [cause] = subject.explain(subject.search("ga")).causes
    assert cause.count > 250
    assert cause.shrunk < 10
    assert cause.rule == "a is above 0.7 and b is below 0.25"
    assert set(cause.minimal) == {"a", "b"}


def test_a_rule_does_not_take_in_another_cause_that_experiments_stumble_on(planted):
    subject = planted.SUBJECTS["shared_feature"]
    rows = [row for row in subject.search() if row.scenario.features["y"] < 0.75]
    [cause] = subject.explain(rows).causes
    assert cause.features == ["x", "z"]


def test_rules_use_the_subjects_words_and_derived_quantities(planted):
    subject = planted.SUBJECTS["dark_meeting"]
    rules = {c.mechanism: c.rule for c in subject.explain(subject.search()).causes}
    assert rules["unseen"].startswith("green light is below 0.3 and the gap between arrivals is ")
    assert rules["unseen"].endswith(" s")


@pytest.mark.parametrize("budget", [0, 7, 100])
def test_the_budget_holds_and_nothing_is_run_twice(planted, budget):
    subject = planted.SUBJECTS["three_faults"]
    rows, evaluate = subject.search(budget=100), Counting(subject.evaluate)
    findings = subject.explain(rows, budget, evaluate=evaluate)
    assert findings.simulations == len(evaluate.scenarios) == len(set(evaluate.scenarios)) <= budget
    assert not set(evaluate.scenarios) & {row.scenario for row in rows}
    assert sum(c.count for c in findings.causes) == sum(r.outcome.margin < 0 for r in rows)
    assert all((cause.precision is None) == (cause.fresh == 0) for cause in findings.causes)
    assert bool(findings.notes) == any(cause.fresh < 10 for cause in findings.causes)


def test_experiments_repeat_exactly_and_come_in_batches(planted):
    subject = planted.SUBJECTS["two_islands"]
    rows, first, second = subject.search(), Counting(subject.evaluate), Counting(subject.evaluate)
    assert subject.explain(rows, evaluate=first) == subject.explain(rows, evaluate=second)
    assert first.batches == second.batches
    assert len(first.batches) < len(first.scenarios) / 3


def test_precision_comes_from_the_last_simulations_alone(planted):
    subject = planted.SUBJECTS["trade_off"]
    evaluate = Counting(subject.evaluate)
    [cause] = subject.explain(subject.search(), evaluate=evaluate).causes
    fresh = [scenario.features for scenario in evaluate.batches[-1]]
    assert all(map(cause.holds, fresh))
    assert cause.fresh == len(fresh) >= 50
    assert cause.precision == sum(s["x"] + s["y"] > 1.4 for s in fresh) / len(fresh)


def test_failures_at_random_make_no_list_of_causes_and_no_good_rule(planted):
    def luck(values):
        return random.Random(str(values)).random() - 0.05

    subject = planted.Planted(planted.unit(*"abc"), {"luck": luck}, {})
    [cause] = subject.explain(subject.search()).causes
    assert cause.precision < 0.3


def test_without_a_failure_nothing_is_run(planted):
    subject = planted.Planted(planted.unit("x"), {"none": lambda values: 1.0}, {})
    findings = subject.explain(subject.search(budget=20), evaluate=pytest.fail)
    assert (findings.causes, findings.simulations) == ([], 0)


@pytest.mark.parametrize("features", [{"x": {"min": 0, "max": 1}}, {"x": {"min": 1, "max": 1}}])
def test_where_everything_fails_the_rule_says_so(planted, features):
    subject = planted.Planted(features, {"always": lambda values: -1.0}, {})
    findings = subject.explain(subject.search(budget=20), 50)
    [cause] = findings.causes
    assert (cause.rule, cause.features, cause.minimal) == ("any scenario", [], {})
    assert "nominal scenario itself fails" in findings.notes[0]


def test_where_no_rule_is_found_it_does_not_say_that_everything_fails(planted):
    def luck(values):
        return random.Random(str(values)).random() - 0.9

    subject = planted.Planted(planted.unit("x"), {"luck": luck}, {})
    [cause] = subject.explain(subject.search(budget=60), 30).causes
    assert cause.conditions == [{}]
    assert cause.rule == "some scenarios, which no rule sets apart"


def test_a_scenario_counts_as_fresh_once_and_known_ones_are_owned_up_to(planted):
    features = {name: {"min": 1, "max": 4, "type": "int"} for name in "mn"}
    subject = planted.Planted(features, {"high": lambda values: 3.5 - values["n"]}, {})
    findings = subject.explain(subject.search(budget=200), evaluate=pytest.fail)
    [cause] = findings.causes
    assert (cause.rule, cause.fresh, cause.precision) == ("n is at least 4", 4, 1)
    [note] = findings.notes
    assert "4 of those that count as fresh had been run before" in note


def test_one_failure_is_enough_for_a_rule(planted):
    subject = planted.SUBJECTS["one_corner"]
    scenario = Scenario(dict(zip("abcdef", (0.9, 0.1, 0.2, 0.95, 0.3, 0.7), strict=True)))
    findings = subject.explain([Row(0, scenario, subject.outcome(scenario))])
    [(_, precision, recall)] = subject.score(findings, 3000)
    assert min(precision, recall) >= 0.8


def test_errors_count_neither_for_nor_against_a_rule(planted):
    subject = planted.SUBJECTS["one_corner"]

    def evaluate(scenarios):
        broken = Outcome.error("system", "no licence")
        return [broken if s.features["f"] > 0.7 else subject.outcome(s) for s in scenarios]

    findings = subject.explain(subject.search(), evaluate=evaluate)
    [cause] = findings.causes
    assert cause.features == ["a", "b"]
    assert cause.precision > 0.9
    assert "no licence" in findings.notes[0]


def test_one_region_with_two_mechanisms_is_two_causes(planted):
    causes = {"left": lambda v: v["x"] - 0.1, "right": lambda v: abs(v["x"] - 0.15) - 0.05}
    subject = planted.Planted(planted.unit("x", "y"), causes, {})
    assert len(subject.explain(subject.search()).causes) == 1
    named = replace(subject, named=True)
    assert {c.mechanism for c in named.explain(named.search()).causes} == {"left", "right"}
