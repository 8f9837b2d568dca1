import json

import pytest
from junitparser import JUnitXml

import cobot_test
from cobot_test import InputError, Outcome
from cobot_test.campaign.plan import load_plan
from cobot_test.report import text
from cobot_test.workflows.acceptance import gate as run_gate
from cobot_test.workflows.acceptance import verify_coverage


@pytest.fixture
def gate(campaign, in_process, tmp_path):
    """Runs a campaign and its gate, and gives each criterion by name."""

    def run(call, budget=40, relations=None, **acceptance):
        content = campaign(call, budget, acceptance=acceptance, relations=relations)
        results = cobot_test.run(content, tmp_path / call.__name__, report=False)
        plan = load_plan(content)
        judged = run_gate(plan, results, in_process("", plan))
        criteria = {criterion["name"]: criterion for criterion in judged["criteria"]}
        unmet = {name: c["status"] for name, c in criteria.items() if c["status"] != "met"}
        assert judged["passed"] == (not unmet)
        return unmet, criteria, results

    return run


def safe(scenario):
    return Outcome.from_margin(1, measures={"task_done": scenario["speed"] > 0.25})


def unsafe(scenario):
    return 0.8 - scenario["speed"]


def test_no_failure_is_allowed_unless_the_file_says_so(gate):
    assert gate(safe)[0] == {}
    unmet, _, results = gate(unsafe)
    count = len(results.failures)
    assert unmet == gate(unsafe, max_failures=count - 1)[0] == {"failures": "missed"}
    assert gate(unsafe, max_failures=count)[0] == gate(unsafe, max_failures="Any")[0] == {}


def test_an_error_fails_the_gate_whatever_is_allowed(gate):
    def breaks(scenario):
        return 1 / (scenario["speed"] < 0.9)

    assert gate(breaks, max_failures="any")[0] == {"errors": "missed"}


def test_a_system_that_never_moves_tests_nothing(gate):
    def standing(scenario):
        verdict = "false_fail" if scenario["speed"] > 0.5 else "pass"
        return Outcome(verdict, 2, {"task_done": False}, vacuous=True)

    unmet, _, results = gate(standing)
    assert unmet == {"tested": "missed", "works": "missed"}
    assert results.summary["verdicts"]["false_fail"]
    assert "of which 0 put the system to the test" in text.finding(results.summary)


def test_the_upper_limit_decides_the_failure_probability(gate):
    # With no failure in n tests, the limit is 1 - 0.025^(1/n): 1% takes 368.
    unmet, criteria, _ = gate(safe, max_failure_probability=0.01, sample=367)
    assert unmet == {"failure_probability": "missed"}
    assert criteria["failure_probability"]["value"] == pytest.approx(1 - 0.025 ** (1 / 367))
    assert "at least 368" in criteria["failure_probability"]["finding"]
    assert gate(safe, max_failure_probability=0.01, sample=368)[0] == {}


def test_a_failure_that_only_the_sample_meets_still_counts(gate):
    def rare(scenario):
        return 0.995 - scenario["speed"]

    unmet, _, results = gate(rare, 5, max_failure_probability=0.5, sample=1000)
    assert (results.failures, unmet) == ([], {"failures": "missed"})


def test_check_runs_the_failures_that_only_the_sample_met(gate, campaign):
    def rare(scenario):
        return 0.995 - scenario["speed"]

    _, criteria, results = gate(rare, 5, max_failure_probability=0.5, sample=1000)
    (results.folder / "risk.json").unlink()  # as a later `risk` would replace it
    checked = cobot_test.check(results.folder, campaign=campaign(rare))
    assert checked["counts"]["fail"] == len(checked["cases"]) == criteria["failures"]["value"] > 0
    assert cobot_test.check(results.folder, campaign=campaign(safe))["passed"]


