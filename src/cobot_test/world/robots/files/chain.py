"""From a tree of links to the chain that moves, with all else fixed to it or set apart."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import InputError
from cobot_test.world.robots.files.hull import SHORTEST, enclose
from cobot_test.world.robots.files.joints import Joints
from cobot_test.world.robots.files.surroundings import base_links, fixtures, placed_visuals
from cobot_test.world.robots.files.tree import Link, Mount, Visual, moved, placed
from cobot_test.world.robots.robot import LIGHTEST, Capsule, Joint, Robot, Site, split_chain
from cobot_test.world.scene.files.source import note

TAKEN_NAMES = ("world", "base", "camera_optical_frame")  # frames that the cell has already
UNSTATED_TORQUE = 1000.0  # N·m
UNSTATED_SPEEDS = {"revolute": math.pi, "prismatic": 1.0}  # rad/s and m/s
LARGEST = 10.0  # m; a shape that reaches further was drawn in millimetres
_KNUCKLE = Capsule((0.0, 0.0, -SHORTEST), (0.0, 0.0, SHORTEST), 0.01)


def fold_chain(
    name: str, links: list[Link], tip: str | None, hold: Mapping[str, float]
) -> tuple[Robot, list[list[Visual]]]:
    """The arm from the root to `tip`, and what is seen of each of its links.

    The tip's origin is the tool's point, and its z the tool's way. Joints in `hold` stay where they
    are put, as do those off the chain that mimic none on it.
    """
    by_name = {link.name: link for link in links}
    lines = {link.name: _line(link, by_name) for link in links}
    if len({line[0].name for line in lines.values()}) != 1:
        raise InputError("its links do not form one tree. Join each to a parent.")
    joints = Joints(lines, hold)
    tip = joints.tip(tip)
    way, moving = lines[tip], joints.moving(tip)
    numbers = {link: number for number, (link, _) in enumerate(moving, 1)}
    # Which of the chain's links carries each link, the base being 0, and where.
    places: dict[str | None, tuple[int, Array]] = {None: (0, np.eye(4))}
    for link in sorted(links, key=lambda link: len(lines[link.name])):
        number, pose = places[link.parent]
        motion = link.mount.motion(joints.standing(link.mount)) if link.mount else np.eye(4)
        held = number, pose @ link.pose @ motion
        places[link.name] = (numbers[link], np.eye(4)) if link in numbers else held
    origins = [places[link.parent][1] @ link.pose for link, _ in moving]
    tool = places[tip][1]

    markers = [link for link in links if link.marker and link not in way]
    shaped = [link for link in links if link.shaped and link not in markers]
    still = {link: places[link.name][1] for link in shaped if places[link.name][0] == 0}
    idle = [link for link in links if joints.free(link) and link not in numbers]
    rigid = {link: pose for link, pose in still.items() if set(idle).isdisjoint(lines[link.name])}
    reach = sum(math.hypot(*pose[:3, 3]) for pose in (*origins[1:], tool))
    base = base_links(rigid, way, origins[0][:3, 3], reach)
    apart = {link: pose for link, pose in still.items() if link not in base}

    parts = [Link("") for _ in range(len(moving) + 1)]
    for link in (link for link in links if link not in apart and link not in markers):
        number, pose = places[link.name]
        parts[number].mass += link.mass
        parts[number].capsules += [placed(pose, capsule) for capsule in link.capsules]
        parts[number].visuals += placed_visuals(link, pose)
        if link.surfaces:
            parts[number].capsules += enclose(moved(pose, np.concatenate(link.surfaces)))
    chain = []
    for n, ((link, mount), origin) in enumerate(zip(moving, origins, strict=True)):
        joint, parent = _joint(link, mount, origin, parts[n + 1]), places[link.parent][0]
        chain.append(joint if parent == n else replace(joint, parent=parent))
    _check_shapes(chain, parts, [places[link.parent][0] for link, _ in moving])

    surroundings, notes = fixtures(apart)
    # A gripper's fingers are known to stand still.
    others = [link.mount for link in idle if places[link.name][0] < len(moving)]
    notes += note(
        f"Not on the way to '{tip}', so these joints stand still and are not judged",
        [mount.name for mount in others if mount],
    )
    locks = [link.mount for link in way if link.mount and link.mount.locked is not None]
    notes += note("Locked by the file", [mount.name for mount in locks])
    notes += note("Left out as markers", [link.name for link in markers])
    independent, followers = split_chain(tuple(chain))
    robot = Robot(
        name,
        position=(0.0, 0.0, 0.0),
        rpy=(0.0, 0.0, 0.0),
        base=tuple(map(_with_length, parts[0].capsules)),
        joints=independent,
        tool=_vector(tool[:3, 3]),
        pointing=_vector(tool[:3, 2]),
        followers=followers,
        tool_rpy=_rpy(tool),
        sites=tuple(_site(link, *places[link.name]) for link in links),
        surroundings=surroundings,
        notes=tuple(notes),
    )
    if not robot.aims:
        aimless = "Its linkage decides how the tool points, whatever 'pointing' says."
        robot = replace(robot, notes=(*robot.notes, aimless))
    return robot, [part.visuals for part in parts]


def _line(link: Link, by_name: Mapping[str, Link]) -> list[Link]:
    """The links from the root to this one."""
    line = [link]
    while (parent := line[0].parent) is not None:
        if by_name[parent] in line:
            raise InputError(f"the link '{parent}' is its own ancestor. Correct the joints.")
        line.insert(0, by_name[parent])
    return line


def _joint(link: Link, mount: Mount, pose: Array, part: Link) -> Joint:
    name = link.name.replace("/", "_")
    return Joint(
        name=mount.name,
        link=f"{name}_link" if name in TAKEN_NAMES else name,
        position=_vector(pose[:3, 3]),
        rpy=_rpy(pose),
        shapes=tuple(map(_with_length, part.capsules)) or (_KNUCKLE,),
        mass=max(part.mass, LIGHTEST),
        max_torque=mount.max_torque or UNSTATED_TORQUE,
        max_speed=mount.max_speed or UNSTATED_SPEEDS[mount.kind],
        axis=_vector(mount.axis),
        lower=mount.lower,
        upper=mount.upper,
        sliding=mount.kind == "prismatic",
        mimic=mount.mimic,
        rated=mount.max_torque is not None,
    )


def _site(link: Link, number: int, pose: Array) -> Site:
    return Site(link.name, number, _vector(pose[:3, 3]), _rpy(pose), link.parent)


def _check_shapes(chain: list[Joint], parts: list[Link], parents: list[int]) -> None:
    """A stretch of the arm with no shape would have no zone, and could never fail."""
    for number, joint in enumerate(chain, 1):
        shapes = parts[number].capsules
        carried = [other for other, parent in zip(chain, parents, strict=True) if parent == number]
        onward = max((math.hypot(*other.position) for other in carried), default=0.0)
        if not shapes and (onward > 0.1 or not any(part.capsules for part in parts[1:])):
            raise InputError(f"the link '{joint.link}' has no shape. Give it collision geometry.")
        if any(max(*map(abs, s.start + s.end), s.radius) > LARGEST for s in shapes):
            remedy = 'If its mesh is in millimetres, add scale="0.001 0.001 0.001".'
            raise InputError(f"the link '{joint.link}' is over {LARGEST:g} m long. {remedy}")


def _rpy(pose: Array) -> Vector:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # in gimbal lock, any of the equal answers will do
        return _vector(Rotation.from_matrix(pose[:3, :3]).as_euler("xyz"))


def _with_length(capsule: Capsule) -> Capsule:
    (x, y, z), radius = _vector(np.array(capsule.start)), max(capsule.radius, SHORTEST)
    if math.dist(capsule.start, capsule.end) < SHORTEST / 2:
        return Capsule((x, y, z - SHORTEST / 2), (x, y, z + SHORTEST / 2), radius)
    return Capsule((x, y, z), _vector(np.array(capsule.end)), radius)


def _vector(values: Array) -> Vector:
    x, y, z = (np.round(values, 9) + 0.0).tolist()
    return x, y, z
