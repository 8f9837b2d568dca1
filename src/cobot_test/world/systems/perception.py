"""The reference perceptions: a neural network, a colour threshold, and the ideal control."""

from collections.abc import Mapping
from operator import is_
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Colour
from cobot_test.models.hub import find_model
from cobot_test.models.network import Network
from cobot_test.models.settings import ModelInput, ModelOutput, spell_preset
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.signals import CameraReading, Detections, Sensors
from cobot_test.world.systems.placing import Placer
from cobot_test.world.systems.shipped import SHIPPED_MODEL
from cobot_test.world.systems.system import Installation

NOBODY = np.empty((0, 7))
# OpenCV's hue (0..179), saturation and value of light blue and of hi-vis work clothes.
CLOTHING_RANGES = (((95, 50, 50), (125, 255, 255)), ((26, 120, 50), (42, 255, 255)))


class MaskPerception:
    """Finds people on a grid over each camera's colour image, and places them in the world.

    The detections have the stamp of the oldest image, so a camera that has died makes them stale.
    """

    threshold = 0.5

    def reset(self, installation: Installation) -> None:
        self._arm = installation.arm
        self._found: dict[str, tuple[tuple[object, ...], Array]] = {}
        cameras = {n: s for n, s in installation.sensors.items() if isinstance(s, Camera)}
        if not installation.sensors and installation.camera:
            cameras = {"camera": installation.camera}
        self._first = next(iter(cameras.items()), None)
        # The race's stored results were made without a teach-in.
        empty = installation.empty if installation.top_speed is not None else {}
        self._placers = {
            name: Placer(camera, getattr(empty.get(name), "depth", None))
            for name, camera in cameras.items()
            if camera.streams != "depth"
        }

    def mask(self, colour: Colour) -> NDArray[np.float32]:
        """For each cell of a grid over the image, how likely it is to show a person."""
        raise NotImplementedError

    def detect(self, sensors: Sensors) -> Detections:
        stamp, found = sensors.stamp, []
        for name, placer in self._placers.items():
            reading = self._reading(name, sensors)
            stamp = min(stamp, reading.stamp)
            shown = sensors.readings.get(name, reading), reading.colour, reading.depth
            if name not in self._found or not all(map(is_, shown, self._found[name][0])):
                assert reading.colour is not None
                arm, depth = self._arm.capsules(sensors.joint_positions), reading.depth
                mask = self.mask(reading.colour)
                capsules = placer.place(mask, self.threshold, depth, reading.pose, arm)
                self._found[name] = shown, capsules
            found.append(self._found[name][1])
        return Detections(stamp, found[0] if len(found) == 1 else np.vstack([NOBODY, *found]))

    def _reading(self, name: str, sensors: Sensors) -> CameraReading:
        """The first camera's images are `colour` and `depth`, which a caller may have replaced."""
        assert self._first is not None
        first, camera = self._first
        reading = sensors.readings.get(name) or CameraReading(
            sensors.stamp, None, None, camera.pose
        )
        assert isinstance(reading, CameraReading)
        if name != first:
            return reading
        return CameraReading(reading.stamp, sensors.colour, sensors.depth, reading.pose)


class NetworkPerception(MaskPerception):
    stateless = True

    def __init__(
        self,
        model: Path | str = SHIPPED_MODEL,
        threshold: float = 0.5,
        model_input: ModelInput | Mapping[str, Any] | None = None,
        model_output: ModelOutput | Mapping[str, Any] | None = None,
        model_preset: str | None = None,
    ) -> None:
        takes = ModelInput.model_validate(model_input or {})
        gives = ModelOutput.model_validate(model_output or {})
        path = model if isinstance(model, Path) else find_model(model, UserFiles.beside())
        self._network = Network(path, takes, gives, spell_preset(model_preset))
        self.threshold = threshold

    def mask(self, colour: Colour) -> NDArray[np.float32]:
        return self._network(colour)


class ColourPerception(MaskPerception):
    stateless = True
    threshold = 0.2

    def mask(self, colour: Colour) -> NDArray[np.float32]:
        hsv = cv2.cvtColor(colour, cv2.COLOR_RGB2HSV)
        found = [cv2.inRange(hsv, np.array(low), np.array(high)) for low, high in CLOTHING_RANGES]
        grid = colour.shape[1] // 4, colour.shape[0] // 4
        shares = cv2.resize(cv2.bitwise_or(*found), grid, interpolation=cv2.INTER_AREA)
        return shares.astype(np.float32) / np.float32(255)


class IdealPerception:
    """Is handed the person's true shape. What fails with it is not perception's fault."""

    def reset(self, installation: Installation) -> None:
        self._person: Array | None = None

    def reveal(self, person: Array) -> None:
        self._person = person

    def detect(self, sensors: Sensors) -> Detections | None:
        return None if self._person is None else Detections(sensors.stamp, self._person)
