"""The jointed skeleton that every person moves on, and the capsules that follow its bones.

In the rest pose a person stands upright at the origin, with x forward, y to their left and z up.
The soles are at z = 0 and the toes point forward. The arms hang straight down, with the palms
towards the thighs and the thumbs forward.

``Pose.bones[i]`` is the frame of ``BONES[i]`` in the world, as a 3×4 matrix ``[R | t]``. Its origin
`t` is the bone's own joint, which for the forearm is the elbow. `R` is the turn from the rest
pose, in which every frame has the world's axes. So a point `p` of the resting body that is fixed
to the bone goes to ``R @ (p - joints[i]) + t``.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.people.body import BodyPart, Pose

Sex = Literal["female", "male"]
Capsule = tuple[float, ...]  # two ends and a radius

_SIDE = ("shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot")
BONES = (
    *("pelvis", "abdomen", "chest", "neck", "head"),
    *(f"{side}_{bone}" for side in ("left", "right") for bone in _SIDE),
)
PARENTS = (-1, 0, 1, 2, 3, 2, 5, 6, 7, 0, 9, 10, 2, 12, 13, 14, 0, 16, 17)
PELVIS, ABDOMEN, CHEST, NECK, HEAD = range(5)
SHOULDER, UPPER_ARM, FOREARM, HAND, THIGH, SHIN, FOOT = range(5, 12)  # on the left
RIGHT = len(_SIDE)  # added to a bone on the left, it gives that on the right


@dataclass(frozen=True)
class Skeleton:
    """In metres, in the order of ``BONES``. Motion respects whatever sizes it is given here.

    Attributes:
        joints: where each bone begins in the rest pose. The pelvis's is midway between the hips,
            and a shoulder's is at the inner end of the collarbone.
        capsules: one for each bone, with its ends in the bone's frame. The lowest point of a
            foot's capsule is what stands on the floor.
    """

    height: float
    joints: tuple[Vector, ...]
    capsules: tuple[Capsule, ...]

    @classmethod
    def of(
        cls, height: float = 1.75, build: float = 0.5, sex: Sex = "male", age: float = 35.0
    ) -> "Skeleton":
        """`build` runs from 0, which is thin, to 1, which is heavy. `age` is in years.

        Lengths are the usual shares of stature in biomechanics, taken between joint centres.
        """
        female, young = float(sex == "female"), max(0.0, (18.0 - age) / 12.0)
        girth = 0.8 + 0.4 * build
        waist = girth + 0.25 * max(0.0, build - 0.5) + 0.002 * max(0.0, age - 35.0)
        head = 0.056 + 0.012 * young
        skull, hip = 1.0 - 2.0 * head, 0.525 - 0.02 * young
        shoulder = skull - 0.082
        wide = 0.103 - 0.006 * female + 0.02 * (build - 0.5)
        apart = 0.05 + 0.003 * female + 0.008 * (build - 0.5)
        knee, ankle = 0.54 * hip, 0.042
        upper, lower = 0.172, 0.15 - 0.004 * female
        thigh, shin = hip - knee, knee - ankle
        ribs, hips = 0.034 - 0.006 * female, 0.036 + 0.006 * female

        # Each row is a joint, then the capsule's ends in the bone's frame, then its radius.
        trunk = [
            (0, 0, hip, -0.004, -hips, 0.012, -0.004, hips, 0.012, 0.064 * girth),
            (-0.008, 0, hip + 0.06, 0.012, -0.024, 0.04, 0.012, 0.024, 0.04, 0.063 * waist),
            (-0.012, 0, hip + 0.16, 0.014, -ribs, 0.048, 0.014, ribs, 0.048, 0.07 * girth),
            (-0.008, 0, shoulder + 0.034, 0, 0, -0.01, 0.008, 0, 0.04, 0.032),
            (0, 0, skull + 0.012, 0.012, 0, 0.036, 0.006, 0, head - 0.012, head),
        ]
        left = [
            (0, 0.012, shoulder + 0.008, -0.006, 0, -0.018, 0, wide - 0.018, -0.01, 0.036),
            (0, wide, shoulder, 0, 0, -0.004, 0, 0, -upper, 0.028 * girth),
            (0, wide, shoulder - upper, 0, 0, 0, 0, 0, 0.008 - lower, 0.023 * girth),
            (0, wide, shoulder - upper - lower, 0, 0, -0.02, 0, 0, -0.084, 0.022),
            (0, apart, hip, 0, 0, -0.02, 0, 0, 0.014 - thigh, 0.044 * girth),
            (0, apart, knee, 0, 0, 0, 0, 0, 0.012 - shin, 0.033 * girth),
            (0, apart, ankle, -0.01, 0, 0.027 - ankle, 0.09, 0, 0.027 - ankle, 0.027),
        ]
        right = np.array(left) * (1, -1, 1, 1, -1, 1, 1, -1, 1, 1)
        rows = (height * np.vstack([trunk, left, right])).tolist()
        return cls(height, tuple((r[0], r[1], r[2]) for r in rows), _rows(np.array(rows)[:, 3:]))

    def with_capsules(self, capsules: Array) -> "Skeleton":
        """The same bones with capsules of shape (bones, 7) that were fitted round a body."""
        return replace(self, capsules=_rows(capsules))

    def parts(self, skin: Vector | None = None, hair: Vector | None = None) -> tuple[BodyPart, ...]:
        """One for each capsule, named after its bone."""
        colours = {"head": hair, "neck": skin, "left_hand": skin, "right_hand": skin}
        lengths = np.linalg.norm(self.sizes[:, 3:6] - self.sizes[:, :3], axis=1)
        return tuple(
            BodyPart(name, float(length), capsule[6], colours.get(name))
            for name, length, capsule in zip(BONES, lengths, self.capsules, strict=True)
        )

    @cached_property
    def sizes(self) -> Array:
        """`capsules` as an array."""
        return np.array(self.capsules)

    @cached_property
    def offsets(self) -> Array:
        """Each joint in its parent's frame. The pelvis's is from the origin."""
        joints = np.array([*self.joints, (0.0, 0.0, 0.0)])
        return joints[:-1] - joints[list(PARENTS)]

    def posed(self, bones: Array) -> Pose:
        """The pose with these bones, of shape (bones, 3, 4), and the capsules that follow them."""
        ends = self.sizes[:, :6].reshape(-1, 2, 3) @ bones[:, :, :3].transpose(0, 2, 1)
        ends += bones[:, None, :, 3]
        return Pose(np.column_stack([ends.reshape(-1, 6), self.sizes[:, 6]]), bones)

    def rest(self) -> Pose:
        turns = np.broadcast_to(np.eye(3), (len(BONES), 3, 3))
        return self.posed(np.concatenate([turns, np.array(self.joints)[:, :, None]], axis=2))


def _rows(array: Array) -> tuple[Capsule, ...]:
    return tuple(map(tuple, np.asarray(array, float).tolist()))
