"""Runs a suite against the present system."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from cobot_test.campaign.config import Campaign
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job
from cobot_test.execution.jobs import OnProgress, run_jobs, run_preflight
from cobot_test.gates.neighbours import neighbours
from cobot_test.gates.results import CaseResult, CheckResult, RunResult, brief
from cobot_test.gates.suite import Case, RegressionSuite
from cobot_test.store.kept import stamp
from cobot_test.subjects.abilities import doubt_of, review_of, work_of

REPEATS = 3  # of a failure, on a subject that is not deterministic
WORST_FIRST = ("fail", "error", "idle", "excused", "pass")
PASSING = ("excused", "pass")


def check_suite(
    suite: RegressionSuite, executor: Executor, on_progress: OnProgress | None = None
) -> CheckResult:
    campaign = suite.plan.campaign
    preflight = run_preflight(campaign, executor)
    ran = _run_cases(campaign, suite.cases, executor, on_progress)
    cases = [_judge(campaign, case, finished) for case, finished in ran]
    counts = Counter(case["status"] for case in cases)
    warnings = [f"Preflight '{c.name}' failed: {c.problem}" for c in preflight if c.problem]
    warnings += suite.changes.warnings()
    outcomes = [done.outcome for _, finished in ran for done in finished.values()]
    if any(outcome.wall_clock for outcome in outcomes):  # such as answers later than declared
        warnings += review_of(campaign.subject, outcomes).warnings
    if not cases:
        warnings.append("The campaign saved no failure, so there was none to run again.")
    return {
        **stamp(suite.results),
        "name": campaign.name,
        "passed": not any(c.problem for c in preflight) and set(counts) <= set(PASSING),
        "counts": {status: counts[status] for status in WORST_FIRST},
        "runs": sum(len(case["runs"]) for case in cases),
        "changed": suite.changes.words() if suite.results else None,
        "preflight": [asdict(check) for check in preflight],
        "warnings": warnings,
        "cases": cases,
    }


def check_case(campaign: Campaign, case: Case, executor: Executor) -> CaseResult:
    [(_, finished)] = _run_cases(campaign, [case], executor, None)
    return _judge(campaign, case, finished)


def _run_cases(
    campaign: Campaign, cases: Sequence[Case], executor: Executor, on_progress: OnProgress | None
) -> list[tuple[Case, dict[str, Done]]]:
    planned = [(case, _variants(campaign, case)) for case in cases]
    seeded = [(scenario, case.seed) for case, variants in planned for scenario in variants.values()]
    jobs = [Job(id_, scenario, seed) for id_, (scenario, seed) in enumerate(seeded)]
    finished = iter(run_jobs(executor, jobs, on_progress))
    return [(case, {label: next(finished) for label in variants}) for case, variants in planned]


def _variants(campaign: Campaign, case: Case) -> dict[str, Scenario]:
    """The saved scenario comes first, and has no label."""
    repeats = campaign.check.repeats or (1 if campaign.subject.repeatable() else REPEATS)
    labels = ["", *(f"run {number}" for number in range(2, repeats + 1))]
    return dict.fromkeys(labels, case.scenario) | neighbours(campaign, case.scenario, case.seed)


def _judge(campaign: Campaign, case: Case, finished: dict[str, Done]) -> CaseResult:
    # A neighbour that cannot exist is none. The saved scenario did exist, so there it is an error.
    kept = {
        label: done
        for label, done in finished.items()
        if done.outcome.verdict is not Verdict.INVALID or done.job.scenario == case.scenario
    }
    runs = [_run(label, done, campaign) for label, done in kept.items()]
    task = work_of(campaign.subject).done
    # A robot that has finished before anyone comes also tests nothing, but that is a fix.
    outcomes = [done.outcome for done in kept.values()]
    idle = (_passed(o) and o.vacuous and not o.measures.get(task) for o in outcomes)
    if runs[0]["status"] == "pass" and all(idle):
        runs[0]["status"] = "excused" if campaign.check.allow_idle else "idle"
    status = min((run["status"] for run in runs), key=WORST_FIRST.index)
    return {"name": case.name, "about": case.about, "status": status, "runs": runs}


def _run(label: str, done: Done, campaign: Campaign) -> RunResult:
    outcome, values = done.outcome, done.job.scenario.features
    status = "pass" if _passed(outcome) else "fail" if outcome.verdict.judged else "error"
    shown = brief(outcome)
    if doubt := doubt_of(campaign.subject, outcome):
        status, shown["reason"] = "error", f"but {doubt}"
    return {
        "variant": label,
        "status": status,
        **shown,
        "features": values,
        "seconds": done.seconds,
    }


def _passed(outcome: Outcome) -> bool:
    return outcome.verdict in (Verdict.PASS, Verdict.FALSE_FAIL)
