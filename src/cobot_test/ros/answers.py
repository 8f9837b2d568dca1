"""From a stack's standard messages to the cell's commands. It needs no ROS."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.ros import messages
from cobot_test.ros.spec import Answer
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.signals import Detections, DriveCommand, GuardCommand
from cobot_test.world.systems.system import SystemFaultError

LONGEST_DELAY = 3600.0  # s; a trajectory that starts later has been stamped with the wall clock


def guard_command(message: Any, answer: Answer, now: float) -> GuardCommand:
    if answer.range is None:
        return GuardCommand(now, 0.0 if message.data == answer.stop_when else 1.0)
    still, full = answer.range
    if answer.type == "Float32":  # it cannot hold an end such as 0.1 exactly
        still, full = float(np.float32(still)), float(np.float32(full))
    scale = (message.data - still) / (full - still)
    if not 0 <= scale <= 1:
        raise SystemFaultError(
            f"sent {message.data:g} on {answer.topic}, outside its range {still:g} to {full:g}"
        )
    return GuardCommand(now, abs(scale))


def joint_command(message: Any, joints: Sequence[str], now: float) -> DriveCommand:
    """Positions if the JointState has them for the arm, and otherwise velocities."""
    positions = zip(message.name, message.position, strict=False)
    if any(name in joints and not math.isnan(position) for name, position in positions):
        return DriveCommand(now, positions=_by_name(message.name, message.position, joints))
    return DriveCommand(now, velocities=_by_name(message.name, message.velocity, joints))


def trajectory_command(
    message: Any, joints: Sequence[str], now: float, begins: float | None
) -> DriveCommand:
    """`begins` is the message's stamp in the episode, if it has one. No points mean a stop."""
    if not message.points:
        return DriveCommand(now, velocities=np.zeros(len(joints)))
    delay = 0.0 if begins is None else begins - now
    if delay > LONGEST_DELAY:
        raise SystemFaultError("stamped a trajectory with the wall clock; set use_sim_time")
    points = [_by_name(message.joint_names, p.positions, joints) for p in message.points]
    times = [p.time_from_start.sec + p.time_from_start.nanosec / 1e9 for p in message.points]
    return DriveCommand(now, positions=np.array(points), times=np.array(times) + delay)


def people(message: Any, answer: Answer, camera: Camera, seen_at: float) -> Detections:
    """An upright capsule on the floor below each pose."""
    points = np.array([[p.position.x, p.position.y, p.position.z] for p in message.poses])
    points = points.reshape(-1, 3)
    frame = message.header.frame_id.lstrip("/")
    if frame == messages.CAMERA_FRAME:
        points = points @ camera.rotation.T + camera.position
    elif frame != messages.WORLD and len(points):
        raise SystemFaultError(
            f"gave people in the frame '{frame}'; use '{messages.WORLD}' or "
            f"'{messages.CAMERA_FRAME}'"
        )
    if not np.isfinite(points).all():
        raise SystemFaultError(f"sent a position on {answer.topic} that is no number")
    top = max(answer.height - answer.radius, 0.0)
    capsules = [[x, y, 0.0, x, y, top, answer.radius] for x, y, _ in points]
    return Detections(seen_at, np.array(capsules).reshape(-1, 7))


def _by_name(names: Sequence[str], values: Sequence[float], joints: Sequence[str]) -> Array:
    """A message may list its joints in any order, and others too, such as a gripper's."""
    if len(values) not in (0, len(names)):
        raise SystemFaultError(f"sent a command with {len(values)} values for {len(names)} names")
    given = dict(zip(names, values, strict=False))
    if missing := [joint for joint in joints if joint not in given]:
        raise SystemFaultError(f"sent a command with no value for {', '.join(missing)}")
    return np.array([given[joint] for joint in joints], dtype=float)
