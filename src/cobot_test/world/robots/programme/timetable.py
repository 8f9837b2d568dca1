"""A programme as it runs when nothing slows it."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

from cobot_test.core.arrays import Array
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.programme.pieces import Piece
from cobot_test.world.robots.programme.timing import Timing
from cobot_test.world.scene.solid import Block


class Span(NamedTuple):
    """The time that a step takes. A recording is a single step, of many spans.

    Attributes:
        step: its number, from 0. The way home belongs to the first step that moves.
        kind: the step's key, such as ``at`` or ``wait``; or ``recorded``.
        moves: the arm does.
        goal: the joint positions at its end.
        speed: the tool's, on a straight line to the goal.
        carrying: the tool holds the part.
        openings: the share by which each door is open at its start.
        door: the one that it opens or closes.
    """

    step: int
    kind: str
    start: float
    end: float
    moves: bool
    goal: Array
    speed: float
    carrying: bool
    openings: Mapping[str, float]
    door: str = ""


class Timetable:
    """Times are seconds from the start of a cycle. If it repeats, they may lie in a later one.

    Attributes:
        arm: with room for the part.
        pieces: what it was timed from.
        path: the joint positions that it passes through, close together.
        times, speeds: when it is at each of those, and the fastest link's speed there.
        top_speed: of the fastest link.
        spans: in order. The last takes no time, and says how a cycle leaves part and doors.
        notes: where the arm does not do just as the programme says.
        digest: a hash of the recording that it follows, if it follows one.
    """

    def __init__(
        self,
        arm: Kinematics,
        pieces: list[Piece],
        timing: Timing,
        repeat: bool,
        spans: tuple[Span, ...] = (),
        part: Block | None = None,
        notes: tuple[str, ...] = (),
        digest: str = "",
    ) -> None:
        self.arm, self.spans, self.repeat, self.part = arm, spans, repeat, part
        self.pieces, self.notes, self.digest = pieces, notes, digest
        self.payload_radius = math.hypot(*part.size) / 2 if part else 0.0
        self.path, self.times, self.speeds = timing.joints, timing.times, timing.speeds
        self.cycle_seconds, self.length = float(timing.times[-1]), float(timing.ways[-1])
        self.top_speed = float(timing.speeds.max())
        # These are read many times in every tick, and one at a time a list is faster.
        self._times, self._ways, self._speeds = (
            values.tolist() for values in (timing.times, timing.ways, timing.speeds)
        )
        self._starts = [span.start for span in spans]

    def joints_at(self, time: float) -> Array:
        _, n, gone = self._locate(time)
        if gone <= 0:
            return self.path[n]
        share = gone / (self._ways[n + 1] - self._ways[n])
        return self.path[n] + share * (self.path[n + 1] - self.path[n])

    def way_at(self, time: float) -> float:
        """How far the fastest link has travelled."""
        cycles, n, gone = self._locate(time)
        return cycles * self.length + self._ways[n] + gone

    def time_at(self, way: float) -> float:
        """The last time at which `way_at` gives no more than this."""
        if self.length == 0 or (way >= self.length and not self.repeat):
            return math.inf
        cycles, way = divmod(way, self.length)
        n = bisect_right(self._ways, way) - 1
        gone, speed = way - self._ways[n], self._speeds[n]
        reached = math.sqrt(max(speed**2 + 2 * self._acceleration(n) * gone, 0.0))
        return (
            cycles * self.cycle_seconds + self._times[n] + (gone and 2 * gone / (speed + reached))
        )

    def span_at(self, time: float) -> Span:
        return self.spans[bisect_right(self._starts, self._in_cycle(time)[1]) - 1]

    def move_starts(self, since: float) -> tuple[float, ...]:
        """How long after `since` each move begins, for a whole cycle and more."""
        cycles = (0.0, self.cycle_seconds, 2 * self.cycle_seconds) if self.repeat else (0.0,)
        starts = (c + span.start - since for c in cycles for span in self.spans if span.moves)
        return tuple(start for start in starts if start >= 0)

    def openings_at(self, time: float) -> Mapping[str, float]:
        """While no door moves, it is the same object."""
        span = self.span_at(time)
        if not span.door:
            return span.openings
        share = (self._in_cycle(time)[1] - span.start) / (span.end - span.start)
        return {**span.openings, span.door: share if span.kind == "open" else 1 - share}

    def _in_cycle(self, time: float) -> tuple[float, float]:
        if self.repeat:
            return divmod(time, self.cycle_seconds)
        return 0.0, min(max(time, 0.0), self.cycle_seconds)

    def _locate(self, time: float) -> tuple[float, int, float]:
        """Whole cycles, the last point that was passed, and the travel since."""
        cycles, time = self._in_cycle(time)
        n = bisect_right(self._times, time) - 1
        since = time - self._times[n]
        if since == 0 or n + 1 == len(self._ways) or self._ways[n + 1] == self._ways[n]:
            return cycles, n, 0.0
        return cycles, n, since * (self._speeds[n] + self._acceleration(n) * since / 2)

    def _acceleration(self, n: int) -> float:
        return (self._speeds[n + 1] - self._speeds[n]) / (self._times[n + 1] - self._times[n])
