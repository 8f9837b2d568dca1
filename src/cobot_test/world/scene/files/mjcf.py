"""The shapes of an MJCF file, through MuJoCo's own compiler."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from cobot_test.core.arrays import Colour
from cobot_test.core.errors import InputError
from cobot_test.world.mesh import Mesh
from cobot_test.world.scene.files.primitives import KINDS, primitive
from cobot_test.world.scene.files.source import Role, Shape, Source
from cobot_test.world.scene.mesh_file import Find
from cobot_test.world.scene.surfaces import surface, tiled

SHOWN_GROUPS = 3  # MuJoCo draws the groups 0 to 2, and collision shapes are put in the others
UNSET = (0.5, 0.5, 0.5, 1.0)  # a geom of this colour takes its material's


def compile_mjcf(
    root: Element, path: Path, source: Source, find: Find, scenery: bool
) -> mujoco.MjModel:
    """`find` gives the file of a mesh's URI. `scenery` keeps every shape, and needs no masses."""
    _find_files(root, path, path, {""}, source, 0)
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        spec.compiler.discardvisual = spec.compiler.discardvisual and not scenery
        for mesh in spec.meshes:
            if scenery:
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # a sheet has no volume
            if "://" in mesh.file:
                mesh.name = mesh.name or Path(mesh.file).stem
                mesh.file = str(find(mesh.file, path).resolve())
        return spec.compile()
    except ValueError as error:
        raise InputError(f"{' '.join(str(error).split())}. Correct the file.") from None


def geom_kind(model: mujoco.MjModel, geom: int) -> str:
    return mujoco.mjtGeom(int(model.geom_type[geom])).name.removeprefix("mjGEOM_").lower()


def mjcf_shapes(root: Element, path: Path, source: Source) -> Iterator[Shape]:
    model = compile_mjcf(root, path, source, source.find, scenery=True)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    rgba = model.geom_rgba.astype(float)
    dressed = (model.geom_matid >= 0) & (rgba == UNSET).all(axis=1)
    rgba[dressed] = model.mat_rgba[model.geom_matid[dressed]]
    hidden = (model.geom_group >= SHOWN_GROUPS) | (rgba[:, 3] == 0)
    collides = (model.geom_contype | model.geom_conaffinity) > 0
    textures = [texture_image(model, number) for number in range(model.ntex)]
    for geom, body in enumerate(model.geom_bodyid):
        kind = geom_kind(model, geom)
        pose = np.column_stack([data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]])
        role, own = _role(model, body), model.geom(geom).name
        owner = model.body(body).name if body else ""
        name = (own or owner if role is Role.FIXED else owner or own) or f"{kind} {geom}"
        if kind == "plane" and pose[2, 2] > 0.999:
            role = Role.FLOOR
        elif kind not in (*KINDS, "mesh") or (kind == "plane" and 0 in model.geom_size[geom, :2]):
            role = Role.UNKNOWN
        elif hidden[geom] and role is not Role.FIXED:
            continue  # the note names its body
        elif hidden[geom]:
            role = Role.INVISIBLE
        elif role is Role.FIXED and rgba[geom, 3] < 1:
            behind = body and (hidden & collides & (model.geom_bodyid == body)).any()
            role = source.see_through(name, solid=bool(collides[geom] or behind))
        colour = tuple(rgba[geom, :3].clip(0, 1))
        yield Shape(name, role, pose, partial(geom_meshes, model, geom, kind, colour, textures))


def _role(model: mujoco.MjModel, body: int) -> Role:
    role = Role.FIXED
    while body:
        joints = model.jnt_type[model.jnt_bodyid == body]
        if (joints != int(mujoco.mjtJoint.mjJNT_FREE)).any() or model.body_mocapid[body] >= 0:
            return Role.JOINTED
        role, body = Role.LOOSE if len(joints) else role, model.body_parentid[body]
    return role


def geom_meshes(
    model: mujoco.MjModel, geom: int, kind: str, colour: tuple, textures: list[Colour]
) -> tuple[Mesh, ...]:
    material, size = model.geom_matid[geom], 2 * model.geom_aabb[geom, 3:]
    number = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB] if material >= 0 else -1
    if kind == "mesh":
        index = model.geom_dataid[geom]
        rows = slice(
            model.mesh_faceadr[index], model.mesh_faceadr[index] + model.mesh_facenum[index]
        )
        triangles = model.mesh_vert[model.mesh_vertadr[index] + model.mesh_face[rows]].astype(float)
        if number >= 0 and model.mesh_texcoordadr[index] >= 0:
            uv = model.mesh_texcoord[model.mesh_texcoordadr[index] + model.mesh_facetexcoord[rows]]
            return (surface(triangles, colour, uv, textures[number]),)
        meshes: tuple[Mesh, ...] = (surface(triangles, colour),)
    else:
        size = 2 * model.geom_size[geom] if kind == "plane" else size
        meshes = primitive(kind, size, colour)
    if number < 0:
        return meshes
    width = (1.0 if model.mat_texuniform[material] else size.max()) / model.mat_texrepeat[
        material, 0
    ]
    return tuple(tiled(mesh, textures[number], width, colour) for mesh in meshes)


def texture_image(model: mujoco.MjModel, number: int) -> Colour:
    """Of a cube's six images, the first."""
    shape = model.tex_height[number], model.tex_width[number], model.tex_nchannel[number]
    texels = model.tex_data[model.tex_adr[number] :][: np.prod(shape)].reshape(shape)
    flat = model.tex_type[number] == int(mujoco.mjtTexture.mjTEXTURE_2D)
    return np.take(texels if flat else texels[: shape[1]], np.arange(3) % shape[2], axis=2)


def _find_files(
    root: Element, path: Path, main: Path, folders: set[str], source: Source, depth: int
) -> None:
    """Looks up whatever MuJoCo may read, which it does not tell, so that it is hashed."""
    for element in root.iter():
        if element.tag == "compiler":
            folders |= {element.get(key, "") for key in ("assetdir", "meshdir", "texturedir")}
        for name in (name for key, name in element.items() if key.startswith("file")):
            found = {}
            for folder in sorted(folders):
                for beside in (main, path):
                    with suppress(InputError):
                        file = source.find(str(Path(folder, name)), beside)
                        found[file.resolve()] = file
            for file in found.values() if element.tag in ("include", "model") else ():
                top = main if element.tag == "include" else file
                _find_files(source.xml(file, depth), file, top, folders, source, depth + 1)
