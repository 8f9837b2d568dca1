"""How fast the arm goes along its path.

The path is measured by the travel of whichever link is fastest. So the speed along it is the
fastest link's, and braking along it at a constant rate is just what a safety zone assumes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.programme.pieces import Piece

NEAR_A_STOP = 0.25 ** np.arange(1, 5)  # shares of an interval at which points are added
CORNER = 0.5  # rad; where the path turns more at one point, its points are too far apart to tell
CORNER_RADIUS = 0.001  # m that it is then taken to turn on


class Timing(NamedTuple):
    """For each point of the path. From one to the next, the speed changes evenly in time.

    Attributes:
        ways: the fastest link's travel since the first point.
        ends: the number of each piece's last point.
        limited: the pieces on which a joint's speed limit slows the arm.
    """

    joints: Array
    times: Array
    ways: Array
    speeds: Array
    ends: NDArray[np.int64]
    limited: list[int]


def time_path(arm: Kinematics, pieces: list[Piece], acceleration: float) -> Timing:
    """`acceleration` bounds speeding up, slowing down and turning. The path is taken as closed."""
    parts = [_points(piece, pieces[n - 1].stops) for n, piece in enumerate(pieces)]
    joints = np.vstack([parts[0][0][:1], *(points[1:] for points, _ in parts)])
    asked = np.concatenate([seconds for _, seconds in parts])
    counts = [len(seconds) for _, seconds in parts]
    ends, moving = np.cumsum(counts), np.repeat([piece.moves for piece in pieces], counts)
    steps = np.diff(joints, axis=0) * moving[:, None]
    lengths = np.array(list(map(arm.fastest, joints[:-1] + steps / 2, steps)))
    lengths = np.maximum(lengths, 1e-12) * moving
    least = np.maximum((np.abs(steps) / arm.max_speeds).max(axis=1), 1e-15)
    seconds = np.maximum(asked, least)

    # From here on, each value is for the point at the end of the interval with its number.
    ceiling = (lengths + np.roll(lengths, -1)) / (seconds + np.roll(seconds, -1))
    ceiling = np.minimum(ceiling, np.minimum(lengths / least, np.roll(lengths / least, -1)))
    bends = _bends(arm, joints[1:], steps, lengths)
    squares = np.minimum(ceiling**2, acceleration / np.maximum(bends, 1e-9))
    squares[ends[[piece.stops for piece in pieces]] - 1] = 0.0
    speeds = np.sqrt(_reachable(squares, 2 * acceleration * lengths))
    speeds = np.append(speeds[-1], speeds)
    taken = np.where(moving, 2 * lengths / np.maximum(speeds[:-1] + speeds[1:], 1e-12), asked)
    owners = np.repeat(np.arange(len(pieces)), counts)
    limited = sorted(set(owners[moving & (least > 1.01 * asked)].tolist()))
    return Timing(joints, _running(taken), _running(lengths), speeds, ends, limited)


def _running(values: Array) -> Array:
    return np.append(0.0, np.cumsum(values))


def _points(piece: Piece, from_rest: bool) -> tuple[Array, Array]:
    """Joint positions, and the seconds between them.

    A slow move is at its speed long before its second point, so there are more next to a stop.
    """
    given = np.arange(len(piece.clock), dtype=float)
    places = [given]
    if piece.moves:
        places += [NEAR_A_STOP] * from_rest + [given[-1] - NEAR_A_STOP] * piece.stops
    at = np.sort(np.concatenate(places))
    joints = np.column_stack([np.interp(at, given, joint) for joint in piece.joints.T])
    return joints, np.diff(np.interp(at, given, piece.clock))


def _bends(arm: Kinematics, joints: Array, steps: Array, lengths: Array) -> Array:
    """The acceleration that the path's turning asks of the fastest link, at 1 m/s along it."""
    sizes = np.linalg.norm(steps, axis=1, keepdims=True)
    headings = steps / np.maximum(sizes, 1e-15)
    turns = np.roll(headings, -1, axis=0) - headings
    corners = np.linalg.norm(turns, axis=1) > CORNER
    both = np.maximum(lengths + np.roll(lengths, -1), 1e-12)[:, None]
    turns *= 2 * (sizes + np.roll(sizes, -1, axis=0)) / both**2
    bends = np.zeros(len(joints))
    for n in np.flatnonzero(np.abs(turns).max(axis=1) > 1e-3):
        bends[n] = arm.fastest(joints[n], turns[n])
    return np.maximum(bends, corners / CORNER_RADIUS)


def _reachable(squares: Array, gains: Array) -> Array:
    """The highest squared speeds under `squares` that differ by at most `gains`, round a loop."""
    count = len(squares)
    around, gained = np.tile(squares, 3), np.cumsum(np.tile(gains, 3))
    speeding = np.minimum.accumulate(around - gained) + gained
    braking = np.minimum.accumulate((around + gained)[::-1])[::-1] - gained
    return np.clip(np.minimum(speeding, braking)[count:-count], 0.0, squares)
