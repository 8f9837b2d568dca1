"""Reading a user's mesh of a person, with its materials and the files that they name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray

from cobot_test.core.arrays import Array, Colour, Vector
from cobot_test.core.errors import InputError, describe
from cobot_test.world.scene.mesh_file import read_texture

FORMATS = (".glb", ".gltf", ".obj", ".dae", ".stl", ".ply")
MAX_BYTES, MAX_TRIANGLES = 100 << 20, 300_000


@dataclass(frozen=True, eq=False)
class Sheet:
    """Triangles of one material. With neither texture nor colour, the scenario dresses it.

    `uv` has its origin at the texture's top left corner.
    """

    vertices: Array
    faces: NDArray[np.int64]
    colour: Vector | None = None
    texture: Colour | None = None
    uv: Array | None = None
    bare: bool = False  # the file says nothing of its looks


class _Neighbours(trimesh.resolvers.FilePathResolver):
    """Notes what a mesh asks for, since trimesh passes over a missing texture in silence."""

    def __init__(self, mesh: Path) -> None:
        super().__init__(str(mesh))
        self.found: dict[Path, None] = {}
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        written = Path(name.strip().replace("\\", "/").replace("%20", " "))
        for path in (Path(self.parent, written), Path(self.parent, written.name)):
            if path.is_file() and path.stat().st_size <= MAX_BYTES:
                self.found[path] = None
                return path.read_bytes()
        self.missing.append(name)
        raise FileNotFoundError(name)


def read_mesh(path: Path) -> tuple[list[Sheet], list[Path]]:
    """Its sheets in the file's own axes, and the other files that were read for it."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path} is in no known format. Use one of: {', '.join(FORMATS)}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB. Simplify the mesh.")
    neighbours = _Neighbours(path)
    try:
        scene = trimesh.load_scene(path, resolver=neighbours)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        meshes = [(scene.geometry[name], matrix) for matrix, name in placed]
        sheets = [_sheet(m, matrix) for m, matrix in meshes if len(getattr(m, "faces", ()))]
    except Exception as error:  # noqa: BLE001 - each format's reader raises errors of its own
        if not neighbours.missing:
            raise InputError(
                f"{path} cannot be read: {describe(error)}. Export it as GLB."
            ) from None
    if neighbours.missing:
        raise InputError(
            f"{path} names '{neighbours.missing[0]}', which is missing or over "
            f"{MAX_BYTES >> 20} MB. Put it beside the mesh, or export all as one GLB."
        )
    count = sum(len(sheet.faces) for sheet in sheets)
    if not count or not all(np.isfinite(sheet.vertices).all() for sheet in sheets):
        raise InputError(f"{path} holds no triangles that can be used. Export it again, as GLB.")
    if count > MAX_TRIANGLES:
        raise InputError(f"{path} has {count} triangles. Simplify it to {MAX_TRIANGLES} at most.")
    return sheets, list(neighbours.found)


def _sheet(mesh: Any, matrix: Array) -> Sheet:
    faces = np.asarray(mesh.faces)[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
    shape = trimesh.transform_points(mesh.vertices, matrix), faces
    material = getattr(mesh.visual, "material", None)
    if material is None:
        if not mesh.visual.defined:
            return Sheet(*shape, bare=True)
        return Sheet(*shape, _rgb(mesh.visual.vertex_colors.mean(axis=0)))
    if str(material.name).lower().startswith("clothing"):
        return Sheet(*shape)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    # For a mesh with texture coordinates and no material, trimesh makes up a tiny grey image.
    if image is not None and image.size == (2, 2) and image.format is None:
        return Sheet(*shape, bare=True)
    if image is None or mesh.visual.uv is None:
        return Sheet(*shape, _rgb(material.main_color))
    tint = getattr(material, "baseColorFactor", None)
    uv = np.asarray(mesh.visual.uv) * (1, -1) + (0, 1)
    return Sheet(*shape, (1.0, 1.0, 1.0) if tint is None else _rgb(tint), read_texture(image), uv)


def _rgb(levels: Any) -> Vector:
    red, green, blue = (float(level) / 255 for level in levels[:3])
    return red, green, blue
