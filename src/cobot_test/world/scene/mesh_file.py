"""Reads a mesh file, with its colours and textures."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from PIL import Image

from cobot_test.core.arrays import Array, Colour, Vector
from cobot_test.core.errors import InputError, describe
from cobot_test.world.mesh import Mesh
from cobot_test.world.scene.surfaces import joined, surface, transformed

FORMATS = (".glb", ".gltf", ".obj", ".stl", ".dae", ".ply")
MAX_BYTES, MAX_TRIANGLES = 200 << 20, 2_000_000
LARGEST_TEXTURE = 1024  # pixels; a larger one is scaled down
GREY = (0.5, 0.51, 0.53)
_GLTF = (".glb", ".gltf")
_COMPRESSED = re.compile(rb'"extensionsRequired"\s*:\s*\[[^]]*(draco|meshopt)')

Find = Callable[[str, Path], Path]
"""Gives the file that a name stands for, in the file that is given second. Raises InputError."""


def read_meshes(
    path: Path,
    find: Find,
    scale: float | Vector | Array = 1.0,
    colour: Vector = GREY,
    notes: list[str] | None = None,
) -> tuple[Mesh, ...]:
    """What the file shows, in its own axes, times `scale` and the unit of a Collada file.

    `colour` is for whatever the file gives none. What is not shown as the file has it, such as a
    texture that is missing, is added to `notes`.
    """
    said: list[str] = []
    scene = _load(path, find, said)
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    placed = [(m, name) for m, name in placed if len(getattr(scene.geometry[name], "faces", ()))]
    check_count(path, sum(len(scene.geometry[name].faces) for _, name in placed))
    stretch = np.diag(np.broadcast_to(scale, 3) * _unit(path, scene))
    textures: dict[int, Colour] = {}
    shapes = {
        name: _mesh(scene.geometry[name], path, colour, textures, said)
        for name in dict.fromkeys(name for _, name in placed)
    }
    meshes = [
        transformed(shape, stretch @ matrix[:3])
        for matrix, name in placed
        if (shape := shapes[name]) and len(shape.faces)
    ]
    if not meshes or not all(np.isfinite(mesh.vertices).all() for mesh in meshes):
        raise InputError(f"{path} holds no triangles that can be used. Export it again, as GLB.")
    if notes is not None:
        notes.extend(dict.fromkeys(said))
    return joined(meshes)


def up_axis(path: Path) -> str:
    """The axis that points up, by the file's own word or its format's standard."""
    if path.suffix.lower() != ".dae":
        return "y" if path.suffix.lower() in _GLTF else "z"
    stated = re.search(rb"<up_axis>\s*([XYZ])_UP", path.read_bytes(), re.IGNORECASE)
    return stated[1].decode().lower() if stated else "y"


def check_count(path: Path, triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise InputError(
            f"{path} has over {MAX_TRIANGLES:,} triangles. Export it with a coarser tolerance, or "
            "without its small parts."
        )


def read_texture(source: Path | Image.Image) -> Colour:
    try:
        image = Image.open(io.BytesIO(source.read_bytes())) if isinstance(source, Path) else source
        if image.mode.startswith("I;16"):  # a plain conversion would clip it to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        rgb = image.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        name = source if isinstance(source, Path) else "a texture"
        raise InputError(
            f"{name} cannot be read as an image: {describe(error)}. Save it as PNG or JPEG."
        ) from None
    rgb.thumbnail((LARGEST_TEXTURE, LARGEST_TEXTURE))
    return np.asarray(rgb)


class _Neighbours(trimesh.resolvers.FilePathResolver):
    """Notes what is missing, since trimesh passes over a missing texture in silence."""

    def __init__(self, mesh: Path, find: Find) -> None:
        super().__init__(str(mesh))
        self.mesh, self.find = mesh, find
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        written = name.strip().replace("\\", "/")
        last = unquote(written).rpartition("/")[2]
        # Exporters write the paths of their own machine, and Gazebo's models keep textures apart.
        for place in (written, unquote(written), last, f"../materials/textures/{last}"):
            with suppress(InputError):
                return _read(self.find(place, self.mesh))
        self.missing.append(name)
        raise FileNotFoundError(name)


def _read(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB. Export it with fewer triangles.")
    return path.read_bytes()


def _load(path: Path, find: Find, notes: list[str]) -> trimesh.Scene:
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{path} is in no known format. Export it as GLB, OBJ, STL or DAE.")
    raw, neighbours = _read(path), _Neighbours(path, find)
    if raw.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a pointer of Git LFS. Fetch the file: git lfs pull")
    if suffix in _GLTF and _COMPRESSED.search(raw):
        raise InputError(f"{path} has compressed meshes. Export it without Draco or meshopt.")
    raw = raw.removeprefix(b"\xef\xbb\xbf")
    if suffix == ".obj" or (suffix == ".stl" and b"\0" not in raw[:1000] and b"facet" in raw[:999]):
        raw = raw.decode(errors="replace").encode()  # names may be in any encoding
    try:
        scene = trimesh.load_scene(io.BytesIO(raw), suffix[1:], neighbours, process=False)
    except Exception as error:  # noqa: BLE001 - each format's reader raises errors of its own
        if neighbours.missing:
            raise InputError(
                f"{path} names '{neighbours.missing[0]}', which is missing. Put it beside the "
                "file, or export all as one GLB."
            ) from None
        raise InputError(f"{path} cannot be read: {describe(error)}. Export it as GLB.") from None
    notes += [
        f"{path.name} names '{name}', which is missing, so a plain colour is shown in its place."
        for name in neighbours.missing
    ]
    return scene


def _unit(path: Path, scene: trimesh.Scene) -> float:
    if path.suffix.lower() != ".dae" or not scene.units:
        return 1.0
    return trimesh.units.unit_conversion(scene.units, "meters")


def _mesh(
    shape: Any, path: Path, plain: Vector, textures: dict[int, Colour], notes: list[str]
) -> Mesh | None:
    """None for a shape that is invisible."""
    faces, visual = np.asarray(shape.faces), shape.visual
    triangles = np.asarray(shape.vertices, float)[faces]
    if not np.isfinite(triangles).all():
        raise InputError(f"{path} has corners that are no numbers. Export it again.")
    gamma = 1 / 2.2 if path.suffix.lower() in _GLTF else 1.0  # glTF's colours are linear
    if visual.kind in ("vertex", "face"):
        each = (
            visual.vertex_colors[faces] if visual.kind == "vertex" else visual.face_colors[:, None]
        )
        return surface(triangles, (each[..., :3] / 255) ** gamma)
    material = getattr(visual, "material", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    # For a mesh with texture coordinates and no material, trimesh makes up a tiny grey image.
    if material is None or (image is not None and image.size == (2, 2) and image.format is None):
        return surface(triangles, plain)
    tint = getattr(
        material, "baseColorFactor", None if image else getattr(material, "diffuse", None)
    )
    rgba = np.ones(4) if tint is None else np.asarray(tint) / 255
    if getattr(material, "alphaMode", None) in ("BLEND", "MASK"):
        if rgba[3] == 0:
            return None
        if rgba[3] < 1 or image is not None:
            notes.append(f"{path.name} has see-through parts, which are taken as opaque.")
    painted = visual.vertex_attributes.get("color")
    shade = 1.0 if painted is None else trimesh.visual.to_rgba(painted)[faces, :3] / 255
    colours = (rgba[:3] * shade) ** gamma
    if image is None or visual.uv is None:
        return surface(triangles, colours)
    if id(image) not in textures:
        textures[id(image)] = read_texture(image)
    uv = np.asarray(visual.uv)[faces, :2] * (1, -1) + (0, 1)
    return surface(triangles, colours, uv, textures[id(image)])
