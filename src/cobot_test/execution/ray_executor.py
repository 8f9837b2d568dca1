"""The Ray executor: one actor per CPU of a cluster, each of which keeps its subject."""

import pickle
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from cobot_test.core.errors import CannotRunError, CobotTestError, describe
from cobot_test.execution import ray_worker
from cobot_test.execution.executor import Done, Job, Loss, lost
from cobot_test.execution.pool import START_SECONDS

CLOSE_SECONDS = 10.0
# Ray kills a dying actor's children, and with them the guardians that would clean up after it.
ACTOR_ENVIRONMENT = {"RAY_kill_child_processes_on_worker_exit": "false"}


@dataclass(eq=False)
class _Actor:
    """`awaited` is the answer that the actor owes: to its start, a ping, or its `job`."""

    handle: Any
    awaited: Any
    job: Job | None = None
    started: bool = False
    suspect: bool = False


class RayExecutor:
    """Starts actors as jobs need them, up to `workers` (default: the cluster's CPUs).

    This process must be connected to the cluster.
    """

    def __init__(self, bundle: ray_worker.Bundle, workers: int | None) -> None:
        self._bundle, self._workers = bundle, workers
        self._stored_bundle: Any = None
        self._actor_class: Any = None
        self._actors: list[_Actor] = []
        self._failed_starts = 0  # in a row

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        source = iter(jobs)
        # A job waits for whichever actor is free first: a new one may never get a CPU.
        waiting: deque[Job] = deque()
        finished: list[Done] = []
        size = 1
        worked = time.monotonic()
        try:
            while True:
                while len(waiting) + len(self._busy()) < size:
                    if (job := next(source, None)) is None:
                        break
                    waiting.append(job)
                    if size == 1:
                        size = self._size()
                self._hand_out(waiting)
                yield from finished
                if not waiting and not self._busy():
                    return
                if finished or self._busy():
                    worked = time.monotonic()
                elif time.monotonic() - worked > START_SECONDS:
                    raise CannotRunError(
                        f"the Ray cluster started no worker in {START_SECONDS:g} s. Check with "
                        "'ray status' that it has a free CPU, then run the same command again."
                    )
                finished = list(self._collect())
                if not finished:
                    size = self._size()  # nodes come and go
        finally:
            for actor in self._busy():
                self._discard(actor)

    def close(self) -> None:
        self._actor_class = self._stored_bundle = None
        if closing := [a.handle.close.remote() for a in self._actors if a.started]:
            ray.wait(closing, num_returns=len(closing), timeout=CLOSE_SECONDS)
        while self._actors:
            self._discard(self._actors[-1])

    def _size(self) -> int:
        if self._actor_class is None:
            ray.cloudpickle.register_pickle_by_value(ray_worker)
            self._stored_bundle = ray.put(self._bundle)
            self._actor_class = ray.remote(
                num_cpus=1,
                scheduling_strategy="SPREAD",
                runtime_env={"env_vars": ACTOR_ENVIRONMENT},
            )(ray_worker.Worker)
        return self._workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)

    def _busy(self) -> list[_Actor]:
        return [actor for actor in self._actors if actor.job is not None]

    def _hand_out(self, waiting: deque[Job]) -> None:
        for actor in self._actors:
            if actor.awaited is None and actor.suspect:
                actor.awaited, actor.suspect = actor.handle.ping.remote(), False
            elif actor.awaited is None and waiting:
                actor.job = waiting.popleft()
                actor.awaited = actor.handle.run.remote(pickle.dumps(actor.job))
        for _ in range(len(waiting) + len(self._busy()) - len(self._actors)):
            handle = self._actor_class.remote()
            self._actors.append(_Actor(handle, handle.start.remote(self._stored_bundle)))

    def _collect(self) -> Iterator[Done]:
        owing = {actor.awaited: actor for actor in self._actors if actor.awaited is not None}
        for answered in ray.wait(list(owing), timeout=1.0)[0]:
            actor = owing[answered]
            job, actor.job, actor.awaited = actor.job, None, None
            try:
                answer = ray.get(answered)
            except RayTaskError as error:
                self._discard(actor)
                raise _unfit(f"{type(error.cause).__name__}: {error.cause}") from error
            except RayError as error:
                self._discard(actor)
                self._failed_starts += not actor.started
                if self._failed_starts > len(self._actors) + 2:  # more than one lost node explains
                    raise _unfit(f"its workers die as they start: {describe(error)}") from error
                # Others may have died with it, and a second try must not be spent on them.
                for other in self._actors:
                    other.suspect = True
                if job is not None and isinstance(error, OutOfMemoryError):
                    yield lost(job, Loss.RUNNING, "was killed by Ray for lack of memory")
                elif job is not None:
                    yield lost(job, Loss.NODE, "was lost")
                continue
            if job is not None:
                yield replace(_done(answer), job=job)
            elif answer:
                self._discard(actor)
                raise _unfit(answer)
            if not actor.started:
                actor.started, self._failed_starts = True, 0

    def _discard(self, actor: _Actor) -> None:
        self._actors.remove(actor)
        with suppress(RayError):
            ray.kill(actor.handle)


def _done(answer: bytes) -> Done:
    done = pickle.loads(answer)
    if isinstance(done, CobotTestError):
        raise done
    return done


def _unfit(problem: str) -> CannotRunError:
    return CannotRunError(
        f"a Ray node cannot run this campaign: {problem.rstrip('.')}. Install on every node the "
        "libraries that are installed here, in the same versions."
    )
