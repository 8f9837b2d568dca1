"""What the rest of the world needs of a person: a body, and its pose over time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.mesh import Mesh, capsules_mesh


@dataclass(frozen=True)
class BodyPart:
    """One capsule of a person. Without a colour of its own it has the clothing's."""

    name: str
    length: float
    radius: float
    colour: Vector | None = None


class Pose(NamedTuple):
    """A person at one moment, in the world's frame. Its arrays are never written to.

    Attributes:
        capsules: shape (parts, 7). They enclose the body, and the oracle measures to them.
        bones: shape (bones, 3, 4), for a body that is drawn on a skeleton.
        props: the pose of each thing that they carry, by name.
    """

    capsules: Array
    bones: Array | None = None
    props: Mapping[str, Array] = {}


class Body(Protocol):
    """Equal settings give an equal body, so whatever is derived from one can be kept for it."""

    @property
    def parts(self) -> tuple[BodyPart, ...]:
        """One for each capsule of a pose, in their order."""

    def mesh(self, pose: Pose) -> Mesh:
        """Its surface in the world. Only the vertices differ from one pose to the next."""


class Behaviour(Protocol):
    """What one person does in one episode. It never looks at the system's output."""

    def pose(self, time: float) -> Pose | None:
        """None while they are not there. While they keep still, the same object."""

    def gone(self, time: float) -> bool:
        """Whether they have left for good."""


@dataclass(frozen=True)
class CapsuleBody:
    """A person who is drawn as the capsules that are judged."""

    parts: tuple[BodyPart, ...]
    clothing: Vector

    def mesh(self, pose: Pose) -> Mesh:
        colours = np.array([part.colour or self.clothing for part in self.parts])
        return capsules_mesh(pose.capsules, colours)
