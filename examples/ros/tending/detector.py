"""Publishes a Detection2DArray for each camera's image. The parameter `model` names an SSD."""

import numpy as np
from logic import Ssd, vests
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from together import spin
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose


class Detector(Node):
    def __init__(self):
        super().__init__("detector")
        model = self.declare_parameter("model", "").value
        self.find = Ssd(model) if model else vests
        for camera in self.declare_parameter("cameras", ["left", "right"]).value:
            publisher = self.create_publisher(Detection2DArray, f"/{camera}/detections", 10)
            self.create_subscription(
                Image,
                f"/{camera}/color/image_raw",
                lambda image, publisher=publisher: publisher.publish(self.detect(image)),
                qos_profile_sensor_data,
            )

    def detect(self, image):
        rgb = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        found = Detection2DArray(header=image.header)
        for left, top, right, bottom in (box.tolist() for box in self.find(rgb)):
            detection = Detection2D(header=image.header, results=[ObjectHypothesisWithPose()])
            detection.results[0].hypothesis.class_id = "person"
            detection.results[0].hypothesis.score = 1.0
            box = detection.bbox
            box.center.position.x, box.center.position.y = (left + right) / 2, (top + bottom) / 2
            box.size_x, box.size_y = right - left, bottom - top
            found.detections.append(detection)
        return found


if __name__ == "__main__":
    spin(Detector)
