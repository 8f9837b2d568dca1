"""The arm's own controller: it turns a system's command into joint velocities for one tick.

Whatever is commanded, no joint exceeds its range or its speed limit, and the fastest link speeds
up and brakes at the arm's `deceleration`.
"""

import math

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.spline import Spline
from cobot_test.world.signals import Command, DriveCommand

PROFILE_STEP = 0.005  # s; finer than any tick, so that the motion does not depend on the tick
DRIFT_GAIN = 2.0  # 1/s, pulling the arm back onto its path
SETTLED = 2e-4  # m; closer than this to its target, a driven arm rests


class ServoDrive:
    """With a driver: the arm follows the driver's velocities, positions or trajectory."""

    def __init__(self, arm: Kinematics, deceleration: float, tick: float) -> None:
        self._arm, self._fastest, self._limits = arm, arm.fastest, arm.max_speeds
        self._ranged = bool(np.isfinite([arm.lower, arm.upper]).any())
        self._deceleration = deceleration
        self._tick = tick
        self._present = np.zeros(len(self._limits))
        self._wanted = self._present
        self._times: Array | None = None
        self._points = np.empty((0, len(self._limits)))
        self._spline: Spline | None = None
        self._in_force = False

    def obey(self, command: Command | None, time: float, positions: Array) -> None:
        if isinstance(command, DriveCommand) and command.carries_on and self._in_force:
            return
        self._wanted, self._times = np.zeros(len(positions)), None
        self._in_force = command is not None
        if not isinstance(command, DriveCommand):
            return
        if command.velocities is not None:
            self._wanted = command.velocities
        elif command.positions is not None:
            self._points = np.atleast_2d(command.positions)
            self._times = time + (np.zeros(1) if command.times is None else command.times)
            self._spline = None
            if command.derivatives is not None:
                states = np.concatenate([self._points[None], command.derivatives])
                self._spline = Spline(self._times, states, time, positions, self._present)
            if self._times[0] > time:  # a trajectory starts from where the arm is
                self._times = np.append(time, self._times)
                self._points = np.vstack([positions, self._points])

    def velocities(self, time: float, positions: Array) -> Array | None:
        wanted = self._wanted if self._times is None else self._track(self._times, time, positions)
        wanted = wanted / max(1.0, np.max(np.abs(wanted) / self._limits))
        change = (self._in_range(wanted, positions) if self._ranged else wanted) - self._present
        if change.any():
            excess = self._fastest(positions, change) / (self._deceleration * self._tick)
            self._present = self._present + change / max(1.0, excess)
        return self._present if self._present.any() else None

    def is_stop(self, command: Command, positions: Array) -> bool:
        if not isinstance(command, DriveCommand):
            return False
        if command.positions is None:
            return not np.any(command.velocities)
        last = np.atleast_2d(command.positions)[-1]
        repeated = self._times is not None and np.array_equal(last, self._points[-1])
        return self._fastest(positions, last - positions) < SETTLED * (10 if repeated else 1)

    def _track(self, times: Array, time: float, positions: Array) -> Array:
        now, then = (
            self._spline.at(moment)
            if self._spline
            else np.array([np.interp(moment, times, column) for column in self._points.T])
            for moment in (time, time + self._tick)
        )
        wanted = (then - now) / self._tick
        gap = self._fastest(positions, now - positions)
        if gap > SETTLED:  # close the gap no faster than the arm can brake again
            closing = min(0.7 * gap / self._tick, math.sqrt(self._deceleration * gap))
            wanted += (now - positions) * closing / gap
        return wanted

    def _in_range(self, wanted: Array, positions: Array) -> Array:
        """Slows the joints that could otherwise not stop before the ends of their ranges."""
        speed = max(self._fastest(positions, wanted), self._fastest(positions, self._present))
        room = np.where(wanted > 0, self._arm.upper - positions, positions - self._arm.lower)
        allowed = np.where(room > SETTLED, room, 0.0) / (speed / self._deceleration + self._tick)
        return np.clip(wanted, -allowed, allowed)
