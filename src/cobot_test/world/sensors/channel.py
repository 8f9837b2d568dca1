"""The way from a sensor to the system: when readings are taken, and what arrives of them."""

import math
import zlib
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.faults import (
    CameraConditions,
    CameraFaults,
    CurtainFaults,
    ScannerFaults,
)
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Scanner
from cobot_test.world.signals import CurtainReading, Reading

_EPSILON = 1e-7  # s; keeps sums of ticks from missing a moment that they equal
_NO_FAULTS = CameraConditions()
# Stored results were made with these streams of the first camera.
_FIRST_STREAMS = {"camera_noise": (), "dropped_frames": (1,), "depth_holes": (2,)}


class Channel:
    """One sensor during one episode.

    The reading at time 0 arrives at once and is never lost: the sensor was running before.

    Args:
        name: the sensor's. It keeps the random streams of sensors apart.
        conditions: they act only on a camera.
        first: whether it is the workplace's first camera.
        tick: a period within a thousandth of a whole number of ticks counts as that number.
    """

    def __init__(
        self,
        sensor: Sensor,
        seed: int,
        name: str = "",
        conditions: CameraConditions = _NO_FAULTS,
        first: bool = False,
        tick: float | None = None,
    ) -> None:
        def streams(fault: str) -> np.random.Generator:
            if first and fault in _FIRST_STREAMS:
                return np.random.default_rng([seed, *_FIRST_STREAMS[fault]])
            return np.random.default_rng([seed, 3, zlib.crc32(f"{name}.{fault}".encode())])

        shares = {"dropped": sensor.dropped}
        self._faults: Any
        if isinstance(sensor, Camera):
            self._faults = CameraFaults(sensor, conditions, streams, first)
            shares["dropped_frames"] = conditions.dropped_frames
        elif isinstance(sensor, Scanner):
            self._faults = ScannerFaults(sensor, streams)
        else:
            self._faults = CurtainFaults(sensor, streams)
        self._losses = [(share, streams(fault)) for fault, share in shares.items() if share]
        self._period = 1 / sensor.rate
        if tick and math.isclose(round(self._period / tick) * tick, self._period, rel_tol=1e-3):
            self._period = round(self._period / tick) * tick
        self._delay = sensor.delay
        self._dead, self._frozen = sensor.dead_from - _EPSILON, sensor.frozen_from - _EPSILON
        self._next = 0.0
        self._last: Reading | None = None
        self._on_the_way: deque[Reading] = deque()

    def due(self, time: float) -> bool:
        """Whether a reading is taken at this tick: the first at or after a multiple of the period.

        It stays true until `deliver` is given that reading.
        """
        return time >= self._next

    def deliver(self, time: float, raw: Reading | None) -> Reading | None:
        """Takes the faultless reading of this tick, if one is due, and gives what newly arrives."""
        if raw is not None:
            self._next = ((time + _EPSILON) // self._period + 1) * self._period - _EPSILON
            if self._last is None:
                self._last = self._faults.apply(time, raw)
                return self._last
            if time < self._dead and (taken := self._take(time, raw, self._last)) is not None:
                if not self._delay:
                    return taken
                self._on_the_way.append(taken)
        arrived = None
        while self._on_the_way and self._on_the_way[0].stamp + self._delay <= time + _EPSILON:
            arrived = self._on_the_way.popleft()
        return arrived

    def _take(self, time: float, raw: Reading, last: Reading) -> Reading | None:
        if time < self._frozen:
            self._last = self._faults.apply(time, raw)
        elif isinstance(raw, CurtainReading) or isinstance(last, CurtainReading):
            self._last = replace(last, stamp=time)
        else:  # The pose comes from the robot's joints, which do not freeze with the sensor.
            self._last = replace(last, stamp=time, pose=raw.pose)
        if self._losses and sum(rng.random() < share for share, rng in self._losses):
            return None
        return self._last
