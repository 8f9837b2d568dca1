"""Scenarios with payloads, through the store, the tables and the inquiry."""

import json

import numpy as np
import pytest

import cobot_test
from cobot_test.analysis.causes import find_causes
from cobot_test.analysis.dataset import Dataset
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.store.records import Row

SUBJECT = """
    from cobot_test import Outcome, Scenario

    def evaluate(scenario, payload):
        if payload[0] < 6:
            raise ValueError("too few")
        return Outcome.from_margin(20.5 - sum(payload), mechanism="overflow")

    class Counting:
        def __init__(self, space, rng):
            self.nominal = space.nominal().features

        def propose(self):
            return [Scenario(self.nominal, (i, 1)) for i in range(30)]

        def observe(self, trials):
            pass
"""


def test_a_payload_is_kept_as_json_gives_it_back():
    given = {2: (np.int64(1), np.array([0.5])), 10: None}
    scenario = Scenario({}, given)
    given.clear()
    assert scenario.payload == {"2": [1, [0.5]], "10": None}
    assert Scenario.from_key(scenario.key) == scenario


@pytest.mark.parametrize("payload", [{1, 2}, [float("nan")]])
def test_what_json_cannot_hold_is_no_payload(payload):
    with pytest.raises((TypeError, ValueError), match="JSON"):
        Scenario({}, payload)


def test_payloads_survive_early_errors_a_resume_and_the_csv(function_campaign, tmp_path, cli):
    path, out = function_campaign(SUBJECT), tmp_path / "out"
    options = {"strategy": "subject:Counting", "workers": 1, "report": False}
    cobot_test.run(path, out, budget=12, **options)
    table = cobot_test.run(path, out, budget=30, **options).table
    assert [json.loads(text) for text in table["payload"]] == [[i, 1] for i in range(30)]
    assert table["verdict"].tolist() == ["error"] * 6 + ["pass"] * 14 + ["fail"] * 10
    imported = Dataset.load(out / "results.csv")
    assert (list(imported.space), len(imported.failures())) == (["x"], 10)
    again = json.loads(cli("replay", out, 25, "--json").stdout)
    assert (again["payload"], again["matches"]) == ([25, 1], True)


def test_a_cause_is_stated_in_what_follows_from_the_payload_and_its_example_is_shrunk():
    space = Space({"noise": Feature(min=0, max=1), "fixed": Feature(min=1, max=1)})

    def judge(scenario):
        if len(scenario.payload) > 7:
            return Outcome.from_margin(-2, mechanism="too_long")
        return Outcome.from_margin(79.5 - max(scenario.payload), mechanism="too_large")

    def simpler(scenario):
        items = scenario.payload
        for i in range(len(items) if len(items) > 1 else 0):
            yield Scenario(scenario.features, items[:i] + items[i + 1 :])

    rng = np.random.default_rng(0)
    scenarios = [
        Scenario(drawn.features, rng.integers(100, size=rng.integers(1, 10)))
        for drawn in space.sample(rng, 300)
    ]
    findings = find_causes(
        space,
        space.nominal(),
        [Row(i, scenario, judge(scenario)) for i, scenario in enumerate(scenarios)],
        lambda batch: [judge(scenario) for scenario in batch],
        budget=100,
        derived=lambda s: {"count": len(s.payload), "largest": max(s.payload)},
        simpler=simpler,
    )
    causes = {cause.mechanism: cause for cause in findings.causes}
    assert causes["too_long"].conditions == [{"count": {"min": 8}}]
    assert causes["too_large"].conditions == [{"count": {"max": 7}, "largest": {"min": 80}}]
    assert (len(causes["too_long"].payload), len(causes["too_large"].payload)) == (8, 1)
    assert all(cause.minimal == {} and cause.precision is None for cause in findings.causes)
    assert 0 < findings.simulations <= 100
