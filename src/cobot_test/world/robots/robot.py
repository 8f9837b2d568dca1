"""An arm, as data."""

import hashlib
import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import InputError, suggest
from cobot_test.world.mesh import Mesh, capsules_mesh
from cobot_test.world.poses import pose_of
from cobot_test.world.scene.solid import Block, Solid

LIGHTEST = 0.1  # kg, for a link whose file gives no mass
FURTHEST = 16 * math.pi  # rad or m to which a joint without limits may be sent
GREY: Vector = (0.62, 0.63, 0.65)


@dataclass(frozen=True)
class Capsule:
    start: Vector
    end: Vector
    radius: float


class Mimic(NamedTuple):
    """A joint stands at `multiplier` times the position of its `leader`, plus `offset`."""

    leader: str
    multiplier: float = 1.0
    offset: float = 0.0


# Stored results name their scene by the hash of its repr, so later fields stay out of the repr.
# ``Robot.digest`` covers them.
@dataclass(frozen=True)
class Joint:
    """A joint and the link that it moves.

    As in URDF, `position` and `rpy` place the joint in the previous link's frame, and `axis` and
    `shapes` are in the moved link's frame.

    Attributes:
        sliding: it travels along `axis`, and its units are metres and newtons.
        parent: the number of the link that carries it, if that is not the previous one.
        rated: its file states `max_torque`. Otherwise nothing limits the torque.
    """

    name: str
    link: str
    position: Vector
    rpy: Vector
    shapes: tuple[Capsule, ...]
    mass: float
    max_torque: float
    max_speed: float = math.pi
    axis: Vector = (0.0, 0.0, 1.0)
    lower: float = -math.inf
    upper: float = math.inf
    sliding: bool = field(default=False, repr=False)
    mimic: Mimic | None = field(default=None, repr=False)
    parent: int | None = field(default=None, repr=False)
    rated: bool = field(default=True, repr=False)


def out_of_range(joint: Joint, value: float, slack: float = 1e-9) -> str:
    """Why the joint cannot be there, with the remedy; empty if it can."""
    lower, upper = max(joint.lower, -FURTHEST), min(joint.upper, FURTHEST)
    if lower - slack <= value <= upper + slack:
        return ""
    unit, other = ("m", "millimetres") if joint.sliding else ("rad", "degrees")
    span = f"its range is {lower:.4g} to {upper:.4g} {unit}"
    return f"'{joint.name}' is at {value:.4g}, and {span}. Keep within that, and use no {other}."


class Site(NamedTuple):
    """A named frame that is fixed to the link with the number `link`.

    `parent` is the frame from which it hangs in the robot's file.
    """

    name: str
    link: int
    position: Vector = (0.0, 0.0, 0.0)
    rpy: Vector = (0.0, 0.0, 0.0)
    parent: str | None = None


class VisualMeshes(Protocol):
    """A file's visual meshes, which are read only when someone asks for them."""

    @property
    def digest(self) -> str:
        """A hash of their files."""

    def meshes(self, colour: Vector) -> tuple[tuple[Mesh, ...], ...]:
        """For each link. `colour` is for those that have none."""


