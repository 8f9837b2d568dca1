"""The scene as a Gazebo world. Everything is numbered, so a user's names never reach the file."""

import math
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.paper_scene import Scene
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.robot import Capsule, Joint
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.simulators.gazebo.meshes import capsule_obj
from cobot_test.world.simulators.mjcf import LEAST_MASS, ROTOR_INERTIA
from cobot_test.world.simulators.raycast import FAR

NEAR = 0.02  # m
# At this roughness Ogre's diffuse term has the shape of Lambert's law, scaled by an energy factor
# and by the 3% that a dielectric reflects. The light's intensity makes up for both.
ROUGHNESS = 0.4
INTENSITY = 1 / (1 + ROUGHNESS * (1 / 1.51 - 1)) / 0.97
UPRIGHT = (1.0, 0.0, 0.0, 0.0)
PLUGINS = {"physics": "Physics", "user-commands": "UserCommands", "sensors": "Sensors"}


def world_files(scene: Scene, step: float, shadows: bool) -> dict[str, str]:
    """``world.sdf`` and its meshes. As in MuJoCo there is no gravity and no contact.

    `step` is that of the physics (s).
    """
    root = Element("sdf", version="1.11")
    world = _add(root, "world", name="cell")
    physics = _add(world, "physics", name="fast", type="dart")
    _fill(physics, max_step_size=step, real_time_factor=0)
    _fill(world, gravity=(0, 0, 0))
    for file, name in PLUGINS.items():
        _add(world, "plugin", filename=f"gz-sim-{file}-system", name=f"gz::sim::systems::{name}")
    _fill(_add(world, "scene"), ambient=(0, 0, 0, 1), background=(0, 0, 0, 1))
    light = _add(world, "light", name="light", type="directional")
    _fill(light, direction=np.negative(scene.light_direction), cast_shadows=str(shadows).lower())
    fixed = _add_static(world, "fixtures")
    for fixture in scene.fixtures:
        _add_block(fixed, fixture, fixture.centre)
    _add_block(_add_static(world, "box"), scene.box, (0.0, 0.0, 0.0))
    for number, part in enumerate(scene.body):
        shape = Capsule((0.0, 0.0, -part.length / 2), (0.0, 0.0, part.length / 2), part.radius)
        _add_capsule(_add_static(world, f"part{number}"), shape, part.colour or (1.0, 1.0, 1.0))
    _add_arm(world, scene)
    _add_camera(_add_static(world, "camera"), scene.camera)
    for material in root.iter("material"):
        # Ambient light as a glow, because Gazebo's own is dimmed by π and cannot exceed 1.
        colour = np.array(material.findtext("diffuse", "").split()[:3], dtype=float)
        _fill(material, emissive=(*(scene.ambient * colour), 1))
    files = {}
    for number, mesh in enumerate(root.iter("mesh")):
        files[f"{number}.obj"] = capsule_obj(
            *(float(mesh.attrib.pop(k)) for k in ("length", "radius"))
        )
        _fill(mesh, uri=f"{number}.obj")
    return files | {"world.sdf": tostring(root, encoding="unicode")}


