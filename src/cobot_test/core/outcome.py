"""What running a scenario gives."""

import json
import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum
from numbers import Real
from typing import Any, Literal

import numpy as np

from cobot_test.core.scenario import Scenario, Value

Blame = Literal["harness", "system"]


class Verdict(StrEnum):
    FAIL = "fail"
    FALSE_FAIL = "false_fail"
    PASS = "pass"
    INVALID = "invalid"
    ERROR = "error"

    @property
    def judged(self) -> bool:
        """Whether the scenario ran to a result, and so has a margin."""
        return self not in (Verdict.INVALID, Verdict.ERROR)

    @property
    def passed(self) -> bool:
        """Whether the scenario ran and nothing failed. A safe stop counts."""
        return self in (Verdict.PASS, Verdict.FALSE_FAIL)


@dataclass(frozen=True)
class Outcome:
    """A verdict, a margin and named measures.

    Attributes:
        margin: finite, below 0 exactly for `fail`; None for `invalid` and `error`.
        measures: further numbers, flags or words about the run; None where one has no value.
        reason: why, for `invalid` and `error`; for others, anything that broke on the way.
        mechanism: how a failure came about, where the subject can tell.
        vacuous: the run put nothing to the test, so its pass is no evidence.
        wall_clock: a timeout or real-time pacing touched the run, so it may not repeat.
        log: the subject's own short record of the run. It is stored, but is in no table.
        crashed_before: how the system crashed, exited or hung in an earlier try of this test.
    """

    verdict: Verdict
    margin: float | None = None
    measures: Mapping[str, Value | None] = field(default_factory=dict)
    reason: str = ""
    mechanism: str = ""
    vacuous: bool = False
    wall_clock: bool = False
    log: str = field(default="", repr=False)
    crashed_before: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        verdict = Verdict(self.verdict)
        margin = None if self.margin is None else _margin(self.margin)
        if not verdict.judged:
            if margin is not None:
                raise ValueError(f"an outcome '{verdict}' has no margin, but {margin} was given")
        elif margin is None or not math.isfinite(margin):
            raise ValueError(f"the margin is {margin}; it must be a finite number")
        elif (margin < 0) != (verdict is Verdict.FAIL):
            raise ValueError(
                f"the verdict '{verdict}' contradicts the margin {margin}; "
                "the margin must be below 0 exactly for 'fail'"
            )
        plain = {
            "verdict": verdict,
            "margin": margin,
            "measures": {sys.intern(_text(k)): _measure(k, v) for k, v in self.measures.items()},
            "reason": _text(self.reason),
            "mechanism": _text(self.mechanism),
            "vacuous": _flag("vacuous", self.vacuous),
            "wall_clock": _flag("wall_clock", self.wall_clock),
            "log": _text(self.log),
            "crashed_before": _text(self.crashed_before),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_margin(cls, margin: float, **details: Any) -> "Outcome":
        """A `fail` if the margin is below 0, else a `pass`."""
        margin = _margin(margin)
        return cls(Verdict.FAIL if margin < 0 else Verdict.PASS, margin, **details)

    @classmethod
    def error(cls, blame: Blame, reason: str, **details: Any) -> "Outcome":
        """No verdict was reached. The reason begins with who broke."""
        return cls(Verdict.ERROR, reason=f"{blame}: {reason}", **details)

    @property
    def crash(self) -> str:
        """How the system crashed, exited or hung in this test, on any try; empty if it did not."""
        broke = self.verdict is Verdict.ERROR and self.reason.startswith("system:")
        return self.crashed_before or (self.reason if broke else "")

    def after_crash(self, crash: str) -> "Outcome":
        """This outcome, of a test in which the system had crashed on an earlier try."""
        if self.crashed_before or not crash:
            return self
        reason = "; ".join(filter(None, (self.reason, f"{crash}, on an earlier try")))
        return replace(self, reason=reason, crashed_before=crash)

    def to_json(self) -> str:
        optional = ("log", "crashed_before")
        fields = {k: v for k, v in vars(self).items() if v or k not in optional}
        return json.dumps(fields, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Outcome":
        return cls(**json.loads(text))


def count_verdicts(outcomes: Iterable[Outcome]) -> dict[str, int]:
    verdicts = [outcome.verdict for outcome in outcomes]
    return {str(verdict): verdicts.count(verdict) for verdict in Verdict}


def as_number(value: Any) -> float | None:
    """A real number, or an array's only one, as a float. None for anything else.

    A flag could mean "safe" or "failed", and as a number both it and its opposite would pass.
    """
    if getattr(value, "shape", None) in ((), (1,)):
        if np.ma.is_masked(value):  # as the least of no readings is; its hidden value is 0
            return math.nan
        value = value.item() if hasattr(value, "item") else np.asarray(value).item()
    if isinstance(value, bool | Enum) or not isinstance(value, Real):
        return None
    try:
        return float(value) + 0.0  # no negative zero
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def _margin(value: Any) -> float:
    if (number := as_number(value)) is None:
        raise ValueError(f"the margin is a {type(value).__name__}; it must be a finite number")
    return number


def _flag(name: str, value: Any) -> bool:
    if isinstance(value, str | bytes):  # "false" would count as true
        raise ValueError(f"'{name}' is the text {value!r}; it must be True or False")
    return bool(value)


def _text(value: object) -> str:
    """Text that any file can hold: an undecodable byte from a file name becomes an escape."""
    return str(value).encode(errors="backslashreplace").decode()


def _measure(name: str, value: Any) -> Value | None:
    """As a built-in type: only the worker can import a class of the user's own."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = None if np.ma.is_masked(value) else value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, int):
        return int(value) if abs(value) <= sys.float_info.max else None
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    raise ValueError(
        f"the measure '{name}' is a {type(value).__name__}; use a number, flag or text"
    )


@dataclass(frozen=True)
class Trial:
    """A scenario with its outcome, as a strategy learns of it.

    `objective` is what the campaign minimises: the margin, or the chosen measure. It is infinite
    where the outcome has none.
    """

    scenario: Scenario
    outcome: Outcome
    objective: float