def test_task_completion_is_that_in_operation(gate):
    unmet, criteria, _ = gate(safe, 5, min_task_completion=0.8, sample=1000)
    assert unmet == {"task_completion": "missed"}
    assert criteria["task_completion"]["value"] == pytest.approx(0.75, abs=0.04)
    assert gate(safe, 5, min_task_completion=0.7, sample=1000)[0] == {}


def test_coverage_is_of_the_campaigns_tests(gate):
    assert gate(safe, 5, min_coverage={"2-way": 0.5})[0] == {"coverage 2_way": "missed"}  # 5 of 16
    assert gate(safe, 200, min_coverage={"2_way": 1})[0] == {}


def test_what_cannot_be_measured_never_passes_however_little_is_asked(gate):
    def plain(scenario):
        return 1

    asked = {"min_recall": 0, "min_task_completion": 0, "max_needless_stops": 1}
    unmet, *_ = gate(plain, min_coverage={"neuron": 0}, **asked)
    names = ("recall", "task_completion", "needless_stops", "coverage neuron")
    assert unmet == dict.fromkeys(names, "unmeasured")


def test_a_relation_passes_only_if_it_was_seen_to_hold(gate):
    relations = {
        "holds": {"change": {"wait": "wait + 1"}},
        "broken": {"change": {"speed": 0}, "expect": "after.task_done == before.task_done"},
        "out of range": {"change": {"wait": "wait + 100"}},
        "misspelt": {"change": {"speed": 0}, "expect": "after.task_don"},
    }
    unmet, criteria, _ = gate(safe, relations=relations)
    assert unmet == {
        "relation: broken": "missed",
        "relation: out of range": "unmeasured",
        "relation: misspelt": "unmeasured",
    }
    assert "Did you mean 'after.task_done'?" in criteria["relation: misspelt"]["finding"]


def test_a_strategy_that_runs_out_is_complete_and_a_list_cut_short_is_not(
    campaign, in_process, tmp_path
):
    def complete(**search):
        content = campaign(safe, search=search)
        results = cobot_test.run(content, tmp_path / str(len(search)), report=False)
        plan = load_plan(content)
        return run_gate(plan, results, in_process("", plan))["passed"]

    (tmp_path / "once.py").write_text(
        "class Once:\n"
        "    def __init__(self, space, rng): self.batches = [[], [space.nominal()]]\n"
        "    def propose(self): return self.batches.pop()\n"
        "    def observe(self, trials): pass\n"
    )
    assert complete(strategy="once:Once")
    listed = {"list": {"scenarios": [{"wait": 1}, {"wait": 2}]}}
    assert not complete(strategy="list", settings=listed, budget=1)


def test_the_gate_decides_the_exit_status_and_a_run_cut_short_fails_it(
    cli, function_campaign, tmp_path
):
    path = function_campaign("def evaluate(scenario): return 1")
    command = ["run", path, "--out", "out", "--strategy", "random", "--no-report", "--workers", 1]
    cut = ["--set", "search.time_limit=1e-9"]
    cli(*command, "--budget", 5, *cut, "--gate", "--junit", "gate.xml", status=1)
    [cases] = JUnitXml.fromfile(str(tmp_path / "gate.xml"))
    assert "complete" in [case.name for case in cases if not case.is_passed]
    assert json.loads(cli(*command, "--budget", 5, "--gate", "--json").stdout)["gate"]["passed"]


@pytest.mark.parametrize(
    ("acceptance", "message"),
    [
        ({"max_failures": None}, "max_failures: found an empty value"),
        ({"min_recall": 95}, "min_recall: found 95"),
        ({"min_recall": None, "recall": 0.9}, "Did you mean 'min_recall'"),
        ({"min_coverage": 0.9}, "name each measure"),
        ({"min_coverage": {"neurons": 0.9}}, "min_coverage.neurons: .*Did you mean 'neuron'"),
    ],
)
def test_a_bad_criterion_is_refused_before_anything_runs(campaign, acceptance, message):
    with pytest.raises(InputError, match=message):
        verify_coverage(load_plan(campaign(min, acceptance=acceptance)))
