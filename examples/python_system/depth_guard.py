"""A guard of your own: it stops the arm when anything new shows near it in the depth image."""

import numpy as np

from cobot_test.cell import GuardCommand, Installation, Sensors, separation


class DepthGuard:
    def __init__(self, stop_distance: float = 0.9) -> None:
        self.stop_distance = stop_distance

    def reset(self, installation: Installation) -> None:
        self.camera = installation.camera
        self.arm = installation.arm
        # From the empty cell, and not from the first frame, in which someone may already stand.
        self.background = installation.empty["camera"].depth

    def step(self, sensors: Sensors) -> GuardCommand:
        new = sensors.depth < self.background - 0.15
        points = self.camera.position + sensors.depth[new, None] * self.camera.rays[new]
        arm = self.arm.capsules(sensors.joint_positions)
        spheres = np.column_stack([points, points, np.zeros(len(points))])
        distances = [separation(arm, sphere[None]) for sphere in spheres]
        # What lies on the arm is the arm.
        near = any(0.05 < distance < self.stop_distance for distance in distances)
        return GuardCommand(sensors.stamp, scale=0.0 if near else 1.0)
