"""A guard: it publishes true on /stop while someone is near the arm. It is not safety-rated."""

from std_msgs.msg import Bool
from watch import Watcher, spin


class Guard(Watcher):
    def __init__(self):
        super().__init__("guard")
        self.stop = self.create_publisher(Bool, "/stop", 10)

    def answer(self, stamp, frame):
        self.stop.publish(Bool(data=self.must_stop(stamp, frame)))


if __name__ == "__main__":
    spin(Guard)
