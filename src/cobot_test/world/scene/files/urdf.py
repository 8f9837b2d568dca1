"""The shapes of a URDF file. Its root link stands still, with all that is fixed to it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.world.mesh import Mesh
from cobot_test.world.poses import compose, pose_of
from cobot_test.world.scene.files.primitives import primitive
from cobot_test.world.scene.files.source import Role, Shape, Source, numbers
from cobot_test.world.scene.mesh_file import GREY, read_texture
from cobot_test.world.scene.surfaces import tiled

_ROLES = {"fixed": Role.FIXED, "floating": Role.LOOSE}


def urdf_shapes(root: Element, path: Path, source: Source) -> Iterator[Shape]:
    links = {link.get("name", ""): link for link in root.findall("link")}
    materials = {m.get("name"): m for m in root.iter("material") if len(m)}
    for name, (pose, role) in _placed(root, links).items():
        visuals, collisions = links[name].findall("visual"), links[name].findall("collision")
        for part in visuals or collisions:
            material = part.find("material")
            if material is not None and not len(material):
                material = materials.get(material.get("name"))
            rgba = _attribute(material, "color", "rgba", (*GREY, 1.0))
            geometry, mine = part.find("geometry/*"), role
            if role is Role.FIXED and (not visuals or rgba[3] == 0):
                mine = Role.INVISIBLE
            elif role is Role.FIXED and rgba[3] < 1:
                mine = source.see_through(name, solid=bool(collisions))
            if geometry is None or geometry.tag not in (
                "box",
                "sphere",
                "cylinder",
                "capsule",
                "mesh",
            ):
                yield Shape(name, Role.UNKNOWN)
            else:
                meshes = partial(geometry_meshes, geometry, material, rgba, path, source)
                yield Shape(name, mine, compose(pose, _origin(part)), meshes)


def _placed(root: Element, links: dict[str, Element]) -> dict[str, tuple[Array, Role]]:
    below: dict[str, list[tuple[str, Element]]] = {name: [] for name in links}
    children = set()
    for joint in root.findall("joint"):
        ends = [
            next((e.get("link", "") for e in joint.findall(k)), "") for k in ("parent", "child")
        ]
        if not links.keys() >= set(ends) or ends[1] in children:
            raise InputError(
                f"the joint '{joint.get('name')}' joins '{ends[0]}' to '{ends[1]}'. Both must be "
                "links of the file, and a link can have only one parent."
            )
        below[ends[0]].append((ends[1], joint))
        children.add(ends[1])
    placed = {name: (np.eye(4)[:3], Role.FIXED) for name in links if name not in children}
    pending = list(placed)
    for parent in pending:
        pose, role = placed[parent]
        for child, joint in below[parent]:
            own = _ROLES.get(joint.get("type", ""), Role.JOINTED)
            placed[child] = compose(pose, _origin(joint)), role if own is Role.FIXED else own
            pending.append(child)
    if circle := links.keys() - placed.keys():
        raise InputError(f"the link '{min(circle)}' is its own ancestor. Correct its joints.")
    return placed


def geometry_meshes(
    geometry: Element, material: Element | None, rgba: Array, path: Path, source: Source
) -> tuple[Mesh, ...]:
    def given(key: str, default: tuple[float, ...] | int = 1) -> Array:
        return numbers(geometry.get(key), f"the {key} of a {geometry.tag}", default)

    colour = tuple(rgba[:3].clip(0, 1))
    if geometry.tag == "mesh":
        name = geometry.get("filename", "")
        return source.meshes(name, path, given("scale", (1.0, 1.0, 1.0)), colour)
    size = given("size", 3) if geometry.tag == "box" else np.repeat(2 * given("radius"), 3)
    if geometry.tag in ("cylinder", "capsule"):
        size[2] = given("length")[0] + (size[0] if geometry.tag == "capsule" else 0)
    meshes = primitive(geometry.tag, size, colour)
    texture = None if material is None else material.find("texture[@filename]")
    if texture is None:
        return meshes
    image = read_texture(source.find(texture.get("filename", ""), path))
    return tuple(tiled(mesh, image, size.max()) for mesh in meshes)


def _origin(element: Element) -> Array:
    xyz, rpy = (_attribute(element, "origin", key, (0.0, 0.0, 0.0)) for key in ("xyz", "rpy"))
    return pose_of(xyz, tuple(rpy))


def _attribute(parent: Element | None, tag: str, key: str, default: tuple[float, ...]) -> Array:
    element = None if parent is None else parent.find(tag)
    return numbers(None if element is None else element.get(key), f"the {key} of <{tag}>", default)
