"""A study: one campaign, run many times by each of several strategies."""

import hashlib
import re
import threading
import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from cobot_test.campaign.plan import CampaignSource, Plan, load_plan, with_search
from cobot_test.core.errors import InputError
from cobot_test.execution.jobs import OnProgress, Progress
from cobot_test.execution.pool import ProcessPool, available_cores, edited, most_workers
from cobot_test.search.strategy import STRATEGIES
from cobot_test.store.folder import as_begun, changed_files
from cobot_test.store.results import Results
from cobot_test.workflows.run import run_plan

MAX_RUNS = 1000
# After an error or Ctrl-C, running tests get this long to be recorded.
SECONDS_TO_STOP = 5.0


@dataclass(frozen=True)
class Repetition:
    """`folder` is relative to the study's."""

    folder: Path
    plan: Plan


def plan_study(
    campaign: CampaignSource,
    strategies: Sequence[str],
    runs: int,
    overrides: Mapping[str, Any] | None = None,
) -> list[Repetition]:
    """Every run, checked. Repetitions are numbered from the campaign's seed.

    Strategies take turns, so that a study that is cut short has about as many runs of each.
    """
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"--runs: found {runs}. Use 1 to {MAX_RUNS}.")
    if not strategies:
        raise InputError(f"--strategies is empty. Name some of: {', '.join(STRATEGIES.names())}.")
    plans = [load_plan(campaign, with_search(overrides, strategy=name)) for name in strategies]
    by_name = {plan.campaign.search.strategy: plan for plan in plans}
    for plan in by_name.values():
        plan.new_strategy()  # a wrong setting shows now, and not after hours
    first = plans[0].campaign.search.seed
    return [
        Repetition(Path(re.sub(r"[^\w.]", "-", name), f"run-{number:03}"), _seeded(plan, number))
        for number in range(first, first + runs)
        for name, plan in by_name.items()
    ]


def run_study(
    runs: Sequence[Repetition],
    out: Path,
    *,
    workers: int | None = None,
    retry_errors: bool = False,
    on_progress: OnProgress | None = None,
) -> None:
    """Brings every run up to its budget.

    Runs go side by side, each on its share of the workers, so that a serial strategy leaves no
    core idle. A worker keeps its subject from one run to the next.
    """
    # Runs that have yet to begin must have the features of the others, to be compared with them.
    held = as_begun(runs[0].plan, *(out / run.folder for run in runs)).held
    runs = [replace(run, plan=run.plan.holding(held)) for run in runs]
    workers = most_workers(runs[0].plan, workers, available_cores())
    lanes = min(workers, len(runs))
    pools = [ProcessPool(runs[0].plan, len(range(i, workers, lanes))) for i in range(lanes)]
    queue = _Queue(runs, out, retry_errors, on_progress or (lambda progress: None))
    # Daemons, so that a test that hangs cannot hold up Ctrl-C. Workers end with this process.
    threads = [threading.Thread(target=queue.work, args=[pool], daemon=True) for pool in pools]
    try:
        for thread in threads:
            thread.start()
        while any(thread.is_alive() for thread in threads) and not queue.stopped.wait(0.1):
            pass
    finally:
        queue.stopped.set()
        deadline = time.monotonic() + SECONDS_TO_STOP
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(deadline - time.monotonic(), 0.0))
    if queue.errors:
        raise queue.errors[0]


def _seeded(plan: Plan, number: int) -> Plan:
    """Strategies that shared a seed would begin with the same scenarios, and so be correlated."""
    search = plan.campaign.search
    digest = hashlib.sha256(f"{search.strategy}:{number}".encode()).digest()
    search = search.model_copy(update={"seed": int.from_bytes(digest[:4], "big") >> 1})
    return replace(plan, campaign=plan.campaign.model_copy(update={"search": search}))


def _recorded(run: Repetition, out: Path) -> Progress:
    budget = run.plan.campaign.search.budget
    try:
        summary = Results.load(out / run.folder).summary
    except InputError:  # not begun; if it is damaged, running it says so
        return Progress(0, budget, {})
    return Progress(summary["tests"], max(budget, summary["tests"]), summary["verdicts"])


class _StoppedError(Exception):
    """Ends a run because the study is ending."""


class _Queue:
    """The runs that wait, shared by the threads that each drive a pool."""

    def __init__(
        self, runs: Sequence[Repetition], out: Path, retry_errors: bool, on_progress: OnProgress
    ) -> None:
        self.stopped = threading.Event()
        self.errors: list[BaseException] = []
        self._waiting = deque(runs)
        self._out = out
        self._retry_errors = retry_errors
        self._on_progress = on_progress
        self._lock = threading.Lock()
        plans = {run.plan.campaign.search.strategy: run.plan for run in runs}
        self._hashes = {strategy: plan.fingerprint() for strategy, plan in plans.items()}
        # Counted now, or the tests of an earlier start would pass for speed.
        self._latest = {run.folder: _recorded(run, out) for run in runs}
        self._done = sum(progress.done for progress in self._latest.values())
        self._budget = sum(progress.budget for progress in self._latest.values())
        self._counts = sum((Counter(p.counts) for p in self._latest.values()), Counter[str]())

    def work(self, pool: ProcessPool) -> None:
        try:
            with closing(pool), suppress(_StoppedError):
                while run := self._next():
                    self._refuse_edits(run.plan)
                    run_plan(
                        run.plan,
                        self._out / run.folder,
                        pool,
                        report=False,
                        retry_errors=self._retry_errors,
                        on_progress=partial(self._report, run),
                    )
        except BaseException as error:  # noqa: BLE001 - raised again by the caller's thread
            self.errors.append(error)
            self.stopped.set()

    def _refuse_edits(self, plan: Plan) -> None:
        """The workers keep the old code, whose results would be stored under the new hash."""
        if changed := changed_files(
            self._hashes[plan.campaign.search.strategy], plan.fingerprint()
        ):
            raise edited(", ".join(changed))

    def _next(self) -> Repetition | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting and not self.stopped.is_set() else None

    def _report(self, run: Repetition, now: Progress) -> None:
        if self.stopped.is_set():
            raise _StoppedError
        with self._lock:
            before, self._latest[run.folder] = self._latest[run.folder], now
            self._done += now.done - before.done
            self._budget += now.budget - before.budget
            self._counts.update(now.counts)
            self._counts.subtract(before.counts)
            self._on_progress(Progress(self._done, self._budget, dict(self._counts)))
