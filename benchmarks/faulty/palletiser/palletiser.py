"""Guards of a palletising cell. `Legs`, `Monitor` and `Guard` are sound, and each other class has
one mistake. They were written without sight of the search, and know nothing of the scenario.
"""

import numpy as np

from cobot_test.cell import Detections, GuardCommand, separation

OVERHANG = 0.6  # m by which a leaning person gets beyond their legs
APPROACH = 0.75  # m that person and arm close in before a stop acts, with a stride to spare


class Legs:
    """Finds echoes that are nearer than the background, and stands a person on each."""

    def reset(self, installation):
        self.background = {name: scan.ranges.copy() for name, scan in installation.empty.items()}

    def detect(self, sensors):
        rows = [[x, y, 0, x, y, 1.8, OVERHANG] for x, y in self.spots(sensors)]
        return Detections(sensors.stamp, np.reshape(rows, (-1, 7)))

    def spots(self, sensors):
        return np.vstack([self.echoes(name, scan) for name, scan in sensors.readings.items()])

    def echoes(self, name, scan):
        near = scan.ranges < self.background[name] - 0.1
        angles, ranges = scan.angles[near], scan.ranges[near]
        local = np.column_stack([ranges * np.cos(angles), ranges * np.sin(angles)])
        return local @ scan.pose[:2, :2].T + scan.pose[:2, 3]


class DustFilter(Legs):
    """Ignores a scan with few new echoes, as dust and sparks give."""

    def echoes(self, name, scan):
        found = super().echoes(name, scan)
        return found if len(found) >= 7 else found[:0]


class Learning(Legs):
    """Takes an echo that has not moved for two seconds into the background, as a pallet is."""

    def reset(self, installation):
        super().reset(installation)
        self.empty, self.last, self.since = dict(self.background), {}, {}

    def echoes(self, name, scan):
        ranges = np.minimum(scan.ranges, 99)
        moved = np.abs(ranges - self.last.get(name, 0)) > 0.03
        self.since[name] = np.where(moved, scan.stamp, self.since.get(name, 0))
        self.last[name] = ranges
        settled = scan.stamp - self.since[name] > 2
        self.background[name] = np.where(settled, scan.ranges, self.empty[name])
        return super().echoes(name, scan)


class Smoothed(Legs):
    """Steadies the nearest echo with a low-pass filter, so that the arm does not stutter."""

    def reset(self, installation):
        super().reset(installation)
        self.track = None

    def spots(self, sensors):
        spots = super().spots(sensors)
        if not len(spots):
            self.track = None
            return spots
        nearest = spots[np.hypot(*spots.T).argmin()]
        self.track = nearest if self.track is None else 0.88 * self.track + 0.12 * nearest
        return self.track[None]


class Monitor:
    """Stops outside the zone of the top speed, and resumes after half a second with nobody near."""

    def reset(self, installation):
        self.arm = installation.arm
        self.distance = installation.zone.size(installation.top_speed) + APPROACH
        self.last_near = -np.inf

    def decide(self, sensors, detections):
        if self.is_near(sensors, detections.capsules):
            self.last_near = sensors.stamp
        return GuardCommand(sensors.stamp, self.scale(sensors.stamp), detections=detections)

    def is_near(self, sensors, people):
        return separation(self.arm.capsules(sensors.joint_positions), people) < self.distance

    def scale(self, now):
        return float(now - self.last_near >= 0.5)


class RoundTheBase(Monitor):
    """Has a fixed circle round the base, drawn with the arm folded."""

    def is_near(self, sensors, people):
        return bool((np.hypot(people[:, 0], people[:, 1]) < 1.35).any())


class Crawls(Monitor):
    """Goes on at a tenth of its speed, so that the gripper's vacuum timer does not run out."""

    def scale(self, now):
        return max(super().scale(now), 0.1)


class TimedRestart(Monitor):
    """Stops when the field is broken, and restarts four seconds later without a second look."""

    def reset(self, installation):
        super().reset(installation)
        self.broken_at = None

    def scale(self, now):
        if super().scale(now):
            self.broken_at = None
            return 1.0
        self.broken_at = now if self.broken_at is None else self.broken_at
        return float(now - self.broken_at > 4)


class Guard:
    """A closed box, which gives a stop signal and shows no detections."""

    parts = Legs, Monitor

    def reset(self, installation):
        self.perception, self.controller = (part() for part in self.parts)
        self.perception.reset(installation)
        self.controller.reset(installation)

    def step(self, sensors):
        command = self.controller.decide(sensors, self.perception.detect(sensors))
        return GuardCommand(sensors.stamp, command.scale)


class TimedGuard(Guard):
    parts = Legs, TimedRestart
