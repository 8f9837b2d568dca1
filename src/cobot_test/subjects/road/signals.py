"""What passes between the simulator, the driver and the oracle. SI units; left is positive."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array

Frame = NDArray[np.uint8]  # RGB, (height, width, 3)

GRAVITY = 9.81
CAR_LENGTH = 4.6
CAR_WIDTH = 1.85
WHEELBASE = 2.7
MAX_STEERING = 0.6
MAX_ACCELERATION = 3.5


class CarState(NamedTuple):
    """The middle of the car's footprint, and the angle of its front wheels.

    `sliding` says that an axle has lost its grip. It only names a failure, and decides none.
    """

    x: float
    y: float
    heading: float
    speed: float = 0.0
    steering: float = 0.0
    sliding: bool = False


class Controls(NamedTuple):
    """The wanted angle of the front wheels, and the wanted acceleration; below 0 it brakes."""

    steering: float
    acceleration: float


@dataclass(frozen=True, eq=False)
class Briefing:
    """What a driver is told at the start. `lane` is the lane's middle, if it may know the map."""

    speed_limit: float
    tick: float
    seed: int
    lane: Array | None
    wheelbase: float = WHEELBASE


class Observation(NamedTuple):
    """`pose` is x, y and heading. It and `frame` are None unless the driver has that sensor."""

    time: float
    speed: float
    pose: tuple[float, float, float] | None
    frame: Frame | None


@dataclass(frozen=True, eq=False)
class Course:
    """What a simulator sets up: a road 8 m wide along `nodes`, and the car at rest at `start`."""

    nodes: Array
    start: CarState
    grip: float
    light: float
    seed: int


class Driver(Protocol):
    def reset(self, briefing: Briefing) -> None:
        """Forgets the last test."""

    def step(self, observation: Observation) -> Controls | None:
        """The controls for the next tick. None keeps the last."""


class CarSimulator(Protocol):
    """It may also have ``frame()``, which then replaces the built-in camera, and ``close()``."""

    def reset(self, course: Course) -> None:
        """Builds the road, and puts the car at its start."""

    def step(self, controls: Controls, seconds: float) -> CarState:
        """Advances by one tick."""
