"""The two drivers that ship: one knows the road, and one sees it through a network."""

import math
from pathlib import Path

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.models.runtimes import open_runtime
from cobot_test.subjects.road.footprint import REACH, locate
from cobot_test.subjects.road.geometry import curvatures_of, stations_of
from cobot_test.subjects.road.settings import MAX_PIXELS
from cobot_test.subjects.road.signals import MAX_ACCELERATION, Briefing, Controls, Observation

SPEED_GAIN = 2.0  # 1/s
CORNERING, BRAKING = 6.5, 5.0  # m/s², which the map driver plans for
LOOK_AHEAD, LOOK_SECONDS = 3.0, 0.6
LEAST_THROTTLE = 0.3  # m/s²
MODEL_SHAPE = "It must take float RGB [1, height, width, 3] and give one steering angle."


def pursue(
    lane: Array, stations: Array, station: float, pose: tuple[float, float, float], speed: float
) -> float:
    """Pure pursuit: the curvature of the arc that meets the lane's middle a little way ahead."""
    goal = station + LOOK_AHEAD + LOOK_SECONDS * speed
    index = min(int(stations.searchsorted(goal)), len(stations) - 1)
    (x0, y0), (x1, y1) = lane[index - 1 : index + 1].tolist()
    share = (goal - stations[index - 1]) / max(stations[index] - stations[index - 1], 1e-9)
    dx, dy = x0 + share * (x1 - x0) - pose[0], y0 + share * (y1 - y0) - pose[1]
    return 2 * (dy * math.cos(pose[2]) - dx * math.sin(pose[2])) / max(dx * dx + dy * dy, 1e-9)


class MapDriver:
    """Follows the lane, slows for its bends, and eases the throttle in them.

    It plans braking and cornering apart, though they share the tyres, and does not know the grip.
    """

    def reset(self, briefing: Briefing) -> None:
        assert briefing.lane is not None
        self._briefing, self._lane = briefing, briefing.lane
        self._stations = stations_of(briefing.lane)
        self._station = 0.0
        bends = np.maximum(np.abs(curvatures_of(briefing.lane)), 1e-9)
        squares = np.minimum(CORNERING / bends, briefing.speed_limit**2)
        run_up = 2 * BRAKING * self._stations
        self._speeds = np.sqrt(np.minimum.accumulate((squares + run_up)[::-1])[::-1] - run_up)

    def step(self, observation: Observation) -> Controls:
        pose, speed, stations = observation.pose, observation.speed, self._stations
        assert pose is not None
        reach = REACH + speed * self._briefing.tick
        self._station = locate(self._lane, stations, pose[0], pose[1], self._station, reach)[0]
        curvature = pursue(self._lane, stations, self._station, pose, speed)
        wanted = self._speeds[min(int(stations.searchsorted(self._station)), len(stations) - 1)]
        steering = math.atan(self._briefing.wheelbase * curvature)
        spare = max(1 - abs(curvature) * speed**2 / CORNERING, 0.0)
        throttle = LEAST_THROTTLE + MAX_ACCELERATION * spare
        return Controls(steering, min(SPEED_GAIN * (wanted - speed), throttle))


class CameraDriver:
    """Steers by a network from RGB in 0..1 to an angle, and holds the speed limit."""

    def __init__(self, model: Path) -> None:
        self._network = open_runtime(model)
        ports = self._network.inputs
        shape = ports[0].shape if len(ports) == 1 and ports[0].dtype == np.float32 else ()
        if len(shape) != 4 or shape[3] != 3 or not all(n and n <= MAX_PIXELS for n in shape[1:]):
            found = ", ".join(f"{port.dtype} {list(port.shape)}" for port in ports)
            raise InputError(f"{model} takes {found}. {MODEL_SHAPE}")
        self.frame_size = width, height = shape[2] or 0, shape[1] or 0
        blank = np.zeros((1, height, width, 3), np.float32)
        if (count := sum(output.size for output in self._network(blank))) != 1:
            raise InputError(f"{model} gives {count} numbers. {MODEL_SHAPE}")

    def reset(self, briefing: Briefing) -> None:
        self._speed_limit = briefing.speed_limit

    def step(self, observation: Observation) -> Controls:
        assert observation.frame is not None
        scaled = np.multiply(observation.frame[None], 1 / 255, dtype=np.float32)
        steering = self._network(scaled)[0].item()
        return Controls(steering, SPEED_GAIN * (self._speed_limit - observation.speed))
