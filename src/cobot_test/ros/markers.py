"""The workplace as a dict shaped like a ``MarkerArray``. No ROS is needed."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.ros import messages
from cobot_test.ros.messages import Fields, named
from cobot_test.world.mesh import Mesh
from cobot_test.world.people.plain_figure import CLOTHING
from cobot_test.world.poses import compose, pose_of
from cobot_test.world.scene.solid import Solid
from cobot_test.world.workplace import Truth, Workplace

MESH_PERIOD = 5.0  # s after which a mesh that has not moved is sent again, for a late viewer
ZONE_COLOUR = (0.95, 0.6, 0.1, 0.04)
_CUBE, _SPHERE, _CYLINDER, _TRIANGLES = 1, 2, 3, 11  # Marker.type
_DELETE, _DELETE_ALL = 2, 3  # Marker.action

Key = tuple[Any, ...]  # a marker's namespace, and then whatever tells it from the others there


class Markers:
    """For one episode. `after_others` makes the first message remove an earlier episode's."""

    def __init__(self, workplace: Workplace, after_others: bool = False) -> None:
        self._workplace, self._clears = workplace, after_others
        self._ids: dict[Key, int] = {}
        self._present: set[Key] = set()
        self._meshes_sent: dict[Key, tuple[float, bytes]] = {}

    def draw(self, stamp: Fields, time: float, truth: Truth, sizes: Array) -> Fields:
        """Fixtures, props, robot, people and zone. `sizes` are those of the oracle's reading."""
        shapes, header = dict(self._shapes(time, truth, sizes)), messages.header(stamp)
        changes = {key: {"action": _DELETE} for key in sorted(self._present - shapes.keys())}
        changes |= {key: shape for key, shape in shapes.items() if shape}
        found = [
            {"header": header, "ns": key[0], "id": self._ids.setdefault(key, len(self._ids))} | rest
            for key, rest in changes.items()
        ]
        first = [{"header": header, "action": _DELETE_ALL}] * self._clears
        self._present, self._clears = set(shapes), False
        self._meshes_sent = {k: sent for k, sent in self._meshes_sent.items() if k in shapes}
        return {"markers": first + found}

    def _shapes(self, time: float, truth: Truth, sizes: Array) -> Iterator[tuple[Key, Fields]]:
        workplace = self._workplace
        for fixture in workplace.fixtures:
            yield from self._solid("fixtures", fixture, truth.poses.get(fixture.name), time)
        for prop in workplace.props:
            if prop.name in truth.poses:
                yield from self._solid("box", prop, truth.poses[prop.name], time)
        for i, link in enumerate(truth.arm.capsules[:-1]):
            yield from _capsule(("robot", i), link, link[6], (*workplace.robot_colour, 1))
        for name, pose in truth.people.items():
            body = workplace.people[name]
            clothing = getattr(body, "clothing", CLOTHING["light"])
            for i, (part, capsule) in enumerate(zip(body.parts, pose.capsules, strict=True)):
                colour = (*(part.colour or clothing), 1)
                yield from _capsule(("person", name, i), capsule, capsule[6], colour)
        for i, (link, size) in enumerate(zip(truth.arm.capsules, sizes, strict=True)):
            yield from _capsule(("zone", i), link, link[6] + size, ZONE_COLOUR)

    def _solid(
        self, space: str, solid: Solid, pose: Array | None, time: float
    ) -> Iterator[tuple[Key, Fields]]:
        """A mesh that the viewer has already comes as an empty dict."""
        pose = np.eye(3, 4) if pose is None else pose
        if block := solid.block:
            pose = compose(pose, pose_of(block.centre, (0.0, 0.0, block.yaw)))
            rgba = (*block.colour, 1)
            yield (space, solid.name, 0), _shape(_CUBE, pose[:, 3], block.size, rgba, _turn(pose))
            return
        for i, mesh in enumerate(solid.meshes):
            key = space, solid.name, i
            sent, where = self._meshes_sent.get(key, (0.0, b""))
            if where == pose.tobytes() and time - sent < MESH_PERIOD:
                yield key, {}
                continue
            self._meshes_sent[key] = time, pose.tobytes()
            yield key, _triangles(mesh, pose)


def _triangles(mesh: Mesh, pose: Array) -> Fields:
    colour = mesh.colours.mean(axis=0)
    if mesh.texture is not None:
        colour = colour * mesh.texture.mean(axis=(0, 1)) / 255
    points = [{"x": x, "y": y, "z": z} for x, y, z in mesh.vertices[mesh.faces.ravel()].tolist()]
    return _shape(_TRIANGLES, pose[:, 3], (1, 1, 1), (*colour, 1), _turn(pose)) | {"points": points}


def _capsule(
    key: Key, capsule: Array, radius: float, rgba: Sequence[float]
) -> Iterator[tuple[Key, Fields]]:
    start, end = capsule[:3], capsule[3:6]
    length, width = float(np.linalg.norm(end - start)), max(2 * radius, 1e-3)
    yield (*key, 0), _shape(_SPHERE, start, [width] * 3, rgba)
    if length > 1e-9:
        x, y, z = (end - start) * (1 if end[2] >= start[2] else -1)
        turn = np.array([-y, x, 0.0, length + z])  # from the z axis onto the capsule's
        turn /= np.linalg.norm(turn)
        yield (*key, 1), _shape(_SPHERE, end, [width] * 3, rgba)
        yield (*key, 2), _shape(_CYLINDER, (start + end) / 2, (width, width, length), rgba, turn)


def _shape(kind: int, centre: Any, size: Any, rgba: Any, turn: Any = (0, 0, 0, 1)) -> Fields:
    return {
        "type": kind,
        "pose": {"position": named("xyz", centre), "orientation": named("xyzw", turn)},
        "scale": named("xyz", size),
        "color": named("rgba", rgba),
    }


def _turn(pose: Array) -> Array:
    return Rotation.from_matrix(pose[:, :3]).as_quat()
