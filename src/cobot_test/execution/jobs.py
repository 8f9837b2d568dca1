"""Running jobs. Every simulation, whatever asks for it, goes through `stream_jobs`."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from cobot_test.campaign.config import Campaign
from cobot_test.core.errors import CannotRunError
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job, Loss
from cobot_test.subjects.abilities import HasPreflight, PreflightResult

SECONDS_BETWEEN_NOTES = 5.0  # for callers that log how far they are
Evaluate = Callable[[Sequence[Scenario]], list[Outcome]]


@dataclass(frozen=True)
class Progress:
    """`counts` is by verdict. In a search it is of unique scenarios, while `done` has repeats."""

    done: int
    budget: int
    counts: dict[str, int]


OnProgress = Callable[[Progress], None]

log = logging.getLogger(__name__)


def stream_jobs(executor: Executor, jobs: Iterable[Job]) -> Iterator[Done]:
    """Yields each job once, as it finishes.

    A job whose worker was lost is tried once more. That may add a verdict, but the outcome keeps
    the crash, unless the loss was that of a whole node.
    """
    source, again = iter(jobs), deque[Job]()
    lost: dict[int, Done] = {}

    def retries_first() -> Iterator[Job]:
        while job := again.popleft() if again else next(source, None):
            yield job

    while True:
        for done in executor.run(retries_first()):
            if done.job.id in lost:
                yield _second_try(lost.pop(done.job.id), done)
            elif done.loss:
                log.warning("A test is run again (%s).", done.outcome.reason)
                lost[done.job.id] = done
                again.append(done.job)
            else:
                yield done
        if not again:
            return


def run_jobs(
    executor: Executor, jobs: Sequence[Job], on_progress: OnProgress | None = None
) -> list[Done]:
    """All of the results, in the order of the jobs' ids."""
    finished = []
    counts: Counter[str] = Counter()
    for done in stream_jobs(executor, jobs):
        finished.append(done)
        counts[done.outcome.verdict] += 1
        if on_progress:
            on_progress(Progress(len(finished), len(jobs), {v.value: counts[v] for v in Verdict}))
    return sorted(finished, key=lambda done: done.job.id)


def jobs_for(scenarios: Iterable[Scenario], campaign_seed: int) -> list[Job]:
    """Each scenario with the seed of its first run in a campaign."""
    return [Job(i, s, s.seed(campaign_seed)) for i, s in enumerate(scenarios)]


def evaluator(executor: Executor, campaign_seed: int) -> Evaluate:
    return lambda scenarios: [
        done.outcome for done in run_jobs(executor, jobs_for(scenarios, campaign_seed))
    ]


def run_preflight(campaign: Campaign, executor: Executor) -> list[PreflightResult]:
    if not isinstance(subject := campaign.subject, HasPreflight):
        return []
    named = subject.preflight(campaign.nominal)
    jobs = [replace(job, preflight=True) for job in jobs_for(named.values(), campaign.search.seed)]
    results = []
    for name, done in zip(named, run_jobs(executor, jobs), strict=True):
        result = subject.judge_preflight(name, done.outcome)
        results.append(replace(result, problem=result.problem or done.outcome.crash))
    return results


def _second_try(first: Done, second: Done) -> Done:
    if second.loss is Loss.STARTING:
        how = second.outcome.reason.removeprefix("system: ")
        raise CannotRunError(f"{how}. Check that the subject's module can be imported on its own.")
    crash, outcome = first.outcome.crash, second.outcome
    if second.loss and first.outcome.reason == outcome.reason:
        return replace(second, outcome=replace(outcome, reason=f"{outcome.reason}, on both tries"))
    if crash and outcome.verdict is Verdict.INVALID:  # it would drop out of every count
        return first
    return replace(second, outcome=outcome.after_crash(crash))
