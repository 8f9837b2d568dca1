"""From what an image shows of people to capsules in the world."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Depth
from cobot_test.models.decoding import Sighting
from cobot_test.world.geometry import ZERO, within
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.systems.background import on_fixtures
from cobot_test.world.systems.system import Installation

FLOOR = 0.1  # m; a point lower than this is the floor
ARM_PADDING = 0.02  # m; a point this close to the arm or a fixture is part of it
TALLEST = 1.8  # m; with no depth reading, the person may be anywhere on the ray below this
IN_FRONT = 0.06  # m by which a point must be nearer than in the empty cell, to be something new
MOST_COLUMNS = 64  # across an image; a finer grid would only give more capsules for each person
BODY_RADIUS = 0.3  # m; that of a person whose place is known only from their feet
BEHIND_FEET = 0.15  # m from the nearest edge of someone's feet to their middle
ANKLES, KEYPOINTS, SURE = [15, 16], 17, 0.5  # of COCO's keypoints; the score from which one counts
BOX_SAMPLES = 15  # along each side

Grid = NDArray[np.float32]


class DepthPlacer:
    """For one camera with depth. The floor, the arm and the fixtures are not taken for people.

    A camera cannot see what is below a surface, so each cell becomes a column from its nearest
    point down to the floor.
    """

    def __init__(self, name: str, camera: Camera, installation: Installation) -> None:
        self._camera = camera
        self._behind = np.full((camera.height, camera.width), np.inf, np.float32)
        # The race's stored results were made with every cell, and with no knowledge of fixtures.
        self._plain = installation.top_speed is None
        self._fixtures = () if self._plain else installation.fixtures
        empty = None if self._plain else getattr(installation.empty.get(name), "depth", None)
        if empty is not None:
            self._behind = np.where(np.isfinite(empty), empty - np.float32(IN_FRONT), np.nan)
            self._fixtures = tuple(solid for solid in self._fixtures if solid.opening)

    def place(self, mask: Grid, threshold: float, depth: Depth, pose: Array, arm: Array) -> Array:
        camera = self._camera
        if not self._plain and mask.shape[1] > MOST_COLUMNS:
            mask = _pooled(mask, math.ceil(mask.shape[1] / MOST_COLUMNS))
        rays = camera.optical_rays @ pose[:, :3].T if camera.link else camera.rays
        eye, focal = pose[:, 3].copy(), float(camera.matrix[0, 0])
        found = _columns(mask, threshold, depth, self._behind, arm, eye, rays, focal)
        if not (self._fixtures and len(found)):
            return found
        measured = (found[:, :2] == found[:, 3:5]).all(axis=1)
        return found[~(measured & on_fixtures(found[:, :3], self._fixtures, ARM_PADDING))]


def _pooled(mask: Grid, side: int) -> Grid:
    """The highest value in each square of cells."""
    if np.isnan(mask).any():  # it would pass for "nobody there"
        raise ValueError("the model's output is not a number")
    # `_columns` spreads the cells evenly, so the squares are too, and overlap where they must.
    for axis, length in enumerate(mask.shape):
        edges = np.linspace(0, length, math.ceil(length / side) + 1)
        firsts, lasts = edges[:-1].astype(int), np.ceil(edges[1:]).astype(int) - 1
        mask = np.maximum(np.maximum.reduceat(mask, firsts, axis), mask.take(lasts, axis))
    return np.ascontiguousarray(mask)


def on_the_floor(people: Iterable[Sighting], camera: Camera, pose: Array) -> Array:
    """With no depth, each person stands where the steepest ray through them meets the floor.

    So someone whose feet are hidden is placed too far from the camera, as on a real robot, and
    someone who lies is known only at their nearer end.
    """
    capsules, eye = [], pose[:, 3]
    for person in people:
        ways = _directions(camera, pose, *_outline(person))
        if not len(ways):
            continue
        # The lower edge of a box is about equally steep all along, and its middle is wanted.
        feet = ways[ways[:, 2] <= ways[:, 2].min() + 2 / camera.matrix[0, 0]].mean(axis=0)
        height, beyond = 0.0, BEHIND_FEET
        if len(ankles := _directions(camera, pose, *_ankles(person))):
            feet, height, beyond = ankles.mean(axis=0), FLOOR, 0.0
        away = max(eye[2] - height, 0.0) / max(-feet[2], 0.05)
        heading = math.atan2(feet[1], feet[0])
        ahead = np.array([math.cos(heading), math.sin(heading)])
        left = np.array([-ahead[1], ahead[0]])
        across = away * ways[:, :2] @ left
        radius = max(float(np.ptp(across)) / 2, BODY_RADIUS)
        x, y = eye[:2] + away * feet[:2] + beyond * ahead + (across.min() + across.max()) / 2 * left
        capsules.append((x, y, max(TALLEST - radius, 0.0), x, y, 0.0, radius))
    return np.array(capsules).reshape(-1, 7)


def _outline(person: Sighting) -> np.ndarray:
    """Columns and rows of the pixels of their mask, or else of some all over their box."""
    if person.mask is not None and person.mask.any():
        return cv2.findNonZero(person.mask.view(np.uint8)).reshape(-1, 2).T
    left, top, right, bottom = person.box
    spans = (left, max(right - 1, left)), (top, max(bottom - 1, top))
    return np.reshape(np.meshgrid(*(np.linspace(*span, BOX_SAMPLES) for span in spans)), (2, -1))


def _ankles(person: Sighting) -> Array:
    """Columns and rows of those that the model is sure of."""
    if person.keypoints is None or len(person.keypoints) != KEYPOINTS:
        return np.empty((2, 0))
    ankles = person.keypoints[ANKLES]
    return ankles[ankles[:, 2] > SURE, :2].T


def _directions(camera: Camera, pose: Array, columns: Array, rows: Array) -> Array:
    """Unit vectors in the world, without those beyond the edge of a distorted picture."""
    at = rows.astype(int).clip(0, camera.height - 1), columns.astype(int).clip(0, camera.width - 1)
    ways = camera.optical_rays[at] @ pose[:, :3].T
    ways = ways[np.isfinite(ways).all(axis=1)]
    return ways / np.linalg.norm(ways, axis=1, keepdims=True)


@njit(cache=True)
def _columns(
    mask: Grid,
    threshold: float,
    depth: Depth,
    behind: Depth,
    arm: Array,
    eye: Array,
    rays: Array,
    focal: float,
) -> Array:
    (rows, columns), (height, width) = mask.shape, depth.shape
    capsules = np.empty((mask.size, 7))
    count = ZERO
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
                        # Where the empty cell has no reading either, there is only the sky.
                        unread |= not np.isnan(behind[v, u])
                    elif reading >= behind[v, u]:
                        continue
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
                if np.isnan(rays[y, x, 2]):  # beyond the edge of a distorted picture
                    continue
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
