"""The compiled loop that moves a surface with its bones."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.arrays import Array

SLACK = 0.003  # m inside its capsules at which a vertex is held
ROUNDS = 40


@njit(cache=True)
def skin(
    points: Array,
    bones: NDArray[np.int64],
    weights: Array,
    matrices: Array,
    holders: NDArray[np.int64],
    capsules: Array,
) -> Array:
    """Linear blend skinning, after which each vertex is drawn into all the capsules that hold it.

    A row of `holders` is padded with -1.
    """
    moved = np.zeros((len(points), 3))
    for v in range(len(points)):
        px, py, pz = points[v, 0], points[v, 1], points[v, 2]
        x = y = z = 0.0
        for k in range(bones.shape[1]):
            m, weight = matrices[bones[v, k]], weights[v, k]
            x += weight * (m[0, 0] * px + m[0, 1] * py + m[0, 2] * pz + m[0, 3])
            y += weight * (m[1, 0] * px + m[1, 1] * py + m[1, 2] * pz + m[1, 3])
            z += weight * (m[2, 0] * px + m[2, 1] * py + m[2, 2] * pz + m[2, 3])
        for _ in range(ROUNDS):
            furthest = 0.0
            for k in range(holders.shape[1]):
                if holders[v, k] < 0:
                    break
                c = capsules[holders[v, k]]
                ax, ay, az = c[3] - c[0], c[4] - c[1], c[5] - c[2]
                dx, dy, dz = x - c[0], y - c[1], z - c[2]
                along = (dx * ax + dy * ay + dz * az) / (ax * ax + ay * ay + az * az + 1e-12)
                along = min(max(along, 0.0), 1.0)
                dx, dy, dz = dx - along * ax, dy - along * ay, dz - along * az
                apart = (dx * dx + dy * dy + dz * dz) ** 0.5
                outside = apart - c[6] + SLACK
                if outside > 0:
                    pull = outside / apart
                    x, y, z = x - pull * dx, y - pull * dy, z - pull * dz
                    furthest = max(furthest, outside)
            if furthest < SLACK / 10:
                break
        moved[v, 0], moved[v, 1], moved[v, 2] = x, y, z
    return moved
