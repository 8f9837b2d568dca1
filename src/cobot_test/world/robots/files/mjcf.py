"""Reads an MJCF file, through MuJoCo's own compiler."""

import math
from pathlib import Path

import mujoco
import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.world.robots.files.tree import Link, Mount
from cobot_test.world.scene.files.packages import Packages

_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint


def read_mjcf(path: Path, packages: Packages) -> list[Link]:
    """The world's own shapes, such as a floor, are no part of the robot."""
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        for mesh in spec.meshes:
            if mesh.file.startswith("package://"):
                mesh.name = mesh.name or Path(mesh.file).stem
                mesh.file = str(packages.find(mesh.file, path).resolve())
        model = spec.compile()
    except ValueError as error:
        raise InputError(f"{' '.join(str(error).split())}. Correct the file.") from None
    names = [model.body(body).name or f"body_{body}" for body in range(model.nbody)]
    links = [Link(names[0])]
    for body in range(1, model.nbody):
        parent, pose = names[model.body_parentid[body]], _pose(model.body(body))
        # Each joint gets a link of its own, whose origin is the joint's anchor.
        for joint in np.flatnonzero(model.jnt_bodyid == body):
            mount, anchor = _mount(model, int(joint)), np.eye(4)
            anchor[:3, 3] = model.jnt_pos[joint]
            zero = mount.motion(-float(model.qpos0[model.jnt_qposadr[joint]]))
            links.append(Link(f"{mount.name}_link", parent, pose @ anchor @ zero, mount))
            parent, pose = links[-1].name, 2 * np.eye(4) - anchor  # its inverse
        link = Link(names[body], parent, pose, mass=float(model.body_mass[body]))
        geoms = np.flatnonzero(model.geom_bodyid == body)
        solid = [g for g in geoms if model.geom_contype[g] or model.geom_conaffinity[g]]
        for geom in solid or geoms:
            _add_shape(link, model, int(geom))
        links.append(link)
    for site in map(model.site, range(model.nsite)):
        if site.name and site.name not in names:
            links.append(Link(site.name, names[site.bodyid[0]], _pose(site)))
    return links


def _mount(model: mujoco.MjModel, joint: int) -> Mount:
    name, axis = model.joint(joint).name or f"joint_{joint}", model.jnt_axis[joint].copy()
    kind = _JOINT(int(model.jnt_type[joint]))  # a NumPy integer equals none of the enumeration
    if kind not in (_JOINT.mjJNT_HINGE, _JOINT.mjJNT_SLIDE):
        return Mount(name, "other", axis)
    lower, upper = model.jnt_range[joint] if model.jnt_limited[joint] else (-math.inf, math.inf)
    torque = float(model.jnt_actfrcrange[joint, 1]) if model.jnt_actfrclimited[joint] else None
    hinge, limits = kind == _JOINT.mjJNT_HINGE, (float(lower), float(upper))
    return Mount(name, "revolute" if hinge else "prismatic", axis, *limits, max_torque=torque)


def _add_shape(link: Link, model: mujoco.MjModel, geom: int) -> None:
    pose, size, kind = (
        _pose(model.geom(geom)),
        model.geom_size[geom],
        _GEOM(int(model.geom_type[geom])),
    )
    if kind == _GEOM.mjGEOM_MESH:
        mesh = model.mesh(model.geom_dataid[geom])
        faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
        link.add_surface(pose, model.mesh_vert[mesh.vertadr[0] + faces].astype(float))
    elif kind == _GEOM.mjGEOM_SPHERE:
        link.add_capsule(pose, 0.0, float(size[0]))
    elif kind in (_GEOM.mjGEOM_CAPSULE, _GEOM.mjGEOM_CYLINDER):
        link.add_capsule(pose, 2 * float(size[1]), float(size[0]))
    else:  # the box that MuJoCo has put round it
        pose[:3, 3] += pose[:3, :3] @ model.geom_aabb[geom, :3]
        link.add_box(pose, 2 * model.geom_aabb[geom, 3:])


def _pose(item: object) -> Array:
    pose, turn = np.eye(4), np.empty(9)
    mujoco.mju_quat2Mat(turn, item.quat)  # type: ignore[attr-defined]
    pose[:3, :3], pose[:3, 3] = turn.reshape(3, 3), item.pos  # type: ignore[attr-defined]
    return pose
