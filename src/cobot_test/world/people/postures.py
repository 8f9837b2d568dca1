"""The postures of one skeleton, and the movements that lead to each from standing.

They form a tree. To change posture, a person undoes movements as far back as the two postures
differ, and then makes the new one's.
"""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.people import stance as at
from cobot_test.world.people.skeleton import (
    FOOT,
    FOREARM,
    HAND,
    RIGHT,
    SHIN,
    THIGH,
    UPPER_ARM,
    Skeleton,
)
from cobot_test.world.people.stance import FEET, HANDS, HIPS

SIDES = (1.0, -1.0)  # the sign of y on the left, and on the right
ROWS = 28  # of a movement, so that no limb goes further than its own width from one to the next
SHARES = (1 - np.cos(np.linspace(0, np.pi, ROWS)))[:, None] / 2

_DOWN = ("crouch", "one_knee", "both_knees")
WAYS = {
    "stand": (),
    "bend": ("bend",),
    "crouch": ("crouch",),
    "kneel": (*_DOWN, "kneel"),
    "crawl": (*_DOWN, "all_fours"),
    "lie": (*_DOWN, "all_fours", "lie"),
}


class Extent(NamedTuple):
    """How far a stance goes from its place: in any level direction, along x, along y, and up."""

    radius: float
    depth: float
    width: float
    top: float


