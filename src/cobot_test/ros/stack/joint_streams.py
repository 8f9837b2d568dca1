"""A driver that streams joint positions or velocities. It needs no ROS."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import CannotRunError
from cobot_test.ros.stack.answer_topic import AnswerTopic
from cobot_test.world.signals import DriveCommand, Sensors
from cobot_test.world.systems.system import SystemFaultError

STEP = 0.25  # rad or m from the arm within which a position is a streamed set-point

log = logging.getLogger(__name__)


def by_name(names: Sequence[str], values: Sequence[float], joints: Sequence[str]) -> Array:
    """A message may list its joints in any order, and others too, such as a gripper's."""
    if len(values) not in (0, len(names)):
        raise SystemFaultError(f"sent a command with {len(values)} values for {len(names)} names")
    if missing := [joint for joint in joints if joint not in names]:
        raise SystemFaultError(f"sent a command with no value for {', '.join(missing)}")
    given = dict(zip(names, values, strict=False))
    return np.array([given.get(joint, np.nan) for joint in joints], dtype=float)


class JointStream:
    """For one life of a stack.

    ros2_control's topic-based hardware fills every interface that the URDF declares. One that no
    controller has claimed keeps its `initial_value`, often 0, and that is no command. So positions
    count once they differ from the first ones, or are next to the arm, or are its goal.
    """

    def __init__(self, answer: AnswerTopic, joints: Sequence[str]) -> None:
        self._answer, self._joints = answer, joints
        self._initial: Array | None = None
        self._claimed = self._by_velocity = self._warned = False
        self.reset()

    def reset(self) -> None:
        self._command = DriveCommand(0.0, velocities=np.zeros(len(self._joints)))

    def take(self, message: Any, stamp: float | None, sensors: Sensors) -> None:
        interface, joints = self._answer.interface, self._joints
        if self._answer.type == "Float64MultiArray":
            positions = velocities = by_name(self._answer.joints or joints, message.data, joints)
        else:
            positions = by_name(message.name, message.position, joints)
            velocities = by_name(message.name, message.velocity, joints)
            if not (len(message.position) or len(message.velocity)):
                raise SystemFaultError(f"sent a command with no value for {', '.join(joints)}")
            placed = interface != "velocity" and self._is_commanded(positions, velocities, sensors)
            if not placed and (interface == "position" or np.isnan(velocities).all()):
                return  # it commands nothing, so the arm carries on with the command before
            interface = "position" if placed else "velocity"
        if interface == "position":
            self._command = DriveCommand(0.0, positions=positions)
        else:
            self._command = DriveCommand(0.0, velocities=velocities)

    def command(self, now: float, scale: float) -> DriveCommand:
        """`scale` is what a stop signal or a speed scale beside the driver allows."""
        velocities = self._command.velocities
        if velocities is not None or scale == 0:
            given = np.zeros(len(self._joints)) if velocities is None else velocities
            return DriveCommand(now, velocities=given * scale)
        if scale < 1:
            raise CannotRunError(
                f"a speed scale cannot slow the positions that are streamed on {self._answer.topic}"
                ". Apply it inside the stack, and take it out of subject.system.answers."
            )
        return replace(self._command, stamp=now)

    def _is_commanded(self, positions: Array, velocities: Array, sensors: Sensors) -> bool:
        if np.isnan(positions).all():
            return False
        if self._initial is None:
            self._initial = positions
        self._claimed |= not np.array_equal(positions, self._initial, equal_nan=True)
        alone = self._answer.interface == "position" or np.isnan(velocities).all()
        self._by_velocity |= not alone and bool(np.nan_to_num(velocities).any())
        if self._claimed or self._by_velocity:
            return self._claimed
        if sensors.order and np.allclose(positions, sensors.order.goal_joints):
            return True
        if alone and np.allclose(positions, sensors.joint_positions, 0, STEP):
            return True
        if alone and not self._warned:
            self._warned = True
            log.warning(
                "The first positions on %s are far from the arm, and are taken for ros2_control's "
                "initial values. The arm holds still until they change.",
                self._answer.topic,
            )
        return False
