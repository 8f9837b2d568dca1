"""The local executor: worker processes that each keep their subject."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from multiprocessing.connection import wait
from typing import TypeVar

import cloudpickle

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError, CobotTestError, InputError
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import UNKNOWN_KEY
from cobot_test.execution.executor import Done, Job, Loss, cannot_send, lost, ruled_out, timed_out
from cobot_test.execution.worker import MEND, Build
from cobot_test.processes.children import describe_exit, start_module
from cobot_test.usercode.fresh_source import PACKAGE
from cobot_test.usercode.user_files import UserFiles, hash_file

# A subject may take this long to start, or its own timeout if that is longer.
START_SECONDS = 300.0
# Workers fill the cores, so their libraries should not start a thread per core each.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
MODEL_SUFFIXES = (".tflite", ".onnx", ".keras", ".h5")

Default = TypeVar("Default", int, None)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def most_workers(plan: Plan, asked: int | None, default: Default) -> int | Default:
    """How many scenarios may run at once, by the user's wish and the subject's own limit."""
    if asked is not None and asked < 1:
        raise InputError(f"workers: found {asked}. Use 1 or more.")
    wanted, limit = asked or default, plan.campaign.subject.max_workers()
    return min(wanted or limit, limit) if limit else wanted


def edited(name: str) -> InputError:
    return InputError(
        f"{name} has changed during the run, and old and new results must not mix. "
        "Undo the change and run the same command again, or choose another --out."
    )


class _Worker:
    def __init__(self, subject: bytes, plan: Plan) -> None:
        # With one hash seed, a set of words has the same order in every worker.
        environment = {**dict.fromkeys(THREAD_VARIABLES, "1"), "PYTHONHASHSEED": "0", **os.environ}
        self.child, self.connection = start_module("cobot_test.execution.worker", environment)
        self.ready = False
        self.job: Job | None = None
        self.build: Build | None = None
        self.deadline = math.inf
        with contextlib.suppress(OSError):  # a worker that has died shows when it is read
            self.connection.send([*sys.path, *map(str, (*plan.user_files.folders, PACKAGE.parent))])
            self.connection.send_bytes(subject)

    def send(self, message: Job | Build | None, timeout: float) -> None:
        self.deadline = time.monotonic() + timeout
        with contextlib.suppress(OSError):
            self.connection.send(message)

    def stop(self, grace: float = 0.0) -> int:
        status = self.child.stop(grace)
        self.connection.close()
        return status


class ProcessPool:
    """Starts workers as jobs need them, up to `workers` (default: one per core)."""

    def __init__(self, plan: Plan, workers: int | None = None) -> None:
        self._plan = plan
        self._size = most_workers(plan, workers, available_cores())
        self._timeout = plan.campaign.subject.timeout
        self._workers: list[_Worker] = []
        self._loaded: dict[str, str] = {}
        self._imported: dict[str, str] = {}
        try:
            self._subject = cloudpickle.dumps((plan.campaign.subject, plan.user_files))
        except Exception as error:
            raise cannot_send(error) from error

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        source = iter(jobs)
        finished: list[Done] = []
        try:
            while True:
                # Hand out work first, so that workers run while the caller stores results.
                while sum(w.job is not None for w in self._workers) < self._size:
                    if (job := next(source, None)) is None:
                        break
                    if refused := ruled_out(job, self._plan.campaign.limits):
                        yield refused
                    else:
                        self._assign(job)
                yield from finished
                if all(worker.job is None for worker in self._workers):
                    return
                finished = list(self._collect())
        finally:
            for worker in [w for w in self._workers if w.job is not None]:
                self._discard(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.send(None, 0.0)
        while self._workers:
            self._workers.pop().stop(grace=5.0)

    def _assign(self, job: Job) -> None:
        worker = next((w for w in self._workers if w.job is None), None)
        if worker is None:
            self._refuse_edits()
            worker = _Worker(self._subject, self._plan)
            self._workers.append(worker)
        worker.job = job
        if worker.build == Build(job.variant):
            self._start(worker, job)
        else:
            worker.build, worker.ready = Build(job.variant), False
            worker.send(worker.build, max(START_SECONDS, self._timeout))

    def _start(self, worker: _Worker, job: Job) -> None:
        """A subject gets the features in the campaign's order, however they were stored."""
        given = job.scenario.features
        ordered = {name: given[name] for name in self._plan.campaign.features if name in given}
        scenario = Scenario({**ordered, **given}, job.scenario.payload)
        worker.send(replace(job, scenario=scenario, variant=None), self._timeout)

    def _refuse_edits(self) -> None:
        """A worker that starts late, as after a timeout, must load what the first one did."""
        for name, digest in _hashes(self._plan.user_files).items():
            if self._loaded.setdefault(name, digest) != digest:
                raise edited(name)

    def _collect(self) -> Iterator[Done]:
        busy = [(w, w.job) for w in self._workers if w.job is not None]
        soonest = min(worker.deadline for worker, _ in busy) - time.monotonic()
        # Waking each second finds a dead worker whose own child still holds the socket open.
        readable = wait([worker.connection for worker, _ in busy], min(max(soonest, 0.0), 1.0))
        for worker, job in busy:
            try:
                if worker.connection in readable:
                    yield from self._read(worker, job)
                elif worker.child.process.poll() is not None:
                    raise EOFError
                elif time.monotonic() >= worker.deadline:
                    self._discard(worker)
                    if not worker.ready and job.variant is None:
                        raise CannotRunError(
                            "the subject did not start in time. Check that its module does not "
                            "wait for anything when imported, or raise subject.timeout."
                        )
                    yield timed_out(job, self._timeout)
            except (EOFError, ConnectionError):
                how = describe_exit(self._discard(worker, grace=1.0))
                starting = not worker.ready and job.variant is None
                yield lost(job, Loss.STARTING if starting else Loss.RUNNING, how)

    def _read(self, worker: _Worker, job: Job) -> Iterator[Done]:
        message = worker.connection.recv()
        if isinstance(message, CobotTestError):
            # A variant may fail to start for its values, but an unknown key is the user's slip.
            if worker.ready or job.variant is None or UNKNOWN_KEY in str(message):
                with self._plan.source.blamed("subject"):
                    raise message
            self._discard(worker, grace=1.0)
            why = str(message).removesuffix(f". {MEND}")
            yield Done(job, Outcome.error("system", why.rstrip(".")))
        elif message is None:
            worker.ready = True
            self._start(worker, job)
        else:
            worker.job, worker.deadline = None, math.inf
            for name, digest in message.imported.items():
                if self._imported.setdefault(name, digest) != digest:
                    raise edited(name)
            # The subject may have changed its copy of the job.
            yield replace(message, job=job, imported=self._imported)

    def _discard(self, worker: _Worker, grace: float = 0.0) -> int:
        self._workers.remove(worker)
        return worker.stop(grace)


def _hashes(user_files: UserFiles) -> dict[str, str]:
    """Of the user's modules and models. Other files that settings name may be logs."""
    files = {name: path for name, path in dict(user_files.found.files).items() if path.is_file()}
    hashes = {
        name: hash_file(path) for name, path in files.items() if path.suffix in MODEL_SUFFIXES
    }
    for reference in tuple(user_files.found.references):
        hashes |= user_files.hash_code(reference)
    return hashes | user_files.hash_modules(dict(user_files.found.modules))
