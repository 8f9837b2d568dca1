"""Reads a URDF file. MuJoCo's reader drops speed limits, and knows no packages or Collada."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import InputError, describe, prefixed
from cobot_test.core.spaced_numbers import spaced_numbers
from cobot_test.world.mesh import Mesh
from cobot_test.world.poses import rotation
from cobot_test.world.robots.files.tree import MAX_MESH_BYTES, Link, Mount, Visual, is_marker
from cobot_test.world.robots.robot import Mimic
from cobot_test.world.scene.files.packages import Packages
from cobot_test.world.scene.files.source import Source
from cobot_test.world.scene.files.urdf import geometry_meshes


def read_urdf(root: Element, path: Path, source: Source) -> list[Link]:
    """A link's shape is its collision geometry or, if it has none, its visual geometry."""
    links: dict[str, Link] = {}
    materials = {m.get("name"): m for m in root.iter("material") if len(m)}
    for element in (*root.findall("link"), *root.findall("joint")):
        name = element.get("name", "")
        with prefixed(f"{element.tag} '{name}': "):
            if element.tag == "joint":
                _attach(element, links)
            elif name in links:
                raise InputError("it is defined twice. Keep one.")
            else:
                links[name] = _link(element, path, source.packages)
                _dress(links[name], element, materials, path, source)
    # Exporters write a range of 0 to 0 where nobody filled it in. Beside true ranges it is a lock.
    mounts = [link.mount for link in links.values() if link.mount]
    if not any(
        -math.inf < mount.lower < mount.upper for mount in mounts if mount.kind == "revolute"
    ):
        for link in links.values():
            if link.mount and link.mount.kind == "revolute" and link.mount.locked == 0:
                link.mount = replace(link.mount, lower=-math.inf, upper=math.inf, locked=None)
    return list(links.values())


def _link(element: Element, path: Path, packages: Packages) -> Link:
    link = Link(element.get("name", ""))
    [link.mass] = _numbers(element.find("inertial/mass"), "value", (0.0,))
    for part in element.findall("collision") or element.findall("visual"):
        pose, shape = _pose(part), part.find("geometry/*")
        match None if shape is None else shape.tag:
            case "box":
                link.add_box(pose, _numbers(shape, "size", 3))
            case "sphere":
                link.add_capsule(pose, 0.0, *_numbers(shape, "radius", 1))
            case "cylinder" | "capsule":
                link.add_capsule(pose, *_numbers(shape, "length", 1), *_numbers(shape, "radius", 1))
            case "mesh" if shape is not None:
                triangles = _mesh(packages.find(shape.get("filename", ""), path))
                link.add_surface(pose, triangles * _numbers(shape, "scale", (1.0, 1.0, 1.0)))
            case _:
                raise InputError("a geometry is no box, cylinder, sphere or mesh. Use one of them.")
    return link


def _dress(
    link: Link, element: Element, materials: dict[str | None, Element], path: Path, source: Source
) -> None:
    """Where it has no visual geometry, or a file of that is missing, its collision shapes show."""
    visuals, collisions = element.findall("visual"), element.findall("collision")
    try:
        for mesh in element.findall("visual/geometry/mesh"):
            source.find(mesh.get("filename", ""), path)
    except InputError:
        source.notes.append(
            f"A visual mesh of '{link.name}' is missing, so sensors see its collision shapes."
        )
        visuals = []
    opacities = []
    for part in visuals or collisions:
        material, geometry = part.find("material"), part.find("geometry/*")
        if material is not None and not len(material):
            material = materials.get(material.get("name"))
        colour = None if material is None else material.find("color")
        red, green, blue, opacity = _numbers(colour, "rgba", (0.0, 0.0, 0.0, 1.0)).tolist()
        opacities.append(opacity)
        if geometry is not None and opacity > 0:
            rgb = None if colour is None else (red, green, blue)
            meshes = partial(_meshes, geometry, material, path, source)
            link.visuals.append(Visual(_pose(part), rgb, meshes))
    link.marker = bool(visuals) and not collisions and is_marker(link.name, opacities)


def _meshes(
    geometry: Element, material: Element | None, path: Path, source: Source, colour: Vector
) -> tuple[Mesh, ...]:
    return geometry_meshes(geometry, material, np.array(colour), path, source)


def _attach(joint: Element, links: dict[str, Link]) -> None:
    names = [next((e.get("link", "") for e in joint.findall(k)), "") for k in ("parent", "child")]
    for name in names:
        if name not in links:
            raise InputError(f"there is no link '{name}'. Correct its parent and child.")
    link = links[names[1]]
    if link.parent is not None:
        raise InputError(f"'{link.name}' already has a parent. Closed chains cannot be used.")
    link.parent, link.pose = names[0], _pose(joint)
    kind, name, limit = joint.get("type"), joint.get("name", ""), joint.find("limit")
    if kind == "fixed":
        return
    axis = _numbers(joint.find("axis"), "xyz", (1.0, 0.0, 0.0))
    if kind not in ("revolute", "continuous", "prismatic") or not axis.any():
        link.mount = Mount(name, "other", axis)
        return
    lower, upper, speed, torque = (
        float(_numbers(limit, key, (0.0,))[0]) for key in ("lower", "upper", "velocity", "effort")
    )
    stated = limit is not None and {"lower", "upper"} <= limit.attrib.keys()
    locked = lower if stated and lower == upper and kind != "continuous" else None
    if kind == "continuous" or (lower >= upper and locked is None):
        lower, upper = -math.inf, math.inf
    mimic = None
    if (follows := joint.find("mimic")) is not None:
        [multiplier] = _numbers(follows, "multiplier", (1.0,)).tolist()
        [offset] = _numbers(follows, "offset", (0.0,)).tolist()
        mimic, locked = Mimic(follows.get("joint", ""), multiplier, offset), None
    link.mount = Mount(
        name,
        "prismatic" if kind == "prismatic" else "revolute",
        axis / np.linalg.norm(axis),
        lower,
        upper,
        # Exporters write 0 for a limit that nobody filled in.
        abs(speed) or None,
        abs(torque) or None,
        mimic,
        locked,
    )


def _pose(element: Element) -> Array:
    origin, pose = element.find("origin"), np.eye(4)
    roll, pitch, yaw = _numbers(origin, "rpy", (0.0, 0.0, 0.0))
    pose[:3, :3] = rotation((roll, pitch, yaw))
    pose[:3, 3] = _numbers(origin, "xyz", (0.0, 0.0, 0.0))
    return pose


def _numbers(element: Element | None, key: str, default: tuple[float, ...] | int) -> Array:
    """`default` is a count where the attribute must be there."""
    text = None if element is None else element.get(key)
    if text is None and not isinstance(default, int):
        return np.array(default)
    count = default if isinstance(default, int) else len(default)
    return spaced_numbers(text or "", count, f'{key}="{text or ""}"')


def _mesh(path: Path) -> Array:
    import trimesh

    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path} is over {MAX_MESH_BYTES >> 20} MB. Use a simpler collision mesh.")
    try:
        scene = trimesh.load_scene(path, process=False)
        if path.suffix.lower() == ".dae" and scene.units:  # the one format that states its unit
            scene = scene.convert_units("meters")
        triangles = np.asarray(scene.triangles, dtype=float)
    except Exception as error:  # noqa: BLE001 - each format's reader raises errors of its own
        raise InputError(f"{path} cannot be read: {describe(error)}. Export it as STL.") from None
    if not triangles.size or not np.isfinite(triangles).all():
        raise InputError(f"{path} holds no triangles that can be used. Export it again, as STL.")
    return triangles
