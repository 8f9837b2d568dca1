"""Reads a Biovision Hierarchy (BVH) file of recorded motion.

The libraries for it either refuse joints that have positions of their own, which many exporters
write, or never return from a file that is cut short.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.formats.files import read_text

MOST_BYTES, MOST_JOINTS, MOST_FRAMES = 50_000_000, 500, 40_000
_HEADER = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.I | re.M)
_WORD = re.compile(r"(?:ROOT|JOINT)[ \t]+[^\r\n{]*|End\s+Site|[{}]|[^\s{}]+", re.I)


@dataclass
class Joint:
    """An end site is a joint without a name. `parent` is -1 for the root."""

    name: str
    parent: int
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Motion:
    """In the file's own axes and units. The arrays are indexed by joint, and then by frame."""

    joints: list[Joint]
    positions: Array
    rotations: Array
    period: float


def read_bvh(path: Path) -> Motion:
    text = read_text(path, MOST_BYTES)
    try:
        header = _HEADER.search(text)
        if header is None:
            raise ValueError("it has no MOTION section with 'Frames:' and 'Frame Time:'")
        joints, frames, period = (
            _hierarchy(text[: header.start()]),
            int(header[1]),
            float(header[2]),
        )
        if not (1 <= frames <= MOST_FRAMES and 1e-4 <= period <= 1):
            raise ValueError(f"it must have 1 to {MOST_FRAMES} frames, of 0.0001 to 1 s each")
        values = np.array(text[header.end() :].split(), float)
        wanted = frames * sum(len(joint.channels) for joint in joints)
        if len(values) != wanted:
            raise ValueError(f"its {frames} frames need {wanted} numbers, but it has {len(values)}")
        if not np.isfinite([*(x for joint in joints for x in joint.offset), values.sum()]).all():
            raise ValueError("some of its numbers are not finite")
    except ValueError as error:
        raise InputError(
            f"{path.name} cannot be read as BVH: {str(error)[:200]}. Export it again."
        ) from None
    return Motion(joints, *_forward(joints, values.reshape(frames, -1)), period)


def _hierarchy(text: str) -> list[Joint]:
    joints: list[Joint] = []
    inside, words = [-1], iter(_WORD.findall(text))
    for word in words:
        keyword, *name = word.split(maxsplit=1)
        match keyword.upper():
            case "ROOT" | "JOINT" | "END":
                if joints and inside == [-1]:
                    raise ValueError("it has more than one skeleton")
                if len(joints) == MOST_JOINTS:
                    raise ValueError(f"it has more than {MOST_JOINTS} joints")
                joints.append(
                    Joint("" if keyword.upper() == "END" else "".join(name).strip(), inside[-1])
                )
            case "{" if joints:
                inside.append(len(joints) - 1)
            case "}" if len(inside) > 1:
                inside.pop()
            case "OFFSET" if joints:
                joints[-1].offset = tuple(float(next(words, "")) for _ in range(3))
            case "CHANNELS" if joints:
                count = min(int(next(words, "")), 9)
                joints[-1].channels = [next(words, "").lower() for _ in range(count)]
                for channel in joints[-1].channels:
                    if not re.fullmatch("[xyz](position|rotation)", channel):
                        raise ValueError(f"the channel '{channel}' is not known")
            case "HIERARCHY":
                pass
            case _:
                raise ValueError(f"'{word}' is out of place")
    if not joints or len(inside) > 1:
        raise ValueError("its hierarchy is not complete")
    return joints


def _forward(joints: list[Joint], values: Array) -> tuple[Array, Array]:
    """A position channel takes the place of the joint's offset."""
    positions = np.zeros((len(joints), len(values), 3))
    rotations = np.zeros((len(joints), len(values), 3, 3))
    columns = iter(values.T)
    for index, joint in enumerate(joints):
        offset, turn = np.tile(joint.offset, (len(values), 1)), np.eye(3)
        for channel, column in zip(joint.channels, columns, strict=False):
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                offset[:, axis] = column
            else:
                turn = (
                    turn @ Rotation.from_rotvec(np.outer(column, np.eye(3)[axis]), True).as_matrix()
                )
        if joint.parent >= 0:
            above = rotations[joint.parent]
            offset, turn = (
                positions[joint.parent] + np.einsum("nij,nj->ni", above, offset),
                above @ turn,
            )
        positions[index], rotations[index] = offset, turn
    return positions, rotations
