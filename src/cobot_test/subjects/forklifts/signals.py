"""What a forklift's controller is told, and what it can answer."""

from dataclasses import dataclass
from typing import Protocol

WAIT = "wait"
ACTIONS = ("start", "go_left", "go_right", "retry", "switch", "holdup", "finish")
MOVES = {"go_left": -1, "go_right": 1}


@dataclass(frozen=True)
class Side:
    """The segment next to a forklift, as far as it can tell.

    Attributes:
        blocked: the obstacle sensor reports a forklift or the end of the lane there.
        oncoming: a forklift there was heard to say that it wants this one's segment.
    """

    blocked: bool
    oncoming: bool


@dataclass(frozen=True)
class View:
    """Segments count from 1, on the left."""

    segment: int
    left: Side
    right: Side


class Controller(Protocol):
    """One forklift's, built for each test as ``Controller(start, target, **options)``."""

    def heading(self, segment: int) -> int:
        """What its radio says there: -1 or 1 if it wants the segment on that side, or else 0."""

    def act(self, view: View) -> str:
        """One of `ACTIONS`, or ``wait`` to do nothing and look again."""
