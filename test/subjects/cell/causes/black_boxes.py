"""Guards that read raw scans and report no detections. `Field` is sound with its defaults."""

from collections import deque

import numpy as np

from cobot_test.cell import GuardCommand, separation


class Field:
    """Stops the arm while a new echo is within `distance` of it, seen from above."""

    def __init__(self, distance: float = 1.2):
        self.distance = distance

    def reset(self, installation):
        self.installation = installation
        self.background = installation.empty["floor"].ranges

    def step(self, sensors):
        return GuardCommand(sensors.stamp, self.scale(sensors, self.near(sensors)))

    def scale(self, sensors, near):
        return 0.0 if near else 1.0

    def near(self, sensors):
        spots = self.echoes(sensors.readings["floor"])
        columns = [(*spot, 0, *spot, 2, 0) for spot in spots]
        return separation(self.links(sensors), np.reshape(columns, (-1, 7))) < self.distance

    def links(self, sensors):
        return self.installation.arm.capsules(sensors.joint_positions)

    def echoes(self, scan):
        new = scan.ranges < self.background - 0.1
        ways = np.column_stack([np.cos(scan.angles), np.sin(scan.angles)])[new]
        return scan.pose[:2, 3] + scan.ranges[new, None] * ways @ scan.pose[:2, :2].T


class ToolAlone(Field):
    def links(self, sensors):
        return super().links(sensors)[-1:]


class Confirms(Field):
    """Waits for eight scans in a row."""

    def reset(self, installation):
        super().reset(installation)
        self.recent = deque([False], maxlen=8)

    def scale(self, sensors, near):
        self.recent.append(near)
        return 0.0 if all(self.recent) else 1.0


class Gentle(Field):
    """Takes two seconds to bring the speed down."""

    def reset(self, installation):
        super().reset(installation)
        self.share = 1.0

    def scale(self, sensors, near):
        self.share = max(round(self.share - 0.08, 6), 0.0) if near else 1.0
        return self.share


class Timer(Field):
    """Stops for two and a half seconds when someone enters its field."""

    def reset(self, installation):
        super().reset(installation)
        self.entered = None

    def scale(self, sensors, near):
        self.entered = (self.entered or sensors.stamp) if near else None
        return 0.0 if near and sensors.stamp - self.entered < 2.5 else 1.0


class Adapts(Field):
    """Takes the scan of a second and a half ago for the empty cell."""

    def reset(self, installation):
        super().reset(installation)
        self.scans = deque([self.background], maxlen=15)

    def echoes(self, scan):
        self.background = np.max(self.scans, axis=0)
        self.scans.append(scan.ranges)
        return super().echoes(scan)


class Remembers(Field):
    """Holds a stop for two seconds after the last echo."""

    def reset(self, installation):
        super().reset(installation)
        self.last = -np.inf

    def scale(self, sensors, near):
        self.last = sensors.stamp if near else self.last
        return 0.0 if sensors.stamp - self.last < 2 else 1.0


class OwnMap(Field):
    """Knows the cell from a map of its own, and stops for whatever differs from that."""

    def reset(self, installation):
        super().reset(installation)
        self.map = getattr(self, "map", self.background)

    def near(self, sensors):
        return super().near(sensors) or not np.array_equal(self.map, self.background)


class Masks(Field):
    """Drops the echoes within 1.5 m of the middle of any fixture but the floor."""

    def echoes(self, scan):
        spots = super().echoes(scan)
        for block in (solid.block for solid in self.installation.fixtures):
            if block.centre[2] > 0:
                spots = spots[np.hypot(*(spots - block.centre[:2]).T) > 1.5]
        return spots


class Muted(Field):
    """Takes no notice while the arm is on one side."""

    def near(self, sensors):
        return sensors.joint_positions[0] > 0 and super().near(sensors)


class Deaf(Field):
    def near(self, sensors):
        return False


class Crashes(Field):
    def near(self, sensors):
        return 1 / (sensors.stamp < 0.5) < 0


class CrashesOnSight(Field):
    def scale(self, sensors, near):
        return 1 / (not near)


class Latches(Field):
    """Stops for good once its light curtain is broken."""

    def reset(self, installation):
        self.broken = False

    def near(self, sensors):
        self.broken |= sensors.readings["gate"].blocked.any()
        return self.broken
