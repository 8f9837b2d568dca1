"""Adds to a MuJoCo scene what only OpenGL draws: textured blocks, and a skin on the figure."""

from typing import TYPE_CHECKING

import mujoco
import numpy as np

from cobot_test.core.arrays import Colour
from cobot_test.world.paper_scene import Scene
from cobot_test.world.scene.mesh_file import read_texture
from cobot_test.world.scene.solid import Block
from cobot_test.world.simulators.opengl.looks import Texture
from cobot_test.world.simulators.opengl.rig import weights

if TYPE_CHECKING:
    from cobot_test.world.people.lifelike.figure import SkinnedFigure

HIDDEN = 5  # a geom group that is not drawn
# Each face of a block as its image's right and up, seen from outside.
_X, _Y, _Z = np.eye(3)
_FACES = ((_X, _Y), (-_X, _Y), (_X, _Z), (-_X, _Z), (_Y, _Z), (-_Y, _Z))
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def wrap_block(spec: mujoco.MjSpec, geom: mujoco.MjsGeom, block: Block, texture: Texture) -> None:
    """Turns a box into a mesh, since MuJoCo would smear an image down a box's sides."""
    texels, half = read_texture(texture.file), np.divide(block.size, 2)
    copy = texture.width * np.array([1, len(texels) / texels.shape[1]])
    vertices, normals, uv = [], [], []
    for right, up in _FACES:
        out = np.cross(right, up)
        vertices.append(half * (out + (2 * _CORNERS - 1) @ [right, up]))
        normals.append([out] * 4)
        spans = abs(np.array([right, up])) @ block.size
        uv.append((_CORNERS * (1, -1) + (0, 1)) * spans / copy)
    faces = (4 * np.arange(6)[:, None] + (0, 1, 2, 0, 2, 3)).ravel().tolist()
    name = f"block {len(spec.meshes)}"
    spec.add_mesh(
        name=name,
        uservert=np.ravel(vertices).tolist(),
        usernormal=np.ravel(normals).tolist(),
        usertexcoord=np.ravel(uv).tolist(),
        userface=faces,
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    geom.type, geom.meshname = mujoco.mjtGeom.mjGEOM_MESH, name
    geom.material, geom.rgba = _add_material(spec, texels), (1, 1, 1, 1)
    geom.contype = geom.conaffinity = 0


def wrap_person(spec: mujoco.MjSpec, scene: Scene, figure: "SkinnedFigure") -> None:
    """Hides the capsules. Adds a skin for each sheet, and a mocap body for each bone, in order."""
    scale = scene.person_scale
    for number, part in enumerate(scene.body):
        spec.geom(part.name).group = HIDDEN
        spec.worldbody.add_body(name=f"bone {number}", mocap=True)
    for number, sheet in enumerate(figure.sheets):
        used, faces = np.unique(sheet.faces, return_inverse=True)
        shares = weights(sheet.vertices[used], figure.bones)
        bones = np.flatnonzero(shares.any(axis=0))
        skin = spec.add_skin(name=f"sheet {number}", rgba=(*(sheet.colour or (1, 1, 1)), 1))
        skin.vert = (scale * sheet.vertices[used]).ravel().tolist()
        skin.face = faces.ravel().tolist()
        skin.bodyname = [f"bone {bone}" for bone in bones]
        skin.bindpos = (scale * figure.bones[bones, :3]).ravel().tolist()
        skin.bindquat = [1.0, 0.0, 0.0, 0.0] * len(bones)
        skin.vertid = [np.flatnonzero(share).tolist() for share in shares.T[bones]]
        skin.vertweight = [share[share > 0].tolist() for share in shares.T[bones]]
        if sheet.texture is not None and sheet.uv is not None:
            skin.texcoord = sheet.uv[used].ravel().tolist()
            skin.material = _add_material(spec, sheet.texture)


def _add_material(spec: mujoco.MjSpec, texels: Colour) -> str:
    name, (height, width, _) = f"image {len(spec.textures)}", texels.shape
    texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D)
    texture.width, texture.height, texture.nchannel = width, height, 3
    texture.data = texels.tobytes()
    material = spec.add_material(name=name, specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return name
