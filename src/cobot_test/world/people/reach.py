"""Reaching for a point: how far to lean and squat, and which way the hand goes round an edge."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.people import stance as at
from cobot_test.world.people.gait import smooth
from cobot_test.world.people.postures import SIDES, Figure
from cobot_test.world.people.skeleton import FOREARM, HAND, RIGHT, UPPER_ARM
from cobot_test.world.people.stage import Stage, seen_from
from cobot_test.world.people.stance import HANDS, HIPS

TOUCHED = 0.065  # m from the fingertips. A hand cannot get nearer to a point of a surface.
_SHARES = (1 - np.cos(np.linspace(0, np.pi, 56)))[:, None] / 2
_LEANS = np.array([0.0, 0.15, 0.3, 0.5, 0.7, 0.9, 1.1, 1.25])
_TRIES = 4


class Reach(NamedTuple):
    """The stances of the movement, and the metres by which it falls short."""

    rows: Array
    miss: float


def reach(stage: Stage, base: Array, place: Array, target: Array, hand: str) -> Reach:
    """The best that can be done from a stance, without moving the feet."""
    point = seen_from(place, target)
    point[2] = max(point[2], stage.figure.radii[HAND] + 0.01)
    sides = {"left": [0], "right": [1]}.get(hand) or ([0, 1] if point[1] > 0.08 else [1, 0])
    best = Reach(base[None], math.inf)
    for side in sides:
        for found in _Arm(stage, base, place, point, side).tries():
            if found.miss < best.miss - 0.01:
                best = found
            if best.miss <= TOUCHED:
                return best
    return best


def _trunks(figure: Figure, base: Array) -> tuple[Array, Array]:
    """The stances that a reach from `base` can end in, and how strenuous each is."""
    if base[at.HIP_PITCH] > 1.0:  # on all fours, or lying
        return base[None].copy(), np.zeros(1)
    standing = np.array_equal(base, figure.stand)
    low = figure.crouch if standing else base
    leaning = low.copy()
    leaning[[HIPS, at.HIP_PITCH, at.BEND]] += 0.06, 0.5, 0.15
    squats = np.array([0.0, 0.25, 0.6, 1.0] if standing else [1.0])[:, None, None]
    upright, over = (a + squats * (b - a) for a, b in ((base, low), (figure.lean, leaning)))
    trunks = upright + _LEANS[:, None] * (over - upright)
    return trunks.reshape(-1, at.SIZE), (_LEANS**2 + 1.2 * squats[..., 0] ** 2).ravel()


class _Arm:
    """Points are in the frame of the place where the person stands."""

    def __init__(self, stage: Stage, base: Array, place: Array, point: Array, side: int) -> None:
        self._stage, self._base, self._place, self._point = stage, base, place, point
        self._figure, self._side, self._hand, self._limb = (
            stage.figure,
            side,
            HANDS[side],
            RIGHT * side,
        )
        self._length = 0.985 * (stage.figure.arm + stage.figure.fingers)

    def tries(self) -> Iterator[Reach]:
        """Straight for the point first, and then for points above it and short of it."""
        trunks, strain = self._turned()
        for rises, shares, elbow in (
            ((0.0, 0.055), (1.0,), 0.35),
            ((0.0, 0.12, 0.3, 0.55), (1.0, 0.8, 0.55, 0.3), 0.9),
        ):
            ends, tips = self._ends(trunks, rises, shares, elbow)
            misses = np.linalg.norm(tips - self._point, axis=1)
            order = np.argsort(misses + 0.02 * np.tile(strain, len(ends) // len(trunks)))
            order = order[~self._stage.pose(ends[order], self._place).blocked]
            # Neighbours in this order are much alike, and would be stopped by the same edge.
            chosen = order[: _TRIES**2 : _TRIES]
            ways = ((i, way) for i in chosen for way in self._ways(ends[i], tips[i]))
            for index, way in ways:
                yield way
                if way.miss < misses.min() + 0.03:  # an arm's length is all that stops them
                    return
                if way.miss < misses[index] + 0.01:
                    break

    def _turned(self) -> tuple[Array, Array]:
        """The trunks with the reaching shoulder forward, and the eyes on the point."""
        trunks, strain = _trunks(self._figure, self._base)
        if len(trunks) > 1:
            tilt, (x, y, z) = trunks[:, at.HIP_PITCH] + trunks[:, at.BEND], self._point
            trunks[:, at.TWIST] = np.clip(math.atan2(y, x), -0.4, 0.4) - SIDES[self._side] * (
                0.15 + 0.25 * np.minimum(tilt, 1.0)
            )
            trunks[:, at.LOOK] = 0.7 * (math.atan2(y, x) - trunks[:, at.TWIST])
            above = z - self._shoulders(trunks)[:, 2]
            trunks[:, at.NOD] = np.clip(0.7 * np.arctan2(0.2 - above, 0.7) - tilt, -0.65, 0.45)
            trunks[:, self._hand + at.SHRUG] = np.clip(0.6 * above, 0.0, 0.35)
        return trunks, strain

    def _ends(
        self, trunks: Array, rises: tuple[float, ...], shares: tuple[float, ...], elbow: float
    ) -> tuple[Array, Array]:
        """Each trunk with the arm out towards each aim, and where the fingertips then are."""
        shoulders = self._shoulders(trunks)
        arms = self._point + np.outer(rises, (0, 0, 1))[:, None] - shoulders
        arms *= np.minimum(self._length / np.linalg.norm(arms, axis=-1, keepdims=True), 1.0)
        arms = np.multiply.outer(shares, arms)
        tips = (shoulders + arms).reshape(-1, 3)
        ends = np.tile(trunks, (len(rises) * len(shares), 1))
        ends[:, self._hand : self._hand + 3] = arms.reshape(-1, 3)
        ends[:, self._hand + at.ELBOW_OUT : self._hand + at.SHRUG] = (
            elbow,
            1.3 - elbow,
            0.0,
            self._figure.fingers,
        )
        return ends, tips

    def _ways(self, end: Array, tip: Array) -> Iterator[Reach]:
        """Directly, and then with the hand first raised close to the body."""
        joints = self._joints(self._base[None])[0]
        shoulder, elbow, wrist = (joints[bone + self._limb] for bone in (UPPER_ARM, FOREARM, HAND))
        start = wrist + self._figure.fingers * (wrist - elbow) / math.dist(wrist, elbow)
        yield self._along(end, np.array([start, (start + tip) / 2 + (0, 0, 0.04), tip]), 0.0)
        close = shoulder + np.multiply((0.2, 0.1 * SIDES[self._side], 0.0), self._figure.scale)
        for height in (tip[2] + 0.12, (tip[2] + shoulder[2]) / 2, max(tip[2], shoulder[2]) + 0.15):
            over = 0.25 * close + 0.75 * tip
            points = [(*close[:2], min(start[2] + 0.15, height)), (*close[:2], height)]
            points.append((*over[:2], min(height, tip[2] + 0.25)))
            yield self._along(end, np.array([start, *points, tip]), 0.3)

    def _along(self, end: Array, points: Array, delay: float) -> Reach:
        """The fingertips follow the points, and then go on towards the target until they are
        stopped. The trunk joins in after the share `delay` of the way.
        """
        along = np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
        shares = _SHARES[:, 0] * along[-1]
        tips = np.column_stack([smooth(np.interp(shares, along, axis), 4) for axis in points.T])
        rows = self._base + np.maximum(_SHARES - delay, 0) / (1 - delay) * (end - self._base)
        further = min(math.dist(points[-1], self._point), 0.3)
        if further > 0.01:
            onward = np.linspace(0, further / math.dist(points[-1], self._point), 16)[1:, None]
            tips = np.vstack([tips, points[-1] + onward * (self._point - points[-1])])
            rows = np.vstack([rows, np.tile(end, (len(onward), 1))])
        arm, shoulders = slice(self._hand, self._hand + at.SHRUG), self._shoulders(rows)
        arms = tips - shoulders
        arms *= np.minimum(self._length / np.linalg.norm(arms, axis=1, keepdims=True), 1.0)
        rows[:, self._hand : self._hand + 3] = arms
        rows[:, self._hand + at.FINGERS] = self._figure.fingers
        begun = np.minimum(np.arange(len(rows))[:, None] / 12, 1.0)
        rows[:, arm] = self._base[arm] + begun * (rows[:, arm] - self._base[arm])
        clear = max(self._stage.pose(rows, self._place).clear, 1)
        misses = np.linalg.norm(shoulders + arms - self._point, axis=1)[:clear]
        last = int(np.argmax(misses < misses.min() + 1e-3))
        return Reach(rows[: last + 1], float(misses[last]))

    def _joints(self, stances: Array) -> Array:
        return at.bones_of(stances, self._figure.skeleton.offsets)[..., 3]

    def _shoulders(self, stances: Array) -> Array:
        return self._joints(stances)[:, UPPER_ARM + self._limb]
