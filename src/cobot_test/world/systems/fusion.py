"""What the reference system makes of the sensors that give no colour image.

They cannot tell what they see, so whatever is neither a fixture nor the arm counts as a person.
"""

from typing import Self

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.geometry import gaps
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.scanner import Curtain
from cobot_test.world.signals import (
    CameraReading,
    CurtainReading,
    Detections,
    Reading,
    ScanReading,
    Sensors,
)
from cobot_test.world.systems.placing import FLOOR, TALLEST
from cobot_test.world.systems.system import Installation

TOLERANCE = 0.07  # m within which an echo is of a fixture or of the arm
LEG_TO_BODY = 0.35  # m that a body reaches beyond the legs which a scanner sees
DEPTH_SAMPLES = 64  # across the image of a camera that has only depth


class OtherSensors:
    """For one episode. `tripped` says that a light curtain demands a stop.

    A curtain does not know who is behind it. Where no other sensor does either, it stays tripped,
    as a real one does until someone resets it.
    """

    def __init__(self, installation: Installation, names: list[str]) -> None:
        from cobot_test.world.people.surroundings import surroundings_of

        self._installation, self._names = installation, names
        self._surroundings = surroundings_of(installation.fixtures, None)
        self._latches = all(isinstance(s, Curtain) for s in installation.sensors.values())
        self._found: dict[str, tuple[Reading, Array]] = {}
        self.tripped = False

    @classmethod
    def of(cls, installation: Installation) -> Self | None:
        """None if every sensor gives colour."""
        sensors = installation.sensors
        names = [n for n, s in sensors.items() if not isinstance(s, Camera) or s.streams == "depth"]
        return cls(installation, names) if names else None

    def added_to(self, detections: Detections, sensors: Sensors) -> Detections:
        """With the stamp of the oldest reading, so a sensor that has died makes them stale."""
        readings = [sensors.readings[name] for name in self._names]
        for name, reading in zip(self._names, readings, strict=True):
            if name not in self._found or self._found[name][0] is not reading:
                self._found[name] = reading, self._people(name, reading, sensors.joint_positions)
        broken = any(isinstance(r, CurtainReading) and r.blocked.any() for r in readings)
        self.tripped = broken or (self.tripped and self._latches)
        capsules = np.vstack([detections.capsules, *(found for _, found in self._found.values())])
        return Detections(min(detections.stamp, *(r.stamp for r in readings)), capsules)

    def _people(self, name: str, reading: Reading, joints: Array) -> Array:
        sensor, empty = self._installation.sensors[name], self._installation.empty.get(name)
        if isinstance(reading, CurtainReading):
            assert isinstance(sensor, Curtain)
            beams = [
                (*sensor.start, z, *sensor.end, z, 0.0) for z in sensor.levels[reading.blocked]
            ]
            return np.array(beams).reshape(-1, 7)
        if isinstance(reading, ScanReading):
            points = self._strange(_echoes(reading, empty), joints)
            tops, radius = np.maximum(points[:, 2], TALLEST - LEG_TO_BODY), LEG_TO_BODY
        else:
            assert isinstance(sensor, Camera)
            points = self._strange(_points(sensor, reading, empty), joints)
            tops, radius = points[:, 2], TOLERANCE
        places, ones = points[:, :2], np.ones(len(points))
        return np.column_stack([places, tops, places, 0 * ones, radius * ones])

    def _strange(self, points: Array, joints: Array) -> Array:
        spheres = np.column_stack([points, points, np.full(len(points), TOLERANCE)])
        off_arm = gaps(spheres, self._installation.arm.capsules(joints)) > 0
        return points[off_arm & ~self._surroundings.blocked(spheres[:, None])]


def _echoes(reading: ScanReading, empty: Reading | None) -> Array:
    """Those that the empty cell did not give, and that are not of the floor."""
    new = np.isfinite(reading.ranges)
    if isinstance(empty, ScanReading):
        new &= ~np.isclose(reading.ranges, empty.ranges, rtol=0, atol=TOLERANCE)
    angles, pose = reading.angles[new], reading.pose
    local = np.column_stack([np.cos(angles), np.sin(angles)]) * reading.ranges[new, None]
    points = local @ pose[:, :2].T + pose[:, 3]
    return points[points[:, 2] > min(TOLERANCE, pose[2, 3] / 2)]


def _points(camera: Camera, reading: CameraReading, empty: Reading | None) -> Array:
    assert reading.depth is not None
    sampled = (slice(None, None, max(camera.width // DEPTH_SAMPLES, 1)),) * 2
    depth = reading.depth[sampled]
    new = np.isfinite(depth)
    if isinstance(empty, CameraReading) and empty.depth is not None:
        new &= ~np.isclose(depth, empty.depth[sampled], rtol=0, atol=TOLERANCE)
    local = camera.optical_rays[sampled][new] * depth[new, None]
    points = local @ reading.pose[:, :3].T + reading.pose[:, 3]
    return points[points[:, 2] > FLOOR]
