"""The pieces that a programme's path is made of, and the blends between them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from cobot_test.core.arrays import Array
from cobot_test.world.robots.kinematics import Kinematics

JOINT_SPACING = 0.01  # rad or m between the points of a joint move
NO_MOVE = 1e-7  # rad or m
BLEND_POINTS = 21  # in each half of a blend


@dataclass(frozen=True, eq=False)
class Piece:
    """Joint positions, and when the programme would be at each if it needed no time to speed up.

    Attributes:
        step: the number of the step that it belongs to, from 0.
        kind: that of the step, or ``recorded``.
        stops: the arm comes to rest at its end.
    """

    step: int
    kind: str
    joints: Array
    clock: Array
    stops: bool = True

    @property
    def moves(self) -> bool:
        return self.kind in ("joints", "at", "recorded")


def dwell(step: int, kind: str, joints: Array, seconds: float) -> Piece:
    return Piece(step, kind, np.array([joints, joints]), np.array([0.0, seconds]))


def steady(step: int, kind: str, joints: Array, seconds: float) -> list[Piece]:
    """A move through points that are equally far apart in time; none if it goes nowhere."""
    if np.abs(joints - joints[0]).max() < NO_MOVE:
        return []
    return [Piece(step, kind, joints, np.linspace(0.0, seconds, len(joints)))]


def joint_move(step: int, start: Array, end: Array, speed: float) -> list[Piece]:
    leading = float(np.abs(end - start).max())
    joints = np.linspace(start, end, math.ceil(leading / JOINT_SPACING) + 2)
    return steady(step, "joints", joints, leading / speed)


def blended(arm: Kinematics, pieces: list[Piece], radii: list[float]) -> list[Piece]:
    """Rounds the corner after each piece that has a radius. After the last comes the first.

    Within the radius one move fades out as the next fades in, which between two straight lines
    gives a parabola. A blend takes at most half of either move.
    """
    whole, pieces = pieces, list(pieces)
    for n, radius in enumerate(radii):
        after = (n + 1) % len(pieces)
        if radius and after != n and whole[n].moves and whole[after].moves:
            arriving = whole[n].joints[::-1], whole[n].clock[-1] - whole[n].clock[::-1]
            leaving = whole[after].joints, whole[after].clock
            seconds = _within(arm, radius, *arriving), _within(arm, radius, *leaving)
            pieces[n], pieces[after] = _round(arm, pieces[n], pieces[after], *seconds)
    return pieces


def _within(arm: Kinematics, radius: float, joints: Array, clock: Array) -> float:
    """The time that a move spends within `radius` of its first point."""
    corner, near = arm.tool(joints[0])[:, 3], 0.0
    for n in range(1, len(joints) // 2 + 1):
        far = math.dist(arm.tool(joints[n])[:, 3], corner)
        if far > radius:
            return min(float(np.interp(radius, (near, far), clock[n - 1 : n + 1])), clock[-1] / 2)
        near = far
    return float(clock[-1] / 2)


def _round(
    arm: Kinematics, first: Piece, second: Piece, before: float, after: float
) -> tuple[Piece, Piece]:
    """Each of the two gets half of the blend."""
    share = np.linspace(0.0, 1.0, 2 * BLEND_POINTS - 1)
    left, done = before * (1 - share) ** 2, after * share**2
    begins = first.clock[-1] - before
    fading, rising = (CubicSpline(piece.clock, piece.joints) for piece in (first, second))
    joints = fading(first.clock[-1] - left) + rising(done) - second.joints[0]
    joints, clock = np.clip(joints, arm.lower, arm.upper), before - left + done
    middle = BLEND_POINTS - 1
    # Points that all but coincide with the blend's ends would look like sharp corners.
    kept = first.clock < begins - before / BLEND_POINTS
    rest = second.clock > after + after / BLEND_POINTS
    arriving = replace(
        first,
        joints=np.vstack([first.joints[kept], joints[: middle + 1]]),
        clock=np.append(first.clock[kept], begins + clock[: middle + 1]),
        stops=False,
    )
    leaving = replace(
        second,
        joints=np.vstack([joints[middle:], second.joints[rest]]),
        clock=np.append(clock[middle:], second.clock[rest] + before) - clock[middle],
    )
    return arriving, leaving
