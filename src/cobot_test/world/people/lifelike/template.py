"""The coarse, undressed body that every lifelike person is made from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.world.people.skeleton import HEAD, RIGHT, Sex

SEXES = ("female", "male")
AGES = {"child": 11.0, "young": 25.0, "old": 90.0}  # MakeHuman's names, and their years
BUILDS = {
    "averagemuscle-minweight": 0.05,
    "averagemuscle-averageweight": 0.5,
    "minmuscle-maxweight": 1.2,
}
USUAL = 13  # the shape of a young man of average build
_SIDE = ("shoulder", "elbow", "hand", "finger-3-2", "upper-leg", "knee", "ankle", "eye")
LANDMARKS = (
    *("crown", "sole", "lips", "neck"),
    *(f"{side}-{name}" for side in "lr" for name in _SIDE),
)


@dataclass(frozen=True, eq=False)
class Template:
    """Each point is given for every shape: each sex, at each age, in each build.

    Attributes:
        shapes: shape (vertices, shapes, 3).
        weights: shape (vertices, bones). Each vertex's shares add up to 1.
        landmarks: shape (landmarks, shapes, 3), in the order of ``LANDMARKS``.
    """

    shapes: Array
    faces: NDArray[np.int32]
    weights: Array
    landmarks: Array

    def landmark(self, name: str) -> Array:
        return self.landmarks[LANDMARKS.index(name)]

    def usual(self, name: str) -> Array:
        return self.landmark(name)[USUAL]

    @property
    def scales(self) -> Array:
        """The height of each shape, as a share of the usual one's."""
        heights = (self.landmark("crown") - self.landmark("sole"))[:, 2]
        return heights / heights[USUAL]


def blend(sex: Sex, age: float, build: float) -> Array:
    """The share of each shape in a person."""
    ages = [np.interp(age, list(AGES.values()), row) for row in np.eye(len(AGES))]
    thin, usual, heavy = BUILDS.values()
    less, more = (
        max(0.0, (usual - build) / (usual - thin)),
        max(0.0, (build - usual) / (heavy - usual)),
    )
    sexes = [float(sex == name) for name in SEXES]
    return np.einsum("i,j,k->ijk", sexes, ages, [less, 1 - less - more, more]).ravel()


def normals(vertices: Array, faces: NDArray) -> Array:
    a, b, c = vertices[faces.T]
    areas = np.cross(b - a, c - a).repeat(3, axis=0)
    sums = np.column_stack([np.bincount(faces.ravel(), axis, len(vertices)) for axis in areas.T])
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)


def share(weights: Array, *bones: int) -> Array:
    """Each vertex's share in these bones, on both sides of the body."""
    return weights[:, [*bones, *(bone + RIGHT for bone in bones if bone > HEAD)]].sum(axis=1)
