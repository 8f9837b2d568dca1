"""What Gazebo is told to put in place: doors, props, and each rigid part of each person."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, cast

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.world.people.body import Body, CapsuleBody, Pose
from cobot_test.world.simulators.gazebo.meshes import Visual, capsule_obj, poses_along, visuals_of
from cobot_test.world.workplace import Staging, Workplace

AWAY = np.column_stack([np.eye(3), (0.0, 0.0, -1000.0)])  # beyond the reach of every sensor


class Movers:
    """Each is a model of its own, and they are numbered in the order of `visuals`."""

    def __init__(self, workplace: Workplace) -> None:
        solids = [*(solid for solid in workplace.fixtures if solid.opening), *workplace.props]
        self.visuals = [visuals_of(solid.meshes) for solid in solids]
        self.solids = {solid.name: number for number, solid in enumerate(solids)}
        self._bodies = workplace.people
        self._people: dict[str, slice] = {}
        for name, body in workplace.people.items():
            parts = _parts(cast(Hashable, body))
            self._people[name] = slice(len(self.visuals), len(self.visuals) + len(parts))
            self.visuals += parts

    def poses(self, staging: Staging) -> Array:
        """As 3×4 matrices. That of the carried prop is for Gazebo to find."""
        poses = np.tile(AWAY, (len(self.visuals), 1, 1))
        for name, pose in staging.poses.items():
            poses[self.solids[name]] = pose[:3]
        for name, person in staging.people.items():
            plain = isinstance(self._bodies[name], CapsuleBody)
            poses[self._people[name]] = poses_along(person.capsules) if plain else person.bones
        return poses

    def read(
        self, staging: Staging, told: Array, found: Array
    ) -> tuple[dict[str, Pose], dict[str, Array]]:
        """The people and the solids, where Gazebo has them. A capsule goes with its part."""
        there = (*staging.poses, *([staging.carried] if staging.carried else ()))
        poses = {name: found[self.solids[name]] for name in there}
        people = {}
        for name, person in staging.people.items():
            put, now = told[self._people[name]], found[self._people[name]]
            ends = (person.capsules[:, :6].reshape(-1, 2, 3) - put[:, None, :, 3]) @ put[:, :, :3]
            ends = ends @ now[:, :, :3].transpose(0, 2, 1) + now[:, None, :, 3]
            capsules = np.column_stack([ends.reshape(-1, 6), person.capsules[:, 6]])
            bones = person.bones if isinstance(self._bodies[name], CapsuleBody) else now
            people[name] = Pose(
                capsules, bones, {k: poses.get(k, v) for k, v in person.props.items()}
            )
        return people, poses


def can_show(body: Body) -> bool:
    return isinstance(body, CapsuleBody) or hasattr(body, "rigid_parts")


def as_rows(poses: Array) -> Array:
    """Each pose as Gazebo has it: a position, then a quaternion with w first."""
    turns = Rotation.from_matrix(poses[:, :, :3]).as_quat(scalar_first=True)
    return np.column_stack([poses[:, :, 3], turns])


def as_matrices(rows: Array) -> Array:
    return np.dstack([Rotation.from_quat(rows[:, 3:], scalar_first=True).as_matrix(), rows[:, :3]])


@lru_cache(maxsize=16)
def _parts(body: Any) -> list[list[Visual]]:
    if isinstance(body, CapsuleBody):
        return [
            [Visual(capsule_obj(part.length, part.radius), part.colour or body.clothing)]
            for part in body.parts
        ]
    return [visuals_of([part]) for part in body.rigid_parts()]
