"""The person who is placed over the floor: their body, and its pose in each posture."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError, suggest
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.race_person import Stance, body, grip_point
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.paper_scene import PERSON
from cobot_test.world.people.body import Body, CapsuleBody, Pose
from cobot_test.world.people.postures import WAYS, figure_of
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.people.stage import Stage
from cobot_test.world.people.surroundings import Surroundings


class Figure(NamedTuple):
    """Each of `poses` faces along x, and is centred over the origin."""

    name: str
    body: Body
    poses: Mapping[str, Pose]


def figure_in(cell: CellSettings, conditions: Conditions, name: str | None) -> Figure:
    """By default the first person. The race's own figure can only stand."""
    names = [PERSON] if cell.is_race else list(cell.people) or [PERSON]
    if name is not None and name not in names:
        raise InputError(f"--person: '{name}' cannot be placed here. {suggest(name, names)}")
    name = name or names[0]
    if cell.is_race:
        scene = cell.scene
        standing = Pose(body(Stance(0.0, 0.0, 0.0), grip_point(scene), scene.person_scale))
        return Figure(name, CapsuleBody(scene.body, cell.clothing(conditions)), {"stand": standing})
    person = cell.people.get(name) or PersonSettings(start=(0.0, 0.0))
    drawn, skeleton = person.build_body(cell.user_files)
    stage = Stage(figure_of(skeleton), Surroundings(()))
    last_stances = (way[-1] if way else "stand" for way in WAYS.values())
    stances = np.array([getattr(stage.figure, stance) for stance in last_stances])
    posed, poses = stage.pose(stances), {}
    for posture, capsules, bones in zip(WAYS, posed.capsules, posed.bones, strict=True):
        middle = (capsules[:, [0, 3]].min() + capsules[:, [0, 3]].max()) / 2
        poses[posture] = placed(Pose(capsules, bones), frames_at(np.array([[-middle, 0, 0, 0]]))[0])
    return Figure(name, drawn, poses)


def frames_at(places: Array) -> Array:
    """From rows of x, y, z and heading, to 3×4 matrices."""
    frames = np.zeros((len(places), 3, 4))
    frames[:, 0, 0] = frames[:, 1, 1] = np.cos(places[:, 3])
    frames[:, 1, 0], frames[:, 0, 1] = np.sin(places[:, 3]), -np.sin(places[:, 3])
    frames[:, 2, 2], frames[:, :, 3] = 1.0, places[:, :3]
    return frames


def capsules_at(pose: Pose, frames: Array) -> Array:
    """With the shape (frames, capsules, 7)."""
    ends = pose.capsules[:, :6].reshape(-1, 3) @ frames[:, :, :3].transpose(0, 2, 1)
    capsules = np.repeat(pose.capsules[None], len(frames), axis=0)
    capsules[..., :6] = (ends + frames[:, None, :, 3]).reshape(*capsules.shape[:2], 6)
    return capsules


def placed(pose: Pose, frame: Array) -> Pose:
    bones = None
    if pose.bones is not None:
        bones = frame[:, :3] @ pose.bones
        bones[:, :, 3] += frame[:, 3]
    return Pose(capsules_at(pose, frame[None])[0], bones)
