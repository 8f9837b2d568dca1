"""The reference perceptions: a neural network, a colour threshold, and the ideal control."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Colour, Depth
from cobot_test.core.errors import InputError
from cobot_test.models.hub import find_model
from cobot_test.models.network import Network
from cobot_test.models.settings import ModelInput, ModelOutput, spell_preset
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.geometry import within
from cobot_test.world.signals import Detections, Sensors
from cobot_test.world.systems.specs import SHIPPED_MODEL
from cobot_test.world.systems.system import Installation

FLOOR = 0.1  # m; a point lower than this is the floor
ARM_PADDING = 0.02  # m; a point this close to the arm is the arm
TALLEST = 1.8  # m; with no depth reading, the person may be anywhere on the ray below this
# OpenCV's hue (0..179), saturation and value of light blue and of hi-vis work clothes.
CLOTHING_RANGES = (((95, 50, 50), (125, 255, 255)), ((26, 120, 50), (42, 255, 255)))


class MaskPerception:
    """Finds the person on a grid over the image, and places each cell by its depth.

    A camera cannot see what is below a surface, so each cell becomes a column from its nearest
    point down to the floor. Points on the floor and on the arm itself are left out.
    """

    threshold = 0.5

    def reset(self, installation: Installation) -> None:
        self._arm = installation.arm
        if (camera := installation.camera) is None:
            raise InputError("this perception needs a camera. Add one to subject.sensors.")
        self._geometry = np.array(camera.position), camera.rays, float(camera.matrix[0, 0])

    def mask(self, colour: Colour) -> NDArray[np.float32]:
        """For each cell of a grid over the image, how likely it is to show a person."""
        raise NotImplementedError

    def detect(self, sensors: Sensors) -> Detections:
        mask, arm = self.mask(sensors.colour), self._arm.capsules(sensors.joint_positions)
        capsules = _columns(mask, self.threshold, sensors.depth, arm, *self._geometry)
        return Detections(sensors.stamp, capsules)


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


@njit(cache=True)
def _columns(
    mask: NDArray[np.float32],
    threshold: float,
    depth: Depth,
    arm: Array,
    eye: Array,
    rays: Array,
    focal: float,
) -> Array:
    (rows, columns), (height, width) = mask.shape, depth.shape
    capsules = np.empty((mask.size, 7))
    count = 0
    for row in range(rows):
        for column in range(columns):
            if not mask[row, column] > threshold:
                if np.isnan(mask[row, column]):  # it would pass for "nobody there"
                    raise ValueError("the model's output is not a number")
                continue
            top, left = row * height // rows, column * width // columns
            bottom = max((row + 1) * height // rows, top + 1)
            right = max((column + 1) * width // columns, left + 1)
            nearest, y, x, unread = np.inf, 0, 0, False
            for v in range(top, bottom):
                for u in range(left, right):
                    reading = float(depth[v, u])
                    if not 0 < reading < np.inf:
                        unread = True
                    elif reading < nearest and eye[2] + reading * rays[v, u, 2] > FLOOR:
                        _put(capsules, count, eye, rays, v, u, reading, reading, 0.0)
                        if not _on_arm(capsules, count, arm):
                            nearest, y, x = reading, v, u
            spread = (right - left) / 2 / focal
            if nearest < np.inf:
                _put(capsules, count, eye, rays, y, x, nearest, nearest, nearest * spread)
                capsules[count, 5] = 0.0
                count += 1
            elif unread:
                y, x = (top + bottom) // 2, (left + right) // 2
                fall = min(rays[y, x, 2], -0.05)
                near, far = max((TALLEST - eye[2]) / fall, 0.0), -eye[2] / fall
                _put(capsules, count, eye, rays, y, x, near, far, far * spread)
                count += 1
    return capsules[:count].copy()


@njit(cache=True, inline="always")
def _put(
    capsules: Array,
    i: int,
    eye: Array,
    rays: Array,
    y: int,
    x: int,
    near: float,
    far: float,
    radius: float,
) -> None:
    """Makes capsule i the stretch of a pixel's ray between two depths."""
    for k in range(3):
        capsules[i, k] = eye[k] + near * rays[y, x, k]
        capsules[i, k + 3] = eye[k] + far * rays[y, x, k]
    capsules[i, 6] = radius


@njit(cache=True, inline="always")
def _on_arm(capsules: Array, i: int, arm: Array) -> bool:
    for link in range(len(arm)):  # noqa: SIM110 - numba compiles no generators
        if within(capsules, i, arm, link, ARM_PADDING):
            return True
    return False
