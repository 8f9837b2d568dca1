"""The reference perceptions: a neural network, a colour threshold, and the ideal control."""

from pathlib import Path

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.subjects.cell.signals import Array, Colour, Depth, Detections, Sensors
from cobot_test.subjects.cell.systems.network import Network
from cobot_test.subjects.cell.systems.specs import SHIPPED_MODEL
from cobot_test.subjects.cell.systems.system import Installation

TALLEST = 1.8  # m; with no depth reading, the person may be anywhere on the ray below this
# OpenCV's hue (0..179), saturation and value of light blue and of hi-vis work clothes.
CLOTHING_RANGES = (((95, 50, 50), (125, 255, 255)), ((26, 120, 50), (42, 255, 255)))


class MaskPerception:
    """Finds the person on a grid over the image, and places each cell by its depth.

    A camera cannot see what is below a surface, so each cell becomes a column from its nearest
    point down to the floor.
    """

    threshold = 0.5

    def reset(self, installation: Installation) -> None:
        camera = installation.camera
        self._geometry = np.array(camera.position), camera.rays, float(camera.matrix[0, 0])

    def mask(self, colour: Colour) -> NDArray[np.float32]:
        """For each cell of a grid over the image, how likely it is to show a person."""
        raise NotImplementedError

    def detect(self, sensors: Sensors) -> Detections:
        mask = self.mask(sensors.colour)
        return Detections(
            sensors.stamp, _columns(mask, self.threshold, sensors.depth, *self._geometry)
        )


class NetworkPerception(MaskPerception):
    stateless = True

    def __init__(self, model: Path | str = SHIPPED_MODEL, threshold: float = 0.5) -> None:
        self._network = Network(Path(model))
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
    mask: NDArray[np.float32], threshold: float, depth: Depth, eye: Array, rays: Array, focal: float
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
            nearest, y, x = np.inf, (top + bottom) // 2, (left + right) // 2
            for v in range(top, bottom):
                for u in range(left, right):
                    if 0 < depth[v, u] < nearest:
                        nearest, y, x = depth[v, u], v, u
            farthest, measured = nearest, nearest < np.inf
            if not measured:
                fall = min(rays[y, x, 2], -0.05)
                nearest, farthest = max((TALLEST - eye[2]) / fall, 0.0), -eye[2] / fall
            for k in range(3):
                capsules[count, k] = eye[k] + nearest * rays[y, x, k]
                capsules[count, k + 3] = eye[k] + farthest * rays[y, x, k]
            if measured:
                capsules[count, 5] = 0.0
            capsules[count, 6] = farthest / focal * (right - left) / 2
            count += 1
    return capsules[:count].copy()
