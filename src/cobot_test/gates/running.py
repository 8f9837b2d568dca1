"""Running a known list of jobs, and stamping what is kept of them."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from cobot_test.campaign.executor import Done, Executor, Job
from cobot_test.campaign.results import Results
from cobot_test.campaign.runner import OnProgress, Progress
from cobot_test.campaign.summary import digest
from cobot_test.core.outcome import Outcome, Verdict

FORMAT_VERSION = 1


def run_jobs(
    executor: Executor, jobs: Sequence[Job], on_progress: OnProgress | None = None
) -> list[Done]:
    """The results keep the order of the jobs' ids."""
    finished = []
    counts: Counter[str] = Counter()
    for done in executor.run(jobs):
        finished.append(done)
        counts[done.outcome.verdict] += 1
        if on_progress:
            on_progress(Progress(len(finished), len(jobs), {v.value: counts[v] for v in Verdict}))
    return sorted(finished, key=lambda done: done.job.id)


def stamp(results: Results | None) -> dict[str, Any]:
    """`digest` tells whether a folder still holds the tests that a result is about."""
    return {
        "format": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "digest": results and digest(results.rows),
    }


def brief(outcome: Outcome) -> dict[str, Any]:
    return {
        "verdict": str(outcome.verdict),
        "margin": outcome.margin,
        "mechanism": outcome.mechanism,
        "reason": outcome.reason,
        "vacuous": outcome.vacuous,
    }
