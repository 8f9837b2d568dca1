"""The search loop: a strategy proposes, an executor runs, the store records."""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace

import numpy as np

from cobot_test.analysis.exposure import exposure_of
from cobot_test.campaign.lone_values import undrawn_warnings
from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError
from cobot_test.core.outcome import Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job, refuse_text_flags
from cobot_test.execution.jobs import OnProgress, Progress, run_preflight, stream_jobs
from cobot_test.store.database import Store
from cobot_test.store.records import Row
from cobot_test.store.summary import EXHAUSTED, unique_rows, worst_failure
from cobot_test.subjects.abilities import MapsFailures, review_of, story_of
from cobot_test.subjects.work import work_of
from cobot_test.workflows.proposals import Objective, Proposals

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
        # For each scenario in the batches so far: its first id, and how often it has come.
        self._first_id: dict[Scenario, int] = {}
        self._times: Counter[Scenario] = Counter()
        judged = (row.scenario for row in self._rows.values() if row.outcome.verdict.judged)
        self._have_run = deque(judged, KNOWN_PROBES)  # the latest scenarios with a verdict
        self._errors_in_a_row = 0
        self._objective = Objective(plan.campaign.search.objective, self._rows.values())
        self._repeatable = plan.campaign.subject.repeatable()
        self._deadline = time.monotonic() + (plan.campaign.search.time_limit or math.inf)

    def run(self, retry_errors: bool = False) -> None:
        for row in self._rows.values():  # the first release stored them
            refuse_text_flags(row.outcome, self._campaign.subject)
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
            undrawn = undrawn_warnings(self._campaign, [row.scenario for row in rows])
            worst, stories = worst_failure(rows), self._store.meta().get("stories", {})
            stories |= {str(worst.id): story_of(subject, worst.scenario)} if worst else {}
            self._store.set_meta(
                {
                    "review": asdict(review),
                    "exposure": exposure_of(subject, unique),
                    "stories": stories,
                    "output": output,
                    "undrawn": undrawn,
                    "cut_short": work_of(subject).warn_of_cut_short(unique, "scenarios"),
                }
            )

    def _preflight(self, again: bool) -> None:
        if "preflight" in self._store.meta() and not again:
            return
        checks = run_preflight(self._campaign, self._executor)
        self._store.set_meta({"preflight": [asdict(check) for check in checks]})

    def _retry_errors(self) -> None:
        errors = defaultdict(list)
        for row in self._rows.values():
            if row.outcome.verdict is Verdict.ERROR:
                errors[row.scenario if self._repeatable else row.id].append(row)
        groups = {rows[0].id: rows for rows in errors.values()}
        jobs = [self._job(id_, rows[0].scenario, rows[0].repeat) for id_, rows in groups.items()]
        for done in self._run(jobs):
            for row in groups[done.job.id]:
                self._record(replace(row, outcome=done.outcome, retried=True, seconds=done.seconds))

    def _search(self) -> None:
        meta = self._store.meta()
        self._budget = min(self._budget, meta.get("list_length", self._budget))
        if meta.get("ended") == EXHAUSTED or all(id_ in self._rows for id_ in range(self._budget)):
            self._report()
            return
        with closing(Proposals(self._plan, self._store, self._rows, self._objective)) as proposals:
            self._store.set_meta({"ended": self._follow(proposals)})

    def _follow(self, proposals: Proposals) -> str:
        """Returns why the search ended before its budget, if it did."""
        if (length := getattr(proposals.strategy, "list_length", None)) is not None:
            self._store.set_meta({"list_length": length})
            self._budget = min(self._budget, length)
        if notes := getattr(proposals.strategy, "notes", None):
            self._store.set_meta({"strategy_notes": list(notes)})
        self._complete([(id_, self._rows[id_].scenario) for id_ in range(proposals.start)])
        while proposals.start < self._budget and not self._out_of_time(proposals.start):
            if not (batch := proposals.next_batch(self._budget)):
                return EXHAUSTED
            self._complete(batch[: self._budget - proposals.start])
            if batch[-1][0] + 1 >= self._budget or any(id_ not in self._rows for id_, _ in batch):
                break
            proposals.tell()
        return "the time limit was reached" if len(self._rows) < self._budget else ""

    def _complete(self, batch: Sequence[tuple[int, Scenario]]) -> None:
        """Records each of a batch's tests that the store lacks."""
        pending, repeats = [], {}
        for id_, scenario in batch:
            self._first_id.setdefault(scenario, id_)
            if not self._repeatable:
                repeats[id_] = self._times[scenario]
                self._times[scenario] += 1
            if id_ not in self._rows:
                pending.append(self._job(id_, scenario, repeats.get(id_, 0)))
        waiting: dict[int, list[int]] = defaultdict(list)  # repeats of a test that is running
        while pending and not self._out_of_time():
            for done in self._run(self._to_run(pending, waiting)):
                job, first = done.job, self._first_id[done.job.scenario]
                twin = None if first == job.id else first
                row = Row(job.id, job.scenario, done.outcome, twin, seconds=done.seconds)
                self._record(replace(row, repeat=repeats.get(job.id, 0)))
                for id_ in waiting.pop(job.id, ()):
                    self._record(Row(id_, job.scenario, done.outcome, job.id))
            pending = [job for job in pending if job.id not in self._rows]
            if self._needs_probing():
                self._probe([job.scenario for job in pending if job.scenario.payload is not None])

    def _to_run(self, pending: Sequence[Job], waiting: dict[int, list[int]]) -> Iterator[Job]:
        for job in pending:
            if self._out_of_time() or self._needs_probing():
                return
            first = self._first_id[job.scenario]
            if first == job.id or not self._repeatable:
                yield job
            elif first in self._rows:
                self._record(Row(job.id, job.scenario, self._rows[first].outcome, first))
            else:
                waiting[first].append(job.id)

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

    def _job(self, id_: int, scenario: Scenario, repeat: int = 0) -> Job:
        return Job(id_, scenario, scenario.seed(self._seed, repeat))

    def _record(self, row: Row) -> None:
        self._objective(row.outcome)
        row = self._store.put(row)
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
