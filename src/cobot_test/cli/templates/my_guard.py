"""A system under test: it stops the arm when a sensor shows something new near it."""

from typing import Any

import numpy as np

from cobot_test.cell import GuardCommand, Installation, Sensors, separation

NEW = 0.15  # m by which a point must be nearer than it is in the empty cell


class MyGuard:
    def __init__(self, stop_distance: float) -> None:
        self.stop_distance = stop_distance

    def reset(self, installation: Installation) -> None:
        """Called before each episode. Forget the last one here."""
        self.installation = installation

    def step(self, sensors: Sensors) -> GuardCommand:
        """Called for each new reading. A scale of 0 stops the arm, and 1 is its full speed."""
        arm = self.installation.arm.capsules(sensors.joint_positions)
        points = (
            p for name, reading in sensors.readings.items() for p in self.detect(name, reading)
        )
        gaps = (separation(arm, np.array([[*p, *p, 0.0]])) for p in points)
        near = any(0.05 < gap < self.stop_distance for gap in gaps)  # any nearer is the arm itself
        return GuardCommand(sensors.stamp, scale=0.0 if near else 1.0)

    def detect(self, name: str, reading: Any) -> np.ndarray:
        """Points in the world that may be a person. Put your own perception here."""
        sensor = self.installation.sensors[name]
        empty: Any = self.installation.empty[name]
        if sensor.kind == "camera":
            new = reading.depth < np.nan_to_num(empty.depth, nan=np.inf) - NEW
            return sensor.position + reading.depth[new, None] * sensor.rays[new]
        if sensor.kind == "scanner":
            new = reading.ranges < empty.ranges - NEW
            ways = np.column_stack([np.cos(reading.angles), np.sin(reading.angles)])[new]
            return sensor.position + reading.ranges[new, None] * ways @ reading.pose[:, :2].T
        return np.empty((0, 3))
