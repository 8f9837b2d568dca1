"""A driver: it moves the arm to each goal, and halts while someone is near. Not safety-rated."""

import numpy as np
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState
from watch import Watcher, spin

TASK = {"/joint_states": JointState, "/task/goal_joints": JointState, "/task/speed": TwistStamped}
# The UR5e's Denavit-Hartenberg table (a, d, alpha), with the gripper added to the last d.
ARM = (
    (0.0, 0.1625, np.pi / 2),
    (-0.425, 0.0, 0.0),
    (-0.3922, 0.0, 0.0),
    (0.0, 0.1333, np.pi / 2),
    (0.0, 0.0997, -np.pi / 2),
    (0.0, 0.27, 0.0),
)
GAIN = 3.0  # 1/s; near a goal, the tool slows to this times the distance left


def tool_position(joints):
    pose = np.eye(4)
    for angle, (a, d, alpha) in zip(joints, ARM, strict=True):
        c, s, ca, sa = np.cos(angle), np.sin(angle), np.cos(alpha), np.sin(alpha)
        pose = pose @ [
            [c, -s * ca, s * sa, a * c],
            [s, c * ca, -c * sa, a * s],
            [0, sa, ca, d],
            [0, 0, 0, 1],
        ]
    return pose[:3, 3]


class Driver(Watcher):
    def __init__(self):
        super().__init__("driver", TASK)
        self.commands = self.create_publisher(JointState, "/joint_commands", 10)

    def answer(self, stamp, frame):
        state, goal, speed = (frame[topic] for topic in TASK)
        present = dict(zip(state.name, state.position, strict=True))
        joints = np.array([present[name] for name in goal.name])
        left = np.linalg.norm(tool_position(goal.position) - tool_position(joints))
        allowed = 0.0 if self.must_stop(stamp, frame) else speed.twist.linear.x
        velocities = (goal.position - joints) * min(allowed / max(left, 1e-6), GAIN)
        # The frame's stamp says which frame this answers.
        command = JointState(header=state.header, name=goal.name, velocity=velocities.tolist())
        self.commands.publish(command)


if __name__ == "__main__":
    spin(Driver)
