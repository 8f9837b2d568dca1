"""The text of ``/robot_description``. No ROS is needed."""

import math
import warnings
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.ros.frames import Frame, robot_frames
from cobot_test.ros.messages import WORLD
from cobot_test.world.poses import pose_of
from cobot_test.world.robots.robot import FURTHEST, Capsule, Joint, Robot


def description_of(robot: Robot) -> str:
    """The robot's own URDF. For any other arm, one with its frames, limits and capsules."""
    if robot.urdf:
        return robot.urdf
    root, tree = Element("robot", name=robot.name), robot_frames(robot)
    if any(site.name == WORLD for site in robot.sites):
        tree = {WORLD: Frame("", 0, np.eye(3, 4)), **tree}
    for name, frame in tree.items():
        link, parent = SubElement(root, "link", name=name), tree.get(frame.parent)
        joint = robot.chain[frame.link - 1] if parent and parent.link != frame.link else None
        for capsule in joint.shapes if joint else () if parent else robot.base:
            _add_shape(link, capsule)
        if parent is None:
            continue
        kind = _kind(joint) if joint else "fixed"
        element = SubElement(root, "joint", name=joint.name if joint else f"to_{name}", type=kind)
        SubElement(element, "parent", link=frame.parent)
        SubElement(element, "child", link=name)
        pose = pose_of(joint.position, joint.rpy) if joint else frame.pose
        back = parent.pose[:, :3].T
        _add_origin(element, back @ (pose - parent.pose)[:, 3], back @ pose[:, :3])
        if joint:
            _add_motion(element, joint)
    return tostring(root, "unicode")


def _kind(joint: Joint) -> str:
    if joint.sliding:
        return "prismatic"
    return "continuous" if math.isinf(joint.lower) and math.isinf(joint.upper) else "revolute"


def _add_motion(element: Element, joint: Joint) -> None:
    SubElement(element, "axis", xyz=_words(joint.axis))
    limits = {"effort": joint.max_torque, "velocity": joint.max_speed}
    if _kind(joint) != "continuous":
        limits |= {"lower": max(joint.lower, -FURTHEST), "upper": min(joint.upper, FURTHEST)}
    SubElement(element, "limit", {key: _words([value]) for key, value in limits.items()})
    if mimic := joint.mimic:
        factors = {"multiplier": _words([mimic.multiplier]), "offset": _words([mimic.offset])}
        SubElement(element, "mimic", factors, joint=mimic.leader)


def _add_shape(link: Element, capsule: Capsule) -> None:
    along, radius = np.subtract(capsule.end, capsule.start), _words([capsule.radius])
    pitch, yaw = math.atan2(math.hypot(*along[:2]), along[2]), math.atan2(along[1], along[0])
    middle = pose_of(capsule.start + along / 2, (0.0, pitch, yaw))
    shapes = [(middle, "cylinder", {"radius": radius, "length": _words([math.hypot(*along)])})]
    shapes += [(pose_of(end), "sphere", {"radius": radius}) for end in (capsule.start, capsule.end)]
    for pose, shape, size in shapes:
        for use in ("visual", "collision"):
            element = SubElement(link, use)
            _add_origin(element, pose[:, 3], pose[:, :3])
            SubElement(SubElement(element, "geometry"), shape, size)


def _add_origin(element: Element, position: Array, turn: Array) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # in gimbal lock, any of the equal answers will do
        rpy = Rotation.from_matrix(turn).as_euler("xyz")
    SubElement(element, "origin", xyz=_words(position), rpy=_words(rpy))


def _words(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.12g}" for number in numbers)
