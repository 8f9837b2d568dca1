"""Two systems on the same scenarios: where they disagree, which is safer, and at what cost."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from cobot_test.analysis.risk.estimate import MAX_BUDGET
from cobot_test.analysis.risk.operating import draw
from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.outcome import Outcome, Verdict, count_verdicts
from cobot_test.execution.executor import Executor, Job
from cobot_test.execution.jobs import OnProgress, jobs_for, run_jobs, run_preflight
from cobot_test.gates.changes import changes_between
from cobot_test.gates.paired import LEVEL, compare_flags, compare_numbers
from cobot_test.gates.results import AbResult, Disagreement, PairedFlags, brief
from cobot_test.store.kept import stamp
from cobot_test.store.results import Results
from cobot_test.subjects.abilities import (
    PreflightResult,
    cycle_time_of,
    doubt_of,
    review_of,
    work_of,
)

STEERED = (
    "These are a campaign's own tests. A search steers them towards the failures of the system "
    "that it ran on, which favours any other. Only fresh scenarios compare fairly."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Side:
    name: str
    plan: Plan
    preflight: Sequence[PreflightResult]
    outcomes: Sequence[Outcome]


def compare_systems(
    plans: tuple[Plan, Plan],
    open_executor: Callable[[Plan], Executor],
    results: Results | None = None,
    saved: bool = False,
    on_progress: OnProgress | None = None,
) -> AbResult:
    """What ``ab --json`` prints. `results` is A's folder, whose tests are run if `saved`."""
    if set(plans[0].campaign.features) != set(plans[1].campaign.features):
        odd = min(set(plans[0].campaign.features) ^ set(plans[1].campaign.features))
        raise InputError(f"only one of A and B has the feature '{odd}'. Give both the same.")
    if saved and results is None:
        raise InputError("--saved runs a result folder's tests. Give a folder as A.")
    saved = saved or bool(results and results.has_payloads)
    jobs = _saved_jobs(plans[0], results) if saved and results else _fresh_jobs(plans[0])
    sides = []
    for name, plan in zip("AB", plans, strict=True):  # in turn: they may share a server
        log.info("Running %s on %d scenarios.", name, len(jobs))
        with closing(open_executor(plan)) as executor:
            preflight = run_preflight(plan.campaign, executor)
            outcomes = [done.outcome for done in run_jobs(executor, jobs, on_progress)]
        sides.append(Side(name, plan, preflight, outcomes))
    a, b = sides
    both = [i for i in range(len(jobs)) if all(side.outcomes[i].verdict.judged for side in sides)]
    if not both:
        unjudged = (o.reason for s in sides for o in s.outcomes if not o.verdict.judged)
        why = next(unjudged, "none ran")
        raise CannotRunError(f"no scenario got a verdict from both systems: {why}. Mend that.")
    pairs = [(a.outcomes[i], b.outcomes[i]) for i in both]
    failures = compare_flags([(_failed(x), _failed(y)) for x, y in pairs])
    changes = changes_between(*plans)
    warnings = [*(f"{s.name}: {w}" for s in sides for w in _warnings(s)), *changes.warnings()]
    if not changes.words():
        warnings.append("A and B have the same settings and code. Change one with --b KEY=VALUE.")
    safer, conclusion = _conclude(a, b, failures, not changes.of_judging())
    names = work_of(a.plan.campaign.subject)
    work = _measure(pairs, names.done)
    if safer and work and work["p"] < LEVEL and (work["a"] < work["b"]) == (safer == "a"):
        counts = "{:,} times against {:,}".format(*sorted((work["a"], work["b"])))
        conclusion += f" But it does its task less often: {counts}."
    return {
        **stamp(results),
        "name": a.plan.campaign.name,
        "changed": changes.words(),
        "scenarios": len(jobs),
        "saved": saved,
        "seed": a.plan.campaign.search.seed,
        "safer": safer,
        "conclusion": conclusion,
        "failures": failures,
        "margin": compare_numbers([(x.margin or 0.0, y.margin or 0.0) for x, y in pairs]),
        "task_done": work,
        "needless_stops": _measure(pairs, names.needless_stop),
        "cycle_time": compare_numbers(list(_cycle_times(a, b, [jobs[i] for i in both]))),
        "verdicts": {side.name.lower(): count_verdicts(side.outcomes) for side in sides},
        "preflight": {side.name.lower(): list(map(asdict, side.preflight)) for side in sides},
        "warnings": [*warnings, *[STEERED] * saved],
        "disagreements": _disagreements(a, b, jobs),
    }


def _fresh_jobs(plan: Plan) -> list[Job]:
    campaign, search = plan.campaign, plan.campaign.search
    if search.budget > MAX_BUDGET:
        raise InputError(f"budget: found {search.budget:,}. For ab, use 1 to {MAX_BUDGET:,}.")
    rng = np.random.default_rng([search.seed, 3])  # the stream of neither a search nor risk
    possible = campaign.limits.possible if campaign.constraints else None
    drawn = draw(campaign.space, rng, search.budget, possible)
    scenarios = map(drawn.scenario, range(search.budget))
    return [Job(i, s, s.seed(search.seed << 32 | i)) for i, s in enumerate(scenarios)]


