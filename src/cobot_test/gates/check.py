"""Runs a suite against the present system."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from cobot_test.campaign.config import Campaign
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job
from cobot_test.execution.jobs import OnProgress, run_jobs, run_preflight
from cobot_test.formats.percent import percent
from cobot_test.gates.changes import checked
from cobot_test.gates.neighbours import neighbours
from cobot_test.gates.repeats import least_rate, ruled_out, runs_to_rule_out
from cobot_test.gates.results import CaseResult, CheckResult, RunResult, brief
from cobot_test.gates.suite import Case, RegressionSuite
from cobot_test.store.command_results import stamp
from cobot_test.subjects.abilities import doubt_of, preflight_warnings, review_of, unreal_in
from cobot_test.subjects.work import work_of

WORST_FIRST = ("fail", "error", "idle", "incomparable", "excused", "pass")
PASSING = ("excused", "pass")
ENDED_EARLY = "but the limit on an episode's length ended it before it had tested anything"

# A case's runs by their labels. The saved scenario with its own seed comes first, and has none.
Runs = dict[str, Done]
Planned = Mapping[str, tuple[Scenario, int]]

log = logging.getLogger(__name__)


def check_suite(
    suite: RegressionSuite, executor: Executor, on_progress: OnProgress | None = None
) -> CheckResult:
    campaign = suite.plan.campaign
    preflight = run_preflight(campaign, executor)
    ran = _run_cases(campaign, suite.cases, executor, on_progress)
    cases = [_judge(suite, case, runs) for case, runs in zip(suite.cases, ran, strict=True)]
    counts = Counter(case["status"] for case in cases)
    warnings = preflight_warnings(map(asdict, preflight))
    warnings += [*unreal_in(campaign.subject), *suite.changes.warnings(), *suite.unknown]
    warnings += _warnings(suite, cases, [done.outcome for runs in ran for done in runs.values()])
    return {
        **stamp(suite.results),
        "name": campaign.name,
        "passed": not any(c.problem for c in preflight) and set(counts) <= set(PASSING),
        "counts": {status: counts[status] for status in WORST_FIRST},
        "runs": sum(len(case["runs"]) for case in cases),
        "confidence": campaign.check.confidence,
        "changed": suite.changes.words() if suite.results or suite.changes.found else None,
        "unaccepted": [change.name for change in suite.changes.unaccepted()],
        "checked": checked(suite.plan, suite.changes),
        "preflight": [asdict(check) for check in preflight],
        "warnings": warnings,
        "cases": cases,
    }


def check_case(suite: RegressionSuite, case: Case, executor: Executor) -> CaseResult:
    [runs] = _run_cases(suite.plan.campaign, [case], executor, None)
    return _judge(suite, case, runs)


def _run_cases(
    campaign: Campaign, cases: Sequence[Case], executor: Executor, on_progress: OnProgress | None
) -> list[Runs]:
    """Only a case that has held so far is repeated."""

    def run(planned: Sequence[Planned]) -> list[Runs]:
        seeded = [each for variants in planned for each in variants.values()]
        jobs = [Job(id_, scenario, seed) for id_, (scenario, seed) in enumerate(seeded)]
        finished = iter(run_jobs(executor, jobs, on_progress))
        return [{label: next(finished) for label in variants} for variants in planned]

    first = run([_near(campaign, case) for case in cases])
    for runs in first:
        # A neighbour that cannot exist is none. The saved scenario did, so there it is an error.
        for label in [n for n, done in runs.items() if n and done.outcome.verdict == "invalid"]:
            del runs[label]
    held = [all(done.outcome.verdict.passed for done in runs.values()) for runs in first]
    again = [_repeats(campaign, case) if ok else {} for case, ok in zip(cases, held, strict=True)]
    if total := sum(map(len, again)):
        log.info("Running %d repeats, as these failures may come by chance.", total)
    return [runs | more for runs, more in zip(first, run(again), strict=True)]


def _near(campaign: Campaign, case: Case) -> Planned:
    near = neighbours(campaign, case.scenario, case.seed, case.depends_on)
    return {label: (scenario, case.seed) for label, scenario in {"": case.scenario, **near}.items()}


def _repeats(campaign: Campaign, case: Case) -> Planned:
    """Each has a seed of its own."""
    check, rate = campaign.check, _old_rate(campaign, case)
    runs = check.repeats or (runs_to_rule_out(rate, check.confidence) if rate else 1)
    scenario = case.scenario
    return {f"run {n + 1}": (scenario, scenario.seed(case.seed, n)) for n in range(1, runs)}


def _old_rate(campaign: Campaign, case: Case) -> float | None:
    """None if a run decides. A case that does not say is known to have failed in one run."""
    if case.rate or campaign.subject.repeatable():
        return case.rate
    return least_rate(1, 1, campaign.check.confidence)


def _judge(suite: RegressionSuite, case: Case, finished: Runs) -> CaseResult:
    campaign = suite.plan.campaign
    runs = [_run(label, done, campaign) for label, done in finished.items()]
    # A robot that has finished before anyone comes also tests nothing, but that is a fix.
    outcomes, work = [done.outcome for done in finished.values()], work_of(campaign.subject)
    idle = all(outcome.vacuous and not work.worked(outcome) for outcome in outcomes)
    if runs[0]["status"] == "pass" and idle:
        runs[0]["status"] = "excused" if campaign.check.allow_idle else "idle"
    if runs[0]["status"] == "pass" and runs[0]["vacuous"] and runs[0]["cut_short"]:
        runs[0]["status"], runs[0]["reason"] = "error", ENDED_EARLY
    if runs[0]["status"] in PASSING and (changes := suite.changes.unaccepted()):
        runs[0]["status"] = "incomparable"
        runs[0]["reason"] = ", ".join(change.name for change in changes)
    status = min((run["status"] for run in runs), key=WORST_FIRST.index)
    rate, repeats = _old_rate(campaign, case), 1 + len(_repeats(campaign, case))
    return {
        "name": case.name,
        "about": case.about,
        "status": status,
        "old_rate": rate,
        "rules_out": ruled_out(repeats, campaign.check.confidence)
        if rate and status in PASSING
        else None,
        "runs": runs,
    }


def _run(label: str, done: Done, campaign: Campaign) -> RunResult:
    outcome, shown = done.outcome, brief(done.outcome)
    status = "pass" if outcome.verdict.passed else "fail" if outcome.verdict == "fail" else "error"
    if doubt := doubt_of(campaign.subject, outcome):
        status, shown["reason"] = "error", f"but {doubt}"
    return {
        "variant": label,
        "status": status,
        **shown,
        "cut_short": work_of(campaign.subject).cut_off(outcome),
        "features": done.job.scenario.features,
        "seed": done.job.seed,
        "seconds": done.seconds,
    }


def _warnings(
    suite: RegressionSuite, cases: Sequence[CaseResult], outcomes: Sequence[Outcome]
) -> list[str]:
    subject, warnings = suite.plan.campaign.subject, list[str]()
    if any(outcome.wall_clock for outcome in outcomes):  # such as answers later than declared
        warnings += review_of(subject, outcomes).warnings
    warnings += work_of(subject).warn_of_cut_short(outcomes, "runs")
    bounds = ((case["rules_out"], case["old_rate"]) for case in cases)
    if weak := [(shown, rate) for shown, rate in bounds if shown and rate and shown > rate]:
        shown, rate = max(weak)
        warnings.append(
            f"{len(weak)} of the cases ran too few times to show that their failure is gone. One "
            f"rules out a rate of {percent(shown)}, and its old rate may have been {percent(rate)}."
        )
    same = suite.results and not suite.changes.found
    if same and any(case["status"] == "pass" and not case["old_rate"] for case in cases):
        warnings.append(
            "Failures are gone, though no setting or file that is tracked has changed. If nothing "
            "else has, they come by chance: set subject.deterministic to false, and check again."
        )
    if not cases:
        warnings.append("The campaign saved no failure, so there was none to run again.")
    return warnings
