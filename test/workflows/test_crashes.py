"""A retry may add a verdict to a crash, an exit or a hang. It never erases one."""

from contextlib import closing

import pytest

import cobot_test
from cobot_test import CannotRunError
from cobot_test.campaign.plan import load_plan
from cobot_test.core.outcome import Outcome
from cobot_test.execution.executor import Done, Loss, lost
from cobot_test.execution.pool import ProcessPool
from cobot_test.workflows import acceptance
from cobot_test.workflows.risk import estimate_risk
from cobot_test.workflows.run import run_plan

# The call with the number in the file 'when' goes wrong, and no other.
ONCE = """
    import ctypes, os, pathlib, resource, sys, time
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    calls, when = (pathlib.Path(__file__).with_name(name) for name in ("calls", "when"))

    def evaluate(scenario):
        with calls.open("a") as file:
            file.write("x")
        if calls.stat().st_size == int(when.read_text()):
            {fault}
        return cobot_test.Outcome.from_margin(1, measures={{"task_done": True}})
    import cobot_test
"""
QUICK = {"search.strategy": "random", "search.budget": 4}


@pytest.fixture
def faulty(function_campaign, tmp_path):
    def write(fault, when):
        (tmp_path / "when").write_text(str(when))
        return function_campaign(ONCE.format(fault=fault))

    return write


def gated(campaign, overrides=(), **options):
    """The results, and the names of the criteria that were not met."""
    plan = load_plan(campaign, QUICK | dict(overrides))
    with closing(ProcessPool(plan, 1)) as pool:
        results = run_plan(plan, campaign.parent / "out", pool, report=False, **options)
        criteria = acceptance.gate(plan, results, pool)["criteria"]
    return results, {c["name"] for c in criteria if c["status"] != "met"}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("ctypes.string_at(0)", "killed by signal 11"),
        ("os._exit(0)", "exited with status 0"),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
    ],
)
def test_a_worker_that_dies_once_gives_a_verdict_and_fails_the_gate(faulty, fault, words):
    results, missed = gated(faulty(fault, 2))
    assert list(results.table.verdict) == ["pass"] * 4
    assert [words in reason for reason in results.table.reason] == [False, True, False, False]
    assert results.summary["crashes"] == 1
    assert words in results.summary["warnings"][0]
    assert "crashes" in missed


@pytest.mark.parametrize("fault", ["1 / 0", "sys.exit(3)", "time.sleep(600)"])
def test_retrying_an_error_of_the_system_does_not_clear_the_gate(faulty, fault):
    campaign, limit = faulty(fault, 2), {"subject.timeout": 1}
    assert gated(campaign, limit)[1] == {"errors"}
    results, missed = gated(campaign, limit, retry_errors=True)
    assert list(results.table.verdict) == ["pass"] * 4
    assert "on an earlier try" in results.table.reason[1]
    assert "crashes" in missed


def test_a_test_that_proves_to_be_only_slow_is_no_hang(function_campaign):
    campaign = function_campaign(
        "import time\ndef evaluate(s): return time.sleep(1.3 * (s['x'] > 0.5)) or 1"
    )
    two = {"search.budget": 2}  # the first has x above 0.5, and the second below
    assert gated(campaign, two | {"subject.timeout": 1})[1] == {"errors"}
    results, missed = gated(campaign, two, retry_errors=True)
    assert (results.summary["crashes"], missed) == (0, set())


def test_a_crash_in_the_gate_s_own_sample_fails_every_later_gate(faulty):
    campaign, wanted = faulty("os._exit(1)", 6), {"acceptance.min_task_completion": 0.5}
    assert "crashes" in gated(campaign, wanted)[1]
    results, missed = gated(campaign)
    assert (set(results.table.reason), missed) == ({""}, {"crashes"})


def test_a_crash_is_kept_though_the_run_ends_before_any_verdict(function_campaign):
    campaign = function_campaign(
        """
        import os, pathlib
        def evaluate(s):
            return 1 if pathlib.Path(__file__).with_name("later").exists() else os._exit(1)
        """
    )
    with pytest.raises(CannotRunError):
        gated(campaign, {"search.budget": 1})
    campaign.with_name("later").touch()
    assert "crashes" in gated(campaign)[1]


def test_risk_check_and_ab_show_a_crash_too(faulty, tmp_path):
    campaign = faulty("os._exit(1)", 2)
    risk = estimate_risk(campaign, QUICK, True, 1, "local", None, lambda progress: None)
    assert any("exited with status 1" in warning for warning in risk["warnings"])
    (tmp_path / "calls").unlink()
    (tmp_path / "when").write_text("1")
    suite = tmp_path / "a.suite.yaml"
    suite.write_text(
        f"suite: 1\ncampaign: {campaign.name}\ncases: [{{name: a, features: {{x: 0.5}}}}]"
    )
    assert not cobot_test.check(suite, workers=1)["passed"]
    (tmp_path / "calls").unlink()
    ab = cobot_test.ab(campaign, overrides=QUICK, b_overrides={"subject.timeout": 9}, workers=1)
    assert any("crashed in 1 scenarios" in warning for warning in ab["warnings"])


class LosesTheFirst:
    def __init__(self, loss):
        self._losses = [loss]

    def run(self, jobs):
        for job in jobs:
            passed = Done(job, Outcome.from_margin(1))
            yield lost(job, self._losses.pop(), "was lost") if self._losses else passed


@pytest.mark.parametrize(("loss", "crashes"), [(Loss.NODE, 0), (Loss.STARTING, 1)])
def test_only_a_lost_node_is_known_not_to_be_the_system_s_doing(faulty, tmp_path, loss, crashes):
    plan = load_plan(faulty("pass", 0), QUICK)
    results = run_plan(plan, tmp_path / "out", LosesTheFirst(loss), report=False)
    assert (results.summary["verdicts"]["pass"], results.summary["crashes"]) == (4, crashes)


def test_a_crash_in_a_thread_fails_the_gate(faulty):
    fault = "import threading; t = threading.Thread(target=lambda: 1 / 0); t.start(); t.join()"
    results, missed = gated(faulty(fault, 2))
    (crash,) = [row.outcome.crash for row in results.rows if row.outcome.crash]
    assert crash.startswith("system: a thread crashed with ZeroDivisionError")
    assert "errors" in missed


def test_a_crash_is_not_allowed_with_the_failure_that_it_caused(faulty):
    fault = "return cobot_test.Outcome.from_margin(-1, reason='system: OSError, at 2.00 s')"
    assert gated(faulty(fault, 2), {"acceptance.max_failures": 1})[1] == {"crashes"}
