"""Ties a surface to the skeleton, and fits the capsules that enclose it.

Each triangle belongs to one bone, and its corners are kept inside that bone's capsule. A capsule
is convex, so the whole triangle is then inside it, in whatever pose.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.people.skeleton import (
    ABDOMEN,
    BONES,
    CHEST,
    FOOT,
    HEAD,
    NECK,
    PELVIS,
    RIGHT,
    SHIN,
    SHOULDER,
    THIGH,
    UPPER_ARM,
    Skeleton,
)

INFLUENCES = 3  # bones that move one vertex
BLEND = 0.02  # m over which a vertex passes from one bone to the next
ROOM = 0.004  # m between the resting surface and its capsules
GIVE = 0.08  # share of its radius by which a capsule presses in the clothes that stand out most
_TRUNK = [PELVIS, ABDOMEN, CHEST, NECK, SHOULDER, SHOULDER + RIGHT]
# Metres by which each bone is preferred as a triangle's owner. These gave the closest capsules.
_PREFERRED = (0.005, -0.03, -0.04, -0.01, 0.0, 0.01, 0.02, 0.0, 0.0, 0.03, 0.0, 0.0)
_MIRROR = np.array([1, -1, 1])


@dataclass(frozen=True, eq=False)
class Rig:
    """What is the same for every size of one surface.

    Attributes:
        bones: shape (vertices, INFLUENCES), with each one's share in `weights`.
        owners: the bone that each face belongs to.
        holders: for each vertex the owners of its faces, padded with -1.
        held: for each bone the corners of its faces.
    """

    bones: NDArray[np.int64]
    weights: Array
    owners: NDArray[np.int64]
    holders: NDArray[np.int64]
    held: tuple[NDArray[np.int64], ...]

    @classmethod
    def of(cls, points: Array, faces: NDArray, shares: Array, bind: Array, usual: Skeleton) -> Self:
        """`shares` has a column for each bone, and `bind` takes the points into its frame."""
        bones = np.ascontiguousarray(np.argsort(-shares, axis=1, kind="stable")[:, :INFLUENCES])
        weights = np.take_along_axis(shares, bones, axis=1)
        weights /= weights.sum(axis=1, keepdims=True)
        resting = _at_rest(points, bones, weights, bind, usual)
        moves = shares[faces].mean(axis=1)
        allowed = moves > 0.6 * moves.max(axis=1, keepdims=True)
        allowed[:, _TRUNK] |= moves[:, _TRUNK].sum(axis=1, keepdims=True) > 0.25
        outside = gaps(resting, usual.rest().capsules)[faces].max(axis=1)
        outside -= [*_PREFERRED, *_PREFERRED[SHOULDER:]]
        owners = np.where(allowed, outside, np.inf).argmin(axis=1)
        holds = np.zeros(shares.shape, bool)
        holds[faces, owners[:, None]] = True
        order = np.argsort(~holds, axis=1, kind="stable")[:, : holds.sum(axis=1).max()]
        holders = np.where(np.take_along_axis(holds, order, axis=1), order, -1)
        return cls(bones, weights, owners, holders, tuple(map(np.flatnonzero, holds.T)))

    def fitted(self, points: Array, bind: Array, skeleton: Skeleton) -> Skeleton:
        """The skeleton with small capsules round the surface, alike on the left and the right."""
        resting = _at_rest(points, self.bones, self.weights, bind, skeleton)
        own = [
            resting[held] - joint for held, joint in zip(self.held, skeleton.joints, strict=True)
        ]
        capsules = skeleton.sizes.copy()
        for bone in range(FOOT + 1):
            twin = bone + RIGHT if bone > HEAD else bone
            both = np.vstack([own[bone], own[twin] * _MIRROR])
            if len(both):
                capsules[bone] = _enclosing(both, capsules[bone, 3:6] - capsules[bone, :3])
            if bone in (*_TRUNK, UPPER_ARM, THIGH, SHIN):
                capsules[bone, 6] *= 1 - GIVE
            if bone == SHIN:
                lowest = capsules[bone, 6] - skeleton.joints[bone][2] + ROOM
                capsules[bone, [2, 5]] = capsules[bone, [2, 5]].clip(lowest)
            if bone == FOOT:  # it stands on its capsule, which therefore rounds off the sole
                capsules[bone, [2, 5]] = capsules[bone, 6] - skeleton.joints[bone][2]
            if twin != bone:
                capsules[twin] = capsules[bone] * (*_MIRROR, *_MIRROR, 1)
        return skeleton.with_capsules(capsules)


def gaps(points: Array, capsules: Array) -> Array:
    """How far each point lies outside each capsule."""
    along, offsets = capsules[:, 3:6] - capsules[:, :3], points[:, None] - capsules[:, :3]
    shares = (offsets * along).sum(axis=2) / np.maximum((along * along).sum(axis=1), 1e-12)
    return np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * along, axis=2) - capsules[:, 6]


def shares_by_nearness(points: Array, capsules: Array, joints: Iterable[tuple[int, int]]) -> Array:
    """Each point's share in each capsule: the nearest, and those that are jointed to it."""
    jointed = np.eye(len(capsules), dtype=bool)
    for a, b in joints:
        jointed[a, b] = jointed[b, a] = True
    apart = gaps(points, capsules)
    shares = np.exp((apart.min(axis=1, keepdims=True) - apart) / BLEND)
    shares *= jointed[apart.argmin(axis=1)] & (shares > 0.02)
    return shares / shares.sum(axis=1, keepdims=True)