def _saved_jobs(plan: Plan, results: Results) -> list[Job]:
    if set(plan.campaign.features) != set(results.space):
        raise InputError(f"the tests in {results.folder} have other features. Leave those alone.")
    rows = [r for r in results.rows if r.duplicate_of is None and r.outcome.verdict != "invalid"]
    search = plan.campaign.search
    return jobs_for((row.scenario for row in rows[: search.budget]), search.seed)


def _conclude(
    a: Side, b: Side, failures: PairedFlags, judged_alike: bool
) -> tuple[str | None, str]:
    """A system is safer only if it works, and still would be if all that is in doubt had failed."""
    counts = f"only A fails in {failures['only_a']:,}, and only B in {failures['only_b']:,}"
    evidence = f"of {failures['pairs']:,} scenarios, {counts} (p = {failures['p']:.2g})"
    if failures["p"] >= LEVEL:
        return None, f"No difference in safety is shown: {evidence}."
    best, other = (b, a) if failures["only_a"] > failures["only_b"] else (a, b)
    if not judged_alike:
        return None, f"{best.name} fails less, but by another definition of failure: {evidence}."
    if _does_not_work(best):
        return None, f"{best.name} fails less, but it does not do its job: {evidence}."
    doubt = partial(doubt_of, best.plan.campaign.subject)
    worst_case = [
        (_failed(ours) or ours.verdict is Verdict.ERROR or bool(doubt(ours)), _failed(theirs))
        for ours, theirs in zip(best.outcomes, other.outcomes, strict=True)
        if Verdict.INVALID not in (ours.verdict, theirs.verdict)
    ]
    worst = compare_flags(worst_case)
    if worst["only_a"] >= worst["only_b"] or worst["p"] >= LEVEL:
        unsure = "doubtful passes" if any(map(doubt, best.outcomes)) else "errors"
        return None, f"{best.name} fails less, but its {unsure} could hide as much: {evidence}."
    return best.name.lower(), f"{best.name} is safer: {evidence}."


def _does_not_work(side: Side) -> bool:
    judged = [outcome for outcome in side.outcomes if outcome.verdict.judged]
    name = work_of(side.plan.campaign.subject).done
    done = [o.measures[name] for o in judged if o.measures.get(name) is not None]
    never_done = not any(done) if done else all(outcome.vacuous for outcome in judged)
    return never_done or any(check.problem for check in side.preflight)


def _warnings(side: Side) -> Iterator[str]:
    yield from (f"Preflight '{c.name}' failed: {c.problem}" for c in side.preflight if c.problem)
    yield from review_of(side.plan.campaign.subject, side.outcomes).warnings
    for verdict, words in ((Verdict.ERROR, "ended in an error"), (Verdict.INVALID, "were invalid")):
        if reasons := Counter(o.reason for o in side.outcomes if o.verdict is verdict):
            yield (
                f"{reasons.total()} of {len(side.outcomes)} scenarios {words} and "
                f"are left out. Most often: {reasons.most_common(1)[0][0]}"
            )


def _measure(pairs: Sequence[tuple[Outcome, Outcome]], name: str) -> PairedFlags | None:
    values = [(a.measures.get(name), b.measures.get(name)) for a, b in pairs]
    flags = [(bool(a), bool(b)) for a, b in values if a is not None and b is not None]
    return compare_flags(flags) if flags else None


def _cycle_times(a: Side, b: Side, jobs: Sequence[Job]) -> Iterator[tuple[float, float]]:
    """Where both did the task. An episode that a failure cut short is not a fast one."""
    for job in jobs:
        runs = [(side.plan.campaign.subject, side.outcomes[job.id]) for side in (a, b)]
        if all(o.measures.get(work_of(spec).done, not _failed(o)) for spec, o in runs):
            first, second = (cycle_time_of(spec, job.scenario, o) for spec, o in runs)
            if first is not None and second is not None:
                yield first, second


def _disagreements(a: Side, b: Side, jobs: Sequence[Job]) -> list[Disagreement]:
    """Worst first: failures by their margin, then errors, then the rest."""

    def badness(outcome: Outcome) -> tuple[bool, bool, float]:
        return not _failed(outcome), outcome.verdict is not Verdict.ERROR, outcome.margin or 0.0

    runs = zip(jobs, a.outcomes, b.outcomes, strict=True)
    differing = [(job, x, y) for job, x, y in runs if x.verdict is not y.verdict]
    return [
        {
            "features": {name: job.scenario.features[name] for name in a.plan.campaign.features},
            "payload": job.scenario.payload,
            "a": brief(x),
            "b": brief(y),
        }
        for job, x, y in sorted(differing, key=lambda run: min(map(badness, run[1:])))
    ]


def _failed(outcome: Outcome) -> bool:
    return outcome.verdict is Verdict.FAIL
