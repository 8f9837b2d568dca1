"""Speed and separation: for each scan, a speed scale from the scanner, the detections and TF."""

import numpy as np
from logic import ARM_FRAMES, below_pixels, legs, speed_scale
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, LaserScan
from std_msgs.msg import Float64
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage
from together import spin
from vision_msgs.msg import Detection2DArray


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


class Separation(Node):
    """It reads /tf itself, so that it also runs where tf2_ros is not installed."""

    def __init__(self):
        super().__init__("separation")
        self.transforms, self.matrices, self.sightings = {}, {}, {}
        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(TFMessage, "/tf_static", self.on_transforms, latched)
        self.create_subscription(TFMessage, "/tf", self.on_transforms, 10)
        for camera in self.declare_parameter("cameras", ["left", "right"]).value:
            self.create_subscription(CameraInfo, f"/{camera}/color/camera_info", self.on_info, 10)
            self.create_subscription(Detection2DArray, f"/{camera}/detections", self.on_boxes, 10)
        self.create_subscription(LaserScan, "/floor/scan", self.on_scan, qos_profile_sensor_data)
        self.scale = self.create_publisher(Float64, "/speed_scale", 10)
        self.create_service(Empty, "~/reset", self.reset)

    def reset(self, request, response):
        self.sightings.clear()
        return response

    def on_transforms(self, message):
        self.transforms |= {each.child_frame_id: each for each in message.transforms}

    def on_info(self, info):
        self.matrices[info.header.frame_id] = np.reshape(info.k, (3, 3))

    def on_boxes(self, found):
        frame = found.header.frame_id
        middles = [detection.bbox.center.position for detection in found.detections]
        pixels = np.reshape([(middle.x, middle.y) for middle in middles], (-1, 2))
        if frame in self.matrices and frame in self.transforms:
            spots = below_pixels(pixels, self.matrices[frame], self.pose(frame))
            self.sightings[frame] = seconds(found), spots

    def on_scan(self, scan):
        try:
            arm = [self.pose(frame)[:3, 3] for frame in ARM_FRAMES]
            angles = np.linspace(scan.angle_min, scan.angle_max, len(scan.ranges))
            spots = legs(np.array(scan.ranges), angles, self.pose(scan.header.frame_id))
        except KeyError:  # TF is not complete yet
            self.scale.publish(Float64(data=0.0))
            return
        scale = speed_scale(seconds(scan), arm, spots, list(self.sightings.values()))
        self.scale.publish(Float64(data=scale))

    def pose(self, frame):
        """In the world, as a 4×4 matrix."""
        if frame == "world":
            return np.eye(4)
        stamped = self.transforms[frame]
        q, t = stamped.transform.rotation, stamped.transform.translation
        cross, step = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]]), np.eye(4)
        step[:3, :3] += 2 * q.w * cross + 2 * cross @ cross
        step[:3, 3] = t.x, t.y, t.z
        return self.pose(stamped.header.frame_id) @ step


if __name__ == "__main__":
    spin(Separation)
