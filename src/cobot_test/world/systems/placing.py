"""From the cells of an image that show a person to capsules in the world."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Depth
from cobot_test.world.geometry import within
from cobot_test.world.sensors.camera import Camera

FLOOR = 0.1  # m; a point lower than this is the floor
ARM_PADDING = 0.02  # m; a point this close to the arm is the arm
TALLEST = 1.8  # m; with no depth reading, the person may be anywhere on the ray below this
IN_FRONT = 0.06  # m by which a point must be nearer than in the empty cell, to be something new
BODY_RADIUS = 0.3  # m; that of a person whose place is known only from their feet

Grid = NDArray[np.float32]


class Placer:
    """For one camera. With the depth image of the `empty` cell, fixtures are not taken for people.

    A camera cannot see what is below a surface, so each cell becomes a column from its nearest
    point down to the floor. Points on the floor and on the arm itself are left out.
    """

    def __init__(self, camera: Camera, empty: Depth | None) -> None:
        self._camera = camera
        self._behind = np.full((camera.height, camera.width), np.inf, np.float32)
        if empty is not None:
            self._behind = np.where(np.isnan(empty), self._behind, empty - np.float32(IN_FRONT))

    def place(
        self, mask: Grid, threshold: float, depth: Depth | None, pose: Array, arm: Array
    ) -> Array:
        camera = self._camera
        rays = camera.optical_rays @ pose[:, :3].T if camera.link else camera.rays
        eye, focal = pose[:, 3].copy(), float(camera.matrix[0, 0])
        if depth is None or camera.streams == "colour":
            return _on_the_floor(mask, threshold, eye, rays, focal)
        return _columns(mask, threshold, depth, self._behind, arm, eye, rays, focal)


def _on_the_floor(mask: Grid, threshold: float, eye: Array, rays: Array, focal: float) -> Array:
    """With no depth, each patch is someone who stands where its steepest ray meets the floor.

    So a person whose feet are hidden is placed too far from the camera, as on a real robot.
    """
    if np.isnan(mask).any():  # it would pass for "nobody there"
        raise ValueError("the model's output is not a number")
    count, patches, boxes, _ = cv2.connectedComponentsWithStats((mask > threshold).astype(np.uint8))
    cell = np.divide(rays.shape[:2], mask.shape)
    capsules = []
    for patch in range(1, count):
        rows, columns = ((np.argwhere(patches == patch) + 0.5) * cell).astype(int).T
        ways = rays[rows, columns][np.isfinite(rays[rows, columns, 2])]
        if not len(ways):
            continue
        falls = ways[:, 2] / np.linalg.norm(ways, axis=1)
        feet = ways[falls <= falls.min() + cell[0] / focal].mean(axis=0)
        away = -eye[2] / min(feet[2], -0.05)
        x, y, _ = eye + away * feet
        radius = max(away * boxes[patch, cv2.CC_STAT_WIDTH] * cell[1] / focal / 2, BODY_RADIUS)
        capsules.append((x, y, TALLEST - radius, x, y, 0.0, radius))
    return np.array(capsules).reshape(-1, 7)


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
