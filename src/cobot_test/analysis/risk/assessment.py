"""A campaign's risk: the preflight, the estimate, and what a reader must be warned of."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from cobot_test.analysis.risk.estimate import Estimate, estimate
from cobot_test.analysis.risk.result import Risk, SampledFailure
from cobot_test.campaign.config import Campaign
from cobot_test.core.outcome import Outcome, Verdict, count_verdicts
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job
from cobot_test.execution.jobs import Evaluate, OnProgress, Progress, run_preflight, stream_jobs
from cobot_test.subjects.abilities import PreflightResult, doubt_of, preflight_warnings, review_of
from cobot_test.subjects.work import work_of

KEPT_FAILURES = 100


def assess(
    campaign: Campaign,
    executor: Executor,
    plain: bool = False,
    on_progress: OnProgress | None = None,
    budget: int | None = None,
) -> Risk:
    """At the campaign's seed, and by default at its budget."""
    search, subject = campaign.search, campaign.subject
    budget = budget or search.budget
    checks = run_preflight(campaign, executor)
    failed: list[Done] = []
    evaluate = _evaluator(executor, search.seed, budget, on_progress, failed)
    possible = campaign.limits.possible if campaign.constraints else None
    work = work_of(subject)
    result = estimate(campaign.space, evaluate, budget, search.seed, plain, possible, work.cut_off)
    outcomes = [sample.outcome for sample in result.samples]
    review = review_of(subject, outcomes)
    cut = [
        f"{words} The upper limit counts them as failures."
        for words in work.warn_of_cut_short(outcomes, "tests")
    ]
    failed.sort(key=lambda done: (done.outcome.margin, done.job.id))
    failures = [_failure(done) for done in failed[:KEPT_FAILURES]]
    return {
        "name": campaign.name,
        "probability": result.probability,
        "low": result.low,
        "high": result.high,
        "tests": len(outcomes),
        "seed": search.seed,
        "plain": all(sample.plainness == 1 for sample in result.samples),
        "verdicts": count_verdicts(outcomes),
        "task_completion": _how_often(work.done, result),
        "needless_stops": _how_often(work.needless_stop, result),
        "output": work.mean_output(outcomes, [float(sample.weight) for sample in result.samples]),
        "exposed": sum(map(work.exposed, outcomes)),
        "cut_short": sum(map(work.cut_off, outcomes)),
        "distributions": {name: f.distribution for name, f in campaign.features.items()},
        "constraints": list(campaign.constraints),
        "oracle": review.oracle,
        "preflight": [asdict(check) for check in checks],
        "doubted": sum(bool(doubt_of(subject, outcome)) for outcome in outcomes),
        "warnings": _warnings(checks, [*review.warnings, *cut], result),
        "worst": failures[0] if failures else None,
        "failures": failures,
    }


def _failure(done: Done) -> SampledFailure:
    margin, how, values = done.outcome.margin, done.outcome.mechanism, done.job.scenario.features
    return SampledFailure(margin=margin, mechanism=how, features=values, seed=done.job.seed)


def _how_often(measure: str, result: Estimate) -> float | None:
    """The weighted share of the tests with a verdict; None if the subject has no such measure."""
    judged = [sample for sample in result.samples if sample.outcome.verdict.judged]
    if all(sample.outcome.measures.get(measure) is None for sample in judged):
        return None
    flagged = sum(sample.weight for sample in judged if sample.outcome.measures.get(measure))
    return float(flagged / sum(sample.weight for sample in judged))


def _evaluator(
    executor: Executor, seed: int, budget: int, on_progress: OnProgress | None, failed: list[Done]
) -> Evaluate:
    """Gives every test a seed of its own, even where a scenario repeats, and fills `failed`.

    A campaign gives one scenario one seed. With few distinct scenarios, the estimate would then
    be of those few draws of the subject's noise, and could miss every failure.
    """
    counts: Counter[str] = Counter()

    def evaluate(scenarios: Sequence[Scenario]) -> list[Outcome]:
        numbered = enumerate(scenarios, counts.total())
        jobs = [Job(i, scenario, scenario.seed(seed << 32 | i)) for i, scenario in numbered]
        outcomes = {}
        for done in stream_jobs(executor, jobs):
            outcomes[done.job.id] = done.outcome
            counts[done.outcome.verdict] += 1
            if done.outcome.verdict is Verdict.FAIL:
                failed.append(done)
            if on_progress:
                on_progress(Progress(counts.total(), budget, {v.value: counts[v] for v in Verdict}))
        return [outcomes[job.id] for job in jobs]

    return evaluate


def _warnings(
    checks: Sequence[PreflightResult], review: Sequence[str], result: Estimate
) -> list[str]:
    outcomes = [sample.outcome for sample in result.samples]
    warnings = preflight_warnings(map(asdict, checks))
    warnings += review
    if errors := Counter(o.reason for o in outcomes if o.verdict is Verdict.ERROR):
        [(commonest, _)] = errors.most_common(1)
        warnings.append(
            f"{errors.total()} of {len(outcomes)} tests ended in an error. The estimate leaves "
            f"them out, and the upper limit counts them as failures. Most often: {commonest}"
        )
    if crashes := [o.crash for o in outcomes if o.crash and o.verdict.judged]:
        warnings.append(
            f"The system crashed in {len(crashes)} tests that reached a verdict on a second try. "
            f"The estimate has only those verdicts. The first: {crashes[0]}"
        )
    if invalid := sum(o.verdict is Verdict.INVALID for o in outcomes):
        warnings.append(
            f"{invalid} of {len(outcomes)} scenarios were invalid. The probability is among the "
            "scenarios that can exist."
        )
    if all(o.vacuous and o.verdict is not Verdict.FAIL for o in outcomes if o.verdict.judged):
        warnings.append("No scenario put the system to the test, so the passes are no evidence.")
    if touched := sum(o.wall_clock for o in outcomes):
        warnings.append(
            f"A timeout or real-time pacing touched {touched} of {len(outcomes)} tests, "
            "so another run may differ."
        )
    return warnings
