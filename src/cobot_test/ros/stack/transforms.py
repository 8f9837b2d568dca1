"""Where a frame is in the world, by our own TF tree and by what the stack adds. It needs no ROS."""

from collections import deque
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.ros.frames import Frames
from cobot_test.ros.messages import WORLD
from cobot_test.world.poses import compose
from cobot_test.world.signals import Sensors

REMEMBERED = 2000  # ticks whose joint positions are kept


def matrix_of(position: Any, turn: Any) -> Array:
    """A quaternion of zeros, as in a message that was never filled in, is no rotation."""
    quaternion = np.array([turn.x, turn.y, turn.z, turn.w])
    rotation = Rotation.from_quat(quaternion).as_matrix() if quaternion.any() else np.eye(3)
    return np.column_stack([rotation, (position.x, position.y, position.z)])


class Transforms:
    """For one life of a stack. Of each of the stack's own transforms it keeps the newest."""

    def __init__(self) -> None:
        self.theirs: dict[str, tuple[str, Any]] = {}

    def begin(self, frames: Frames) -> None:
        self._frames = frames
        self._postures: deque[tuple[float, Array]] = deque(maxlen=REMEMBERED)

    def note(self, sensors: Sensors) -> None:
        self._postures.append((sensors.stamp, sensors.joint_positions))

    def learn(self, message: Any) -> None:
        for each in message.transforms:
            parent = each.header.frame_id.lstrip("/")
            self.theirs[each.child_frame_id.lstrip("/")] = parent, each.transform

    def posture(self, time: float) -> Array:
        earlier = (joints for then, joints in reversed(self._postures) if then <= time + 1e-9)
        return next(earlier, self._postures[0][1])

    def pose(self, frame: str, time: float) -> Array | None:
        """As a 3×4 matrix; None if nothing joins the frame to the world."""
        known = {WORLD, *self._frames.tree}
        reached, waiting = {frame}, deque([(frame, np.eye(3, 4))])
        while waiting:  # `pose` is that of the frame in `here`
            here, pose = waiting.popleft()
            if here in known:
                return compose(self._frames.poses(self.posture(time), [here])[0], pose)
            for child, (parent, transform) in self.theirs.items():
                if here in (child, parent) and not {child, parent} <= reached:
                    step = matrix_of(transform.translation, transform.rotation)
                    if here == parent:
                        step = np.column_stack([step[:, :3].T, -step[:, :3].T @ step[:, 3]])
                    reached |= {child, parent}
                    waiting.append((parent if here == child else child, compose(step, pose)))
        return None
