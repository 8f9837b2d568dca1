"""The executor interface: something that runs jobs on subjects, wherever those live."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Protocol

import cloudpickle

from cobot_test.campaign.constraints import Constraints
from cobot_test.core.errors import CobotTestError, InputError, describe
from cobot_test.core.outcome import Blame, Outcome, Verdict
from cobot_test.core.recording import Recording
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.interventions import Intervenes, Intervention
from cobot_test.subjects.subject import Recorder, Subject, SubjectSpec
from cobot_test.subjects.work import work_of


@dataclass(frozen=True)
class Job:
    """With `record`, a recording is wanted; with `failure_only` too, only that of a failure.

    The campaign's constraints do not bind a `preflight` job, which the subject has arranged.
    A job with a `variant` runs on the subject that `pickled_variant` made that of, in the same
    workers. If that subject cannot be built, the job is an `error`.
    """

    id: int
    scenario: Scenario
    seed: int
    record: bool = False
    failure_only: bool = False
    preflight: bool = False
    variant: bytes | None = field(default=None, repr=False)


def pickled_variant(spec: SubjectSpec) -> bytes:
    """A worker builds its subject anew whenever this changes, so keep such jobs together."""
    return cloudpickle.dumps(spec)


def cannot_send(error: Exception) -> InputError:
    """For a subject that could not be pickled."""
    return InputError(
        f"the subject cannot be sent to a worker process: {describe(error)}. "
        "Put it in a module, and name it as module:name."
    )


class Loss(Enum):
    """How a job lost its worker."""

    RUNNING = "the process that ran the system died"
    STARTING = "that process died before it was ready"
    NODE = "the machine or its connection went, which the system cannot bring about"


@dataclass(frozen=True)
class Done:
    """A finished job. `seconds` is wall time, which is no part of the outcome.

    `imported` has the hashes of the user's code that the executor's workers have run so far.
    """

    job: Job
    outcome: Outcome
    seconds: float = 0.0
    recording: Recording | None = None
    loss: Loss | None = None
    imported: Mapping[str, str] = field(default_factory=dict)


class Executor(Protocol):
    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        """Yields every job once, in any order. It takes a job only when it can start it.

        A job that loses its worker, or overruns the subject's timeout, is an `error`. If no
        subject can be built, it raises ``CobotTestError``. A job that is `ruled_out` reaches no
        subject. Callers use ``jobs.stream_jobs``, which tries a lost job again.
        """

    def close(self) -> None:
        """Ends every process that the executor started."""


def ruled_out(job: Job, constraints: Constraints) -> Done | None:
    """The result of a job that the constraints keep from running, or None."""
    refusal = None if job.preflight else constraints.refusal(job.scenario)
    return None if refusal is None else Done(job, refusal)


def execute(subject: Subject, job: Job) -> Done:
    """Runs one job here. Every executor's worker ends in this call."""
    start = time.perf_counter()
    recording = None
    try:
        if isinstance(subject, Intervenes) and (changed := Intervention.within(job.scenario)):
            outcome = subject.run_changed(changed.scenario, changed.seed, changed.settings)
        elif (reason := subject.check(job.scenario)) is not None:
            outcome = Outcome(Verdict.INVALID, reason=reason)
        elif job.record and isinstance(subject, Recorder):
            outcome, recording = subject.record(job.scenario, job.seed)
        else:
            outcome = subject.run(job.scenario, job.seed)
        if not isinstance(outcome, Outcome):
            outcome = Outcome.error("harness", f"the subject returned {type(outcome).__name__}")
        elif type(outcome) is not Outcome:  # only the worker can import the user's subclass
            outcome = Outcome(**{f.name: getattr(outcome, f.name) for f in fields(Outcome)})
    except CobotTestError:
        raise
    except Exception as error:  # noqa: BLE001 - one scenario must not end the campaign
        timed = isinstance(error, TimeoutError)  # a simulator that stalled
        outcome = Outcome.error("harness", describe(error), wall_clock=timed)
    if job.failure_only and outcome.verdict is not Verdict.FAIL:
        recording = None
    return Done(job, outcome, time.perf_counter() - start, recording)


def refuse_text_flags(outcome: Outcome, spec: object) -> None:
    """Any text, ``"false"`` included, would count as true."""
    work = work_of(spec)
    for name in (work.done, work.needless_stop, work.cut_short, *work.output):
        if isinstance(value := outcome.measures.get(name), str):
            raise InputError(
                f"the subject gave the measure '{name}' as the text {value!r}. "
                "Give a flag as True or False, and an amount as a number."
            )


def timed_out(job: Job, timeout: float) -> Done:
    reason = f"timed out after {timeout:g} s; raise subject.timeout if it needs longer"
    return Done(job, Outcome.error("system", reason, wall_clock=True), timeout)


def lost(job: Job, loss: Loss, how: str) -> Done:
    when = " while it started the subject" if loss is Loss.STARTING else ""
    # A SIGKILL may come from outside, but also from the system's watchdog or its use of memory.
    blame: Blame = "harness" if loss is Loss.NODE else "system"
    return Done(job, Outcome.error(blame, f"its worker {how}{when}"), loss=loss)
