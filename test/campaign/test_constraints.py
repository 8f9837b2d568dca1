from contextlib import closing

import pytest

import cobot_test
from cobot_test import InputError, Outcome
from cobot_test.analysis.risk.assessment import assess
from cobot_test.campaign.plan import load_plan
from cobot_test.execution.jobs import run_preflight
from cobot_test.execution.pool import ProcessPool

UNIT = {"min": 0, "max": 1}


def campaign(call, *constraints, **search):
    return {
        "features": {"arm.x": UNIT, "y": UNIT},
        "constraints": constraints,
        "subject": {"kind": "function", "call": call},
        "search": {"strategy": "random", "budget": 40, **search},
    }


def test_a_scenario_that_breaks_a_constraint_is_never_simulated(tmp_path):
    log = tmp_path / "calls"

    def evaluate(scenario):
        with log.open("a") as file:
            print(scenario["y"] - scenario["arm.x"], file=file)
        return 0.8 - scenario["y"]

    results = cobot_test.run(campaign(evaluate, "arm.x < y"), tmp_path / "out", workers=1)
    table = results.table
    assert list(table.verdict == "invalid") == list(table["arm.x"] >= table.y)
    assert set(table[table.verdict == "invalid"].reason) == {"constraint: arm.x < y"}
    gaps = list(map(float, log.read_text().split()))
    assert len(gaps) > (table.verdict != "invalid").sum(), "the experiments on causes ran too"
    assert min(gaps) > 0
    with pytest.raises(InputError, match="different campaign: constraints"):
        cobot_test.run(campaign(evaluate), tmp_path / "out", workers=1)


def test_risk_is_the_probability_among_scenarios_that_can_exist():
    # The triangle x + y < 0.5 has area 1/8, and its corner x > 0.35 has area 0.15² / 2.
    plan = load_plan(campaign(lambda s: 0.35 - s["arm.x"], "arm.x + y < 0.5", budget=400))
    with closing(ProcessPool(plan, 1)) as pool:
        result = assess(plan.campaign, pool)
    assert result["verdicts"]["invalid"] == 0
    assert result["low"] < 0.09 < result["high"]
    assert result["probability"] == pytest.approx(0.09, abs=0.02)


def test_a_constraint_that_cannot_be_computed_is_an_error_unless_another_rules_it_out():
    limits = load_plan(campaign(min, "1 / arm.x > 0", "y < 0.9")).campaign.limits
    broken = limits.refusal(cobot_test.Scenario({"arm.x": 0.0, "y": 0.5}))
    assert broken.verdict == "error"
    assert "divides by zero" in broken.reason
    ruled_out = limits.refusal(cobot_test.Scenario({"arm.x": 0.0, "y": 0.95}))
    assert ruled_out == Outcome("invalid", reason="constraint: y < 0.9")


def test_the_nominal_scenario_moves_only_as_far_as_the_constraints_demand():
    plan = load_plan(campaign(min, "arm.x > y + 0.2"), {"features.arm.x.nominal": 0.6})
    assert plan.campaign.nominal.features == {"arm.x": 0.6, "y": pytest.approx(0.4, abs=0.01)}


def test_constraints_do_not_bind_the_preflight():
    overrides = {"constraints": ["human_wait < 30"], "subject.system.perception": "ideal"}
    plan = load_plan(overrides=overrides)
    with closing(ProcessPool(plan, 1)) as pool:
        assert [check.problem for check in run_preflight(plan.campaign, pool)] == [""] * 4


@pytest.mark.parametrize(
    ("line", "message"),
    [("z < 1", r"yaml:9: constraints.1: 'z' is not known"), ("x > 2", "yaml:7: .*cannot exist")],
)
def test_a_bad_constraint_is_refused_at_its_line(function_campaign, line, message):
    path = function_campaign("def evaluate(scenario): return 1")
    path.write_text(f"{path.read_text()}constraints:\n  - x < 1\n  - {line}\n")
    with pytest.raises(InputError, match=message):
        load_plan(path)
