"""From a tree of links to the one chain that moves, with all else fixed to it."""

import math
import warnings
from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import InputError, SettingError, suggest
from cobot_test.world.robots.files.hull import SHORTEST, enclose
from cobot_test.world.robots.files.tree import Link, Mount, moved, placed
from cobot_test.world.robots.robot import LIGHTEST, Capsule, Joint, Robot

TAKEN_NAMES = ("world", "base", "camera_optical_frame")  # frames that the cell has already
MAX_JOINTS = 20
UNSTATED_TORQUE = 1000.0  # N·m
LARGEST = 10.0  # m; a shape that reaches further was drawn in millimetres
_KNUCKLE = Capsule((0.0, 0.0, -SHORTEST), (0.0, 0.0, SHORTEST), 0.01)


def fold_chain(name: str, links: list[Link], tip: str | None, hold: Mapping[str, float]) -> Robot:
    """The arm from the root to `tip`, whose origin is the tool's point and whose z it points along.

    Joints in `hold`, and those off the chain, stay where they are put.
    """
    by_name = {link.name: link for link in links}
    lines = {link.name: _line(link, by_name) for link in links}
    if len({line[0].name for line in lines.values()}) != 1:
        raise InputError("its links do not form one tree. Join each to a parent.")
    mounts = [link.mount.name for link in links if link.mount]
    for joint in hold:
        if joint not in mounts:
            raise SettingError(("hold", joint), f"there is no such joint. {suggest(joint, mounts)}")
    tip = _choose_tip(lines, tip, hold)
    moving = [(link, link.mount) for link in lines[tip] if link.mount and _free(link, hold)]
    for _, mount in moving:
        if mount.kind != "revolute":
            remedy = f"Fix it with 'hold: {{{mount.name}: 0}}', or choose a tip before it."
            raise SettingError(("tip",), f"only revolute joints can be driven. {remedy}")
    if not 1 <= len(moving) <= MAX_JOINTS:
        problem = f"{len(moving)} joints lead to '{tip}', and 1 to {MAX_JOINTS} can be driven"
        raise SettingError(("tip",), f"{problem}. Choose another link.")

    carriers = [link for link, _ in moving]

    def locate(line: list[Link]) -> tuple[int, Array]:
        """Which of the chain's links carries the line's last, the base being 0, and where."""
        number, pose = 0, np.eye(4)
        for link in line:
            if link in carriers:
                number, pose = carriers.index(link) + 1, np.eye(4)
            else:
                pose = pose @ link.pose @ _held(link.mount, hold)
        return number, pose

    parts = [Link("") for _ in range(len(moving) + 1)]
    for link in links:
        number, pose = locate(lines[link.name])
        parts[number].mass += link.mass
        parts[number].capsules += [placed(pose, capsule) for capsule in link.capsules]
        if link.surfaces:
            parts[number].capsules += enclose(moved(pose, np.concatenate(link.surfaces)))
    joints = tuple(
        _joint(link, mount, locate(lines[link.name][:-1])[1] @ link.pose, part)
        for (link, mount), part in zip(moving, parts[1:], strict=True)
    )
    _check_shapes(joints, parts)
    tool, zero = locate(lines[tip])[1], (0.0, 0.0, 0.0)
    base = tuple(map(_with_length, parts[0].capsules))
    return Robot(name, zero, zero, base, joints, _vector(tool[:3, 3]), _vector(tool[:3, 2]))


def _line(link: Link, by_name: Mapping[str, Link]) -> list[Link]:
    """The links from the root to this one."""
    line = [link]
    while (parent := line[0].parent) is not None:
        if by_name[parent] in line:
            raise InputError(f"the link '{parent}' is its own ancestor. Correct the joints.")
        line.insert(0, by_name[parent])
    return line


def _free(link: Link, hold: Mapping[str, float]) -> bool:
    return link.mount is not None and link.mount.name not in hold


def _choose_tip(lines: Mapping[str, list[Link]], tip: str | None, hold: Mapping[str, float]) -> str:
    """Unless the file has one obvious end, a guess could put the box in the wrong place."""
    if tip is not None:
        if tip not in lines:
            raise SettingError(("tip",), f"there is no link '{tip}'. {suggest(tip, lines)}")
        return tip
    parents = {line[-1].parent for line in lines.values()}
    ends = [
        name
        for name, line in lines.items()
        if name not in parents and any(_free(link, hold) for link in line)
    ]
    if len(ends) != 1:
        remedy = f"Name the link at which it holds the box: {', '.join(ends or lines)}."
        raise SettingError(("tip",), f"the robot has {len(ends)} ends that move. {remedy}")
    return ends[0]


def _held(mount: Mount | None, hold: Mapping[str, float]) -> Array:
    """A sliding joint, such as a finger's, is at its widest; any other as near 0 as it goes."""
    if mount is None:
        return np.eye(4)
    widest = max(mount.lower, mount.upper, key=abs)
    usual = widest if mount.kind == "prismatic" and math.isfinite(widest) else 0.0
    return mount.motion(hold.get(mount.name, min(max(usual, mount.lower), mount.upper)))


def _joint(link: Link, mount: Mount, pose: Array, part: Link) -> Joint:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # in gimbal lock, any of the equal answers will do
        rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    name = link.name.replace("/", "_")
    return Joint(
        name=mount.name,
        link=f"{name}_link" if name in TAKEN_NAMES else name,
        position=_vector(pose[:3, 3]),
        rpy=_vector(rpy),
        shapes=tuple(map(_with_length, part.capsules)) or (_KNUCKLE,),
        mass=max(part.mass, LIGHTEST),
        max_torque=mount.max_torque or UNSTATED_TORQUE,
        max_speed=mount.max_speed or math.pi,
        axis=_vector(mount.axis),
        lower=mount.lower,
        upper=mount.upper,
    )


def _check_shapes(joints: tuple[Joint, ...], parts: list[Link]) -> None:
    """A stretch of the arm with no shape would have no zone, and could never fail."""
    for number, joint in enumerate(joints, 1):
        shapes = parts[number].capsules
        onward = math.hypot(*joints[number].position) if number < len(joints) else 0.0
        if not shapes and (onward > 0.1 or not any(part.capsules for part in parts[1:])):
            raise InputError(f"the link '{joint.link}' has no shape. Give it collision geometry.")
        if any(max(*map(abs, s.start + s.end), s.radius) > LARGEST for s in shapes):
            remedy = 'If its mesh is in millimetres, add scale="0.001 0.001 0.001".'
            raise InputError(f"the link '{joint.link}' is over {LARGEST:g} m long. {remedy}")


def _with_length(capsule: Capsule) -> Capsule:
    (x, y, z), radius = _vector(np.array(capsule.start)), max(capsule.radius, SHORTEST)
    if math.dist(capsule.start, capsule.end) < SHORTEST / 2:
        return Capsule((x, y, z - SHORTEST / 2), (x, y, z + SHORTEST / 2), radius)
    return Capsule((x, y, z), _vector(np.array(capsule.end)), radius)


def _vector(values: Array) -> Vector:
    x, y, z = (np.round(values, 9) + 0.0).tolist()
    return x, y, z
