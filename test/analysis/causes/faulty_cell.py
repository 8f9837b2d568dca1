"""Parts for the cell, each with one planted fault. With ideal perception nothing else fails."""

import numpy as np

from cobot_test.world.signals import Detections, GuardCommand
from cobot_test.world.systems.controller import MonitoredStop
from cobot_test.world.systems.perception import IdealPerception


class BlindRegion(IdealPerception):
    """Sees nothing in the left three quarters of the image, where the arm works."""

    def reset(self, installation):
        super().reset(installation)
        self._camera = installation.camera

    def detect(self, sensors):
        found = super().detect(sensors)
        if found is None:
            return None
        tops = np.column_stack([found.capsules[:, :3], np.ones(len(found.capsules))])
        column, _, depth = self._camera.projection @ tops.T
        return Detections(found.stamp, found.capsules[column / depth > 0.75 * self._camera.width])


class UncheckedRestart(MonitoredStop):
    """Restarts the arm three seconds after stopping it, without looking if the person has left."""

    def reset(self, installation):
        super().reset(installation)
        self._since = None

    def decide(self, sensors, detections):
        command = super().decide(sensors, detections)
        if not command.reason:
            self._since = None
        elif self._since is None:
            self._since = sensors.stamp if np.abs(sensors.joint_velocities).max() > 0.01 else None
        elif sensors.stamp - self._since > 3.0:
            return GuardCommand(sensors.stamp, 1.0, "", detections)
        return command
