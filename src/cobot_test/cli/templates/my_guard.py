"""A system under test: it stops the arm when something new is near it in the depth image."""

import numpy as np

from cobot_test.cell import GuardCommand, Installation, Sensors, separation


class MyGuard:
    def __init__(self, stop_distance: float) -> None:
        self.stop_distance = stop_distance

    def reset(self, installation: Installation) -> None:
        """Called before each episode. Forget the last one here."""
        self.installation = installation

    def step(self, sensors: Sensors) -> GuardCommand:
        """Called for each frame. A scale of 0 stops the arm, and 1 is its full speed."""
        arm = self.installation.arm.capsules(sensors.joint_positions)
        gaps = (separation(arm, np.array([[*p, *p, 0.0]])) for p in self.detect(sensors))
        near = any(0.05 < gap < self.stop_distance for gap in gaps)  # any nearer is the arm itself
        return GuardCommand(sensors.stamp, scale=0.0 if near else 1.0)

    def detect(self, sensors: Sensors) -> np.ndarray:
        """Points in the world that may be a person. Put your own perception here."""
        points = [np.empty((0, 3))]
        for name, empty in self.installation.empty.items():
            sensor, reading = self.installation.sensors[name], sensors.readings[name]
            if sensor.kind == "camera":
                new = reading.depth < np.nan_to_num(empty.depth, nan=np.inf) - 0.15
                points.append(sensor.position + reading.depth[new, None] * sensor.rays[new])
        return np.vstack(points)
