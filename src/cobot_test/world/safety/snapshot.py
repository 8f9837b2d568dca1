"""What the monitor learns of each tick."""

from typing import NamedTuple

from cobot_test.core.arrays import Array
from cobot_test.world.robots.work import Progress
from cobot_test.world.safety.oracle import Reading
from cobot_test.world.signals import Command
from cobot_test.world.workplace import Truth


class Answer(NamedTuple):
    """What the system said to its sensors. `detections` is None where it does not show them.

    `command` is kept only for recordings; the monitor does not need it.
    """

    stop: bool
    detections: Array | None
    command: Command | None = None


class Snapshot(NamedTuple):
    """One tick.

    Attributes:
        ended_by: what has ended the task, if anything has: ``robot``, ``person`` or ``programme``.
        answer: the system's answer to the tick before, if it gave one.
        fault: how the system has broken, if it has.
    """

    time: float
    truth: Truth
    progress: Progress
    ended_by: str
    answer: Answer | None
    fault: str


class Moment(NamedTuple):
    """`reading` is of the person who is deepest in the zone, with the nearest one's separation."""

    snapshot: Snapshot
    reading: Reading
