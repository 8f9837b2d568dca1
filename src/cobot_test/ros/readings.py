"""Readings to and from the message ``Readings`` and their images, with nothing rounded."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cobot_test.ros.messages import Fields
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Scanner
from cobot_test.world.signals import CameraReading, CurtainReading, Reading, ScanReading, Sensors


class Arrivals:
    """Tells which readings of an episode have not been seen before."""

    def __init__(self) -> None:
        self._stamps: dict[str, float] = {}

    def __call__(self, sensors: Sensors) -> dict[str, Reading]:
        new = {n: r for n, r in sensors.readings.items() if self._stamps.get(n) != r.stamp}
        self._stamps |= {name: reading.stamp for name, reading in new.items()}
        return new


def listing(header: Fields, time: float, new: Mapping[str, Reading]) -> Fields:
    values = [getattr(r, "ranges", getattr(r, "blocked", ())) for r in new.values()]
    poses = [getattr(reading, "pose", np.zeros((3, 4))) for reading in new.values()]
    return {
        "header": header,
        "time": float(time),
        "sensors": list(new),
        "stamps": np.array([reading.stamp for reading in new.values()], float),
        "poses": np.array(poses, float).ravel(),
        "counts": np.array([len(each) for each in values], np.uint32),
        "values": np.concatenate([np.empty(0), *values]),
    }


def images_of(sensor: Sensor) -> list[str]:
    if not isinstance(sensor, Camera):
        return []
    return [kind for kind in ("colour", "depth") if sensor.streams in (kind, "both")]


def read_listing(
    message: Any, sensors: Mapping[str, Sensor], images: Mapping[tuple[str, str], Any]
) -> dict[str, Reading]:
    """`images` has the messages by their camera's name and ``colour`` or ``depth``."""
    values = np.split(np.array(message.values, float), np.cumsum(message.counts, dtype=int))
    poses = np.array(message.poses, float).reshape(-1, 3, 4)
    readings: dict[str, Reading] = {}
    for i, name in enumerate(message.sensors):
        sensor, stamp = sensors[name], float(message.stamps[i])
        if isinstance(sensor, Camera):
            shown = {kind: pixels(images[name, kind]) for kind in images_of(sensor)}
            readings[name] = CameraReading(stamp, shown.get("colour"), shown.get("depth"), poses[i])
        elif isinstance(sensor, Scanner):
            readings[name] = ScanReading(stamp, values[i], sensor.angles, poses[i])
        else:
            readings[name] = CurtainReading(stamp, values[i] > 0)
    return readings


def pixels(image: Any) -> Any:
    """Those of an ``rgb8`` or ``32FC1`` image, as an array that may be written to."""
    data = np.frombuffer(image.data, np.uint8).copy()
    if image.encoding == "rgb8":
        return data.reshape(image.height, image.width, 3)
    return data.view("<f4").reshape(image.height, image.width)
