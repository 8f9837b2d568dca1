"""The scenario generator: the campaign's own runner, with the graph as its executor."""

import pickle
import time
from collections.abc import Iterable, Iterator
from contextlib import closing

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError
from cobot_test.execution.executor import Done, Job, ruled_out
from cobot_test.execution.jobs import Progress
from cobot_test.execution.pool import START_SECONDS, ProcessPool
from cobot_test.ros import graph, messages
from cobot_test.ros import own_messages as own
from cobot_test.ros.graph import Run
from cobot_test.ros.link import Link
from cobot_test.store.database import Store
from cobot_test.store.folder import folder_for, locked
from cobot_test.workflows.causes_and_films import inquire
from cobot_test.workflows.run import run_plan

SECONDS_BETWEEN_LINES = 5.0


class GraphExecutor:
    """Publishes one scenario at a time, and awaits its verdict."""

    def __init__(self, link: Link, run: Run, plan: Plan) -> None:
        self._link, self._run, self._limits = link, run, plan.campaign.limits
        # The bridge enforces the timeout. This is for a bridge that hangs.
        self._patience = plan.campaign.subject.timeout + 2 * START_SECONDS
        self._scenarios = link.sender(graph.SCENARIO, own.TYPES[own.EPISODE])
        self._verdicts = link.inbox(own.VERDICT, own.TYPES[own.VERDICT])
        self._episode = 0

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        for job in jobs:
            if refused := ruled_out(job, self._limits):
                yield refused
                continue
            self._episode += 1
            began = time.monotonic()
            self._scenarios.send(
                own.scenario(self._episode, messages.time(0), job.scenario, job.seed, job.record)
            )
            if not self._link.wait(self._answered, self._patience):
                raise CannotRunError(
                    f"the bridge gave no verdict on {own.VERDICT} in {self._patience:g} s. What "
                    "was recorded is kept; run the same command to resume."
                )
            outcome = own.read_outcome(self._verdicts.pop())
            recording = None
            if (path := self._run.recording_file(self._episode)).exists():
                recording = pickle.loads(path.read_bytes())
                path.unlink()
            yield Done(job, outcome, time.monotonic() - began, recording)

    def close(self) -> None:
        pass

    def _answered(self) -> bool:
        return bool(self._verdicts) and self._verdicts[-1].episode == self._episode


class Reporter:
    def __init__(self, link: Link, quiet: bool) -> None:
        self._sender = link.sender(graph.PROGRESS, "cobot_test/msg/Progress")
        self._quiet = quiet
        self._printed = -SECONDS_BETWEEN_LINES
        self._last = Progress(0, 0, {})

    def __call__(self, progress: Progress) -> None:
        self._last = progress
        self.publish(finished=False)
        due = time.monotonic() - self._printed >= SECONDS_BETWEEN_LINES
        if not self._quiet and (due or progress.done == progress.budget):
            self._printed = time.monotonic()
            counts = ", ".join(f"{n} {v}" for v, n in progress.counts.items() if n or v == "fail")
            print(f"{progress.done}/{progress.budget} tests: {counts}")

    def publish(self, finished: bool) -> None:
        last = self._last
        counts = {"verdicts": list(last.counts), "counts": list(last.counts.values())}
        self._sender.send({"done": last.done, "budget": last.budget, "finished": finished} | counts)


def serve(link: Link, run: Run, plan: Plan) -> None:
    folder, reporter = folder_for(plan, run.out), Reporter(link, run.quiet)
    executor = GraphExecutor(link, run, plan)
    run_plan(
        plan, folder, executor, report=False, retry_errors=run.retry_errors, on_progress=reporter
    )
    if run.report:
        # Experiments are stored, so they are this node's. Workers run them much faster.
        with (
            locked(folder),
            closing(Store(folder, write=True)) as store,
            closing(ProcessPool(plan, run.workers)) as pool,
        ):
            inquire(store, plan, pool)
    reporter.publish(finished=True)
    link.wait(lambda: False)
