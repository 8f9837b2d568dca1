"""Makes a mesh move as the figure that the oracle judges, so that the camera sees what is judged.

Each capsule of the figure is a bone. Each vertex follows the bones nearest to it.
"""

import itertools

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.world.people.lifelike.figure_limbs import (
    ARMS,
    HEAD,
    LEGS,
    SHOULDERS,
    SIDES,
    TORSO,
    TRUNK,
)
from cobot_test.world.people.lifelike.rigging import shares_by_nearness


def weights(vertices: Array, bones: Array) -> Array:
    """Each vertex's share in each bone: the nearest, and those that are jointed to it."""
    chains = [[HEAD, SHOULDERS, TORSO], LEGS["left"] + LEGS["right"]]
    for side in SIDES:
        chains += [[TORSO, *LEGS[side]], [SHOULDERS, *ARMS[side]]]
    joints = itertools.chain.from_iterable(map(itertools.pairwise, chains))
    return shares_by_nearness(vertices, bones, joints)


def turns(bones: Array, person: Array) -> Array:
    """For each bone, the quaternion (w first) that lays it along that capsule of the person.

    A capsule has no twist of its own, so a limb takes the shortest turn from the trunk's frame.
    """
    now, then = _directions(person), _directions(bones)
    left, up = now[SHOULDERS], now[TORSO]
    trunk = np.column_stack([np.cross(left, up), left, up])
    local = now @ trunk
    swings = np.column_stack([np.cross(then, local), 1 + (then * local).sum(axis=1)])
    swings[TRUNK] = (0, 0, 0, 1)
    return (Rotation.from_matrix(trunk) * Rotation.from_quat(swings)).as_quat(scalar_first=True)


def _directions(capsules: Array) -> Array:
    along = capsules[:, 3:6] - capsules[:, :3]
    return along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-12)
