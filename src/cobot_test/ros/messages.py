"""The cell's values as dicts shaped like standard ROS messages. No ROS is needed.

Live topics and bags both use these. A field that is left out keeps its zero value; byte and
number arrays are flat NumPy arrays.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array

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
DESCRIPTION = "/robot_description"
TYPES = {
    CLOCK: "rosgraph_msgs/msg/Clock",
    JOINTS: "sensor_msgs/msg/JointState",
    TF: "tf2_msgs/msg/TFMessage",
    TF_STATIC: "tf2_msgs/msg/TFMessage",
    MARKERS: "visualization_msgs/msg/MarkerArray",
    DESCRIPTION: "std_msgs/msg/String",
}

WORLD = "world"
BASE = "base"
CAMERA_FRAME = "camera_optical_frame"


def time(nanoseconds: int) -> Fields:
    sec, nanosec = divmod(nanoseconds, 10**9)
    return {"sec": sec, "nanosec": nanosec}


def header(stamp: Fields, frame: str = WORLD) -> Fields:
    return {"stamp": stamp, "frame_id": frame}


def clock(stamp: Fields) -> Fields:
    return {"clock": stamp}


def joint_state(stamp: Fields, names: Sequence[str], positions: Array, velocities: Array) -> Fields:
    return {
        "header": header(stamp, ""),
        "name": list(names),
        "position": np.array(positions, dtype=float),
        "velocity": np.array(velocities, dtype=float),
    }


def named(names: str, values: Any) -> Fields:
    """A point, quaternion or colour, such as ``named("xyz", position)``."""
    return dict(zip(names, map(float, values), strict=True))
