"""Judges a finished campaign by its acceptance criteria.

A criterion is `met`, `missed` or `unmeasured`, and only the first passes.
"""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from cobot_test.campaign.criteria import MAX_SAMPLE
from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError
from cobot_test.execution.executor import Executor
from cobot_test.execution.jobs import OnProgress
from cobot_test.execution.running import stamp
from cobot_test.gates.adequate import coverage_shares, perception_shares
from cobot_test.store.results import Results
from cobot_test.store.summary import relation_problem, tested, unique_rows
from cobot_test.subjects.abilities import doubt_of, review_of
from cobot_test.subjects.subject import SubjectSpec

Json = Mapping[str, Any]
EXHAUSTED = "the strategy had no more to propose"  # the runner's words; a time limit has others

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Criterion:
    """`value` and `limit` are the figures in `finding`, where it has some."""

    name: str
    status: Literal["met", "missed", "unmeasured"]
    finding: str
    value: float | None = None
    limit: float | None = None


def judge(
    plan: Plan, results: Results, executor: Executor, on_progress: OnProgress | None = None
) -> dict[str, Any]:
    """What ``gate.json`` holds. `results` must be of this plan."""
    wanted = plan.campaign.acceptance
    sample, no_sample = _sample(plan, results, executor, on_progress)
    criteria = [*_always(results, sample), *_failures(wanted.max_failures, results.summary, sample)]
    if (most := wanted.max_failure_probability) is not None:
        criteria.append(_probability(most, sample, no_sample))
    for name, measure, limit, least in (
        ("task_completion", "task_done", wanted.min_task_completion, True),
        ("needless_stops", "needless_stop", wanted.max_needless_stops, False),
    ):
        if limit is not None:
            share, words = _how_often(name, measure, results, sample, no_sample)
            criteria.append(_share(name, share, words, limit, least))
    floors = {"recall": wanted.min_recall, "precision": wanted.min_precision}
    if any(limit is not None for limit in floors.values()):
        scores = perception_shares(plan, results, executor)
        criteria += [
            _share(n, *scores[n], least) for n, least in floors.items() if least is not None
        ]
    for name, (share, words) in coverage_shares(plan, results, executor).items():
        criteria.append(_share(f"coverage {name}", share, words, wanted.min_coverage[name]))
    criteria += _by_subject(plan.campaign.subject, results, sample)
    criteria += _relations(plan, results.summary)
    return {
        **stamp(results),
        "name": plan.campaign.name,
        "passed": all(criterion.status == "met" for criterion in criteria),
        "criteria": [asdict(criterion) for criterion in criteria],
        "settings": {key: results.meta["campaign"][key] for key in ("acceptance", "relations")},
        "sample": sample,
    }


def _sample(
    plan: Plan, results: Results, executor: Executor, on_progress: OnProgress | None
) -> tuple[Json | None, str]:
    """Scenarios drawn as in operation, if a criterion needs them; or why there are none."""
    campaign, wanted = plan.campaign, plan.campaign.acceptance
    limits = (wanted.max_failure_probability, wanted.min_task_completion, wanted.max_needless_stops)
    if all(limit is None for limit in limits):
        return None, ""
    if _has_payloads(results):
        return None, "the campaign's scenarios have payloads, which cannot be drawn at random"
    from cobot_test.analysis.risk.assessment import assess

    size = wanted.sample or min(campaign.search.budget, MAX_SAMPLE)
    log.info("Running %d scenarios drawn as in operation, for the gate.", size)
    try:
        return assess(campaign, executor, True, on_progress, budget=size), ""
    except CannotRunError as error:
        return None, str(error)


def _always(results: Results, sample: Json | None) -> Iterator[Criterion]:
    """What must hold for any other figure to mean something."""
    summary, meta = results.summary, results.meta
    for check in summary["preflight"]:
        name = f"preflight: {check['name']}"
        yield _flag(name, not check["problem"], check["problem"] or "as it should")
    planned = meta.get("list_length", summary["budget"])
    recorded = f"{summary['tests']:,} of {planned:,} tests are recorded"
    exhausted = meta.get("ended") == EXHAUSTED and planned <= summary["budget"]
    yield _flag("complete", summary["tests"] >= planned or exhausted, recorded)
    # Rows, not unique scenarios: a repeat that failed would hide one that ended in an error.
    reasons = [row.outcome.reason for row in results.rows if row.outcome.verdict == "error"]
    errors = len(reasons) + (sample["verdicts"]["error"] if sample else 0)
    words = f"{errors:,} ended in an error" + "".join(f"; the first: {r}" for r in reasons[:1])
    yield Criterion("errors", "missed" if errors else "met", words, errors, 0)
    telling = tested(summary)
    words = f"{telling:,} of {summary['unique']:,} scenarios put the system to the test"
    yield Criterion("tested", "met" if telling else "missed", words, telling, 1)
    if flags := _flags(results, "task_done"):
        yield _flag("works", any(flags), f"the task was done in {sum(flags):,} of {len(flags):,}")


