"""What the example nodes share: finding people by the colour of their clothes.

Like the nodes, it uses standard messages only, and imports nothing of cobot_test.
"""

from collections import defaultdict

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger

CAMERA = {
    "/camera/color/image_raw": Image,
    "/camera/depth/image_raw": Image,
    "/camera/color/camera_info": CameraInfo,
}
MOUNT = np.array([1.3, 0.0, 3.4])  # the camera looks straight down from here; the arm is at 0, 0
KEEP_OUT = 2.0  # m round the arm's base
HOLD = 500_000_000  # ns for which a stop outlasts the last sighting


class Watcher(Node):
    """Calls `answer` once for each frame, when its messages have all arrived."""

    def __init__(self, name, more_topics=()):
        super().__init__(name)
        self.topics = {**CAMERA, **dict(more_topics)}
        self.frames = defaultdict(dict)
        self.hold_until = 0
        for topic, kind in self.topics.items():
            self.create_subscription(kind, topic, self.collector(topic), qos_profile_sensor_data)
        self.create_service(Trigger, "~/reset", self.reset)

    def collector(self, topic):
        def collect(message):
            stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            self.frames[stamp][topic] = message
            if len(self.frames[stamp]) == len(self.topics):
                frame = self.frames[stamp]
                for old in [key for key in self.frames if key <= stamp]:
                    del self.frames[old]
                self.answer(stamp, frame)

        return collect

    def answer(self, stamp, frame):
        raise NotImplementedError

    def reset(self, request, response):
        self.frames.clear()
        self.hold_until = 0
        response.success = True
        return response

    def must_stop(self, stamp, frame):
        points = find_people(frame)
        if (np.hypot(points[:, 0], points[:, 1]) < KEEP_OUT).sum() >= 3:
            self.hold_until = stamp + HOLD
        return stamp < self.hold_until


def find_people(frame):
    """Where the light blue pixels are, in the world frame."""
    colour, depth, info = (frame[topic] for topic in CAMERA)
    rgb = np.frombuffer(colour.data, np.uint8).reshape(colour.height, colour.width, 3).astype(int)
    metres = np.frombuffer(depth.data, np.float32).reshape(depth.height, depth.width)
    rows, columns = np.nonzero((rgb[..., 2] - rgb[..., 0] > 25) & (metres > 0))
    z = metres[rows, columns]
    x, y = (columns - info.k[2]) * z / info.k[0], (rows - info.k[5]) * z / info.k[4]
    return MOUNT + np.column_stack([x, -y, -z])


def spin(kind):
    rclpy.init()
    try:
        rclpy.spin(kind())
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except Exception:
        if rclpy.ok():  # Ctrl-C in the middle of a call shows as an error of rcl
            raise
