"""The search loop: a strategy proposes, an executor runs, the store records."""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError, CobotTestError, InputError, describe, suggest
from cobot_test.core.outcome import Outcome, Trial, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job
from cobot_test.execution.jobs import OnProgress, Progress, run_preflight, stream_jobs
from cobot_test.search.strategy import Strategy
from cobot_test.store.database import Row, Store
from cobot_test.store.summary import unique_rows
from cobot_test.subjects.abilities import MapsFailures, review_of
from cobot_test.subjects.work import work_of

# After this many errors and no verdict, random probes decide whether anything can run at all.
# The strategy's own scenarios cannot: annealing may wander for long inside one broken region.
ERRORS_BEFORE_PROBING = 5
PROBES = 15
# Later, after this many errors in a row, scenarios that had a verdict tell if the system is down.
ERRORS_IN_A_ROW = 20
KNOWN_PROBES = 3


class Runner:
    """Brings a store up to its campaign's budget.

    `keep_recording` gets each recorded failure before its row is stored, so that a kill cannot
    leave a failure without its recording.
    """

    def __init__(
        self,
        plan: Plan,
        store: Store,
        executor: Executor,
        on_progress: OnProgress | None = None,
        keep_recording: Callable[[Done], None] | None = None,
    ) -> None:
        self._keep_recording = keep_recording
        self._plan = plan
        self._campaign = plan.campaign
        self._seed = plan.campaign.search.seed
        self._store = store
        self._executor = executor
        self._on_progress = on_progress or (lambda progress: None)
        self._budget = store.meta()["campaign"]["search"]["budget"]
        self._rows = {row.id: row for row in store.rows()}
        self._counts = Counter(
            row.outcome.verdict for row in self._rows.values() if row.duplicate_of is None
        )
        self._first_id: dict[Scenario, int] = {}
        judged = (row.scenario for row in self._rows.values() if row.outcome.verdict.judged)
        self._have_run = deque(judged, KNOWN_PROBES)  # the latest scenarios with a verdict
        self._errors_in_a_row = 0
        objective = plan.campaign.search.objective
        self._measured = any(objective in row.outcome.measures for row in self._rows.values())
        self._deadline = time.monotonic() + (plan.campaign.search.time_limit or math.inf)

    def run(self, retry_errors: bool = False) -> None:
        try:
            self._report()
            if isinstance(subject := self._campaign.subject, MapsFailures):
                # Stored, so that runs can be compared without the subject's code.
                self._store.set_meta({"failure_features": [*subject.failure_features().items()]})
            self._preflight(retry_errors)
            if retry_errors:
                self._retry_errors()
            self._search()
            if not self._have_run and self._counts[Verdict.ERROR]:
                raise self._cannot_run()
        finally:
            rows = unique_rows([row for _, row in sorted(self._rows.items())])
            unique = [row.outcome for row in rows]
            subject = self._campaign.subject
            review, output = review_of(subject, unique), work_of(subject).mean_output(unique)
            self._store.set_meta({"review": asdict(review), "output": output})

    def _preflight(self, again: bool) -> None:
        if "preflight" in self._store.meta() and not again:
            return
        checks = run_preflight(self._campaign, self._executor)
        self._store.set_meta({"preflight": [asdict(check) for check in checks]})

    def _retry_errors(self) -> None:
        errors = defaultdict(list)
        for row in self._rows.values():
            if row.outcome.verdict is Verdict.ERROR:
                shared = self._campaign.subject.repeatable()
                errors[row.scenario if shared else row.id].append(row)
        groups = {rows[0].id: rows for rows in errors.values()}
        jobs = [self._job(id_, rows[0].scenario) for id_, rows in groups.items()]
        for done in self._run(jobs):
            for row in groups[done.job.id]:
                self._record(replace(row, outcome=done.outcome, retried=True, seconds=done.seconds))

    def _search(self) -> None:
        strategy = self._plan.new_strategy()
        try:
            self._follow(strategy)
        finally:
            if hasattr(strategy, "close"):
                self._ask(strategy.close)

    def _follow(self, strategy: Strategy) -> None:
        if (length := getattr(strategy, "list_length", None)) is not None:
            self._store.set_meta({"list_length": length})
            self._budget = min(self._budget, length)
        if notes := getattr(strategy, "notes", None):
            self._store.set_meta({"strategy_notes": list(notes)})
        start = 0
        while start < self._budget and not self._out_of_time(start):
            batch = list(enumerate(self._ask(_batch_of, strategy), start))
            if not batch:
                self._store.set_meta({"ended": "the strategy had no more to propose"})
                return
            self._complete(batch[: self._budget - start])
            start += len(batch)
            if start >= self._budget or any(id_ not in self._rows for id_, _ in batch):
                break
            self._ask(strategy.observe, [self._trial(self._rows[id_]) for id_, _ in batch])
        early = len(self._rows) < self._budget
        self._store.set_meta({"ended": "the time limit was reached" if early else ""})

    def _complete(self, batch: Sequence[tuple[int, Scenario]]) -> None:
        """Records each of a batch's tests that the store lacks."""
        pending = []
        for id_, scenario in batch:
            self._check_proposal(id_, scenario)
            self._first_id.setdefault(scenario, id_)
            if id_ not in self._rows:
                pending.append((id_, scenario))
        waiting: dict[int, list[int]] = defaultdict(list)  # repeats of a test that is running
        while pending and not self._out_of_time():
            for done in self._run(self._jobs(pending, waiting)):
                job = done.job
                first = self._first_id[job.scenario]
                twin = None if first == job.id else first
                self._record(Row(job.id, job.scenario, done.outcome, twin, seconds=done.seconds))
                for repeat in waiting.pop(job.id, ()):
                    self._record(Row(repeat, job.scenario, done.outcome, job.id))
            pending = [(id_, scenario) for id_, scenario in pending if id_ not in self._rows]
            if self._needs_probing():
                self._probe([scenario for _, scenario in pending if scenario.payload is not None])

    def _jobs(
        self, pending: Sequence[tuple[int, Scenario]], waiting: dict[int, list[int]]
    ) -> Iterator[Job]:
        for id_, scenario in pending:
            if self._out_of_time() or self._needs_probing():
                return
            first = self._first_id[scenario]
            if first == id_ or not self._campaign.subject.repeatable():
                yield self._job(id_, scenario)
            elif first in self._rows:
                self._record(Row(id_, scenario, self._rows[first].outcome, first))
            else:
                waiting[first].append(id_)

    def _run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        keep = self._keep_recording if self._campaign.subject.record_failures else None
        if keep:
            jobs = (replace(job, record=True, failure_only=True) for job in jobs)
        for done in stream_jobs(self._executor, jobs):
            if keep and done.recording is not None and done.outcome.verdict is Verdict.FAIL:
                keep(done)
            self._note(done)
            yield done

    def _note(self, done: Done) -> None:
        self._errors_in_a_row += done.outcome.verdict is Verdict.ERROR
        if done.outcome.verdict.judged:
            self._have_run.append(done.job.scenario)
            self._errors_in_a_row = 0

    def _job(self, id_: int, scenario: Scenario) -> Job:
        return Job(id_, scenario, scenario.seed(self._seed))

    def _record(self, row: Row) -> None:
        self._objective(row.outcome)
        self._store.put(row)
        if row.duplicate_of is None:
            if row.id in self._rows:
                self._counts[self._rows[row.id].outcome.verdict] -= 1
            self._counts[row.outcome.verdict] += 1
        self._rows[row.id] = row
        self._report()

    def _report(self) -> None:
        counts = {str(verdict): self._counts[verdict] for verdict in Verdict}
        self._on_progress(Progress(len(self._rows), self._budget, counts))

    def _out_of_time(self, next_id: int | None = None) -> bool:
        return next_id not in self._rows and time.monotonic() >= self._deadline

    def _trial(self, row: Row) -> Trial:
        outcome = row.outcome
        if row.retried or outcome.verdict is Verdict.ERROR:
            outcome = Outcome(Verdict.ERROR)  # the same before and after a retry
        return Trial(row.scenario, outcome, self._objective(outcome))

    def _objective(self, outcome: Outcome) -> float:
        name = self._campaign.search.objective
        if outcome.margin is None:
            return math.inf
        measures = {**outcome.measures, "margin": outcome.margin}
        # Once the subject has given the measure, an outcome without it shows no misspelling.
        self._measured |= name in measures
        value = measures.get(name, None if self._measured else "")
        if isinstance(value, str):
            numbers = [key for key, found in measures.items() if not isinstance(found, str)]
            raise InputError(
                f"search.objective: the subject gave no number '{name}'. {suggest(name, numbers)}"
            )
        return math.inf if value is None else float(value)

    def _check_proposal(self, id_: int, scenario: Scenario) -> None:
        name = self._campaign.search.strategy
        space = self._campaign.space
        if id_ in self._rows:
            if self._rows[id_].scenario != scenario:
                raise InputError(
                    f"{self._store.path}: the strategy '{name}' does not propose test {id_} as it "
                    "was recorded, so it cannot resume. Use the versions listed in summary.json "
                    "and draw only from the strategy's own rng, or choose another --out."
                )
        elif not (
            isinstance(scenario, Scenario)
            and set(scenario.features) == set(space)
            and all(space[key].holds(value) for key, value in scenario.features.items())
        ):
            raise InputError(
                f"the strategy '{name}' proposed {scenario!r}, which is no Scenario within the "
                "campaign's features. Build proposals with space.decode or space.sample."
            )

    def _ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except CobotTestError:
            raise
        except Exception as error:
            raise InputError(
                f"the strategy '{self._campaign.search.strategy}' broke: {describe(error)}. "
                "Mend it, or choose another; what was recorded is kept."
            ) from error

    def _needs_probing(self) -> bool:
        if self._have_run:
            return self._errors_in_a_row >= ERRORS_IN_A_ROW
        return self._counts[Verdict.ERROR] >= ERRORS_BEFORE_PROBING

    def _probe(self, with_payloads: Sequence[Scenario]) -> None:
        """No payload can be drawn at random, so some of those that wait are tried too."""
        if self._have_run:
            self._probe_known()
            return
        rng = np.random.default_rng([self._seed, 1])
        probes = [self._campaign.nominal, *self._campaign.space.sample(rng, PROBES - 1)]
        probes += [with_payloads[i] for i in rng.permutation(len(with_payloads))[:PROBES]]
        jobs = (self._job(i, scenario) for i, scenario in enumerate(probes) if not self._have_run)
        for done in stream_jobs(self._executor, jobs):
            self._note(done)
        if not self._have_run:
            raise self._cannot_run()

    def _probe_known(self) -> None:
        for scenario in list(self._have_run):
            [done] = stream_jobs(self._executor, [self._job(0, scenario)])
            if done.outcome.verdict is not Verdict.ERROR:
                self._errors_in_a_row = 0
                return
        raise CannotRunError(
            f"the last {self._errors_in_a_row} scenarios ended in an error, and so do those that "
            f"ran before: {done.outcome.reason}. Mend that, then run the same command again with "
            "--retry-errors; what was recorded is kept."
        )

    def _cannot_run(self) -> CannotRunError:
        errors = (r for _, r in sorted(self._rows.items()) if r.outcome.verdict is Verdict.ERROR)
        return CannotRunError(
            f"no scenario could be run. The first error was: {next(errors).outcome.reason}. "
            "Mend that, then run the same command again."
        )


def _batch_of(strategy: Strategy) -> list[Scenario]:
    """A generator runs the strategy's code as it is read."""
    batch: Any = strategy.propose()
    if not isinstance(batch, Iterable):
        found = "None" if batch is None else f"a {type(batch).__name__}"
        raise TypeError(f"propose() returned {found}, not a list of scenarios")
    return list(batch)
