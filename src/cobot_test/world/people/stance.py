"""A stance is a row of numbers that says where the hips, feet and hands are. Here it becomes bones.

Its first four numbers place a frame on the floor, and the rest are in that frame. Blending two
stances keeps a planted foot where it is, which blending joint angles would not.
"""

import math

import numpy as np
from numba import njit

from cobot_test.core.arrays import Array
from cobot_test.world.people.skeleton import (
    ABDOMEN,
    CHEST,
    HEAD,
    NECK,
    PARENTS,
    PELVIS,
    RIGHT,
    SHOULDER,
    THIGH,
    UPPER_ARM,
)

X, Y, Z, HEADING = range(4)
HIPS = 4  # x, y and z
HIP_TURN, HIP_PITCH, BEND, TWIST, NOD, LOOK = range(7, 13)
# The left one, then the right. Each starts with x, y and z: of the ankle, or of the wrist from
# the shoulder.
FEET, HANDS = (13, 18), (23, 31)
TOE_OUT, HEEL_UP = 3, 4  # in a foot
# In a hand. `FLAT` is the share by which it points straight ahead, and `FINGERS` the distance
# past the wrist of the point that x, y and z are given for.
ELBOW_OUT, PALM_DOWN, FLAT, FINGERS, SHRUG = range(3, 8)
SIZE = 39

_ABOUT_X, _ABOUT_Y, _ABOUT_Z = (np.int64(axis) for axis in range(3))
_PARENTS = np.array(PARENTS)


@njit(cache=True)
def _turn(frame: Array, axis: np.int64, angle: float) -> None:
    """Turns a frame about one of its own axes."""
    cos, sin, i, j = math.cos(angle), math.sin(angle), (axis + 1) % 3, (axis + 2) % 3
    for row in range(3):
        a, b = frame[row, i], frame[row, j]
        frame[row, i], frame[row, j] = cos * a + sin * b, cos * b - sin * a


@njit(cache=True)
def _attach(frame: Array, axes: Array, parent: Array, offset: Array) -> None:
    """Puts a frame at an offset in its parent's, and turns it like `axes`."""
    for row in range(3):
        at = parent[row, 3]
        for column in range(3):
            at += parent[row, column] * offset[column]
            frame[row, column] = axes[row, column]
        frame[row, 3] = at


@njit(cache=True)
def _aim(frame: Array, x: float, y: float, z: float, share: float) -> float:
    """Turns a frame's downward axis towards a vector of the world, whose length is returned."""
    u = frame[0, 0] * x + frame[1, 0] * y + frame[2, 0] * z
    v = frame[0, 1] * x + frame[1, 1] * y + frame[2, 1] * z
    w = frame[0, 2] * x + frame[1, 2] * y + frame[2, 2] * z
    _turn(frame, _ABOUT_Y, share * math.atan2(-u, -w))
    _turn(frame, _ABOUT_X, share * math.atan2(v, math.hypot(u, w)))
    return math.sqrt(u * u + v * v + w * w)


@njit(cache=True)
def _fold(bones: Array, offsets: Array, first: int, span: float, extra: float, way: float) -> None:
    """Bends a limb that is aimed at its target until it is `span` long. A knee's `way` is 1."""
    upper, lower = offsets[first + 1], offsets[first + 2]
    a = math.sqrt(upper[0] ** 2 + upper[1] ** 2 + upper[2] ** 2)
    b = math.sqrt(lower[0] ** 2 + lower[1] ** 2 + lower[2] ** 2) + extra
    span = min(max(span, abs(a - b) + 0.02), 0.9999 * (a + b))
    opening = math.acos((a * a + span * span - b * b) / (2 * a * span))
    _turn(bones[first], _ABOUT_Y, -way * opening)
    _attach(bones[first + 1], bones[first], bones[first], upper)
    _turn(bones[first + 1], _ABOUT_Y, way * math.acos((span * span - a * a - b * b) / (2 * a * b)))
    for bone in range(first, first + 2):  # a bone that does not hang straight down at rest
        x, y, z = offsets[bone + 1, 0], offsets[bone + 1, 1], offsets[bone + 1, 2]
        _turn(bones[bone], _ABOUT_X, -math.atan2(y, math.hypot(x, z)))
        _turn(bones[bone], _ABOUT_Y, -math.atan2(-x, -z))
    _attach(bones[first + 1], bones[first + 1], bones[first], upper)


