"""Rotations, and poses as 3×4 matrices: a rotation, then a position."""

import numpy as np

from cobot_test.core.arrays import Array, Vector


def rotation(rpy: Vector) -> Array:
    """The matrix of a roll, pitch and yaw about the fixed x, y and z axes."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(rpy), np.sin(rpy)
    roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    pitch = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    return np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]]) @ pitch @ roll


def pose_of(position: Vector | Array, rpy: Vector = (0.0, 0.0, 0.0)) -> Array:
    return np.column_stack([rotation(rpy), position])


def compose(outer: Array, inner: Array) -> Array:
    """The pose `inner`, which is given in the frame `outer`, in the frame that `outer` is in."""
    pose = outer[:3, :3] @ inner[:3]
    pose[:, 3] += outer[:3, 3]
    return pose
