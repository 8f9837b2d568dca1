"""Makes a `Mesh` of loose triangles, with its sharp edges found, and makes one simpler."""

import math
from collections.abc import Sequence
from dataclasses import replace

import fast_simplification
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from cobot_test.core.arrays import Array, Colour, Vector
from cobot_test.world.mesh import Mesh, face_normals

SHARP = math.radians(35)  # faces that meet at a larger angle have an edge between them
FEWEST = 48  # no mesh is simplified below this many triangles
SHRINKAGE = 0.02  # the share of a mesh's size by which simplifying may move its outline


def surface(
    triangles: Array, colours: ArrayLike, uv: Array | None = None, texture: Colour | None = None
) -> Mesh:
    """`triangles` has shape (m, 3, 3). `colours` and `uv` are those of each corner.

    One colour may stand for all. Triangles with no area are left out.
    """
    normals = face_normals(triangles)
    areas = np.linalg.norm(normals, axis=1)
    kept = areas > 0
    if not kept.any():
        return Mesh(np.empty((0, 3)), np.empty((0, 3), np.int32), np.empty((0, 3), np.float32))
    looks = np.broadcast_to(np.asarray(colours, np.float32), triangles.shape)
    if uv is not None:
        looks = np.concatenate([looks, uv.astype(np.float32)], axis=2)
    points, looks = triangles[kept].reshape(-1, 3), looks[kept].reshape(-1, looks.shape[2])
    places = _places(points)
    alike = _numbered(np.column_stack([places, looks]))
    vertex = _smooth_groups(alike.reshape(-1, 3), normals[kept] / areas[kept, None])
    first = np.unique(vertex, return_index=True)[1]
    return Mesh(
        points[first],
        vertex.reshape(-1, 3).astype(np.int32),
        looks[first, :3],
        None if uv is None else looks[first, 3:],
        None if uv is None else texture,
        _encloses(places.reshape(-1, 3), triangles[kept]),
    )


def transformed(mesh: Mesh, matrix: Array) -> Mesh:
    """As `Mesh.placed`, for a matrix that may also stretch and mirror."""
    mirrored = np.linalg.det(matrix[:3, :3]) < 0
    return replace(
        mesh.placed(matrix), faces=mesh.faces[:, ::-1].copy() if mirrored else mesh.faces
    )


def tiled(mesh: Mesh, texture: Colour, width: float, tint: Vector = (1.0, 1.0, 1.0)) -> Mesh:
    """Covered with copies of an image that are `width` wide, laid along the nearest axes."""
    triangles = mesh.vertices[mesh.faces]
    normals = face_normals(triangles)
    axis = np.abs(normals).argmax(axis=1)
    out = np.eye(3)[axis] * np.sign(normals[np.arange(len(axis)), axis])[:, None]
    up = np.where(axis[:, None] == 2, (0, 1, 0), (0, 0, 1))
    uv = triangles @ np.stack([np.cross(up, out), -up], axis=2)
    uv -= uv.min(axis=1, keepdims=True) if len(triangles) <= 12 else 0  # a box's begin at a corner
    return surface(triangles, tint, uv / width / (1, len(texture) / texture.shape[1]), texture)


def joined(meshes: Sequence[Mesh]) -> tuple[Mesh, ...]:
    """The same surfaces in as few meshes as their textures allow."""
    groups: dict[tuple[int, bool], list[Mesh]] = {}
    for mesh in meshes:
        groups.setdefault((id(mesh.texture), mesh.closed), []).append(mesh)
    return tuple(map(_join, groups.values()))


