"""A perception alone: it publishes where the person is, and the reference controller stops."""

from geometry_msgs.msg import Point, Pose, PoseArray
from watch import Watcher, find_people, spin


class Perception(Watcher):
    def __init__(self):
        super().__init__("perception")
        self.people = self.create_publisher(PoseArray, "/people", 10)

    def answer(self, stamp, frame):
        message = PoseArray(header=next(iter(frame.values())).header)
        message.header.frame_id = "world"
        if len(points := find_people(frame)) >= 3:
            x, y, z = points.mean(axis=0).tolist()
            message.poses.append(Pose(position=Point(x=x, y=y, z=z)))
        self.people.publish(message)


if __name__ == "__main__":
    spin(Perception)
