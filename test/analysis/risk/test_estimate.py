import json
import math
from contextlib import closing

import numpy as np
import pytest
from typer.testing import CliRunner

import cobot_test
from cobot_test.analysis.risk import estimate as estimation
from cobot_test.analysis.risk.assessment import assess
from cobot_test.analysis.risk.estimate import estimate
from cobot_test.campaign.plan import load_plan
from cobot_test.cli.app import app
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.execution.pool import ProcessPool

SPACE = Space({name: Feature(min=0, max=1) for name in "xyz"})
INVALID = Outcome(Verdict.INVALID, reason="the road crosses itself")
ERROR = Outcome.error("system", "no camera")


def risk_of(subject, budget=400, seed=0, space=SPACE, plain=False):
    def evaluate(scenarios):
        results = [subject(**scenario.features) for scenario in scenarios]
        return [r if isinstance(r, Outcome) else Outcome.from_margin(r) for r in results]

    return estimate(space, evaluate, budget, seed, plain)


def test_the_error_is_under_half_of_plain_sampling():
    truth = 0.1**2 / 2
    results = [risk_of(lambda x, y, z: x + y - 0.1, seed=seed) for seed in range(6)]
    error = math.sqrt(np.mean([(result.probability - truth) ** 2 for result in results]))
    assert error < math.sqrt(truth / 400) / 2
    assert all(result.low <= truth <= result.high for result in results)


def test_a_surrogate_that_points_away_from_the_failures_biases_nothing(monkeypatch):
    monkeypatch.setattr(estimation, "interest", lambda known, m, new, rng: np.exp(9.0 * new[:, 0]))
    results = [risk_of(lambda x, y, z: x - 0.02, seed=seed) for seed in range(50)]
    values = [result.probability for result in results]
    assert np.mean(values) == pytest.approx(0.02, abs=3 * np.std(values) / 50**0.5)
    assert sum(result.low <= 0.02 <= result.high for result in results) >= 47


def test_with_no_failure_the_limit_is_positive_and_falls_with_the_budget():
    small, large = (risk_of(lambda x, y, z: 1 + x, budget) for budget in (200, 800))
    assert (small.probability, small.low) == (0, 0)
    assert 1 - 0.025 ** (1 / 800) < large.high < 2 * (1 - 0.025 ** (1 / 800)) < small.high


def test_plain_sampling_gives_the_binomial_limit():
    result = risk_of(lambda x, y, z: 1, plain=True)
    assert result.high == pytest.approx(1 - 0.025 ** (1 / 400))


def test_a_subject_that_always_fails_has_probability_one():
    result = risk_of(lambda x, y, z: -1)
    assert (result.probability, result.high) == (1, 1)
    assert 0.95 < result.low < 1


def test_errors_count_as_failures_above_and_as_passes_below():
    result = risk_of(lambda x, y, z: ERROR if y < 0.3 else x - 0.2)
    assert result.low < 0.2 * 0.7 < 0.3 + 0.2 * 0.7 < result.high < 0.6
    assert result.probability == pytest.approx(0.2, abs=0.04)


def test_errors_alone_raise_the_upper_limit():
    result = risk_of(lambda x, y, z: ERROR if y < 0.1 else 1)
    assert (result.probability, result.low) == (0, 0)
    assert result.high > 0.1


def test_invalid_scenarios_do_not_dilute_the_probability():
    result = risk_of(lambda x, y, z: INVALID if y < 0.75 else x - 0.2)
    assert 0.2 * 0.25 < result.low < 0.2 < result.high
    safe = risk_of(lambda x, y, z: INVALID if y < 0.75 else 1, plain=True)
    valid = sum(sample.outcome.verdict is Verdict.PASS for sample in safe.samples)
    assert safe.high == pytest.approx(1 - 0.025 ** (1 / valid))


@pytest.mark.parametrize(
    ("outcome", "message", "most"), [(ERROR, "no camera", 20), (INVALID, "crosses itself", 400)]
)
def test_without_a_verdict_there_is_no_estimate(outcome, message, most):
    calls = []
    with pytest.raises(CannotRunError, match=message):
        risk_of(lambda **features: calls.append(features) or outcome)
    assert len(calls) == most