def simplified(mesh: Mesh, triangles: int) -> Mesh:
    """With about that many triangles, or more where fewer would lose a part of its shape.

    Each triangle takes its colour and its piece of the texture from the nearest old one.
    """
    triangles = max(triangles, FEWEST)
    if len(mesh.faces) <= triangles:
        return mesh
    places = _places(mesh.vertices)
    points = mesh.vertices[np.unique(places, return_index=True)[1]]
    # The library's thresholds are absolute, so it is given every mesh at the same size.
    low, size = points.min(axis=0), np.ptp(points, axis=0).max()
    points, faces = fast_simplification.simplify(
        (points - low) / size, places[mesh.faces], target_count=triangles, agg=5
    )[:2]
    old, new = mesh.vertices[mesh.faces], points[faces] * size + low
    if not len(new) or np.abs(_outline(new) - _outline(old)).max() > SHRINKAGE * size:
        return simplified(mesh, 2 * triangles)
    nearest = KDTree(old.mean(axis=1)).query(new.mean(axis=1))[1]
    corners, uv = mesh.faces[nearest], None
    if mesh.uv is not None:
        origin, uv_origin = old[nearest, :1], mesh.uv[corners[:, :1]]
        shares = (new - origin) @ np.linalg.pinv(old[nearest, 1:] - origin)
        uv = uv_origin + shares @ (mesh.uv[corners[:, 1:]] - uv_origin)
    return surface(new, mesh.colours[corners[:, :1]], uv, mesh.texture)


def _outline(triangles: Array) -> Array:
    """How far the triangles reach in each of 26 directions."""
    ways = np.delete(np.indices((3, 3, 3)).reshape(3, -1) - 1, 13, axis=1)
    points = triangles.reshape(-1, 3)
    return np.array([(points @ way).max() for way in (ways / np.linalg.norm(ways, axis=0)).T])


def _join(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)], dtype=np.int32)
    uv = [mesh.uv for mesh in meshes if mesh.uv is not None]
    return replace(
        meshes[0],
        vertices=np.vstack([mesh.vertices for mesh in meshes]),
        faces=np.vstack([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]),
        colours=np.vstack([mesh.colours for mesh in meshes]),
        uv=None if meshes[0].texture is None else np.vstack(uv),
    )


def _places(points: Array) -> NDArray[np.int64]:
    """The same number for points that coincide, to a millionth of the size of them all."""
    return _numbered(np.round((points - points.min(axis=0)) / np.ptp(points, axis=0).max(), 6))


def _numbered(rows: Array) -> NDArray[np.int64]:
    """The same number for equal rows. This is several times as fast as `np.unique` by rows."""
    order = np.lexsort(rows.T)
    numbers = np.zeros(len(rows), np.int64)
    numbers[order[1:]] = np.cumsum((rows[order[1:]] != rows[order[:-1]]).any(axis=1))
    return numbers


def _smooth_groups(faces: NDArray[np.int64], normals: Array) -> NDArray[np.int64]:
    """A number for each corner, which corners share if no sharp edge lies between them."""
    here = np.arange(faces.size)
    after = np.roll(here.reshape(-1, 3), -1, axis=1).ravel()
    start, end = faces.ravel(), faces.ravel()[after]
    edges = np.minimum(start, end) * faces.size + np.maximum(start, end)
    order = np.argsort(edges, kind="stable")
    one, other = order[:-1], order[1:]
    shared = (start[one] == end[other]) & (end[one] == start[other])
    smooth = shared & ((normals[one // 3] * normals[other // 3]).sum(axis=1) > math.cos(SHARP))
    one, other = one[smooth], other[smooth]
    return _components(np.r_[one, after[one]], np.r_[after[other], other], faces.size)


def _encloses(faces: NDArray[np.int64], triangles: Array) -> bool:
    """Whether each piece is watertight, and has its faces turned outwards."""
    start, end = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    if (np.sort(start * faces.size + end) != np.sort(end * faces.size + start)).any():
        return False
    piece = _components(start, end, int(faces.max()) + 1)[faces[:, 0]]
    volumes = (face_normals(triangles) * triangles[:, 0]).sum(axis=1)
    return bool((np.bincount(piece, volumes) > 0).all())


def _components(one: NDArray[np.int64], other: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    graph = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return connected_components(graph, directed=False)[1]
