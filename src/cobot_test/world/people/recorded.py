"""A person plays recorded motion, from where they stand and the way that they face."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError, prefixed
from cobot_test.world.people.actor import Actor
from cobot_test.world.people.bvh import read_bvh
from cobot_test.world.people.postures import SHARES
from cobot_test.world.people.retarget import MotionClip, retarget
from cobot_test.world.people.skeleton import PARENTS, PELVIS
from cobot_test.world.people.stage import Posed, Stage
from cobot_test.world.people.stance import capsules_of
from cobot_test.world.poses import rotation

FASTEST = 6.0  # m/s of any part. A recording is slowed wherever it is faster.
_PERIOD = 1 / 60  # s between the rows that are played


def recording_of(path: Path, up: str) -> MotionClip:
    """The same object for as long as the file is unchanged."""
    status = path.stat()
    return _recording(path, up, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _recording(path: Path, up: str, *_version: int) -> MotionClip:
    motion = read_bvh(path)
    with prefixed(f"in {path.name}, "):
        found = retarget(motion, up)
    if not np.allclose(np.linalg.det(found.turns), 1.0):
        raise InputError(f"in {path.name}, some joints of the trunk coincide. Export it again.")
    turns, hips = found.turns, found.hips
    # Many files begin with one frame of a T pose, which is there to set a skeleton up by.
    jumps = np.abs(np.diff(turns[:4], axis=0)).max(axis=(1, 2, 3))
    if len(jumps) > 1 and jumps[0] > max(0.5, 5 * jumps[1:].max()):
        turns, hips = turns[1:], hips[1:]
    seconds = (len(turns) - 1) * found.period
    if seconds > 600:
        raise InputError(f"{path.name} lasts over ten minutes. Export a shorter take.")
    at = np.linspace(0, len(turns) - 1, max(round(seconds / _PERIOD), 1) + 1)
    before, after, share = at.astype(int), np.ceil(at).astype(int), at % 1
    hips = hips[before] + share[:, None] * (hips[after] - hips[before])
    return MotionClip(
        _slerp(turns[before], turns[after], share), hips, max(seconds / (len(at) - 1), 1e-3)
    )


def play(
    actor: Actor, recording: MotionClip, seconds: float | None, first: bool, last: bool
) -> str:
    """Plays until a fixture is in the way, and says if one was.

    Unless it is their `first` action they ease into it, and unless it is their `last` they stand
    up after it.
    """
    actor.rise()
    stage = actor.stage
    count = len(recording.turns) if seconds is None else round(seconds / recording.period) + 1
    posed = stage.settle(_placed(stage, recording, actor.place)[:count])
    way_in = _blend(stage, actor.bones[0], posed.bones[0])
    if way_in.blocked.any():
        return "there is no room to begin the recording"
    if not first:
        actor.make(way_in)
    steps = np.maximum(posed.travel() / (0.95 * FASTEST), recording.period)
    times, end = np.r_[0.0, np.cumsum(steps)], posed.clear
    actor.add(times[:end], posed.bones[:end])
    if not last:
        _stand_up(actor, times[:end], posed.bones[:end], way_in)
    if end < len(times):
        return f"a fixture ends the recording after {end * recording.period:.1f} s"
    slower = times[-1] > 1.05 * (len(times) - 1) * recording.period
    return f"it is slowed where a limb would pass {FASTEST:g} m/s" if slower else ""


def _stand_up(actor: Actor, times: Array, bones: Array, way_in: Posed) -> None:
    """At the nearest free place, after going back through the recording as far as need be."""
    stage, stand = actor.stage, actor.figure.stand[None]
    for row in range(len(bones) - 1, 0, -10):
        pelvis = bones[row, PELVIS]
        spot = stage.routes.nearest(pelvis[:2, 3], stage.routes.room(pelvis[:2, 3]))
        place = stage.place(spot, _heading(pelvis))
        way_out = _blend(stage, bones[row], stage.pose(stand, place).bones[0])
        if math.dist(spot, pelvis[:2, 3]) < 0.3 and not way_out.blocked.any():
            break
    else:
        row, place, way_out = 0, actor.place, stage.settle(way_in.bones[::-1].copy())
    actor.add(times[-1] - times[row:][::-1], bones[row:][::-1].copy())
    actor.place, actor.doing = place, "standing"
    actor.make(way_out)


def _placed(stage: Stage, recording: MotionClip, place: Array) -> Array:
    turn = rotation((0.0, 0.0, place[3] - _heading(recording.turns[0, PELVIS])))
    hips = (recording.hips - recording.hips[0]) @ turn.T * stage.figure.leg
    bones = _joined(stage, turn @ recording.turns, hips + place[:3])
    capsules = capsules_of(bones, stage.figure.skeleton.sizes)
    lowest = (capsules[..., [2, 5]].min(axis=-1) - capsules[..., 6]).min(axis=1)
    bones[..., 2, 3] -= np.quantile(lowest, 0.4)
    return bones


def _joined(stage: Stage, turns: Array, hips: Array) -> Array:
    bones = np.zeros((*turns.shape[:2], 3, 4))
    bones[..., :3], bones[:, PELVIS, :, 3] = turns, hips
    for bone, parent in list(enumerate(PARENTS))[1:]:
        offset = turns[:, parent] @ stage.figure.skeleton.offsets[bone]
        bones[:, bone, :, 3] = bones[:, parent, :, 3] + offset
    return bones


def _blend(stage: Stage, start: Array, end: Array) -> Posed:
    before, after = (
        np.broadcast_to(bones[..., :3], (len(SHARES), len(bones), 3, 3)) for bones in (start, end)
    )
    hips = start[PELVIS, :, 3] + SHARES * (end - start)[PELVIS, :, 3]
    return stage.settle(_joined(stage, _slerp(before, after, SHARES[:, 0]), hips))


def _slerp(before: Array, after: Array, shares: Array) -> Array:
    """For turns of shape (rows, bones, 3, 3), with one share for each row."""
    change = Rotation.from_matrix((before.swapaxes(-1, -2) @ after).reshape(-1, 3, 3)).as_rotvec()
    part = Rotation.from_rotvec(change * shares.repeat(before.shape[1])[:, None])
    return before @ part.as_matrix().reshape(before.shape)


def _heading(pelvis: Array) -> float:
    return math.atan2(-pelvis[0, 1], pelvis[1, 1])
