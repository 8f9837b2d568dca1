"""Running one recorded test again."""

from dataclasses import dataclass

from cobot_test.core.outcome import Outcome
from cobot_test.core.recording import Recording
from cobot_test.execution.executor import Executor, Job
from cobot_test.execution.jobs import run_jobs
from cobot_test.store.records import Row

# Another processor may round differently; a real change is far larger.
MARGIN_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Replay:
    row: Row
    outcome: Outcome
    recording: Recording | None

    @property
    def matches(self) -> bool:
        """Whether the run gave the recorded verdict and margin."""
        recorded = self.row.outcome
        gap = abs((recorded.margin or 0.0) - (self.outcome.margin or 0.0))
        return recorded.verdict is self.outcome.verdict and gap <= MARGIN_TOLERANCE


def replay(executor: Executor, row: Row, campaign_seed: int, record: bool = True) -> Replay:
    [done] = run_jobs(executor, [Job(row.id, row.scenario, row.seed(campaign_seed), record)])
    return Replay(row, done.outcome, done.recording)