def pose_along(start: Iterable[float], end: Iterable[float]) -> list[float]:
    """The position and quaternion (w first) of a capsule that lies along its own z."""
    (x0, y0, z0), (x1, y1, z1) = start, end
    x, y, z = (x1 - x0, y1 - y0, z1 - z0) if z1 >= z0 else (x0 - x1, y0 - y1, z0 - z1)
    w = math.hypot(x, y, z) + z or 1.0
    norm = math.hypot(w, x, y)
    return [(x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2, w / norm, -y / norm, x / norm, 0.0]


def _add_arm(world: Element, scene: Scene) -> None:
    robot = scene.robot
    model = _add(world, "model", name="arm")
    frames = Kinematics(robot).frames(np.zeros(len(robot.joints)))
    for number, shapes in enumerate((robot.base, *(joint.shapes for joint in robot.joints))):
        link = _add(model, "link", name=f"link{number}")
        _place(link, (*frames[number, :, 3], *_quaternion(frames[number, :, :3])))
        for shape in shapes:
            _add_capsule(link, shape, scene.robot_colour)
        kind = "revolute" if number else "fixed"
        element = _add(model, "joint", name=f"joint{number}", type=kind)
        _fill(element, parent=f"link{number - 1}" if number else "world", child=f"link{number}")
        if number:
            joint = robot.joints[number - 1]
            _add_inertia(link, joint)
            axis = _add(element, "axis")
            _fill(axis, xyz=joint.axis)
            _fill(_add(axis, "limit"), effort=joint.max_torque, velocity=joint.max_speed)


def _add_inertia(link: Element, joint: Joint) -> None:
    """The mass is spread along the capsules' axes. SDF has no rotor, so its inertia is added."""
    mass = max(joint.mass, LEAST_MASS)
    lines = [np.linspace(shape.start, shape.end, 9)[1::2] for shape in joint.shapes]
    points = np.concatenate(lines) if lines else np.zeros((1, 3))
    levers = points - points.mean(axis=0)
    spread = mass * levers.T @ levers / len(points)
    inertia = (np.trace(spread) + ROTOR_INERTIA) * np.eye(3) - spread
    inertial = _add(link, "inertial")
    _place(inertial, (*points.mean(axis=0), *UPRIGHT))
    _fill(inertial, mass=mass)
    entries = {f"i{'xyz'[i]}{'xyz'[j]}": inertia[i, j] for i in range(3) for j in range(i, 3)}
    _fill(_add(inertial, "inertia"), **entries)


def _add_camera(link: Element, camera: Camera) -> None:
    sensor = _add(link, "sensor", name="camera", type="rgbd_camera")
    right, down, forward = camera.rotation.T  # Gazebo's cameras look along x, with z up
    _place(sensor, (*camera.position, *_quaternion(np.column_stack([forward, -right, -down]))))
    _fill(sensor, topic="camera")
    lens = _add(sensor, "camera")
    across = 2 * math.atan(camera.width / 2 / camera.matrix[0, 0])
    _fill(lens, horizontal_fov=across, triggered="true", trigger_topic="shutter")
    _fill(_add(lens, "image"), width=camera.width, height=camera.height, anti_aliasing=0)
    _fill(_add(lens, "clip"), near=NEAR, far=FAR)


def _add_static(world: Element, name: str) -> Element:
    model = _add(world, "model", name=name)
    _fill(model, static="true")
    return _add(model, "link", name="link")


def _add_block(link: Element, block: Block, centre: Vector) -> None:
    turn = (math.cos(block.yaw / 2), 0.0, 0.0, math.sin(block.yaw / 2))
    _fill(_add(_add_visual(link, (*centre, *turn), block.colour), "box"), size=block.size)


def _add_capsule(link: Element, shape: Capsule, colour: Vector) -> None:
    geometry = _add_visual(link, pose_along(shape.start, shape.end), colour)
    _add(geometry, "mesh", length=str(math.dist(shape.start, shape.end)), radius=str(shape.radius))


def _add_visual(link: Element, pose: Iterable[float], colour: Vector) -> Element:
    visual = _add(link, "visual", name=f"visual{len(link.findall('visual'))}")
    _place(visual, pose)
    material = _add(visual, "material")
    _fill(material, diffuse=(*colour, 1))
    _fill(_add(_add(material, "pbr"), "metal"), roughness=ROUGHNESS, metalness=0)
    return _add(visual, "geometry")


def _place(parent: Element, pose: Iterable[float]) -> None:
    x, y, z, w, *vector = pose
    _add(parent, "pose", rotation_format="quat_xyzw").text = _text((x, y, z, *vector, w))


def _quaternion(matrix: Array) -> Array:
    return Rotation.from_matrix(matrix).as_quat(scalar_first=True)


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, tag, attributes)


def _fill(parent: Element, /, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = _text(value)


def _text(value: object) -> str:
    return " ".join(map(str, np.ravel(np.array(value)).tolist()))
