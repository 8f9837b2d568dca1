"""Rigid things: fixtures, doors, and parts that are carried."""

from dataclasses import dataclass

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.mesh import Mesh, box_mesh
from cobot_test.world.poses import pose_of


@dataclass(frozen=True)
class Block:
    """An upright box, turned by `yaw` about z. `size` is its full extent; `colour` is RGB, 0..1."""

    name: str
    centre: Vector
    size: Vector
    colour: Vector
    yaw: float = 0.0

    def solid(self) -> "Solid":
        pose = pose_of(self.centre, (0.0, 0.0, self.yaw))
        return Solid(self.name, (box_mesh(self.size, self.colour).placed(pose),), self)


@dataclass(frozen=True)
class Opening:
    """How a door opens: it slides by `slide` (m), or turns by `angle` (rad) about the upright
    line through `hinge`. That takes `seconds` of the robot's programme.
    """

    seconds: float
    slide: Vector = (0.0, 0.0, 0.0)
    hinge: Vector = (0.0, 0.0, 0.0)
    angle: float = 0.0

    def pose(self, share: float) -> Array:
        """The 3×4 matrix that takes the closed door to where it is at a share of the way open."""
        pose = pose_of(self.hinge, (0.0, 0.0, share * self.angle))
        pose[:, 3] += [share * way for way in self.slide] - pose[:, :3] @ self.hinge
        return pose


@dataclass(frozen=True, eq=False)
class Solid:
    """A fixture's meshes are in the world's frame, a door's as it is when closed. Those of a part
    that is carried are round its own centre.

    `block` is the box that it is, if it is one. Equal settings give the same object, so whatever
    is derived from a solid can be kept for it.
    """

    name: str
    meshes: tuple[Mesh, ...]
    block: Block | None = None
    opening: Opening | None = None