class Figure:
    """A skeleton's measures and stances. Lengths are written for 1.75 m, and scaled by `scale`."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton, self.scale = skeleton, skeleton.height / 1.75
        self.radii = skeleton.sizes[:, 6]
        lengths = np.linalg.norm(skeleton.offsets, axis=1)
        self.thigh, self.shin = lengths[SHIN], lengths[FOOT]
        self.leg, self.arm = self.thigh + self.shin, lengths[FOREARM] + lengths[HAND]
        self.fingers = self.radii[HAND] - skeleton.sizes[HAND, [2, 5]].min()
        ends = skeleton.sizes[FOOT, :6].reshape(2, 3)
        self._heel, self._toe = ends[np.argsort(ends[:, 0])]
        self._ankle = self.radii[FOOT] - ends[:, 2].min()
        self._movements: dict[str, Array] = {}

    def movement(self, way: tuple[str, ...]) -> Array:
        """The stances from the last but one of these names, or from standing, to the last."""
        if way[-1] not in self._movements:
            first, last = (getattr(self, name) for name in ("stand", *way)[-2:])
            rows = first + SHARES * (last - first)
            for foot in FEET:  # one that changes its place is lifted
                step = math.dist(first[foot : foot + 2], last[foot : foot + 2])
                rows[:, foot + 2] += 0.1 * max(step - 0.2, 0) * np.sin(np.pi * SHARES[:, 0])
            self._movements[way[-1]] = rows
        return self._movements[way[-1]]

    def rolled(self, pitch: Array | float) -> tuple[Array, Array]:
        """How far forward and up an ankle goes as the foot rolls onto its toes, or its heel."""
        x, z = (np.where(np.greater(pitch, 0), self._toe[k], self._heel[k]) for k in (0, 2))
        cos, sin = np.cos(pitch), np.sin(pitch)
        return x - cos * x - sin * z, z + sin * x - cos * z

    def capsules(self, stances: Array) -> Array:
        return at.capsules_of(at.bones_of(stances, self.skeleton.offsets), self.skeleton.sizes)

    def extent(self, stance: Array) -> Extent:
        capsules = self.capsules(stance[None])[0]
        ends, radii = np.abs(capsules[:, :6].reshape(-1, 3)), capsules[:, 6].repeat(2)
        x, y, z = (ends + radii[:, None]).max(axis=0)
        return Extent((np.hypot(ends[:, 0], ends[:, 1]) + radii).max(), x, y, z)

    @cached_property
    def standing(self) -> Extent:
        return self.extent(self.stand)

    @cached_property
    def stand(self) -> Array:
        stance, joints = np.zeros(at.SIZE), self.skeleton.joints
        stance[HIPS + 2] = self._ankle + 0.997 * self.leg
        self._plant(stance, 0.0, 0.1)
        # The arms hang clear of the hips.
        hips = max(joints[THIGH][1] + self.radii[THIGH], self.skeleton.sizes[0, 4] + self.radii[0])
        out = max(hips + 0.7 * self.radii[HAND] - joints[UPPER_ARM][1], 0.0) + 0.015
        self._hold(stance, (0.04, out, -math.sqrt((0.988 * self.arm) ** 2 - out**2 - 0.04**2)))
        return stance

    @cached_property
    def bend(self) -> Array:
        stance = self._trunk(self.stand, -0.13, 0.965 * self.stand[HIPS + 2], 0.85, 0.65, -0.3)
        self._hold(stance, np.multiply((0.12, -0.03, -0.94), self.arm), palm=0.8)
        return stance

    @cached_property
    def lean(self) -> Array:
        """Over a table, with the hands kept back beside the thighs."""
        stance = self._trunk(self.stand, -0.04, 0.985 * self.stand[HIPS + 2], 0.65, 0.6, -0.15)
        self._hold(stance, np.multiply((-0.62, 0.1, -0.62), self.arm), elbow=0.2)
        return stance

    @cached_property
    def crouch(self) -> Array:
        stance = self._trunk(self.stand, -0.13, self._ankle + 0.42 * self.leg, 0.3, 0.55, -0.45)
        self._plant(stance, 0.5, 0.22)
        self._hold(stance, np.multiply((0.5, -0.06, -0.52), self.arm), elbow=0.7, palm=0.7)
        return stance

    @cached_property
    def one_knee(self) -> Array:
        stance = self._trunk(self.crouch, 0.0, 0.0, 0.25, 0.4, -0.3)
        self._kneel(stance, (1,), 1.4, -0.45)
        return stance

    @cached_property
    def both_knees(self) -> Array:
        stance = self._trunk(self.one_knee, 0.0, 0.0, 0.3, 0.4, -0.3)
        self._kneel(stance, (0, 1), 1.4, -0.45)
        self._hold(stance, np.multiply((0.15, 0.02, -0.8), self.arm), elbow=0.3, palm=0.7)
        return stance

    @cached_property
    def kneel(self) -> Array:
        stance = self._trunk(self.both_knees, 0.0, 0.0, 0.08, 0.12, 0.1)
        self._kneel(stance, (0, 1), 1.4, -0.15)
        self._hold(stance, self.stand[HANDS[0] : HANDS[0] + 3] * (3, 1, 0.94), palm=0.5)
        return stance

    @cached_property
    def all_fours(self) -> Array:
        stance = self._trunk(self.both_knees, 0.0, 0.0, 1.35, 0.3, -0.55)
        self._kneel(stance, (0, 1), 2.1, -0.2)
        self._press(stance, 0.08, 0.03, 0.25)
        return stance

    @cached_property
    def lie(self) -> Array:
        """On their front, with the head turned aside."""
        stance = self._trunk(self.all_fours, 0.0, 0.0, 1.5, 0.08, -0.05)
        rise = self.radii[:3].max() - self._knee
        self._kneel(stance, (0, 1), 2.5, math.acos(np.clip(rise / self.thigh, 0, 1)))
        stance[at.LOOK] = 1.1
        self._press(stance, 0.3, 0.12, 1.45)
        return stance

    def carrying(self, box: tuple[float, float, float]) -> tuple[Array, Array]:
        """The stance with a box of this size between the hands, and the box's centre."""
        stance = self._trunk(self.stand, 0.0, self.stand[HIPS + 2], -0.03, 0.0, 0.08)
        trunk = self.capsules(stance[None])[0, :3]
        front = (trunk[:, [0, 3]].max(axis=1) + trunk[:, 6]).max()
        centre = np.array([front + box[0] / 2, 0.0, stance[HIPS + 2] + 0.16 * self.scale])
        grip = front + min(box[0] / 2, 0.25) - self.fingers / 2
        wrist = np.array([grip, box[1] / 2 + 0.6 * self.radii[HAND], centre[2] - 0.04])
        self._hold(stance, wrist - self._shoulder(stance), elbow=0.15, flat=1.0)
        return stance, centre

    @property
    def _knee(self) -> float:
        """The height of a knee that is on the floor."""
        beyond = -self.skeleton.sizes[THIGH, [2, 5]].min() - self.thigh
        return max(self.radii[SHIN], self.radii[THIGH] + beyond)

    def _trunk(
        self, like: Array, x: float, z: float, pitch: float, bend: float, nod: float
    ) -> Array:
        stance = like.copy()
        stance[[HIPS, HIPS + 2, at.HIP_PITCH, at.BEND, at.NOD]] = (
            x * self.scale,
            z,
            pitch,
            bend,
            nod,
        )
        return stance

    def _plant(self, stance: Array, pitch: float, out: float) -> None:
        forward, up = self.rolled(pitch)
        for foot, side in zip(FEET, SIDES, strict=True):
            y = side * (self.skeleton.joints[THIGH][1] + 0.01)
            stance[foot : foot + 5] = forward, y, self._ankle + up, side * out, pitch

    def _kneel(self, stance: Array, sides: tuple[int, ...], pitch: float, tilt: float) -> None:
        """Puts knees on the floor, with the thighs tilted forward from them by `tilt`."""
        knee, ankle = 0.08 * self.scale, self._ankle + self.rolled(pitch)[1]
        x = knee - math.sqrt(self.shin**2 - (ankle - self._knee) ** 2)
        for side in sides:
            stance[FEET[side] + np.array([0, 2, 3, 4])] = x, ankle, 0.0, pitch
        stance[HIPS] = knee + self.thigh * math.sin(tilt)
        stance[HIPS + 2] = self._knee + self.thigh * math.cos(tilt)

    def _press(self, stance: Array, forward: float, out: float, elbow: float) -> None:
        """Puts the hands flat on the floor, this far from under the shoulders."""
        down = self.radii[[FOREARM, HAND, HAND + RIGHT]].max() + 0.005 - self._shoulder(stance)[2]
        wrist = (forward * self.scale, out * self.scale, down)
        self._hold(stance, wrist, elbow=elbow, palm=max(1.57 - elbow / 2, 0), flat=1.0)

    def _shoulder(self, stance: Array) -> Array:
        return at.bones_of(stance[None], self.skeleton.offsets)[0, UPPER_ARM, :, 3]

    @staticmethod
    def _hold(
        stance: Array,
        wrist: Array | tuple[float, ...],
        elbow: float = 0.1,
        palm: float = 0.25,
        flat: float = 0.0,
    ) -> None:
        for hand, side in zip(HANDS, SIDES, strict=True):
            stance[hand : hand + 6] = wrist[0], side * wrist[1], wrist[2], elbow, palm, flat


figure_of = lru_cache(maxsize=32)(Figure)
