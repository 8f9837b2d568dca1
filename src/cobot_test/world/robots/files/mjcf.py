"""Reads an MJCF file, through MuJoCo's own compiler."""

from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.robots.files.mjcf_joints import read_mount, unmodelled
from cobot_test.world.robots.files.tree import Link, Visual, is_marker
from cobot_test.world.scene.files.mjcf import (
    SHOWN_GROUPS,
    UNSET,
    compile_mjcf,
    geom_kind,
    geom_meshes,
    texture_image,
)
from cobot_test.world.scene.files.source import Source


def read_mjcf(root: Element, path: Path, source: Source) -> list[Link]:
    """Each of the world's own shapes is a link too, but for the floor."""
    model = compile_mjcf(root, path, source, source.packages.find, scenery=False)
    names = [model.body(body).name or f"body_{body}" for body in range(model.nbody)]
    taken = {*names, *(model.site(site).name for site in range(model.nsite))}

    def unique(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    textures = [texture_image(model, number) for number in range(model.ntex)]
    links = [Link(names[0])]
    source.notes += unmodelled(model)
    for geom in np.flatnonzero(model.geom_bodyid == 0).tolist():
        if geom_kind(model, geom) not in ("plane", "hfield"):
            links.append(Link(unique(model.geom(geom).name or f"geom_{geom}"), names[0]))
            _add_shapes(links[-1], model, [geom], textures)
    for body in range(1, model.nbody):
        parent, pose = names[model.body_parentid[body]], _pose(model.body(body))
        # Each joint gets a link of its own, whose origin is the joint's anchor.
        for joint in np.flatnonzero(model.jnt_bodyid == body):
            mount, anchor = read_mount(model, int(joint)), np.eye(4)
            anchor[:3, 3] = model.jnt_pos[joint]
            zero = mount.motion(-float(model.qpos0[model.jnt_qposadr[joint]]))
            links.append(Link(unique(f"{mount.name}_link"), parent, pose @ anchor @ zero, mount))
            parent, pose = links[-1].name, 2 * np.eye(4) - anchor  # its inverse
        link = Link(names[body], parent, pose, mass=float(model.body_mass[body]))
        _add_shapes(link, model, np.flatnonzero(model.geom_bodyid == body).tolist(), textures)
        link.marker |= bool(
            model.body_mocapid[body] >= 0 and model.body_subtreemass[body] == link.mass
        )
        links.append(link)
    for site in map(model.site, range(model.nsite)):
        if site.name and site.name not in names:
            links.append(Link(site.name, names[site.bodyid[0]], _pose(site)))
    return links


def _add_shapes(link: Link, model: mujoco.MjModel, geoms: list[int], textures: list) -> None:
    solid = [geom for geom in geoms if model.geom_contype[geom] or model.geom_conaffinity[geom]]
    for geom in solid or geoms:
        _add_shape(link, model, geom)
    shown, opacities = [g for g in geoms if model.geom_group[g] < SHOWN_GROUPS], []
    # Of a moving body with collision shapes alone, those are better seen than nothing.
    for geom in shown or [g for g in geoms if model.body_weldid[model.geom_bodyid[g]]]:
        rgba, material = model.geom_rgba[geom], model.geom_matid[geom]
        unset = bool((rgba == UNSET).all())
        red, green, blue, opacity = (
            model.mat_rgba[material] if unset and material >= 0 else rgba
        ).tolist()
        opacities.append(opacity)
        if opacity > 0:
            meshes = partial(geom_meshes, model, geom, geom_kind(model, geom), textures=textures)
            rgb = None if unset and material < 0 else (red, green, blue)
            link.visuals.append(Visual(_pose(model.geom(geom)), rgb, meshes))
    link.marker = bool(geoms) and not solid and is_marker(link.name, opacities)


def _add_shape(link: Link, model: mujoco.MjModel, geom: int) -> None:
    pose, size, kind = _pose(model.geom(geom)), model.geom_size[geom], geom_kind(model, geom)
    if kind == "mesh":
        mesh = model.mesh(model.geom_dataid[geom])
        faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
        link.add_surface(pose, model.mesh_vert[mesh.vertadr[0] + faces].astype(float))
    elif kind == "sphere":
        link.add_capsule(pose, 0.0, float(size[0]))
    elif kind in ("capsule", "cylinder"):
        link.add_capsule(pose, 2 * float(size[1]), float(size[0]))
    else:  # the box that MuJoCo has put round it
        pose[:3, 3] += pose[:3, :3] @ model.geom_aabb[geom, :3]
        link.add_box(pose, 2 * model.geom_aabb[geom, 3:])


def _pose(item: Any) -> Array:
    pose, turn = np.eye(4), np.empty(9)
    mujoco.mju_quat2Mat(turn, item.quat)
    pose[:3, :3], pose[:3, 3] = turn.reshape(3, 3), item.pos
    return pose
