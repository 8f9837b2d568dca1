"""Makes a person of some sex, age, build and height from the dressed template."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.mesh import Mesh
from cobot_test.world.people.lifelike.clothes import Outfit, dress, palette
from cobot_test.world.people.lifelike.data import load_template
from cobot_test.world.people.lifelike.rigging import Rig, bind_limb
from cobot_test.world.people.lifelike.settings import Looks
from cobot_test.world.people.lifelike.skin import Skin
from cobot_test.world.people.lifelike.template import LANDMARKS, USUAL
from cobot_test.world.people.skeleton import BONES, HEAD, RIGHT, THIGH, UPPER_ARM, Skeleton

_LIMBS = {
    UPPER_ARM: ("shoulder", "elbow", "hand", "finger-3-2"),
    THIGH: ("upper-leg", "knee", "ankle"),
}


@dataclass(frozen=True, eq=False)
class _Dressed:
    """A vertex that is drawn is a point, `source`, in one of the materials that meet there."""

    shapes: Array
    rig: Rig
    source: NDArray[np.int64]
    faces: NDArray[np.int32]
    names: list[str]
    materials: NDArray[np.int64]
    shade: Array


def human_skin(looks: Looks, skeleton: Skeleton, shares: Array) -> Skin:
    """`shares` are those of the template's shapes."""
    dressed = _dressed(Outfit(looks.hair, looks.clothes, looks.vest, looks.gloves, looks.helmet))
    points = dressed.shapes @ shares
    bind = _bind(shares @ load_template().landmarks, skeleton)
    known = palette(looks)
    colours = np.array([known[name] for name in dressed.names])[dressed.materials] * dressed.shade
    surface = Mesh(points[dressed.source], dressed.faces, colours.astype(np.float32), closed=True)
    fitted = dressed.rig.fitted(points, bind, skeleton)
    return Skin(points, dressed.source, surface, dressed.rig, bind, fitted)


@cache
def _dressed(outfit: Outfit) -> _Dressed:
    template, usual = load_template(), Skeleton.of()
    cloth, shade = dress(template, outfit)
    bind = _bind(template.landmarks[:, USUAL], usual)
    rig = Rig.of(cloth.points, cloth.faces, cloth.weights, bind, usual)
    names, of_face = np.unique(cloth.materials, return_inverse=True)
    pairs, corners = np.unique(cloth.faces * len(names) + of_face[:, None], return_inverse=True)
    source, materials = np.divmod(pairs, len(names))
    shapes = np.ascontiguousarray(cloth.shapes.transpose(0, 2, 1))
    faces = corners.reshape(-1, 3).astype(np.int32)
    return _Dressed(shapes, rig, source, faces, names.tolist(), materials, shade[source, None])


def _bind(landmarks: Array, skeleton: Skeleton) -> Array:
    """For each bone, the matrix that brings its part of the A-shaped body into its frame."""
    at, joints = dict(zip(LANDMARKS, landmarks, strict=True)), np.array(skeleton.joints)
    scale = skeleton.height / (at["crown"][2] - at["sole"][2])
    hips, shoulders = (at[name] * (1, 0, 1) for name in ("l-upper-leg", "l-shoulder"))
    # The trunk is stretched and sheared until its hips and shoulders are the skeleton's.
    trunk = np.eye(3) * scale
    wanted = (joints[UPPER_ARM] - joints[THIGH]) * (1, 0, 1)
    trunk[:, 2] += (wanted - scale * (shoulders - hips)) / (shoulders - hips)[2]
    bind = np.empty((len(BONES), 3, 4))
    bind[:, :, :3], bind[:, :, 3] = trunk, joints[THIGH] * (1, 0, 1) - trunk @ hips - joints
    ahead = (trunk @ (at["neck"] - hips))[0] + scale * (at["crown"] - at["neck"])[0]
    crown = np.array([ahead, 0, skeleton.height]) - joints[HEAD]
    bind[HEAD] = np.column_stack([np.eye(3) * scale, crown - scale * at["crown"]])
    for first, names in _LIMBS.items():
        bind[first : first + 3] = bind_limb([at[f"l-{n}"] for n in names], first, skeleton, scale)
    limbs = np.arange(UPPER_ARM, THIGH + 3)
    bind[limbs + RIGHT] = bind[limbs] * np.outer((1, -1, 1), (1, -1, 1, 1))
    return bind
