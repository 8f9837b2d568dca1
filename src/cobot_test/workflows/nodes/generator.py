"""The scenario generator: the campaign's own runner, with the graph as its executor."""

import pickle
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import cycle

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError
from cobot_test.core.outcome import Verdict
from cobot_test.execution.executor import Done, Job, ruled_out
from cobot_test.execution.jobs import Progress
from cobot_test.execution.pool import START_SECONDS, ProcessPool
from cobot_test.ros import graph, messages
from cobot_test.ros import own_messages as own
from cobot_test.ros.graph import Run
from cobot_test.ros.participant import Participant
from cobot_test.store.database import Store
from cobot_test.store.folder import as_begun, folder_for, locked
from cobot_test.workflows.causes_and_films import add_causes_and_films
from cobot_test.workflows.run import run_plan

SECONDS_BETWEEN_LINES = 5.0
SECONDS_FOR_EACH = 0.05  # for which one bridge is listened to before the next


class Lane:
    """One bridge, which runs one scenario at a time."""

    def __init__(self, participant: Participant) -> None:
        self.participant = participant
        self._scenarios = participant.sender(graph.SCENARIO, own.TYPES[own.EPISODE])
        self.verdicts = participant.inbox(own.VERDICT, own.TYPES[own.VERDICT])

    def send(self, episode: int, job: Job) -> None:
        self.episode, self.job, self.began = episode, job, time.monotonic()
        zero = messages.time(0)
        self._scenarios.send(own.scenario(episode, zero, job.scenario, job.seed, job.record))

    def answered(self) -> bool:
        return bool(self.verdicts) and self.verdicts[-1].episode == self.episode


class GraphExecutor:
    """Publishes a scenario to each bridge that is free, and awaits the verdicts."""

    def __init__(self, participants: Sequence[Participant], run: Run, plan: Plan) -> None:
        self._run, self._limits = run, plan.campaign.limits
        # The bridge enforces the timeout. This is for a bridge that hangs.
        self._patience = plan.campaign.subject.timeout + 2 * START_SECONDS
        self._lanes = list(map(Lane, participants))[: plan.campaign.subject.max_workers()]
        self._episode = 0

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        free, busy = list(self._lanes), list[Lane]()
        for job in jobs:
            if refused := ruled_out(job, self._limits):
                yield refused
                continue
            self._episode += 1
            busy.append(free.pop(0))
            busy[-1].send(self._episode, job)
            if not free:
                yield self._finish(busy, free)
        while busy:
            yield self._finish(busy, free)

    def close(self) -> None:
        pass

    def _finish(self, busy: list[Lane], free: list[Lane]) -> Done:
        for lane in cycle(busy):
            if lane.participant.wait(lane.answered, SECONDS_FOR_EACH):
                break
            if time.monotonic() - lane.began > self._patience:
                raise CannotRunError(
                    f"the bridge gave no verdict on {own.VERDICT} in {self._patience:g} s. What "
                    "was recorded is kept; run the same command to resume."
                )
        busy.remove(lane)
        free.append(lane)
        outcome, recording = own.read_outcome(lane.verdicts.pop()), None
        if (path := self._run.recording_file(lane.episode)).exists():
            recording = pickle.loads(path.read_bytes())
            path.unlink()
        if lane.job.failure_only and outcome.verdict is not Verdict.FAIL:
            recording = None
        return Done(lane.job, outcome, time.monotonic() - lane.began, recording)


class Reporter:
    def __init__(self, participant: Participant, quiet: bool) -> None:
        self._sender = participant.sender(graph.PROGRESS, "cobot_test/msg/Progress")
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


def serve(participant: Participant, run: Run, plan: Plan) -> None:
    folder, reporter = folder_for(plan, run.out), Reporter(participant, run.quiet)
    plan = as_begun(plan, folder)
    with ExitStack() as joined:
        others = [joined.enter_context(closing(Participant("generator", d))) for d in run.others]
        executor = GraphExecutor([participant, *others], run, plan)
        run_plan(
            plan,
            folder,
            executor,
            report=False,
            retry_errors=run.retry_errors,
            on_progress=reporter,
        )
    if run.report:
        # Experiments are stored, so they are this node's. Workers run them much faster.
        with (
            locked(folder),
            closing(Store(folder, write=True)) as store,
            closing(ProcessPool(plan, run.workers)) as pool,
        ):
            add_causes_and_films(store, plan, pool)
    reporter.publish(finished=True)
    participant.wait(lambda: False)
