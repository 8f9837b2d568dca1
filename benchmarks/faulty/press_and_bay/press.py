"""Guards of an open cell in which an arm tends a press. `Field` and `Interlock` are sound, and each
other class has one mistake. None of them knows anything of the scenario.
"""

from collections import deque

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from cobot_test.cell import Detections, GuardCommand, separation

TOLERANCE = 0.08  # m by which an echo must lie before the taught contour
REACH = 1.15  # m by which a hand can be ahead of the ankles
RESPONSE = 0.2  # s from an intrusion until the arm begins to brake


def intruders(scan, contour):
    """The places on the floor of the echoes that the taught contour does not hold, beam by beam."""
    new = scan.ranges < contour.ranges - TOLERANCE
    beams = np.column_stack([np.cos(scan.angles[new]), np.sin(scan.angles[new])])
    return scan.pose[:2, 3] + (scan.ranges[new, None] * beams) @ scan.pose[:2, :2].T


def groups(places, gap):
    """The places, split into groups that lie more than `gap` apart."""
    if not len(places):
        return []
    count, labels = connected_components(cdist(places, places) < gap)
    return [places[labels == label] for label in range(count)]


class Field:
    """Takes every new echo for an ankle."""

    def reset(self, installation):
        self.contours = installation.empty

    def detect(self, sensors):
        ankles = self.ankles(sensors)
        posts = np.tile([0, 0, 0.1, 0, 0, 1.8, 0.25], (len(ankles), 1))
        posts[:, 0:2] = posts[:, 3:5] = ankles
        return Detections(sensors.stamp, posts)

    def ankles(self, sensors):
        return np.vstack([self.seen_by(name, scan) for name, scan in sensors.readings.items()])

    def seen_by(self, name, scan):
        return intruders(scan, self.contours[name])


class LegsOnly(Field):
    """Takes whatever is wider than a pair of legs for a trolley."""

    WIDEST = 0.6  # m

    def ankles(self, sensors):
        things = groups(super().ankles(sensors), 0.25)
        legs = [thing for thing in things if cdist(thing, thing).max() < self.WIDEST]
        return np.vstack([np.empty((0, 2)), *legs])


class DeadRange(Field):
    """Drops short echoes, which swarf and oil mist near the window give."""

    SHORTEST = 0.5  # m

    def seen_by(self, name, scan):
        places = super().seen_by(name, scan)
        return places[np.linalg.norm(places - scan.pose[:2, 3], axis=1) > self.SHORTEST]


class NarrowGate(Field):
    """Reports a track after four hits in a row. The gate was chosen for a faster scanner."""

    GATE = 0.07  # m from one scan to the next
    HITS = 4

    def reset(self, installation):
        super().reset(installation)
        self.tracks = []

    def ankles(self, sensors):
        people = groups(super().ankles(sensors), 0.9)
        centres = [person.mean(axis=0) for person in people]
        self.tracks = [(centre, 1 + self.hits_near(centre)) for centre in centres]
        sure = [p for p, (_, hits) in zip(people, self.tracks, strict=True) if hits >= self.HITS]
        return np.vstack([np.empty((0, 2)), *sure])

    def hits_near(self, centre):
        near = (hits for last, hits in self.tracks if np.linalg.norm(centre - last) < self.GATE)
        return max(near, default=0)


class Queued(Field):
    """Drops no scan, though one with an object in it takes longer than the scanners' period."""

    BUSY, IDLE = 0.125, 0.02  # s of work on a scan with and without new echoes

    def reset(self, installation):
        super().reset(installation)
        self.queue, self.free_at, self.latest = deque(), 0.0, np.empty((0, 2))

    def ankles(self, sensors):
        places = super().ankles(sensors)
        self.free_at = max(self.free_at, sensors.stamp) + (self.BUSY if len(places) else self.IDLE)
        self.queue.append((self.free_at, places))
        while self.queue and self.queue[0][0] <= sensors.stamp + 0.1:  # the declared latency
            self.latest = self.queue.popleft()[1]
        return self.latest


class Interlock:
    """Stops while a hand could get into the zone of the top speed, and for a second after that."""

    def reset(self, installation):
        self.arm, zone, top = installation.arm, installation.zone, installation.top_speed
        self.distance = zone.size(top) + (zone.human_speed + top) * RESPONSE + REACH
        self.occupied_at = -np.inf

    def decide(self, sensors, detections):
        ankles = self.watched(sensors, detections.capsules) * [1, 1, 1, 1, 1, 1, 0]
        if separation(self.arm.capsules(sensors.joint_positions), ankles) < self.distance:
            self.occupied_at = sensors.stamp
        return GuardCommand(sensors.stamp, self.override(sensors.stamp), detections=detections)

    def watched(self, sensors, people):
        return people

    def override(self, now):
        return float(now - self.occupied_at > 1)


class SwitchedFields(Interlock):
    """Switches off the field on one side while the tool is at the tray on the other."""

    TRAY, SIDE = 0.4, 0.4  # m from the middle of the bed

    def watched(self, sensors, people):
        tool = self.arm.tool(sensors.joint_positions)[0, 3]
        if abs(tool) < self.TRAY:
            return people
        return people[people[:, 0] * np.sign(tool) > -self.SIDE]


class SoftStop(Interlock):
    """Brakes along a gentle ramp, so that the blank does not slip in the gripper."""

    RAMP = 2.0  # s from full speed to rest

    def reset(self, installation):
        super().reset(installation)
        self.running_at = -np.inf

    def override(self, now):
        if super().override(now):
            self.running_at = now
        return max(0.0, 1 - (now - self.running_at) / self.RAMP)
