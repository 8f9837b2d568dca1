"""The shapes of one link of an SDF file, with their materials."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import trimesh
from PIL import ImageColor

from cobot_test.core.arrays import Array
from cobot_test.world.mesh import Mesh
from cobot_test.world.poses import compose
from cobot_test.world.scene.files.primitives import KINDS, primitive
from cobot_test.world.scene.files.source import Role, Shape, Source, numbers
from cobot_test.world.scene.mesh_file import GREY, read_texture
from cobot_test.world.scene.surfaces import tiled


def link_shapes(
    link: Element,
    name: str,
    role: Role,
    path: Path,
    source: Source,
    pose_of: Callable[[Element], Array],
) -> Iterator[Shape]:
    visuals, collisions = link.findall("visual"), link.findall("collision")
    for part in visuals or collisions:
        geometry, rgba, pose, mine = part.find("geometry/*"), _rgba(part), pose_of(part), role
        if geometry is None or geometry.tag not in (*KINDS, "mesh"):
            if geometry is not None and geometry.tag != "empty":
                yield Shape(name, Role.UNKNOWN)
            continue
        if geometry.tag == "plane":
            normal = numbers(geometry.findtext("normal"), "a plane's normal", (0, 0, 1))
            pose = compose(pose, trimesh.geometry.align_vectors((0, 0, 1), normal))
        if geometry.tag == "plane" and pose[2, 2] > 0.999:
            mine = Role.FLOOR
        elif role is not Role.JOINTED and (not visuals or rgba[3] <= 0):
            mine = Role.INVISIBLE
        elif role is not Role.JOINTED and rgba[3] < 1:
            mine = role if source.see_through(name, bool(collisions)) is Role.FIXED else Role.MARKER
        yield Shape(name, mine, pose, partial(_meshes, part, geometry, rgba, path, source))


def _rgba(part: Element) -> Array:
    """Of the materials that Gazebo Classic knows by name, those that are named for a colour."""
    stock = part.findtext("material/script/name", "").strip().removeprefix("Gazebo/").lower()
    plain = stock.removesuffix("transparent").removeprefix("flat")
    rgb = np.divide(ImageColor.getrgb(plain), 255) if plain in ImageColor.colormap else GREY
    text = part.findtext("material/diffuse") or part.findtext("material/ambient") or ""
    text += " 1" if len(text.split()) == 3 else ""
    rgba = numbers(text, "a colour", (*rgb, 0.5 if stock.endswith("transparent") else 1.0))
    rgba[3] *= 1 - numbers(part.findtext("transparency"), "a transparency", (0,))[0]
    return rgba.clip(0, 1)


def _meshes(
    part: Element, geometry: Element, rgba: Array, path: Path, source: Source
) -> tuple[Mesh, ...]:
    def given(key: str, default: tuple[float, ...] | int = 1) -> Array:
        return numbers(geometry.findtext(key), f"the {key} of a {geometry.tag}", default)

    colour, kind = tuple(rgba[:3]), geometry.tag
    if kind == "mesh":
        uri = geometry.findtext("uri", "")
        if geometry.find("submesh") is not None:
            source.notes.append(f"{path.name} names a part of {uri}, and the whole is shown.")
        meshes = source.meshes(uri, path, given("scale", (1, 1, 1)), colour)
    elif kind in ("box", "plane"):
        size = given("size", (1, 1, 1)) if kind == "box" else np.r_[given("size", (1, 1)), 0]
        meshes = primitive(kind, size, colour)
    else:
        size = 2 * (given("radii", 3) if kind == "ellipsoid" else np.repeat(given("radius"), 3))
        if kind in ("cylinder", "cone", "capsule"):
            size[2] = given("length")[0] + (size[0] if kind == "capsule" else 0)
        meshes = primitive(kind, size, colour)
    albedo = part.findtext("material/pbr/*/albedo_map")
    if not albedo or any(mesh.texture is not None for mesh in meshes):
        return meshes
    image = read_texture(source.find(albedo, path))
    return tuple(tiled(mesh, image, np.ptp(mesh.vertices, axis=0).max()) for mesh in meshes)
