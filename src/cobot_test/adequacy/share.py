"""The value of a coverage measure, and a group of measures as coverage.json holds them."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Share:
    """How many of the things to be covered were. Of nothing, nothing is covered."""

    covered: int
    total: int

    @classmethod
    def of(cls, flags: NDArray[np.bool_]) -> "Share":
        return cls(int(flags.sum()), flags.size)

    @property
    def share(self) -> float:
        return self.covered / self.total if self.total else 0.0


class Measure(TypedDict):
    share: float
    covered: int
    total: int
    meaning: str


@dataclass(frozen=True)
class Part:
    """Measures by name, the sections that go with them, and notes on what could not be measured."""

    measures: dict[str, Measure] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, value: Share, meaning: str) -> None:
        self.measures[name] = Measure(
            share=value.share, covered=value.covered, total=value.total, meaning=meaning
        )

    def __or__(self, other: "Part") -> "Part":
        measures, details = self.measures | other.measures, self.details | other.details
        return Part(measures, details, self.notes + other.notes)
