"""Meshes and capsules as the files and plain materials that Gazebo draws."""

import io
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cobot_test.core.arrays import Array, Colour, Vector
from cobot_test.world.mesh import Mesh, face_normals

SAG = 0.001  # m by which a facet may fall short of the surface, in each of its two directions
MOST_COLOURS, ALIKE = 16, 17  # in one mesh; colours that are fewer levels apart may become one
_LEVELS = np.arange(256) / 255
# Gazebo takes its textures and gives its frames as sRGB; the cell's are linear in every simulator.
LINEAR = np.round(
    255 * np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
).astype(np.uint8)
_ENCODED = np.round(
    255 * np.where(_LEVELS <= 0.0031308, _LEVELS * 12.92, 1.055 * _LEVELS ** (1 / 2.4) - 0.055)
).astype(np.uint8)


class Visual(NamedTuple):
    """A surface of one colour. `obj` and `png` are the contents of its files."""

    obj: bytes
    colour: Vector
    png: bytes = b""
    pose: Array = np.eye(3, 4)


_VISUALS: "WeakKeyDictionary[Mesh, list[Visual]]" = WeakKeyDictionary()


def visuals_of(meshes: Iterable[Mesh]) -> list[Visual]:
    """Gazebo ignores the colours of vertices, so a mesh is divided among its main colours.

    A mesh that is not closed can be seen from both sides.
    """
    visuals = []
    images: dict[int, bytes] = {}
    for mesh in (mesh for mesh in meshes if len(mesh.faces)):
        if mesh not in _VISUALS:
            if mesh.texture is not None and id(mesh.texture) not in images:
                images[id(mesh.texture)] = _png(mesh.texture)
            normals, png = _normals(mesh), images.get(id(mesh.texture), b"")
            _VISUALS[mesh] = [
                Visual(_obj(mesh, normals, faces), colour, png)
                for colour, faces in _by_colour(mesh)
            ]
        visuals += _VISUALS[mesh]
    return visuals


def poses_along(capsules: Array) -> Array:
    """For each capsule, the 3×4 pose at its middle that has z along it."""
    along = capsules[:, 3:6] - capsules[:, :3]
    along[along[:, 2] < 0] *= -1  # a capsule is the same either way round
    along[~along.any(axis=1), 2] = 1.0
    x, y, z = (along / np.linalg.norm(along, axis=1, keepdims=True)).T
    k = 1 / (1 + z)
    turns = [[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]]
    return np.dstack([np.transpose(turns, (2, 0, 1)), (capsules[:, :3] + capsules[:, 3:6]) / 2])


def _by_colour(mesh: Mesh) -> list[tuple[Vector, NDArray]]:
    colours = mesh.colours[mesh.faces].astype(float).mean(axis=1).clip(0, 1)
    levels = (ALIKE * np.round(255 * colours / ALIKE)).astype(np.uint8)
    groups = np.asarray(
        Image.fromarray(levels[None]).quantize(MOST_COLOURS, Image.Quantize.MAXCOVERAGE)
    )[0]
    return [
        (tuple(colours[groups == group].mean(axis=0).tolist()), mesh.faces[groups == group])
        for group in np.unique(groups)
    ]


def _normals(mesh: Mesh) -> Array:
    normals = np.zeros_like(mesh.vertices)
    np.add.at(normals, mesh.faces, face_normals(mesh.vertices[mesh.faces])[:, None])
    normals[~normals.any(axis=1), 2] = 1.0
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _obj(mesh: Mesh, normals: Array, faces: NDArray) -> bytes:
    used, corners = np.unique(faces, return_inverse=True)
    front = corners.reshape(-1, 3) + 1
    uv = np.zeros((len(used), 2)) if mesh.uv is None else mesh.uv[used] * (1, -1) + (0, 1)
    sections = [
        ("v %.6f %.6f %.6f", mesh.vertices[used]),
        ("vt %.5f %.5f", uv),
        ("vn %.4f %.4f %.4f", normals[used]),
        ("f" + " %d/%d/%d" * 3, front.repeat(3, axis=1)),
    ]
    if not mesh.closed:
        back = front[:, ::-1].repeat(3, axis=1) + (0, 0, len(used)) * 3
        sections += [(sections[2][0], -normals[used]), (sections[3][0], back)]
    lines = (f"{line}\n" * len(rows) % tuple(rows.ravel().tolist()) for line, rows in sections)
    return "".join(lines).encode()


def _png(texture: Colour) -> bytes:
    file = io.BytesIO()
    Image.fromarray(_ENCODED[texture]).save(file, "png", compress_level=1)
    return file.getvalue()


@lru_cache(maxsize=256)
def capsule_obj(length: float, radius: float) -> bytes:
    """A capsule along z about its middle, with smooth normals, as a Wavefront OBJ file.

    Gazebo's own capsules have so many facets that software OpenGL is far slower with them.
    """
    quarter = math.ceil(math.pi / 4 / math.acos(1 - min(SAG / radius, 0.05)))
    around = 4 * quarter
    rise, turn = np.linspace(0, math.pi / 2, quarter + 1), np.arange(around) * math.tau / around
    rings = [(angle - math.pi / 2, -length / 2) for angle in rise] + [(a, length / 2) for a in rise]
    lines = []
    for angle, height in rings:
        for x, y in zip(
            np.cos(turn) * math.cos(angle), np.sin(turn) * math.cos(angle), strict=True
        ):
            z = math.sin(angle)
            lines.append(f"v {radius * x:.7f} {radius * y:.7f} {radius * z + height:.7f}")
            lines.append(f"vn {x:.7f} {y:.7f} {z:.7f}")
    for ring in range(len(rings) - 1):
        for i in range(around):
            a, b = (1 + ring * around + k % around for k in (i, i + 1))
            lower, upper = (a, b, b + around), (a, b + around, a + around)
            faces = [upper] if ring == 0 else [lower] if ring == len(rings) - 2 else [lower, upper]
            lines += ["f " + " ".join(f"{v}//{v}" for v in face) for face in faces]
    return ("\n".join(lines) + "\n").encode()
