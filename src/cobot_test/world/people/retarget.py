"""Turns the motion of a file's skeleton into turns of our bones.

Only the hands, feet and head are found by name. The rest follows from the hierarchy and from
where the joints are, so the file's units, rest pose and other names do not matter.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.world.people.bvh import Motion

_NAMES = {"hand": "hand|wrist", "foot": "foot|ankle", "head": "head"}


@dataclass(frozen=True, eq=False)
class MotionClip:
    """With z up.

    Attributes:
        turns: of each of our bones from its rest, with shape (frames, bones, 3, 3).
        hips: the point between them, in lengths of a leg, with shape (frames, 3).
    """

    turns: Array
    hips: Array
    period: float


def retarget(motion: Motion, up: str) -> MotionClip:
    at, frames = motion.positions, motion.rotations
    head = _chain(motion, "head", "")
    arms, legs = (
        [_limb(motion, end, side) for side in ("left", "right")] for end in ("hand", "foot")
    )
    hips, shoulders = ((at[limbs[0][0]] + at[limbs[1][0]]) / 2 for limbs in (legs, arms))
    across_hips, across_chest = (_unit(at[limbs[0][0]] - at[limbs[1][0]]) for limbs in (legs, arms))
    vertical = _vertical(motion, head[-1], [leg[2] for leg in legs], up)

    def carried(joint: int, lateral: Array) -> Array:
        """The axis of a joint's own frame that is nearest to `lateral` over the whole recording."""
        return frames[joint] @ _unit(np.einsum("nij,ni->j", frames[joint], lateral))

    # The spine is cut into three at the shares of its length that our own bones have.
    back = [at[joint] for joint in head[:-1] if joint not in _chain(motion, "foot", "left")]
    spine = [hips, *(point for point in back if _above(point, hips, shoulders)), shoulders]
    lengths = np.cumsum([0, *(np.linalg.norm(b - a, axis=1).mean() for a, b in pairwise(spine))])
    weights = [
        np.interp(np.array([0, 0.3, 0.6, 1]) * lengths[-1], lengths, row)
        for row in np.eye(len(spine))
    ]
    cuts = np.einsum("jc,jnk->cnk", weights, spine)
    laterals = (across_hips, across_hips + across_chest, across_chest)
    turns = [_frame(b - a, y) for (a, b), y in zip(pairwise(cuts), laterals, strict=True)]
    gaze = carried(head[-1], across_chest)
    turns.append(_frame(at[head[-1]] - shoulders, across_chest + gaze))
    turns.append(_frame(carried(head[-1], turns[-1][..., 2]), gaze))
    for arm, leg in zip(arms, legs, strict=True):
        turns.append(turns[2])
        for (first, middle, last), way, across in ((arm, -1, across_chest), (leg, 1, across_hips)):
            upper, lower = _unit(at[first] - at[middle]), _unit(at[middle] - at[last])
            # A limb that is never bent is taken to face forward, as it does in a T pose.
            forward = np.cross(across, turns[2 if way < 0 else 0][..., 2])
            usual = np.cross(upper, forward) + across * (upper * forward).sum(axis=1)[:, None] ** 2
            hinge = way * np.cross(upper, lower) + 0.02 * usual
            lateral = carried(middle, hinge)
            turns += [_frame(upper, carried(first, hinge)), _frame(lower, lateral)]
            # A foot is taken to be flat when it is at its lowest, and a hand straight on average.
            level = at[last] @ vertical
            flat = (level <= np.quantile(level, 0.25))[:, None] * vertical + 1e-3 * lower
            turns.append(_frame(carried(last, flat if way > 0 else lower), carried(last, lateral)))
    leg_length = np.linalg.norm(np.diff(at[legs[0]], axis=0), axis=-1).mean(axis=1).sum()
    axes = np.roll(np.eye(3), 2 - int(vertical.argmax()), axis=0)
    return MotionClip(axes @ np.stack(turns, axis=1), hips @ axes.T / leg_length, motion.period)


def _chain(motion: Motion, part: str, side: str) -> list[int]:
    """The joints from the root to the first that is named as this part."""
    for index, joint in enumerate(motion.joints):
        name = re.split("[:|]", joint.name)[-1]
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
        text = " ".join(words).lower()
        sided = not side or re.search(rf"{side}|\b{side[0]}(\b|{_NAMES[part]})", text)
        if sided and re.search(_NAMES[part], text):
            chain = [index]
            while motion.joints[chain[0]].parent >= 0:
                chain.insert(0, motion.joints[chain[0]].parent)
            return chain
    example = f"{side}_{part}".title().replace("_", "")
    raise InputError(f"no joint is named as the {f'{side} {part}'.strip()}. Call it {example}.")


def _limb(motion: Motion, end: str, side: str) -> list[int]:
    """Shoulder, elbow and wrist, or hip, knee and ankle. Joints that only twist are passed over."""
    chain, at = _chain(motion, end, side), motion.positions[:, 0]
    size = np.ptp(at[chain[-3:]], axis=0).max()
    joints = [chain.pop()]
    for joint in reversed(chain):
        twists = re.search("twist|roll", motion.joints[joint].name, re.I)
        if not twists and np.linalg.norm(at[joint] - at[joints[0]]) > 0.1 * size:
            joints.insert(0, joint)
        if len(joints) == 3:
            return joints
    raise InputError(f"the {side} {end} is not at the end of a limb. Export a whole skeleton.")


def _vertical(motion: Motion, head: int, feet: list[int], up: str) -> Array:
    """Along it the head is above the feet, and the lower foot stays near zero."""
    if up != "auto":
        return np.eye(3)["xyz".index(up)]
    at = motion.positions
    body = at[head] - at[feet].mean(axis=0)
    grounded = (
        np.median(np.abs(at[feet].min(axis=0)), axis=0) < 0.15 * np.linalg.norm(body, axis=1).max()
    )
    return np.eye(3)[np.argmax(_unit(body).mean(axis=0) + 0.8 * grounded + (-1.0, 0.3, 0.0))]


def _above(point: Array, hips: Array, shoulders: Array) -> bool:
    trunk = shoulders - hips
    return bool(0.1 < ((point - hips) * trunk).sum() / (trunk * trunk).sum() < 0.9)


def _frame(up: Array, lateral: Array) -> Array:
    z = _unit(up)
    x = _unit(np.cross(lateral, z))
    return np.stack([x, np.cross(z, x), z], axis=-1)


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
