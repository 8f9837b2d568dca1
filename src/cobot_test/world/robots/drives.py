"""The arm's own controller: it turns a system's command into joint velocities for one tick.

Whatever is commanded, no joint exceeds its speed limit, and the fastest link speeds up and
brakes at the arm's `deceleration`.
"""

import math

import numpy as np
from numba import njit

from cobot_test.core.arrays import Array
from cobot_test.subjects.cell.path import plan_legs
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.cell.task import Task
from cobot_test.world.paper_scene import Scene
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.work import Drive
from cobot_test.world.signals import Command, DriveCommand, GuardCommand

PROFILE_STEP = 0.005  # s; finer than any tick, so that the motion does not depend on the tick
DRIFT_GAIN = 2.0  # 1/s, pulling the arm back onto its path
SETTLED = 2e-4  # m; closer than this to its target, a driven arm rests


def build_drive(cell: CellSettings, role: str, task: Task) -> Drive:
    if role == "guard":
        return ProgrammeDrive(cell.scene, task, cell.robot.deceleration, cell.tick)
    return ServoDrive(cell.scene, cell.robot.deceleration, cell.tick)


class ProgrammeDrive:
    """With a guard: the cell runs its programme, at the share of speed that the guard allows."""

    def __init__(self, scene: Scene, task: Task, deceleration: float, tick: float) -> None:
        self._legs = plan_legs(scene)
        self._task = task
        self._deceleration = deceleration
        self._tick = tick
        self._scale = 0.0
        self._leg = 0
        self._way = self._speed = 0.0

    def obey(self, command: Command | None, time: float, positions: Array) -> None:
        self._scale = command.scale if isinstance(command, GuardCommand) else 0.0

    def velocities(self, time: float, positions: Array) -> Array | None:
        leg = self._legs[self._leg]
        if self._way >= leg.length:
            if self._task.goal <= self._leg + 1:
                return None
            self._leg, self._way = self._leg + 1, 0.0
            leg = self._legs[self._leg]
        wanted = min(self._task.speed, leg.top_speed) * self._scale * self._task.started
        if wanted == 0.0 and self._speed == 0.0:
            return None
        rate = self._deceleration / leg.leverage
        self._way, self._speed, velocities = _follow(
            leg.joints, leg.length, self._way, self._speed, wanted, rate, self._tick, positions
        )
        return velocities

    def is_stop(self, command: Command, positions: Array) -> bool:
        return isinstance(command, GuardCommand) and command.scale == 0.0


@njit(cache=True)
def _joint_at(joints: Array, j: int, share: float) -> float:
    place = share * (len(joints) - 1)
    i = min(int(place), len(joints) - 2)
    return joints[i, j] + (place - i) * (joints[i + 1, j] - joints[i, j])


@njit(cache=True)
def _follow(
    joints: Array,
    length: float,
    way: float,
    speed: float,
    wanted: float,
    rate: float,
    tick: float,
    positions: Array,
) -> tuple[float, float, Array]:
    """One tick of a trapezoidal profile that stops at the end of the line."""
    before = way
    steps = math.ceil(tick / PROFILE_STEP - 1e-9)
    step = tick / steps
    for _ in range(steps):
        allowed = min(wanted, math.sqrt(2 * rate * (length - way)))
        following = min(max(allowed, speed - rate * step), speed + rate * step)
        way, speed = way + (speed + following) / 2 * step, following
        if way >= length:
            way, speed = length, 0.0
    velocities = np.empty(len(positions))
    for j in range(len(positions)):
        start = _joint_at(joints, j, before / length)
        travel = _joint_at(joints, j, way / length) - start
        velocities[j] = travel / tick + DRIFT_GAIN * (start - positions[j])
    return way, speed, velocities


class ServoDrive:
    """With a driver: the arm follows the driver's velocities, positions or trajectory."""

    def __init__(self, scene: Scene, deceleration: float, tick: float) -> None:
        self._kinematics = Kinematics(scene.robot, scene.payload_radius)
        self._limits = np.array([joint.max_speed for joint in scene.robot.joints])
        self._deceleration = deceleration
        self._tick = tick
        self._present = np.zeros(len(self._limits))
        self._wanted = self._present
        self._times: Array | None = None
        self._points = np.empty((0, len(self._limits)))

    def obey(self, command: Command | None, time: float, positions: Array) -> None:
        self._wanted, self._times = np.zeros(len(positions)), None
        if not isinstance(command, DriveCommand):
            return
        if command.velocities is not None:
            self._wanted = command.velocities
        elif command.positions is not None:
            self._points = np.atleast_2d(command.positions)
            self._times = time + (np.zeros(1) if command.times is None else command.times)
            if self._times[0] > time:  # a trajectory starts from where the arm is
                self._times = np.append(time, self._times)
                self._points = np.vstack([positions, self._points])

    def velocities(self, time: float, positions: Array) -> Array | None:
        wanted = self._wanted if self._times is None else self._track(self._times, time, positions)
        change = wanted / max(1.0, np.max(np.abs(wanted) / self._limits)) - self._present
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
            np.array([np.interp(moment, times, column) for column in self._points.T])
            for moment in (time, time + self._tick)
        )
        wanted = (then - now) / self._tick
        gap = self._fastest(positions, now - positions)
        if gap > SETTLED:  # close the gap no faster than the arm can brake again
            closing = min(0.7 * gap / self._tick, math.sqrt(self._deceleration * gap))
            wanted += (now - positions) * closing / gap
        return wanted

    def _fastest(self, positions: Array, velocities: Array) -> float:
        return float(self._kinematics.motion(positions, velocities)[1].max())
