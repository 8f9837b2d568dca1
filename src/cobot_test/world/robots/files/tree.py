"""A robot as its file describes it: a tree of links, whatever the format."""

from dataclasses import dataclass, field
from itertools import product
from math import inf
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.world.robots.robot import Capsule

MAX_FILE_BYTES = 5 * 2**20
MAX_MESH_BYTES = 100 * 2**20
MAX_LINKS = 500


@dataclass(frozen=True, eq=False)
class Mount:
    """A movable joint, at the origin of the link that it moves. `other` is any we cannot drive."""

    name: str
    kind: Literal["revolute", "prismatic", "other"]
    axis: Array
    lower: float = -inf
    upper: float = inf
    max_speed: float | None = None
    max_torque: float | None = None

    def motion(self, value: float) -> Array:
        """The 4×4 matrix by which it moves its link, at this angle or travel."""
        pose = np.eye(4)
        if self.kind == "revolute":
            pose[:3, :3] = Rotation.from_rotvec(value * self.axis).as_matrix()
        elif self.kind == "prismatic":
            pose[:3, 3] = value * self.axis
        return pose


@dataclass(eq=False)
class Link:
    """`pose` is the 4×4 matrix of its frame in its parent's, with its joint at 0.

    Its shape is `capsules` and `surfaces`: arrays of triangles, of the shape (n, 3, 3).
    """

    name: str
    parent: str | None = None
    pose: Array = field(default_factory=lambda: np.eye(4))
    mount: Mount | None = None
    mass: float = 0.0
    capsules: list[Capsule] = field(default_factory=list)
    surfaces: list[Array] = field(default_factory=list)

    def add_surface(self, pose: Array, triangles: Array) -> None:
        self.surfaces.append(moved(pose, triangles))

    def add_box(self, pose: Array, size: Array) -> None:
        corners = np.array(list(product((-0.5, 0.5), repeat=3))) * size
        sides = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)]
        faces = [face for a, b, c, d in sides for face in ((a, b, c), (a, c, d))]
        self.add_surface(pose, corners[np.array(faces)])

    def add_capsule(self, pose: Array, length: float, radius: float) -> None:
        """Along z. It also stands for the cylinder of that length, which lies inside it."""
        self.capsules.append(placed(pose, Capsule((0, 0, -length / 2), (0, 0, length / 2), radius)))


def moved(pose: Array, points: Array) -> Array:
    return points @ pose[:3, :3].T + pose[:3, 3]


def placed(pose: Array, capsule: Capsule) -> Capsule:
    start, end = moved(pose, np.array([capsule.start, capsule.end])).tolist()
    return Capsule(tuple(start), tuple(end), capsule.radius)
