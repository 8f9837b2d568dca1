"""Makes a mesh move as the figure that the oracle judges, so that the camera sees what is judged.

Each capsule of the figure is a bone. The figure's limbs are swung out until they lie inside the
mesh's, and each vertex then follows the bones nearest to it.
"""

import itertools

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.subjects.cell.person import Stance, body
from cobot_test.world.paper_scene import BODY

_INDEX = {part.name: index for index, part in enumerate(BODY)}
HEAD, TORSO, SHOULDERS = TRUNK = [_INDEX[name] for name in ("head", "torso", "shoulders")]
SIDES = {"left": 1.0, "right": -1.0}
LEGS = {side: [_INDEX[f"{side}_leg"]] for side in SIDES}
ARMS = {s: [_INDEX[f"{s}_{name}"] for name in ("upper_arm", "forearm", "hand")] for s in SIDES}
BLEND = 0.02  # m over which a vertex passes from one bone to the next


def fit_bones(points: Array) -> Array:
    """The capsules of ``BODY`` inside a person's surface. They stand at 0, and face along x."""
    bones = body(Stance(0.0, 0.0, 0.0), np.zeros(3))
    # Out to the side, forward, and the bend of the elbow, in degrees.
    searches = (
        (LEGS, (range(0, 21, 2), range(-10, 11, 5), (0,))),
        (ARMS, (range(0, 101, 5), range(-20, 21, 10), range(0, 61, 20))),
    )
    for (limbs, angles), (side, sign) in itertools.product(searches, SIDES.items()):
        limb, near = limbs[side], points[sign * points[:, 1] > 0]
        others = gaps(near, np.delete(bones, limb, axis=0)).min(axis=1, initial=np.inf)
        near, others = near[others > 0.01], others[others > 0.01]  # the rest is accounted for
        poses = [_swung(bones[limb], sign, *turn) for turn in itertools.product(*angles)]
        outside = [np.minimum(gaps(near, pose).min(axis=1), others).clip(0) for pose in poses]
        bones[limb] = poses[int(np.argmin(np.square(outside).sum(axis=1)))]
    return bones


def gaps(points: Array, capsules: Array) -> Array:
    """How far each point lies outside each capsule."""
    along, offsets = capsules[:, 3:6] - capsules[:, :3], points[:, None] - capsules[:, :3]
    shares = (offsets * along).sum(axis=2) / np.maximum((along * along).sum(axis=1), 1e-12)
    return np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * along, axis=2) - capsules[:, 6]


def weights(vertices: Array, bones: Array) -> Array:
    """Each vertex's share in each bone: the nearest, and those that are jointed to it."""
    jointed = np.eye(len(bones), dtype=bool)
    chains = [[HEAD, SHOULDERS, TORSO], LEGS["left"] + LEGS["right"]]
    for side in SIDES:
        chains += [[TORSO, *LEGS[side]], [SHOULDERS, *ARMS[side]]]
    for a, b in itertools.chain.from_iterable(map(itertools.pairwise, chains)):
        jointed[a, b] = jointed[b, a] = True
    apart = gaps(vertices, bones)
    shares = np.exp((apart.min(axis=1, keepdims=True) - apart) / BLEND)
    shares *= jointed[apart.argmin(axis=1)] & (shares > 0.02)
    return shares / shares.sum(axis=1, keepdims=True)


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


def _swung(limb: Array, sign: float, out: float, forward: float, bend: float) -> Array:
    swung, start = limb.copy(), limb[0, :3]
    for index, capsule in enumerate(limb):
        pitch, roll = np.radians([forward + (bend if index else 0), sign * out])
        way = np.array([np.sin(pitch), np.cos(pitch) * np.sin(roll), -np.cos(pitch) * np.cos(roll)])
        end = start + way * np.linalg.norm(capsule[3:6] - capsule[:3])
        swung[index, :6], start = (*start, *end), end
    return swung
