"""How much a pass shows: tests that exposed the system, episodes cut short, and output."""

from dataclasses import replace

import pytest
from scipy import stats

import cobot_test
from cobot_test import Outcome
from cobot_test.analysis.risk.assessment import assess
from cobot_test.campaign.plan import load_plan
from cobot_test.report.gate_text import ab_rows, gate_finding
from cobot_test.workflows.acceptance import gate as run_gate
from cobot_test.workflows.report import draw_report


@pytest.fixture
def gate(campaign, in_process, tmp_path):
    def run(call, strategy="random", **acceptance):
        search = {"strategy": strategy, "budget": 40}
        content = campaign(call, acceptance=acceptance, search=search)
        results = cobot_test.run(content, tmp_path / call.__name__ / strategy, report=False)
        plan = load_plan(content)
        return run_gate(plan, results, in_process("", plan)), results

    return run


@pytest.fixture
def risk(campaign, in_process):
    def run(call, budget=200):
        plan = load_plan(campaign(call, budget))
        return assess(plan.campaign, in_process("", plan), plain=True)

    return run


def seldom_near(scenario):
    return Outcome("pass", 1, vacuous=scenario["speed"] < 0.9)


def cut_off(scenario):
    """It fails above a speed of 0.8, but a wait of over 12 s outlasts the episode."""
    if scenario["wait"] > 12:
        return Outcome("pass", 1, {"cut_short": True})
    return 0.8 - scenario["speed"]


def test_a_pass_says_how_little_it_shows_and_more_can_be_demanded(gate):
    judged, results = gate(seldom_near)
    exposed = sum(row.scenario.features["speed"] >= 0.9 for row in results.rows)
    assert (judged["passed"], judged["evidence"]["exposed"]) == (True, exposed)
    assert judged["evidence"]["rules_out"] == pytest.approx(1 - 0.025 ** (1 / exposed))
    assert f"{exposed} tests exposed the system, and none failed" in gate_finding(judged)
    assert "no random sample" not in gate_finding(judged)
    assert "no random sample" in gate_finding(gate(seldom_near, "sobol")[0])
    assert gate(seldom_near, min_tested=exposed)[0]["passed"]
    assert not gate(seldom_near, min_tested=exposed + 1)[0]["passed"]


def test_allowed_failures_raise_the_rate_that_is_ruled_out(gate):
    def unsafe(scenario):
        return Outcome.from_margin(0.8 - scenario["speed"], vacuous=scenario["speed"] > 0.8)

    judged, results = gate(unsafe, max_failures="any")
    high = stats.binomtest(len(results.failures), 40).proportion_ci().high
    assert judged["evidence"]["rules_out"] == pytest.approx(high)


def test_a_repeat_that_is_only_copied_exposes_nothing_more(in_process):
    search = {"strategy": "random", "budget": 40}
    subject = {"kind": "function", "call": len}
    content = {"features": {"x": {"choices": [1, 2]}}, "subject": subject, "search": search}
    results, plan = cobot_test.run(content, "out", report=False), load_plan(content)
    assert run_gate(plan, results, None)["evidence"]["exposed"] == 2
    with_own_seeds = replace(results, rows=[replace(row, repeat=row.id) for row in results.rows])
    assert run_gate(plan, with_own_seeds, None)["evidence"]["exposed"] == 40


def test_risk_counts_and_names_episodes_that_were_cut_short(risk):
    found = risk(cut_off)
    cut, failed = found["cut_short"], found["verdicts"]["fail"]
    assert cut == pytest.approx(200 * 8 / 21, abs=20)
    assert found["exposed"] == 200 - cut
    assert found["warnings"][0].startswith(f"{cut} of 200 tests were cut short")
    assert found["probability"] == failed / 200
    assert found["high"] == pytest.approx(stats.binomtest(failed + cut, 200).proportion_ci().high)


def test_a_gate_takes_no_comfort_from_episodes_that_were_cut_short(gate):
    def always_cut(scenario):
        return Outcome("false_fail", 1, {"cut_short": True})

    assert not gate(always_cut)[0]["passed"]
    judged, results = gate(cut_off, max_failures="any", max_failure_probability=0.35, sample=200)
    cut = sum(row.scenario.features["wait"] > 12 for row in results.rows)
    assert judged["sample"]["probability"] < 0.2
    assert not judged["passed"]
    assert (judged["evidence"]["cut_short"], judged["evidence"]["exposed"]) == (cut, 40 - cut)
    assert judged["warnings"][0].startswith(f"{cut} of 40 tests were cut short")


def test_a_system_is_not_safer_for_outlasting_its_episodes(campaign, in_process):
    def brisk(scenario):
        return 0.5 - scenario["speed"]

    def dawdling(scenario):
        return Outcome("pass", 1, {"cut_short": True})

    result = cobot_test.ab(campaign(brisk), b_overrides={"subject.call": dawdling})
    assert result["safer"] is None
    assert "cut short could hide as much" in result["conclusion"]
    cobot_test.run(campaign(brisk), "out", report=False)
    [warning] = cobot_test.check("out", overrides={"subject.call": dawdling})["warnings"]
    assert "were cut short" in warning


def test_no_warning_speaks_of_passes_where_all_failed(risk):
    assert risk(lambda scenario: Outcome("fail", -1, vacuous=True), 20)["warnings"] == []
    assert "no evidence" in risk(lambda scenario: Outcome("pass", 1, vacuous=True))["warnings"][0]


def making(cycles, limit):
    def evaluate(scenario):
        margin = limit - scenario["speed"]
        made = cycles + scenario["wait"] if margin >= 0 and cycles else 0
        return Outcome.from_margin(margin, measures={"cycles_per_hour": made})

    return evaluate


def test_output_is_compared_and_reported(campaign, in_process, risk, tmp_path):
    result = cobot_test.ab(campaign(making(300, 0.5)), b_overrides={"subject.call": making(200, 1)})
    output = result["output"]["cycles_per_hour"]
    assert (output["difference"], output["pairs"]) == (-100, 40 - result["failures"]["a"])
    assert result["safer"] == "b"
    assert "cycles per hour against" in result["conclusion"]
    assert "mean cycles per hour" in [row[0] for row in ab_rows(result)]
    assert risk(making(300, 0.5))["output"]["cycles_per_hour"] == pytest.approx(310, abs=2)
    results = cobot_test.run(campaign(making(300, 1)), "out", report=False)
    mean = results.table["cycles_per_hour"].mean()
    draw_report(results, tmp_path / "report.html")
    assert f"{mean:.4g} cycles per hour" in (tmp_path / "report.html").read_text()


def test_a_system_without_output_does_not_work(campaign, in_process, gate):
    result = cobot_test.ab(campaign(making(300, 0.5)), b_overrides={"subject.call": making(0, 1)})
    assert result["safer"] is None
    assert not gate(making(0, 1))[0]["passed"]