@dataclass(frozen=True)
class Robot:
    """In the last link's frame: `tool` is where a carried box's centre lies, `pointing` its way.

    Links are numbered: the base is 0, and the others follow in the order of `chain`.

    Attributes:
        joints: the independent ones. Every vector of joint values is for these.
        followers: the mimic joints, each with its place in `chain`.
        tool_rpy: the whole orientation of the tool, whose z is `pointing`.
        gripper: the last link's shape that the campaign added, if any.
        surroundings: what the file holds besides the arm, in the base's frame.
        notes: what the file holds that is not modelled.
        urdf: the text of its file, with macros expanded, if that is URDF.
    """

    name: str
    position: Vector
    rpy: Vector
    base: tuple[Capsule, ...]
    joints: tuple[Joint, ...]
    tool: Vector
    pointing: Vector = (0.0, 0.0, 1.0)
    followers: tuple[tuple[int, Joint], ...] = field(default=(), repr=False)
    tool_rpy: Vector = field(default=(0.0, 0.0, 0.0), repr=False)
    gripper: Capsule | None = field(default=None, repr=False, compare=False)
    colour: Vector = field(default=GREY, repr=False, compare=False)
    sites: tuple[Site, ...] = field(default=(), repr=False, compare=False)
    looks: VisualMeshes | None = field(default=None, repr=False, compare=False)
    surroundings: tuple[Solid, ...] = field(default=(), repr=False, compare=False)
    notes: tuple[str, ...] = field(default=(), repr=False, compare=False)
    urdf: str = field(default="", repr=False, compare=False)

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @property
    def chain(self) -> tuple[Joint, ...]:
        """Every joint that moves, depth first as MuJoCo numbers them. The last carries the tool."""
        chain = list(self.joints)
        for place, joint in self.followers:
            chain.insert(place, joint)
        return tuple(chain)

    @property
    def parents(self) -> list[int]:
        """For each joint of `chain`, the number of the link that carries it."""
        return [n if joint.parent is None else joint.parent for n, joint in enumerate(self.chain)]

    @property
    def coupling(self) -> tuple[Array, Array]:
        """The positions of `chain` are this matrix times those of `joints`, plus this vector."""
        mimics = [joint.mimic or Mimic(joint.name) for joint in self.chain]
        matrix = [[m.multiplier * (m.leader == j.name) for j in self.joints] for m in mimics]
        return np.array(matrix, dtype=float), np.array([mimic.offset for mimic in mimics])

    @property
    def aims(self) -> bool:
        """False where a linkage leaves no joint to turn the tool with, once it is at its place."""
        return not self.followers or len(self.joints) > 3

    @property
    def shapes(self) -> list[tuple[int, Capsule]]:
        """Each capsule with its link's number. Last is the bare tool point."""
        links = [self.base, *(joint.shapes for joint in self.chain)]
        shapes = [(number, shape) for number, link in enumerate(links) for shape in link]
        return [*shapes, (len(links) - 1, Capsule(self.tool, self.tool, 0.0))]

    @cached_property
    def visuals(self) -> tuple[tuple[Mesh, ...], ...]:
        """For each link, what a sensor sees of it, in its own frame: meshes, or its capsules."""
        links = (self.base, *(joint.shapes for joint in self.chain))
        meshes: list[tuple[Mesh, ...]] = list(
            self.looks.meshes(self.colour) if self.looks else ((),) * len(links)
        )
        if meshes[-1] and self.gripper:
            meshes[-1] += _drawn((self.gripper,), self.colour)
        pairs = zip(meshes, links, strict=True)
        return tuple(own or _drawn(shapes, self.colour) for own, shapes in pairs)

    @property
    def statics(self) -> tuple[Solid, ...]:
        """The tables, walls and other fixtures of its file, in the world."""
        return _placed(self.surroundings, self.position, self.rpy)

    @property
    def digest(self) -> str:
        """A hash of what the repr leaves out, but for `looks`. A plain serial arm has none."""
        if not (self.followers or self.surroundings or any(j.sliding for j in self.joints)):
            return ""
        kinds = [(j.name, j.sliding, j.mimic, j.parent) for j in self.chain]
        meshes = [(solid.name, mesh) for solid in self.surroundings for mesh in solid.meshes]
        # Rounded, so that a machine which computes differently still gives the same hash.
        boxes = [(name, len(m.faces), _rounded_bounds(m.vertices)) for name, m in meshes]
        return hashlib.sha256(repr((kinds, self.followers, boxes)).encode()).hexdigest()

    def frame(self, name: str) -> tuple[int, Array]:
        """The number of the link that carries a named link or site, and its 3×4 pose on that."""
        known = {joint.link: Site(joint.link, n) for n, joint in enumerate(self.chain, 1)}
        known["base"] = Site("base", 0)
        known["tool"] = Site("tool", len(self.chain), self.tool, self.tool_rpy)
        known |= {site.name: site for site in self.sites}
        if name not in known:
            raise InputError(f"the robot has no link '{name}'. {suggest(name, known)}")
        return known[name].link, pose_of(known[name].position, known[name].rpy)

    def with_gripper(self, length: float, radius: float) -> "Robot":
        """The arm with a capsule that carries the tool's point further along its way."""
        x, y, z = (at + length * way for at, way in zip(self.tool, self.pointing, strict=True))
        gripper = Capsule(self.tool, (x, y, z), radius)
        *others, last = self.chain
        chain = (*others, replace(last, shapes=(*last.shapes, gripper)))
        joints, followers = split_chain(chain)
        return replace(self, joints=joints, followers=followers, tool=(x, y, z), gripper=gripper)