def _by_subject(subject: SubjectSpec, results: Results, sample: Json | None) -> Iterator[Criterion]:
    """Passes that the subject doubts, and requirements that nothing put to the test."""
    doubts = [doubt for row in results.rows if (doubt := doubt_of(subject, row.outcome))]
    if doubted := len(doubts) + (sample["doubted"] if sample else 0):
        why = f"; the first: {doubts[0]}" if doubts else ", in the sample; see its warnings"
        yield Criterion("trusted", "missed", f"{doubted:,} passes are in doubt{why}", doubted, 0)
    review = review_of(subject, [row.outcome for row in unique_rows(results.rows)])
    for name, count in (review.tested or {}).items():
        words = f"{count:,} of {results.summary['unique']:,} scenarios put it to the test"
        yield Criterion(f"requirement: {name}", "met" if count else "unmeasured", words, count, 1)


def _failures(most: int | str, summary: Json, sample: Json | None) -> Iterator[Criterion]:
    """A failure counts whichever part of the run met it."""
    if isinstance(most, str):
        return
    found = {
        "the search": summary["verdicts"]["fail"],
        "the sample": sample["verdicts"]["fail"] if sample else 0,
        "the relations": sum(result["new_failures"] for result in summary["relations"]),
    }
    total = sum(found.values())
    places = ", ".join(f"{count:,} in {place}" for place, count in found.items() if count)
    words = f"{places or 'none'}; at most {most:,} allowed"
    yield Criterion("failures", "met" if total <= most else "missed", words, total, most)


def _probability(most: float, sample: Json | None, no_sample: str) -> Criterion:
    """The upper limit decides: a low estimate from few tests shows nothing."""
    name = "failure_probability"
    if sample is None:
        return Criterion(name, "unmeasured", no_sample, limit=most)
    failed, high = sample["verdicts"]["fail"], sample["high"]
    words = (
        f"up to {high:.3%} at 95% confidence, from {failed:,} of {sample['tests']:,} sampled "
        f"scenarios; at most {most:.3%} allowed"
    )
    if high > most > 0 and not failed:
        from cobot_test.analysis.risk.interval import TAIL

        needed = math.ceil(math.log(TAIL) / math.log1p(-most))
        words += f". Showing that takes an acceptance.sample of at least {needed:,}"
    return Criterion(name, "met" if high <= most else "missed", words, high, most)


def _how_often(
    name: str, measure: str, results: Results, sample: Json | None, no_sample: str
) -> tuple[float | None, str]:
    missing = f"the subject gives no measure '{measure}'"
    if _has_payloads(results):
        flags = _flags(results, measure)
        return (sum(flags) / len(flags), "of the campaign's tests") if flags else (None, missing)
    if sample is None:
        return None, no_sample
    words = f"of {sample['tests']:,} sampled scenarios"
    return (None, missing) if sample[name] is None else (sample[name], words)


def _relations(plan: Plan, summary: Json) -> Iterator[Criterion]:
    results = {result["name"]: result for result in summary["relations"]}
    for name in plan.campaign.relations:
        label = f"relation: {name}"
        if (result := results.get(name)) is None:
            yield Criterion(label, "unmeasured", "it was not tried")
        elif problem := relation_problem(result):
            status: Any = "missed" if result["violations"] else "unmeasured"
            yield Criterion(
                label, status, f"it {problem.rstrip('.')}", len(result["violations"]), 0
            )
        else:
            yield Criterion(label, "met", f"it holds in every pair of {result['pairs']:,}", 0, 0)


def _share(
    name: str, share: float | None, words: str, limit: float, least: bool = True
) -> Criterion:
    if share is None:
        return Criterion(name, "unmeasured", words, limit=limit)
    met = share >= limit if least else share <= limit
    bound = f"at least {limit:.2%} needed" if least else f"at most {limit:.2%} allowed"
    return Criterion(
        name, "met" if met else "missed", f"{share:.2%} {words}; {bound}", share, limit
    )


def _flag(name: str, met: bool, finding: str) -> Criterion:
    return Criterion(name, "met" if met else "missed", finding)


def _flags(results: Results, measure: str) -> list[bool]:
    """A measure in each scenario with a verdict; empty if the subject never gives it."""
    judged = [
        r.outcome for r in results.rows if r.duplicate_of is None and r.outcome.verdict.judged
    ]
    values = [outcome.measures.get(measure) for outcome in judged]
    return [bool(value) for value in values] if any(v is not None for v in values) else []


def _has_payloads(results: Results) -> bool:
    return any(row.scenario.payload is not None for row in results.rows)
