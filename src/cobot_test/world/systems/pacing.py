"""How simulation time relates to the wall clock, for a system that runs in other processes."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.settings import Positive, Whole
from cobot_test.world.signals import Command, Sensors
from cobot_test.world.systems.system import System, SystemSpec

# The share of an episode's answers that a busy machine may make late, before the system is blamed.
SLOW_BY_CHANCE = 0.25


class FellBehindError(Exception):
    """The simulator has not kept up with the wall clock, so the episode shows nothing."""


class PacedSpec(SystemSpec):
    """In `lockstep` the simulator waits for each answer; in `realtime` it follows the wall clock.

    Attributes:
        repeats: how often a failure in real time is run again.
        max_lag: the seconds by which a frame in real time may be late.
        allow_slow: gates trust `latency`, however slowly the system answers on this machine.
    """

    pacing: Literal["lockstep", "realtime"] = "lockstep"
    repeats: Annotated[Whole, Field(ge=0, le=100)] = 3
    max_lag: Positive = 0.1
    allow_slow: bool = False

    @classmethod
    def _with_implied(cls, given: dict[str, Any]) -> dict[str, Any]:
        """In real time the system's own delay acts, and a declared one comes on top of it."""
        return {"latency": 0.0} | given if given.get("pacing") == "realtime" else given

    def repeatable(self) -> bool:
        return self.pacing == "lockstep"

    def doubt(self, outcome: Outcome) -> str:
        share = float(outcome.measures.get("slow_share") or 0)
        if self.allow_slow or share <= SLOW_BY_CHANCE:
            return ""
        return (
            f"{share:.0%} of the system's answers took longer than its declared latency of "
            f"{self.latency:g} s. Raise subject.system.latency; or, if the real computer is that "
            "fast, set subject.system.allow_slow"
        )

    def warnings(self, outcomes: Sequence[Outcome]) -> list[str]:
        def column(name: str) -> list[float]:
            return [float(v) for o in outcomes if (v := o.measures.get(name)) is not None]

        warnings = []
        if slow := column("slow_response"):
            warnings.append(
                f"In {len(slow)} of {len(outcomes)} scenarios the system took longer to answer "
                f"than its declared latency of {self.latency:g} s (at worst {max(slow):.3g} s), "
                "so their verdicts flatter it. Raise subject.system.latency, or make it faster."
            )
        repeats, recurred = sum(column("repeats")), sum(column("recurred"))
        if recurred < repeats:
            warnings.append(
                f"Failures recurred in only {recurred:g} of {repeats:g} repeats, so a pass in "
                "real time may be luck too. results.csv has the count for each failure."
            )
        return warnings


class Lockstep:
    """One episode in frozen time. It must not hide slow inference, so answers are timed."""

    def __init__(self, spec: PacedSpec, system: System) -> None:
        self._latency = spec.latency
        self._system = system
        self._seconds: list[float] = []

    def step(self, sensors: Sensors) -> Command | None:
        began = time.monotonic()
        command = self._system.step(sensors)
        self._seconds.append(time.monotonic() - began)
        return command

    def mark(self, outcome: Outcome) -> Outcome:
        """The time is kept only where it is too long, so that other rows repeat exactly."""
        slow = [seconds for seconds in self._seconds if seconds > self._latency]
        measures = {
            **outcome.measures,
            "slow_response": max(slow, default=None),
            "slow_share": len(slow) / len(self._seconds) if slow else None,
        }
        return replace(outcome, measures=measures, wall_clock=outcome.wall_clock or bool(slow))


class Realtime:
    """One episode in which each frame is shown when the wall clock gets to its stamp."""

    def __init__(self, spec: PacedSpec, system: System) -> None:
        self._max_lag = spec.max_lag
        self._system = system
        self._began: float | None = None

    def step(self, sensors: Sensors) -> Command | None:
        if self._began is None:
            self._began = time.monotonic() - sensors.stamp
        due = self._began + sensors.stamp
        time.sleep(max(0.0, due - time.monotonic()))
        if (lag := time.monotonic() - due) > self._max_lag:
            raise FellBehindError(
                f"the simulator fell {lag:.3g} s behind the wall clock, at {sensors.stamp:.2f} s; "
                "use fewer workers or a smaller camera, or raise subject.system.max_lag"
            )
        return self._system.step(sensors)

    def mark(self, outcome: Outcome) -> Outcome:
        return replace(outcome, wall_clock=True)


PACES: dict[str, type[Lockstep | Realtime]] = {"lockstep": Lockstep, "realtime": Realtime}


def with_recurrence(failure: Outcome, repeats: Sequence[Outcome]) -> Outcome:
    """A failure stays one however its repeats end. Those without a verdict are not counted."""
    counts = {
        "repeats": sum(outcome.verdict.judged for outcome in repeats),
        "recurred": sum(outcome.verdict is Verdict.FAIL for outcome in repeats),
    }
    return replace(failure, measures={**failure.measures, **counts})
