"""A recorded joint trajectory, as the pieces of a path."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator

from cobot_test.core.arrays import Array
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.programme.pieces import Piece, dwell, joint_move
from cobot_test.world.robots.programme_settings import USUAL_SPEEDS

SPACING = 0.02  # s between the points of the path
NOISE = 5e-4  # m of a link's travel that may be an encoder's noise
PAUSE = 0.25  # s without more travel than that, which mean that the arm stands still
GOAL_EVERY = 25  # points; a driver is led along the recording from goal to goal


@dataclass(frozen=True, eq=False)
class Trajectory:
    """`times` rise from 0, and `joints` has a row for each."""

    times: Array
    joints: Array
    notes: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        rounded = np.round(np.column_stack([self.times, self.joints]), 6) + 0.0
        return hashlib.sha256(rounded.tobytes()).hexdigest()


def replayed(arm: Kinematics, recording: Trajectory, repeat: bool) -> tuple[list[Piece], list[str]]:
    """A curve through the samples that overshoots none of them, with notes on it."""
    times, joints = _thinned(arm, recording)
    still = np.abs(np.diff(joints, axis=0)).max(axis=1) == 0
    closed = repeat and arm.fastest(joints[0], joints[-1] - joints[0]) < 4 * NOISE
    if closed:
        joints[np.flatnonzero(~still).max(initial=-1) + 1 :] = joints[0]
        still = np.abs(np.diff(joints, axis=0)).max(axis=1) == 0
    curve, pieces = PchipInterpolator(times, joints), []
    for first, last in pairwise([0, *(np.flatnonzero(np.diff(still)) + 1), len(still)]):
        seconds = times[last] - times[first]
        if still[first]:
            pieces.append(dwell(0, "wait", joints[first], seconds))
            continue
        clock = np.linspace(times[first], times[last], math.ceil(seconds / SPACING) + 2)
        for n in range(0, len(clock) - 1, GOAL_EVERY):
            moments = clock[n : n + GOAL_EVERY + 1]
            stops = bool(moments[-1] == clock[-1])
            pieces.append(Piece(0, "recorded", curve(moments), moments - moments[0], stops))
    notes = list(recording.notes)
    if closed and pieces[0].moves and pieces[-1].moves:
        pieces[-1] = replace(pieces[-1], stops=False)
    elif repeat and not closed:
        pieces += joint_move(0, joints[-1], joints[0], USUAL_SPEEDS["joints"])
        notes.append(
            "The recording does not end where it began, so a joint move at "
            f"{USUAL_SPEEDS['joints']:g} rad/s leads back. 'repeat: false' leaves that out."
        )
    return pieces, notes


def _thinned(arm: Kinematics, recording: Trajectory) -> tuple[Array, Array]:
    """Without the samples that come too close on the last, and with each pause exactly still."""
    times, joints = recording.times.tolist(), recording.joints
    kept, seen = [(times[0], joints[0])], times[0]
    for n in range(1, len(times)):
        last = n + 1 == len(times)
        if times[n] - seen < 0.9 * SPACING and not last:
            continue
        since, held = kept[-1]
        moved = arm.fastest(held, joints[n] - held) >= NOISE
        if moved and seen - since >= PAUSE:
            kept.append((seen, held))
        if moved or last:
            kept.append((times[n], joints[n] if moved else held))
        seen = times[n]
    return np.array([time for time, _ in kept]), np.array([row for _, row in kept])
