"""A person partway through their script: where they are, their posture, and their moves so far.

Every movement is tested against the fixtures before it is made. A posture is left by undoing the
movements that led to it, which are known to be clear.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.people import gait, journeys
from cobot_test.world.people.journeys import Trip
from cobot_test.world.people.postures import SHARES, WAYS
from cobot_test.world.people.skeleton import CHEST
from cobot_test.world.people.stage import Load, Posed, Stage
from cobot_test.world.people.stance import bones_of
from cobot_test.world.people.timeline import Move

SLOWEST, SHORTEST = 0.8, 0.35  # the least peak speed in m/s, and seconds, of a movement
_FLAT = [0, 1, 3]  # a place's x, y and heading


class Movement(NamedTuple):
    """Stances from one posture to the next. Only those with a name are ever taken to be equal."""

    name: str
    rows: Array


class StuckError(Exception):
    """They began on the floor, where there is no room to get up."""


class Actor:
    """`doing` and `speed` are those of the action in hand."""

    def __init__(self, stage: Stage, place: Array, speed: float) -> None:
        self.stage, self.figure, self.place = stage, stage.figure, place
        self.doing, self.speed = "standing", speed
        self.moves: list[Move] = []
        self.made: list[Movement] = []  # since they last stood
        self._crawled: list[Trip] = []

    @property
    def stance(self) -> Array:
        return self.made[-1].rows[-1] if self.made else self.figure.stand

    @property
    def bones(self) -> Array:
        """As they are now, as a set of one."""
        if self.moves:
            return self.moves[-1].bones[-1:]
        return self.stage.pose(self.stance[None], self.place).bones

    def movements(self, posture: str) -> list[Movement]:
        way = WAYS[posture]
        return [Movement(name, self.figure.movement(way[: n + 1])) for n, name in enumerate(way)]

    def hold(self, seconds: float) -> None:
        self.add(np.array([seconds]), self.bones)

    def add(self, times: Array, bones: Array) -> None:
        load = self.stage.load
        self.moves.append(Move(self.doing, times, bones, load.pose if load else None))

    def make(self, posed: Posed) -> None:
        """One movement, whose fastest part speeds up and slows down as half a sine wave."""
        if len(posed.bones) > 1:
            gone = np.r_[0.0, np.cumsum(posed.travel() + 1e-9)]
            peak = min(max(1.25 * self.speed, SLOWEST), journeys.FASTEST)
            seconds = max(math.pi / 2 * gone[-1] / peak, SHORTEST)
            self.add(seconds / math.pi * np.arccos(1 - 2 * gone / gone[-1]), posed.bones)

    def extend(self, rows: Array) -> None:
        """Makes a movement that is known to be clear."""
        self.make(self.stage.pose(rows, self.place))
        self.made.append(Movement("", rows))

    def change(self, movements: Sequence[Movement]) -> bool:
        """Takes the posture that these lead to from standing, if there is room on the spot."""
        kept = 0
        for made, wanted in zip(self.made, movements, strict=False):
            if not made.name or made.name != wanted.name:
                break
            kept += 1
        stage = replace(self.stage, load=None)
        rows = [m.rows[::-1] for m in self.made[kept:][::-1]] + [m.rows for m in movements[kept:]]
        posed = [stage.pose(each, self.place) for each in rows]
        if any(each.blocked[1:].any() for each in posed):
            return False
        if posed:
            self.stage = stage
        # Leaving a posture counts as part of the action that it was taken for.
        doing, undone = self.doing, len(self.made) - kept
        for number, each in enumerate(posed):
            self.doing = self.moves[-1].doing if self.moves and number < undone else doing
            self.make(each)
        self.doing, self.made = doing, list(movements)
        return True

    def assume(self, movements: Sequence[Movement], load: Load | None = None) -> bool:
        """Takes a posture, after a step or a turn if need be, or else as much of it as fits."""
        if load or not (movements and self.change(movements)):
            self.rise()
            if not movements:
                return True
            laden = replace(self.stage, load=load)
            there = journeys.room_for(laden, self.place, [each.rows for each in movements])
            if there is None or not (self.shuffle(there) and self.change(movements)):
                rows = np.vstack([each.rows for each in movements])
                self.extend(rows[: max(self.stage.pose(rows, self.place).clear, 1)])
                return False
            self.stage = laden
        return True

    def take_box(self, size: Vector) -> bool:
        stance, centre = self.figure.carrying(size)
        chest = bones_of(stance[None], self.figure.skeleton.offsets)[0, CHEST]
        pose = chest[:, :3].T @ np.column_stack([np.eye(3), centre - chest[:, 3]])
        rows = self.figure.stand + SHARES * (stance - self.figure.stand)
        return self.assume([Movement("carry", rows)], Load(size, pose))

    def rise(self) -> None:
        """Stands up. Someone who has crawled under something first backs out."""
        if self.made:
            room = not self._crawled or self.stage.routes.free(self.place[:2])
            if not (room and self.change([])):
                self._back_out()
            spot, routes = self.place[:2], self.stage.routes
            if not routes.free(spot):
                self.shuffle(
                    self.stage.place(routes.nearest(spot, routes.room(spot)), self.place[3])
                )
        self._crawled = []

    def travel(self, trip: Trip | None) -> bool:
        if trip is None or not trip.clear:
            return False
        self.add(trip.times, trip.posed.bones)
        self.place = trip.end
        return True

    def walk(self, route: Array, final: float | None = None) -> None:
        turn = 0.0 if final is None else math.remainder(final - self.place[3], math.tau)
        if np.ptp(route, axis=0).max() > 0.02 or abs(turn) > 0.01:
            self.travel(
                journeys.walk(self.stage, self.stance, self.place, route, self.speed, final)
            )

    def shuffle(self, place: Array, turn: float | None = None) -> bool:
        """A few steps in any direction. `turn` is the angle, if it is not the shortest."""
        rows = gait.shuffle(self.place[_FLAT], place[_FLAT], turn)
        if np.ptp(rows, axis=0).max() < 1e-3:
            return True
        return self.travel(journeys.step(self.stage, self.stance, rows, self.speed))

    def crawl(self, trip: Trip | None) -> None:
        if trip and self.travel(trip):
            self._crawled.append(trip)

    def _back_out(self) -> None:
        down = self.movements("crawl")
        if not self.change(down):
            raise StuckError
        up, doing = np.vstack([each.rows for each in down]), self.doing
        self.doing = "crawling"
        for times, stances, posed in reversed(self._crawled):
            for row in range(len(times) - 1 - gait.ROWS, -1, -gait.ROWS):
                place = stances[row, :4]
                if row and not self.stage.routes.free(place[:2]):
                    continue
                halt = self.stage.pose(stances[row] + SHARES * (up[-1] - stances[row]), place)
                if not (halt.blocked.any() or self.stage.pose(up, place).blocked.any()):
                    self.add(times[-1] - times[row:][::-1], posed.bones[row:][::-1].copy())
                    self.make(halt)
                    self.place, self.doing = place, doing
                    self.change([])
                    return
            self.add(times[-1] - times[::-1], posed.bones[::-1].copy())
        raise StuckError
