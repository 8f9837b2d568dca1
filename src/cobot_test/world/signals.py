"""What passes between the cell and a system under test. SI units; the world's z points up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Colour, Depth


@dataclass(frozen=True, eq=False)
class Order:
    """What the cell asks of a driver: once `start` is true, go to the goal at this tool speed."""

    start: bool
    goal: Array
    goal_joints: Array
    speed: float


@dataclass(frozen=True, eq=False)
class CameraReading:
    """`colour` or `depth` is None where the camera has no such stream.

    Attributes:
        stamp: when it was taken, in seconds since the episode began.
        colour: RGB, shape (height, width, 3), first row at the top.
        depth: metres along the optical axis, registered to `colour`; NaN for no reading.
        pose: of the optical frame in the world at that moment, as a 3×4 matrix.
    """

    stamp: float
    colour: Colour | None
    depth: Depth | None
    pose: Array


@dataclass(frozen=True, eq=False)
class ScanReading:
    """One sweep of a laser scanner.

    Attributes:
        ranges: metres; infinite for no echo.
        angles: radians anticlockwise from the scanner's `yaw`.
        pose: of the scanner in the world, with x along the angle 0 and z square to the sweep.
    """

    stamp: float
    ranges: Array
    angles: Array
    pose: Array


@dataclass(frozen=True, eq=False)
class CurtainReading:
    """`blocked` says of each beam of a light curtain whether it is broken."""

    stamp: float
    blocked: NDArray[np.bool_]


Reading = CameraReading | ScanReading | CurtainReading


def first_images(readings: Mapping[str, Reading]) -> tuple[Colour, Depth]:
    """The first camera's. One that it lacks is black or unread; with no camera both are empty."""
    for reading in readings.values():
        if isinstance(reading, CameraReading):
            colour, depth = reading.colour, reading.depth
            if colour is None or depth is None:
                image = depth if colour is None else colour
                black, unread = _blank(() if image is None else image.shape[:2])
                return black if colour is None else colour, unread if depth is None else depth
            return colour, depth
    return _blank((0, 0))


@lru_cache(maxsize=2)
def _blank(shape: tuple[int, ...]) -> tuple[Colour, Depth]:
    return np.zeros((*shape, 3), np.uint8), np.full(shape, np.nan, np.float32)


@dataclass(frozen=True, eq=False)
class Sensors:
    """Each sensor's latest reading, and the joint state of the present moment.

    Attributes:
        stamp: seconds since the episode began.
        colour, depth: those of the first camera, as ``first_images`` gives them.
        order: for a driver; None for a guard.
        readings: by the sensor's name. The same object comes again until there is a new one.
    """

    stamp: float
    colour: Colour
    depth: Depth
    joint_positions: Array
    joint_velocities: Array
    order: Order | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Detections:
    """Where a perception believes people to be, as capsules in the world frame.

    `capsules` has shape (n, 7): two end points and a radius. `stamp` is that of the frame.
    """

    stamp: float
    capsules: Array


@dataclass(frozen=True, eq=False)
class GuardCommand:
    """A guard's answer: the share of its speed at which the arm may move. 0 stops it.

    `reason` and `detections` are optional. They serve only to explain a failure.
    """

    stamp: float
    scale: float
    reason: str = ""
    detections: Detections | None = None


@dataclass(frozen=True, eq=False)
class DriveCommand:
    """A driver's answer: joint velocities, or joint positions, or a trajectory.

    A trajectory is `positions` of shape (points, joints) with `times`, in seconds from the moment
    at which the command takes effect. The arm goes straight from point to point, or along a spline
    if there are `derivatives`: the points' velocities, and then perhaps their accelerations, in the
    shape (1 or 2, points, joints). With `carries_on`, the command only repeats the one in force.
    """

    stamp: float
    velocities: Array | None = field(default=None, kw_only=True)
    positions: Array | None = field(default=None, kw_only=True)
    times: Array | None = field(default=None, kw_only=True)
    derivatives: Array | None = field(default=None, kw_only=True)
    carries_on: bool = field(default=False, kw_only=True)
    reason: str = ""
    detections: Detections | None = None


Command = GuardCommand | DriveCommand
