"""The cell's values as dicts shaped like standard ROS messages. No ROS is needed.

Live topics and bags both use these. A field that is left out keeps its zero value; byte and
number arrays are flat NumPy arrays.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array, Colour, Depth
from cobot_test.world.paper_scene import Scene
from cobot_test.world.people.plain_figure import CLOTHING
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.workplace import Truth, Workplace

Fields = dict[str, Any]

CLOCK = "/clock"
COLOUR = "/camera/color/image_raw"
DEPTH = "/camera/depth/image_raw"
CAMERA_INFO = "/camera/color/camera_info"
POINTS = "/camera/depth/points"
JOINTS = "/joint_states"
TF = "/tf"
TF_STATIC = "/tf_static"
MARKERS = "/cobot_test/markers"
TYPES = {
    CLOCK: "rosgraph_msgs/msg/Clock",
    COLOUR: "sensor_msgs/msg/Image",
    DEPTH: "sensor_msgs/msg/Image",
    CAMERA_INFO: "sensor_msgs/msg/CameraInfo",
    POINTS: "sensor_msgs/msg/PointCloud2",
    JOINTS: "sensor_msgs/msg/JointState",
    TF: "tf2_msgs/msg/TFMessage",
    TF_STATIC: "tf2_msgs/msg/TFMessage",
    MARKERS: "visualization_msgs/msg/MarkerArray",
}

WORLD = "world"
BASE = "base"
CAMERA_FRAME = "camera_optical_frame"

_CUBE, _SPHERE, _CYLINDER = 1, 2, 3  # Marker.type
_FLOAT32 = 7  # PointField.datatype


def time(nanoseconds: int) -> Fields:
    sec, nanosec = divmod(nanoseconds, 10**9)
    return {"sec": sec, "nanosec": nanosec}


def header(stamp: Fields, frame: str = WORLD) -> Fields:
    return {"stamp": stamp, "frame_id": frame}


def clock(stamp: Fields) -> Fields:
    return {"clock": stamp}


def image(stamp: Fields, pixels: Colour | Depth) -> Fields:
    """``rgb8`` for a colour image, ``32FC1`` in metres for a depth image."""
    colour = pixels.ndim == 3
    data = np.ascontiguousarray(pixels, np.uint8 if colour else "<f4").view(np.uint8).ravel()
    return {
        "header": header(stamp, CAMERA_FRAME),
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": "rgb8" if colour else "32FC1",
        "step": len(data) // pixels.shape[0],
        "data": data,
    }


def camera_info(stamp: Fields, camera: Camera) -> Fields:
    return {
        "header": header(stamp, CAMERA_FRAME),
        "height": camera.height,
        "width": camera.width,
        "distortion_model": "plumb_bob",
        "d": np.zeros(5),
        "k": camera.matrix.flatten(),
        "r": np.eye(3).ravel(),
        "p": np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
    }


def point_cloud(stamp: Fields, camera: Camera, depth: Depth) -> Fields:
    """Organised as the image is, in the optical frame."""
    points = (camera.rays @ camera.rotation * depth[..., None]).astype("<f4")
    return {
        "header": header(stamp, CAMERA_FRAME),
        "height": camera.height,
        "width": camera.width,
        "fields": [
            {"name": name, "offset": 4 * i, "datatype": _FLOAT32, "count": 1}
            for i, name in enumerate("xyz")
        ],
        "point_step": 12,
        "row_step": 12 * camera.width,
        "data": points.view(np.uint8).ravel(),
    }


def joint_state(stamp: Fields, names: Sequence[str], positions: Array, velocities: Array) -> Fields:
    return {
        "header": header(stamp, ""),
        "name": list(names),
        "position": np.array(positions, dtype=float),
        "velocity": np.array(velocities, dtype=float),
    }


def static_transforms(stamp: Fields, scene: Scene) -> Fields:
    """The robot's base and the camera, in the world."""
    robot, camera = scene.robot, scene.camera
    base = Rotation.from_euler("xyz", robot.rpy)
    view = Rotation.from_matrix(camera.rotation)
    return {
        "transforms": [
            _transform(stamp, WORLD, BASE, robot.position, base),
            _transform(stamp, WORLD, CAMERA_FRAME, camera.position, view),
        ]
    }


