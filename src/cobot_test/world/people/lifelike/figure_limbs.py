"""Finds the limbs of a user's mesh, by swinging those of a figure out until they lie inside."""

import itertools

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.people.lifelike.rigging import gaps
from cobot_test.world.people.plain_figure import BODY

_INDEX = {part.name: index for index, part in enumerate(BODY)}
HEAD, TORSO, SHOULDERS = TRUNK = [_INDEX[name] for name in ("head", "torso", "shoulders")]
SIDES = {"left": 1.0, "right": -1.0}
LEGS = {side: [_INDEX[f"{side}_leg"]] for side in SIDES}
ARMS = {s: [_INDEX[f"{s}_{name}"] for name in ("upper_arm", "forearm", "hand")] for s in SIDES}


def fit_bones(points: Array) -> Array:
    """The capsules of ``BODY`` inside a person's surface. They stand at 0, and face along x."""
    bones = _standing()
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


def _standing() -> Array:
    """The figure at ease, from the start and the direction of each of its capsules."""
    trunk = [(0, 0, 1.65, 0, 0, 1), (0, 0, 0.98, 0, 0, 1), (0, -0.18, 1.42, 0, 1, 0)]
    left = [
        (0, 0.09, 0.92, 0, 0, -1),
        (0, 0.2, 1.42, -0.11672, 0.05322, -1),
        (-0.03473, 0.21584, 1.12244, 0.37527, 0.05611, -1),
        (0.06, 0.23, 0.87, 0.37527, 0.05611, -1),
    ]
    starts, ways = np.hsplit(np.vstack([trunk, left, np.array(left) * (1, -1, 1, 1, -1, 1)]), 2)
    lengths, radii = np.array([(part.length, part.radius) for part in BODY]).T
    ends = starts + ways * (lengths / np.linalg.norm(ways, axis=1))[:, None]
    return np.column_stack([starts, ends, radii])


def _swung(limb: Array, sign: float, out: float, forward: float, bend: float) -> Array:
    swung, start = limb.copy(), limb[0, :3]
    for index, capsule in enumerate(limb):
        pitch, roll = np.radians([forward + (bend if index else 0), sign * out])
        way = np.array([np.sin(pitch), np.cos(pitch) * np.sin(roll), -np.cos(pitch) * np.cos(roll)])
        end = start + way * np.linalg.norm(capsule[3:6] - capsule[:3])
        swung[index, :6], start = (*start, *end), end
    return swung