def split_chain(
    chain: tuple[Joint, ...],
) -> tuple[tuple[Joint, ...], tuple[tuple[int, Joint], ...]]:
    """A robot's `joints` and `followers`."""
    followers = tuple((place, joint) for place, joint in enumerate(chain) if joint.mimic)
    return tuple(joint for joint in chain if not joint.mimic), followers


def _drawn(shapes: tuple[Capsule, ...], colour: Vector) -> tuple[Mesh, ...]:
    rows = [[*shape.start, *shape.end, shape.radius] for shape in shapes]
    return (capsules_mesh(np.array(rows, dtype=float), colour),) if rows else ()


def _rounded_bounds(points: Array) -> list[float]:
    return (np.round([points.min(axis=0), points.max(axis=0)], 4) + 0.0).ravel().tolist()


@lru_cache(maxsize=8)
def _placed(solids: tuple[Solid, ...], position: Vector, rpy: Vector) -> tuple[Solid, ...]:
    pose = pose_of(position, rpy)
    placed = [(solid.name, tuple(mesh.placed(pose) for mesh in solid.meshes)) for solid in solids]
    return tuple(Solid(name, meshes, _block(name, meshes)) for name, meshes in placed)


def _block(name: str, meshes: tuple[Mesh, ...]) -> Block | None:
    """The upright box that these meshes are, if they are one."""
    if len(meshes) > 1 or len(meshes[0].faces) != 12:
        return None
    corners = np.unique(meshes[0].vertices.round(6), axis=0)
    bottom, top = corners[:, 2].min(), corners[:, 2].max()
    upper = corners[corners[:, 2] > top - 1e-4]
    if len(corners) != 8 or len(upper) != 4 or (corners[:, 2] < bottom + 1e-4).sum() != 4:
        return None
    side, other, _ = sorted(upper[1:] - upper[0], key=np.linalg.norm)
    if abs(side @ other) > 1e-5:
        return None
    size = (math.hypot(*side), math.hypot(*other), float(top - bottom))
    centre, colour = (tuple(v.tolist()) for v in (corners.mean(axis=0), meshes[0].colours[0]))
    return Block(name, centre, size, colour, math.atan2(side[1], side[0]))


def ur5e(position: Vector = (0.0, 0.0, 0.0), yaw: float = 0.0) -> Robot:
    """An arm with the UR5e's kinematics, masses and limits, and a plain gripper.

    Each joint is placed by the previous row of the Denavit-Hartenberg table: (a, 0, d), then α.
    """

    def along_z(start: float, end: float, radius: float) -> Capsule:
        return Capsule((0.0, 0.0, start), (0.0, 0.0, end), radius)

    def along_x(length: float, offset: float, radius: float) -> Capsule:
        return Capsule((0.0, 0.0, offset), (length, 0.0, offset), radius)

    upper_arm = (along_z(0.0, 0.135, 0.06), along_x(-0.425, 0.135, 0.05))
    forearm = (along_z(0.01, 0.135, 0.055), along_x(-0.3922, 0.01, 0.04))
    hand = (along_z(0.0, 0.0996, 0.04), along_z(0.0996, 0.235, 0.035))
    quarter = math.pi / 2
    rows = [
        ("shoulder_pan", "shoulder", 0.0, 0.0, 0.0, (along_z(0.1, 0.1625, 0.065),), 3.76, 150.0),
        ("shoulder_lift", "upper_arm", 0.0, 0.1625, quarter, upper_arm, 8.06, 150.0),
        ("elbow", "forearm", -0.425, 0.0, 0.0, forearm, 2.85, 150.0),
        ("wrist_1", "wrist_1", -0.3922, 0.0, 0.0, (along_z(0.01, 0.1333, 0.04),), 1.37, 28.0),
        ("wrist_2", "wrist_2", 0.0, 0.1333, quarter, (along_z(0.0, 0.0997, 0.04),), 1.3, 28.0),
        ("wrist_3", "wrist_3", 0.0, 0.0997, -quarter, hand, 1.0, 28.0),
    ]
    joints = tuple(
        Joint(f"{name}_joint", f"{link}_link", (a, 0.0, d), (alpha, 0.0, 0.0), shapes, mass, torque)
        for name, link, a, d, alpha, shapes, mass, torque in rows
    )
    base = (along_z(0.0, 0.08, 0.075),)
    sites = (Site("base_link", 0, rpy=(0.0, 0.0, math.pi)), Site("tool0", 6, (0.0, 0.0, 0.0996)))
    return Robot("ur5e", position, (0.0, 0.0, yaw), base, joints, (0.0, 0.0, 0.27), sites=sites)
