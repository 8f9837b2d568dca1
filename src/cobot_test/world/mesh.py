"""Triangle meshes: the surfaces that sensors see."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Colour, Vector

AROUND, RINGS = 16, 4  # a capsule's facets round its axis, and along each of its caps


@dataclass(frozen=True, eq=False)
class Mesh:
    """In metres. Its arrays are shared with other meshes, and never written to.

    Attributes:
        vertices: shape (n, 3). Shading is smooth across a shared vertex, so an edge is sharp only
            where its faces have vertices of their own.
        faces: shape (m, 3), anticlockwise seen from outside.
        colours: shape (n, 3), RGB from 0 to 1. They multiply the texture, if there is one.
        uv: shape (n, 2), from the texture's top left corner. The texture repeats.
        closed: the faces enclose a volume, so their backs can never be seen.
    """

    vertices: Array
    faces: NDArray[np.int32]
    colours: NDArray[np.float32]
    uv: NDArray[np.float32] | None = None
    texture: Colour | None = None
    closed: bool = False

    def placed(self, pose: Array) -> "Mesh":
        """Moved by a 3×4 matrix."""
        return replace(self, vertices=self.vertices @ pose[:3, :3].T + pose[:3, 3])


def face_normals(triangles: Array) -> Array:
    """For triangles of shape (m, 3, 3). Each is as long as twice its triangle's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def plain(vertices: Array, faces: NDArray, colour: Vector, closed: bool = False) -> Mesh:
    """A mesh of one colour."""
    colours = np.tile(np.array(colour, np.float32), (len(vertices), 1))
    return Mesh(np.asarray(vertices, float), np.asarray(faces, np.int32), colours, closed=closed)


def box_mesh(size: Vector, colour: Vector) -> Mesh:
    """Centred on the origin. `size` is its full extent."""
    side = np.array([(1, -1, -1), (1, 1, -1), (1, 1, 1), (1, -1, 1)])
    turned = [np.roll(side * (way, way, 1), axis, axis=1) for axis in range(3) for way in (1, -1)]
    faces = np.array([(0, 1, 2), (0, 2, 3)]) + 4 * np.arange(6)[:, None, None]
    return plain(np.vstack(turned) * size / 2, faces.reshape(-1, 3), colour, closed=True)


def capsules_mesh(capsules: Array, colours: Array | Vector) -> Mesh:
    """One mesh for capsules of shape (n, 7), with one colour for all or one for each."""
    sphere, upper, _ = _unit_capsule()
    starts, ends, radii = capsules[:, None, :3], capsules[:, None, 3:6], capsules[:, None, 6:]
    along = (ends - starts)[:, 0]
    along[~along.any(axis=1), 2] = 1.0
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across = np.cross(along, np.where(np.abs(along[:, :1]) < 0.9, (1, 0, 0), (0, 1, 0)))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    axes = np.stack([across, np.cross(along, across), along], axis=1)
    vertices = np.where(upper[:, None], ends, starts) + radii * (sphere @ axes)
    each = np.broadcast_to(np.asarray(colours, np.float32), (len(capsules), 3))
    faces = _capsule_faces(len(capsules))
    return Mesh(vertices.reshape(-1, 3), faces, each.repeat(len(sphere), axis=0), closed=True)


@cache
def _capsule_faces(count: int) -> NDArray[np.int32]:
    sphere, _, faces = _unit_capsule()
    return (faces + len(sphere) * np.arange(count)[:, None, None]).reshape(-1, 3).astype(np.int32)


@cache
def _unit_capsule() -> tuple[Array, NDArray[np.bool_], NDArray[np.int64]]:
    """A unit sphere with two equators; which of its points are the upper half's; and its faces."""
    cap = np.linspace(0, np.pi / 2, RINGS + 1)
    rise, turn = np.meshgrid(
        [*-cap[::-1], *cap], np.arange(AROUND) * 2 * np.pi / AROUND, indexing="ij"
    )
    points = np.stack([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)], -1)
    here = np.arange(rise.size).reshape(rise.shape)
    beside = np.roll(here, -1, axis=1)
    lower = np.stack([here[1:-1], beside[1:-1], beside[2:]], axis=-1)
    higher = np.stack([here[:-2], beside[1:-1], here[1:-1]], axis=-1)
    faces = np.vstack([lower.reshape(-1, 3), higher.reshape(-1, 3)])
    return points.reshape(-1, 3), here.ravel() >= rise.size // 2, faces
