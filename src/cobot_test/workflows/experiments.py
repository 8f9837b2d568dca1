"""Simulations beyond the search's own, kept in the store so that none is paid for twice."""

import logging
import time
from collections.abc import Sequence

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Executor
from cobot_test.execution.jobs import SECONDS_BETWEEN_NOTES, jobs_for, stream_jobs
from cobot_test.store.database import Store

log = logging.getLogger(__name__)


class StoredExperiments:
    """An ``evaluate`` function that commits each outcome as it arrives. Errors are tried again."""

    def __init__(self, store: Store, executor: Executor, campaign_seed: int, budget: int) -> None:
        self._store, self._executor = store, executor
        self._seed, self._budget = campaign_seed, budget
        self._outcomes = {
            scenario: outcome
            for scenario, outcome in store.experiments().items()
            if outcome.verdict is not Verdict.ERROR
        }
        self._asked = 0
        self._noted = time.monotonic()
        self.errors = 0

    def __call__(self, scenarios: Sequence[Scenario]) -> list[Outcome]:
        new = [s for s in dict.fromkeys(scenarios) if s not in self._outcomes]
        self._asked += len(scenarios) - len(new)
        for done in stream_jobs(self._executor, jobs_for(new, self._seed)):
            self._store.put_experiment(done.job.scenario, done.outcome)
            self._outcomes[done.job.scenario] = done.outcome
            self._asked += 1
            self.errors += done.outcome.verdict is Verdict.ERROR
            if time.monotonic() - self._noted >= SECONDS_BETWEEN_NOTES:
                log.info("%d/%d experiments", self._asked, self._budget)
                self._noted = time.monotonic()
        return [self._outcomes[scenario] for scenario in scenarios]