@njit(cache=True)
def bones_of(stances: Array, offsets: Array) -> Array:
    """The bones of each stance, with shape (stances, bones, 3, 4)."""
    every = np.zeros((len(stances), len(offsets), 3, 4))
    floor, target = np.zeros((3, 4)), np.zeros((3, 4))
    for n in range(len(stances)):
        stance, bones = stances[n], every[n]
        for row in range(3):
            for column in range(3):
                floor[row, column] = row == column
            floor[row, 3] = stance[row]
        _turn(floor, _ABOUT_Z, stance[HEADING])
        _attach(bones[PELVIS], floor, floor, stance[HIPS:])
        _turn(bones[PELVIS], _ABOUT_Z, stance[HIP_TURN])
        _turn(bones[PELVIS], _ABOUT_Y, stance[HIP_PITCH])
        for bone in range(ABDOMEN, HEAD + 1):
            _attach(bones[bone], bones[bone - 1], bones[bone - 1], offsets[bone])
            _turn(bones[bone], _ABOUT_Y, stance[BEND if bone < NECK else NOD] / 2)
            _turn(bones[bone], _ABOUT_Z, stance[TWIST if bone < NECK else LOOK] / 2)
        for side in range(2):
            left, foot, hand = 1.0 - 2 * side, stance[FEET[side] :], stance[HANDS[side] :]
            leg, collar, arm = (
                THIGH + RIGHT * side,
                SHOULDER + RIGHT * side,
                UPPER_ARM + RIGHT * side,
            )

            _attach(target, floor, floor, foot)
            _turn(target, _ABOUT_Z, foot[TOE_OUT])
            at = bones[leg]
            _attach(at, target, bones[PELVIS], offsets[leg])
            x, y, z = target[0, 3] - at[0, 3], target[1, 3] - at[1, 3], target[2, 3] - at[2, 3]
            _fold(bones, offsets, leg, _aim(at, x, y, z, 1.0), 0.0, 1.0)
            _attach(bones[leg + 2], target, bones[leg + 1], offsets[leg + 2])
            _turn(bones[leg + 2], _ABOUT_Y, foot[HEEL_UP])

            _attach(bones[collar], bones[CHEST], bones[CHEST], offsets[collar])
            _turn(bones[collar], _ABOUT_X, left * hand[SHRUG])
            _attach(bones[arm], floor, bones[collar], offsets[arm])
            cos, sin = floor[0, 0], floor[1, 0]
            x, y = cos * hand[0] - sin * hand[1], sin * hand[0] + cos * hand[1]
            span = _aim(bones[arm], x, y, hand[2], 1.0)
            _turn(bones[arm], _ABOUT_Z, -left * hand[ELBOW_OUT])
            _fold(bones, offsets, arm, span, hand[FINGERS], -1.0)
            _attach(bones[arm + 2], bones[arm + 1], bones[arm + 1], offsets[arm + 2])
            _aim(bones[arm + 2], cos, sin, 0.0, hand[FLAT])
            _turn(bones[arm + 2], _ABOUT_Z, -left * hand[PALM_DOWN])
    return every


@njit(cache=True)
def capsules_of(bones: Array, sizes: Array) -> Array:
    """The capsules of each set of bones, with shape (sets, bones, 7)."""
    capsules = np.zeros((len(bones), len(sizes), 7))
    for n in range(len(bones)):
        for bone in range(len(sizes)):
            for k in range(6):
                row = k % 3
                at = bones[n, bone, row, 3]
                for column in range(3):
                    at += bones[n, bone, row, column] * sizes[bone, k - row + column]
                capsules[n, bone, k] = at
            capsules[n, bone, 6] = sizes[bone, 6]
    return capsules


@njit(cache=True)
def between(before: Array, after: Array, share: float, offsets: Array) -> Array:
    """The bones at a share of the way between two sets that differ little. Lengths are kept."""
    bones = np.zeros((len(offsets), 3, 4))
    for bone in range(len(offsets)):
        frame = bones[bone]
        for row in range(3):
            for k in range(4):
                frame[row, k] = (1 - share) * before[bone, row, k] + share * after[bone, row, k]
        # The bone's own axis, z, is kept. Then y, x and z are each made square to the other two.
        for axis in (1, 0, 2):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            for k in range(3):
                i, j = (k + 1) % 3, (k + 2) % 3
                frame[k, axis] = frame[i, u] * frame[j, v] - frame[j, u] * frame[i, v]
            length = math.sqrt(frame[0, axis] ** 2 + frame[1, axis] ** 2 + frame[2, axis] ** 2)
            for k in range(3):
                frame[k, axis] /= length
        if bone != PELVIS:
            _attach(frame, frame, bones[_PARENTS[bone]], offsets[bone])
    return bones