def transforms(stamp: Fields, scene: Scene, positions: Array) -> Fields:
    """Each link in its parent."""
    joints = scene.robot.joints
    turns = Rotation.from_rotvec(np.array([j.axis for j in joints]) * positions[:, None])
    turns = Rotation.from_euler("xyz", [joint.rpy for joint in joints]) * turns
    parents = [BASE, *(joint.link for joint in joints)]
    return {
        "transforms": [
            _transform(stamp, parents[i], joint.link, joint.position, turns[i])
            for i, joint in enumerate(joints)
        ]
    }


def markers(stamp: Fields, workplace: Workplace, truth: Truth, sizes: Array) -> Fields:
    """Fixtures, box, robot, person and zone. `sizes` are those of the oracle's ``Reading``."""
    found: list[Fields] = []

    def add(
        space: str, kind: int, centre: Any, size: Any, rgba: Any, turn: Any = (0, 0, 0, 1)
    ) -> None:
        found.append(
            {
                "header": header(stamp),
                "ns": space,
                "id": len(found),
                "type": kind,
                "pose": {"position": _named("xyz", centre), "orientation": _named("xyzw", turn)},
                "scale": _named("xyz", size),
                "color": _named("rgba", rgba),
            }
        )

    def add_block(space: str, block: Block, centre: Any) -> None:
        turn = (0.0, 0.0, np.sin(block.yaw / 2), np.cos(block.yaw / 2))
        add(space, _CUBE, centre, block.size, (*block.colour, 1), turn)

    def add_capsule(space: str, capsule: Array, radius: float, rgba: Sequence[float]) -> None:
        start, end = capsule[:3], capsule[3:6]
        length, width = float(np.linalg.norm(end - start)), max(2 * radius, 1e-3)
        add(space, _SPHERE, start, [width] * 3, rgba)
        if length > 1e-9:
            x, y, z = (end - start) * (1 if end[2] >= start[2] else -1)
            turn = np.array([-y, x, 0.0, length + z])  # from the z axis onto the capsule's
            turn /= np.linalg.norm(turn)
            add(space, _SPHERE, end, [width] * 3, rgba)
            add(space, _CYLINDER, (start + end) / 2, (width, width, length), rgba, turn)

    for fixture in workplace.fixtures:
        if fixture.block:
            add_block("fixtures", fixture.block, fixture.block.centre)
    for prop in workplace.props:
        if prop.block and prop.name in truth.poses:
            add_block("box", prop.block, truth.poses[prop.name][:, 3])
    for link in truth.arm.capsules[:-1]:
        add_capsule("robot", link, link[6], (*workplace.robot_colour, 1))
    for name, pose in truth.people.items():
        body = workplace.people[name]
        clothing = getattr(body, "clothing", CLOTHING["light"])
        for part, capsule in zip(body.parts, pose.capsules, strict=True):
            add_capsule("person", capsule, capsule[6], (*(part.colour or clothing), 1))
    for link, size in zip(truth.arm.capsules, sizes, strict=True):
        add_capsule("zone", link, link[6] + size, (0.95, 0.6, 0.1, 0.04))
    return {"markers": found}


def _transform(stamp: Fields, parent: str, child: str, position: Any, turn: Rotation) -> Fields:
    pose = {"translation": _named("xyz", position), "rotation": _named("xyzw", turn.as_quat())}
    return {"header": header(stamp, parent), "child_frame_id": child, "transform": pose}


def _named(names: str, values: Any) -> Fields:
    return dict(zip(names, map(float, values), strict=True))