@pytest.mark.parametrize("budget", [1, 19, 99, 100, 101, 333])
def test_exactly_the_budget_is_spent(budget):
    assert len(risk_of(lambda x, y, z: x - 0.1, budget).samples) == budget


def test_a_budget_over_the_limit_is_refused():
    with pytest.raises(InputError, match="1 to 100,000"):
        risk_of(lambda x, y, z: 1, 100_001)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("feature", "truth"),
    [(Feature(min=1, max=1), 0), (Feature(choices=[1, -1, 2], weights=[98, 1, 1]), 0.01)],
)
def test_few_distinct_scenarios_are_no_obstacle(feature, truth):
    result = risk_of(lambda x: x, 1000, space=Space({"x": feature}))
    assert result.low <= truth <= result.high < 0.03


def assessed(campaign, seed=0, plain=False):
    plan = load_plan(campaign, {"search.seed": seed})
    with closing(ProcessPool(plan, 1)) as executor:
        return assess(plan.campaign, executor, plain)


def test_the_result_depends_on_the_seed_and_not_on_the_workers(cli, function_campaign):
    campaign = function_campaign(
        "def evaluate(scenario):\n    print('noise')\n    return 1.64485 - scenario['x']",
        features="x: {min: -9, max: 9, mean: 0, std: 1}",
    )
    result = json.loads(cli("risk", campaign, "--json", "--workers", 2, "--seed", 1).stdout)
    assert result == assessed(campaign, seed=1)
    assert result["probability"] != assessed(campaign, seed=2)["probability"]
    assert 0.03 < result["low"] < 0.05 < result["high"] < 0.1


def test_a_repeated_scenario_meets_fresh_noise(function_campaign):
    campaign = function_campaign(
        "import random\ndef evaluate(scenario): return random.random() - 0.1",
        features="x: {choices: [only]}",
    )
    result = assessed(campaign, plain=True)
    assert 0.05 < result["low"] < 0.1 < result["high"] < 0.2


def test_warnings_come_before_a_result_without_failures(cli, tmp_path):
    (tmp_path / "rig.py").write_text(
        "from cobot_test import Outcome\n"
        "from cobot_test.subjects.function import FunctionSubject\n"
        "from cobot_test.subjects.abilities import PreflightResult\n"
        "from cobot_test.subjects.subject import SubjectSpec\n"
        "class Spec(SubjectSpec):\n"
        "    def build(self, origin):\n"
        "        return FunctionSubject(lambda scenario: Outcome.from_margin(1, vacuous=True))\n"
        "    def preflight(self, nominal): return {'alone': nominal}\n"
        "    def judge_preflight(self, name, outcome):\n"
        "        return PreflightResult(name, 'it never moved')\n"
    )
    (tmp_path / "c.yaml").write_text("features: {x: {min: 0, max: 1}}\nsubject: {kind: rig:Spec}")
    lines = cli("risk", "c.yaml", "--budget", 50, "--workers", 1).stdout.splitlines()
    assert lines[0] == "Warning: Preflight 'alone' failed: it never moved"
    assert "passes are no evidence" in lines[1]
    assert "no failure was found; up to 7.12% of scenarios" in lines[2]  # 1 - 0.025^(1/50) = 7.112%


def test_payloads_are_not_drawn_and_no_budget_mends_errors(function_campaign, tmp_path):
    campaign = function_campaign(
        """
        from cobot_test import Scenario

        def evaluate(scenario, payload):
            return -1 if payload else 1 / (scenario["x"] < 0.5)

        class Loaded:
            def __init__(self, space, rng): pass
            def propose(self): return [Scenario({"x": 0.5}, "load")]
            def observe(self, trials): pass
        """
    )
    out = tmp_path / "out"
    cobot_test.run(campaign, out, strategy="subject:Loaded", budget=1, workers=1, report=False)
    printed = CliRunner().invoke(app, ["risk", str(out), "--budget", "20", "--workers", "1"]).stdout
    assert "no failure was found" in printed
    assert "says nothing of those tests" in printed
    assert "ended in an error" in printed
    assert "larger --budget" not in printed
