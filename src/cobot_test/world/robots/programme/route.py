"""From a programme's steps to the pieces of its path."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import SettingError
from cobot_test.world.poses import rotation
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.postures import postures
from cobot_test.world.robots.programme.lines import Joints, Line, straight_line
from cobot_test.world.robots.programme.pieces import Piece, blended, dwell, joint_move, steady
from cobot_test.world.robots.programme_settings import Programme, Step

MOST_POSTURES = 8  # that are tried for a programme which begins with a place
Directions = tuple[Vector, ...]


class _StuckError(Exception):
    """The arm cannot follow the line of the step numbered `step`."""

    def __init__(self, step: int, directions: Directions) -> None:
        self.step, self.directions = step, directions


def step_error(number: int, key: str, problem: str) -> SettingError:
    return SettingError(("programme", "steps", number, key), f"in step {number + 1}, {problem}")


@dataclass(frozen=True)
class Route:
    """`down` and `posture` are the robot's `pointing` and `posture`."""

    arm: Kinematics
    programme: Programme
    doors: Mapping[str, float]
    down: bool
    posture: Joints | None

    def pieces(self) -> tuple[list[Piece], list[str]]:
        """With notes on where the arm does not do just as it is told."""
        stuck: list[_StuckError] = []
        starts = self._starts()
        for lenient in (False, True):
            for start in starts:
                try:
                    return self._follow(start, lenient)
                except _StuckError as error:
                    stuck.insert(0, error)
        raise self._refusal(max(stuck, key=lambda error: error.step))

    @property
    def _first(self) -> int:
        return next(n for n, step in enumerate(self.programme.steps) if step.moves)

    def _starts(self) -> list[Array]:
        steps = self.programme.steps
        first = steps[self._first]
        if first.at is None:
            return [np.array(first.joints)]
        directions = _stated(first)
        if directions is None:
            directions = ((0.0, 0.0, -1.0),) if self.down else ()
        taught = [step.joints for step in steps if step.joints is not None]
        near = self.posture or (taught[-1 if self.programme.repeat else 0] if taught else None)
        nearest = near and self.arm.solve(np.array(first.at), np.array(near), _rows(directions))
        starts = [] if nearest is None else [np.array(nearest)]
        if self.posture is None:
            others = _postures(self.arm, first.at, directions)
            starts += sorted(others, key=lambda joints: math.dist(joints, near)) if near else others
        if not starts:
            raise self._refusal(_StuckError(self._first, directions))
        return starts[:MOST_POSTURES]

    def _follow(self, start: Array, lenient: bool) -> tuple[list[Piece], list[str]]:
        """If `lenient`, the tool may tilt and the way home curve, where nothing else will do."""
        steps, first, repeat = self.programme.steps, self._first, self.programme.repeat
        order = [*range(first + 1, len(steps)), *range(first + 1)] if repeat else range(len(steps))
        pieces: list[Piece] = []
        notes: list[str] = []
        here = start
        for number in order:
            step = steps[number]
            if not step.moves:
                given = getattr(step, step.kind)
                seconds = self.doors[given] if isinstance(given, str) else given
                pieces.append(dwell(number, step.kind, here, seconds))
            elif step.joints is not None:
                pieces += joint_move(number, here, np.array(step.joints), step.speed or 0.0)
            elif number == first:
                pieces += self._home(here, start, lenient, notes)
            else:
                pieces += self._line(number, here, lenient, notes)
            here = pieces[-1].joints[-1] if pieces else start
        radii = [steps[piece.step].blend or 0.0 for piece in pieces]
        if pieces and not repeat:
            radii[-1] = 0.0
        pieces = blended(self.arm, pieces, radii)
        if first:  # the cycle begins with the first step, though that is no move
            pieces.sort(key=lambda piece: piece.step)
        return pieces or [dwell(first, "wait", start, 1.0)], notes

    def _line(self, number: int, here: Array, lenient: bool, notes: list[str]) -> list[Piece]:
        step = self.programme.steps[number]
        stated = _stated(step)
        if stated is not None:
            choices = [stated]
        elif self.down:
            kept = _directions(self.arm.tool(here))
            choices = [kept, kept[:1], *([()] if lenient else [])]
        else:
            choices = [()]
        for directions in choices:
            if line := straight_line(self.arm, tuple(here), step.at, directions):
                if not directions and len(choices) > 1:
                    notes.append(
                        f"In step {number + 1} the tool tilts, as the arm cannot keep it as it was."
                    )
                return _along(number, step, line)
        raise _StuckError(number, choices[-1])

    def _home(self, here: Array, start: Array, lenient: bool, notes: list[str]) -> list[Piece]:
        if np.abs(here - start).max() < 1e-6:
            return []
        number, pose = self._first, self.arm.tool(start)
        step = self.programme.steps[number]
        for count in (2, 1, 0):
            aim = _directions(pose)[:count]
            line = straight_line(self.arm, tuple(here), step.at, aim, tuple(start))
            if line and line.length > 1e-4:
                return _along(number, step, line)
        if not lenient:
            raise _StuckError(-1, ())
        there = self.arm.tool(here)[:, 3]
        if math.dist(there, pose[:, 3]) > 1e-4:
            notes.append(f"No straight line leads back to step {number + 1}, so a joint move does.")
        ways = np.linspace(here, start, 20)
        fastest = max(self.arm.motion(joints, start - here)[1][-1] for joints in ways)
        leading = float(np.abs(start - here).max())
        return joint_move(
            number, here, start, min(1.0, (step.speed or 0.0) * leading / max(fastest, 1e-9))
        )

    def _refusal(self, stuck: _StuckError) -> SettingError:
        target = self.programme.steps[stuck.step].at or (0.0, 0.0, 0.0)
        place = f"({', '.join(f'{value:.4g}' for value in target)})"
        if not _postures(self.arm, target, ()):
            problem = f"the arm cannot reach {place}. Move it, or the robot."
        elif not _postures(self.arm, target, stuck.directions):
            problem = (
                f"the arm cannot reach {place} with its tool turned that way. Move it, or give "
                "the step another 'rpy' or 'pointing', such as 'pointing: any'."
            )
        elif stuck.step == self._first:
            problem = f"the arm cannot get to {place} from 'posture'. Change that, or remove it."
        else:
            problem = (
                f"the straight line to {place} leaves the arm's reach or a joint's range, or would "
                "flip the arm through a singularity. Add a step before it, or use 'joints'."
            )
        return step_error(stuck.step, "at", problem)


def _along(number: int, step: Step, line: Line) -> list[Piece]:
    return steady(number, "at", line.joints, line.length / (step.speed or 0.0))


def _stated(step: Step) -> Directions | None:
    if step.rpy is not None:
        roll, pitch, yaw = map(math.radians, step.rpy)
        return _directions(rotation((roll, pitch, yaw)))
    if isinstance(step.pointing, tuple):
        x, y, z = (value / math.hypot(*step.pointing) for value in step.pointing)
        return ((x, y, z),)
    return {None: None, "down": ((0.0, 0.0, -1.0),), "any": ()}[step.pointing]


def _directions(pose: Array) -> Directions:
    return tuple(pose[:, 2].tolist()), tuple(pose[:, 0].tolist())


def _rows(directions: Directions) -> Array:
    return np.array(directions, dtype=float).reshape(-1, 3)


@lru_cache(maxsize=32)
def _postures(arm: Kinematics, target: Vector, directions: Directions) -> list[Array]:
    return postures(arm, np.array(target), _rows(directions))