def bind_limb(joints: Sequence[Array], first: int, skeleton: Skeleton, scale: float) -> Array:
    """The matrices that hang a limb's three bones straight down, at the skeleton's lengths.

    `joints` are where each bone begins in the surface. An arm has a fourth, towards its fingers.
    """
    turn, matrices = np.eye(3), []
    for bone, (start, end) in enumerate(pairwise(joints), first):
        length = np.linalg.norm(end - start)
        turn = _turned_down(turn @ (end - start) / length) @ turn
        stretch = -skeleton.offsets[bone + 1, 2] / length if bone < first + 2 else scale
        matrices.append(np.diag([scale, scale, stretch]) @ turn)
    matrices += [np.eye(3) * scale]  # a foot stays flat
    pairs = zip(matrices[:3], joints[:3], strict=True)
    return np.array([np.column_stack([matrix, -matrix @ start]) for matrix, start in pairs])


def _turned_down(way: Array) -> Array:
    """The smallest rotation after which a unit vector points straight down."""
    x, y, z = way
    cross = np.array([[0, 0, x], [0, 0, y], [-x, -y, 0]])
    return np.eye(3) + cross + cross @ cross / (1 - z)


def _at_rest(points: Array, bones: NDArray, weights: Array, bind: Array, on: Skeleton) -> Array:
    matrices = bind.copy()
    matrices[:, :, 3] += on.joints
    shares = np.zeros((len(points), len(BONES)))
    np.put_along_axis(shares, bones, weights, axis=1)
    blended = (shares @ matrices.reshape(len(BONES), 12)).reshape(-1, 3, 4)
    return np.einsum("vij,vj->vi", blended[:, :, :3], points) + blended[:, :, 3]


def _enclosing(points: Array, direction: Array) -> Array:
    """The capsule of least volume round the points, from a grid of those along the direction."""
    axis = direction / np.linalg.norm(direction)
    side = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    frame = np.array([side, np.cross(axis, side)]) / np.linalg.norm(side)
    along, across = points @ axis, (points @ frame.T) @ (1, 1j)
    middle = complex(across.real.min() + across.real.max(), across.imag.min() + across.imag.max())
    steps = np.linspace(-0.08, 0.08, 5) * np.ptp(across.real)
    centres = (middle / 2 + steps[:, None] + 1j * steps).ravel()
    squares = np.abs(across - centres[:, None]) ** 2
    best = np.argsort(squares.max(axis=1), kind="stable")[:4]
    centres, squares = centres[best], squares[best]
    radii = np.sqrt(squares.max(axis=1))[:, None] * (1.0001, 1.03, 1.07, 1.15)
    depth = np.sqrt(radii[..., None] ** 2 - squares[:, None])
    low, high = (along + depth).min(axis=2), (along - depth).max(axis=2)
    volumes = radii**2 * (np.abs(high - low) + 4 / 3 * radii)
    at = np.unravel_index(volumes.argmin(), volumes.shape)
    centre = np.array([centres[at[0]].real, centres[at[0]].imag]) @ frame
    return np.array([*(centre + low[at] * axis), *(centre + high[at] * axis), radii[at] + ROOM])
