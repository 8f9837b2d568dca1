"""Guards of a fenced bay in which an arm lays glue. `Gate` is sound, and each other class has one
mistake. They give a stop signal alone, and know nothing of the scenario.
"""

import numpy as np
from press import intruders

from cobot_test.cell import GuardCommand

CLEAR_FOR = 1.0  # s before a restart


class Gate:
    """The curtain stops the arm, and the scanners hold the restart while anyone is in the bay."""

    def reset(self, installation):
        self.contours = installation.empty
        self.threshold = installation.sensors["gate"].start[1] - 0.1
        self.stopped, self.occupied_at = True, -np.inf

    def step(self, sensors):
        broken = sensors.readings["gate"].blocked.any()
        if broken or (self.stopped and self.is_occupied(sensors)):
            self.occupied_at = sensors.stamp
        self.stopped = sensors.stamp - self.occupied_at < CLEAR_FOR
        return GuardCommand(sensors.stamp, self.override(sensors))

    def is_occupied(self, sensors):
        scans = {name: scan for name, scan in sensors.readings.items() if name != "gate"}
        places = np.vstack([intruders(scan, self.contours[name]) for name, scan in scans.items()])
        return (places[:, 1] > self.threshold).any()

    def override(self, sensors):
        return float(not self.stopped)


class InAndOut(Gate):
    """Keeps track of the bay by the curtain: one passage is a way in, and the next a way out."""

    PASSAGE = 0.6  # s of free beams that end a passage

    def reset(self, installation):
        super().reset(installation)
        self.inside, self.broken_at = False, -np.inf

    def step(self, sensors):
        if sensors.readings["gate"].blocked.any():
            self.inside ^= sensors.stamp - self.broken_at > self.PASSAGE
            self.broken_at = sensors.stamp
        return super().step(sensors)

    def is_occupied(self, sensors):
        return self.inside


class StopsAtEndOfMove(Gate):
    """Has the curtain on the programme's hold input, which is read only between two moves."""

    AT_REST = 0.02  # rad/s

    def reset(self, installation):
        super().reset(installation)
        self.held = False

    def override(self, sensors):
        at_rest = np.abs(sensors.joint_velocities).max() < self.AT_REST
        self.held = self.stopped and (self.held or at_rest)
        return float(not self.held)
