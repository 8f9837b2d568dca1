"""The samples of a drive that are stored with its outcome, as CSV text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cobot_test.subjects.road.oracle import CarMoment

SECONDS_BETWEEN = 0.2
# The header is this format's version: a reader finds its columns by name.
_ROW = "%.3f,%.2f,%.2f,%.3f,%.2f,%.4f,%.4f,%.2f,%.3f,%.4f,%d"


class Sample(NamedTuple):
    """`critical` is 1 at the moment of failure, or else of the least margin."""

    time: float
    x: float
    y: float
    heading: float
    speed: float
    steering: float
    wanted_steering: float
    acceleration: float
    offset: float
    outside: float
    critical: float


def write_log(moments: Sequence["CarMoment"], critical: int, tick: float) -> str:
    """The first, last, critical and worst moments are always among the samples."""
    worst = max(range(len(moments)), key=lambda index: moments[index].outside)
    regular = range(0, len(moments), max(round(SECONDS_BETWEEN / tick), 1))
    lines = [",".join(Sample._fields)]
    for index in sorted({*regular, critical, worst, len(moments) - 1}):
        time, car, controls, _, offset, outside = moments[index]
        lines.append(_ROW % (time, *car[:5], *controls, offset, outside, index == critical))
    return "\n".join(lines)


def read_log(log: str) -> list[Sample]:
    header, *lines = log.split("\n")
    rows = (dict(zip(header.split(","), line.split(","), strict=True)) for line in lines)
    return [Sample(*(float(row[name]) for name in Sample._fields)) for row in rows]
