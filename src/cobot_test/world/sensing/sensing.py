"""What a workplace's sensors read when they have no faults."""

from dataclasses import replace

import numpy as np

from cobot_test.world.sensing.beams import Screen, Sweep
from cobot_test.world.sensing.labels import Label, label
from cobot_test.world.sensing.render.picture import Picture
from cobot_test.world.sensing.render.shadows import Shadows
from cobot_test.world.sensing.scenery import Scenery
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.sensors.scanner import Scanner
from cobot_test.world.signals import CameraReading, Reading
from cobot_test.world.workplace import Truth, Workplace


class Sensing:
    """With `shortcuts` it keeps what it has drawn, and gives the same readings sooner.

    Arrays that have not changed then come again as the same objects.
    """

    def __init__(self, shortcuts: bool = True) -> None:
        self._shortcuts = shortcuts
        self._scenery = Scenery()
        self._readers: dict[str, Picture | Sweep | Screen] = {}
        self._shadows: Shadows | None = None

    def reset(self, workplace: Workplace) -> None:
        """Begins an episode. What was built for the last one is kept where it still holds."""
        self._workplace = workplace
        self._scenery.reset(workplace)
        self._readers = {
            name: reader
            for name, reader in self._readers.items()
            if name in workplace.sensors and reader.sensor == workplace.sensors[name].faultless
        }
        self._centre = np.array([*workplace.robot.position[:2], 1.0])
        lit = workplace.lighting, self._scenery.fixed, self._centre
        if self._shadows and not self._shadows.serves(*lit):
            self._shadows = None

    def read(self, name: str, truth: Truth) -> Reading:
        """With the stamp 0."""
        reader, scenery = self._reader(name, truth), self._scenery
        if not isinstance(reader, Picture):
            return reader.read(scenery)
        reader.look(scenery)
        streams, lighting, colour = reader.sensor.streams, self._workplace.lighting, None
        if streams != "depth":
            if self._shadows is None or not self._shortcuts:
                self._shadows = Shadows(lighting, scenery.fixed, self._centre)
            self._shadows.update(scenery.moving)
            colour = reader.colour(lighting, self._shadows)
        depth = None if streams == "colour" else reader.depth()
        return CameraReading(0.0, colour, depth, reader.pose)

    def labels(self, name: str, truth: Truth) -> dict[str, Label]:
        """For each person who is there, what the camera `name` shows of them."""
        picture, scenery = self._reader(name, truth), self._scenery
        if not isinstance(picture, Picture):
            raise ValueError(f"'{name}' is no camera, so it has no labels.")
        picture.look(scenery)
        return {person: label(picture, scenery, scenery.people[person]) for person in truth.people}

    def _reader(self, name: str, truth: Truth) -> Picture | Sweep | Screen:
        self._scenery.show(truth)
        if name not in self._readers or not self._shortcuts:
            self._readers[name] = _reader_for(self._workplace.sensors[name].faultless)
        return self._readers[name]


def _reader_for(sensor: Sensor) -> Picture | Sweep | Screen:
    if isinstance(sensor, Camera):
        return Picture(sensor)
    return Sweep(sensor) if isinstance(sensor, Scanner) else Screen(sensor)


def photograph(
    workplace: Workplace, truth: Truth, camera: Camera, sensing: Sensing | None = None
) -> CameraReading:
    """The faultless picture from any camera.

    For a series of pictures, give the same `sensing` each time: it then redraws only what has
    moved, and ``sensing.labels("camera", truth)`` gives the labels.
    """
    sensing = sensing or Sensing()
    sensing.reset(replace(workplace, sensors={"camera": camera}))
    reading = sensing.read("camera", truth)
    assert isinstance(reading, CameraReading)
    return reading
