"""Running a failure again with one thing changed, to learn which part is at fault.

The outcome of such a run says what became of that very failure: a `fail` that it is still there,
a pass that it is gone, and a vacuous pass that the changed run no longer tests the system.
"""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario

KEY = "intervention"

T = TypeVar("T")


class Part(StrEnum):
    PLACEMENT = "sensor placement"
    DETECTOR = "detector"
    TRACKING = "tracking"
    STOP_LOGIC = "stop logic"
    LATENCY = "latency"
    BRAKING = "braking"
    UNKNOWN = "not established"


@dataclass(frozen=True)
class Suspect:
    """A change to try, and what follows if it removes the failure.

    Failures with the same `part` and `change` are one cause, so neither `change` nor
    `circumstance` should hold a number of the single test.

    Attributes:
        settings: the change as JSON, for the subject's own `run_changed`.
    """

    part: Part
    circumstance: str
    change: str = ""
    advice: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)


class Diagnosis(NamedTuple):
    """The explanations that held, the likeliest first, and what happened in whole sentences.

    `details` are phrases with a gap, such as ``beside {}``, and what fills it in this failure. A
    cause's circumstance gains those that its failures share. A suspect's may hold such a phrase.
    """

    suspects: Sequence[Suspect]
    account: str = ""
    details: Mapping[str, str] = {}


# It yields suspects, and is sent the outcome of the failure under the change of each.
Inquiry = Generator[Sequence[Suspect], list[Outcome], T]


@runtime_checkable
class Diagnoses(Protocol):
    """A spec whose subject `Intervenes`."""

    def diagnose(self, scenario: Scenario, failure: Outcome) -> Inquiry[Diagnosis]: ...


@runtime_checkable
class Intervenes(Protocol):
    def run_changed(self, scenario: Scenario, seed: int, settings: Mapping[str, Any]) -> Outcome:
        """As `run`, under the `settings` of a suspect."""


class Intervention(NamedTuple):
    """`repeat` only tells apart runs that are otherwise the same."""

    scenario: Scenario
    seed: int
    settings: Mapping[str, Any]
    repeat: int = 0

    def packed(self) -> Scenario:
        """As a scenario, which any executor can carry and a result folder can store."""
        content = {"payload": self.scenario.payload, "seed": self.seed, "repeat": self.repeat}
        return Scenario(self.scenario.features, {KEY: {**content, "settings": self.settings}})

    @classmethod
    def within(cls, scenario: Scenario) -> "Intervention | None":
        if not (isinstance(scenario.payload, dict) and KEY in scenario.payload):
            return None
        content = scenario.payload[KEY]
        original = Scenario(scenario.features, content["payload"])
        return cls(original, content["seed"], content["settings"], content["repeat"])


def removed(outcome: Outcome) -> bool:
    return outcome.verdict.passed and not outcome.vacuous


def confirmed(suspects: Sequence[Suspect]) -> Inquiry[list[Suspect]]:
    """Those whose change removes the failure, the one that leaves the most margin first."""
    outcomes = (yield suspects) if suspects else []
    held = [(s, o.margin or 0.0) for s, o in zip(suspects, outcomes, strict=True) if removed(o)]
    return [suspect for suspect, margin in sorted(held, key=lambda pair: -round(pair[1], 1))]


def first_confirmed(suspects: Sequence[Suspect]) -> Inquiry[list[Suspect]]:
    """Tries one after another, until a change removes the failure."""
    for suspect in suspects:
        if held := (yield from confirmed([suspect])):
            return held
    return []
