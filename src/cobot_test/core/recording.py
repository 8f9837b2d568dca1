"""How a subject shows one run, in terms that a report can use for any subject."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Panel:
    """Signals that share an axis. None marks a moment at which a signal has no value."""

    title: str
    unit: str
    signals: Mapping[str, Sequence[float | None]]


@dataclass(frozen=True)
class Timeline:
    """Signals over simulation time (s), and named moments such as the start of a hazard."""

    times: Sequence[float]
    panels: Sequence[Panel]
    events: Mapping[str, float]


class Recording(Protocol):
    def frames(self) -> Iterator[tuple["Image", float]]:
        """The pictures of an animation, each with the seconds for which to show it."""

    def timeline(self) -> Timeline: ...
