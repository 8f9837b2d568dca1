"""A robot as its file describes it: a tree of links, whatever the format."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from math import inf
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.mesh import Mesh
from cobot_test.world.robots.robot import Capsule, Mimic

MAX_FILE_BYTES = 5 * 2**20
MAX_MESH_BYTES = 100 * 2**20
MAX_LINKS = 500
SEE_THROUGH = 0.6  # the opacity up to which a shape that nothing collides with is a marker


@dataclass(frozen=True, eq=False)
class Mount:
    """A movable joint, at the origin of the link that it moves. `other` is any we cannot drive.

    `locked` is the position at which its file fixes it.
    """

    name: str
    kind: Literal["revolute", "prismatic", "other"]
    axis: Array
    lower: float = -inf
    upper: float = inf
    max_speed: float | None = None
    max_torque: float | None = None
    mimic: Mimic | None = None
    locked: float | None = None

    def motion(self, value: float) -> Array:
        """The 4×4 matrix by which it moves its link, at this angle or travel."""
        pose = np.eye(4)
        if self.kind == "revolute":
            pose[:3, :3] = Rotation.from_rotvec(value * self.axis).as_matrix()
        elif self.kind == "prismatic":
            pose[:3, 3] = value * self.axis
        return pose


class Visual(NamedTuple):
    """`meshes` reads it, in its own frame. Its argument is the colour, where that is not `rgb`."""

    pose: Array
    rgb: Vector | None
    meshes: Callable[[Vector], tuple[Mesh, ...]]


@dataclass(eq=False)
class Link:
    """`pose` is the 4×4 matrix of its frame in its parent's, with its joint at 0.

    Its shape is `capsules` and `surfaces`: arrays of triangles, of the shape (n, 3, 3).

    Attributes:
        visuals: what is seen of it; none if it is invisible.
        marker: it only shows a place, a target or a field of view.
    """

    name: str
    parent: str | None = None
    pose: Array = field(default_factory=lambda: np.eye(4))
    mount: Mount | None = None
    mass: float = 0.0
    capsules: list[Capsule] = field(default_factory=list)
    surfaces: list[Array] = field(default_factory=list)
    visuals: list[Visual] = field(default_factory=list)
    marker: bool = False

    @property
    def shaped(self) -> bool:
        return bool(self.capsules or self.surfaces)

    def bounds(self, pose: Array) -> Array:
        """The lowest and highest corner of its shape, once `pose` has moved it."""
        points = [moved(pose, triangles.reshape(-1, 3)) for triangles in self.surfaces]
        for capsule in self.capsules:
            ends = moved(pose, np.array([capsule.start, capsule.end]))
            points += [ends - capsule.radius, ends + capsule.radius]
        return np.array([np.vstack(points).min(axis=0), np.vstack(points).max(axis=0)])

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


def is_marker(name: str, opacities: list[float]) -> bool:
    """For a link that nothing collides with."""
    named = re.search(r"(^|[^a-z])(marker|target|goal|fov|frustum)s?($|[^a-z])", name.lower())
    return bool(named) or max(opacities, default=1.0) <= SEE_THROUGH


def moved(pose: Array, points: Array) -> Array:
    return points @ pose[:3, :3].T + pose[:3, 3]


def placed(pose: Array, capsule: Capsule) -> Capsule:
    start, end = moved(pose, np.array([capsule.start, capsule.end])).tolist()
    return Capsule(tuple(start), tuple(end), capsule.radius)
