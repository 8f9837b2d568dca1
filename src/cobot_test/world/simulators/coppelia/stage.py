"""The objects that an episode moves, and how each is added to a CoppeliaSim scene."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import CannotRunError, SettingError
from cobot_test.world.paper_scene import Scene
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.scene.solid import Block
from cobot_test.world.sensors.camera import Camera

Sim = Any  # the API's namespace, which the client makes from what the server offers
NEAR, FAR = 0.05, 100.0  # m, the clipping planes
WIDEST_VIEW = 135.0  # degrees; CoppeliaSim silently narrows a wider one
SUN_DISTANCE = 1e4  # m
SENSOR_AXES = (-1, -1, 1)  # a vision sensor's x is left and its y up; both are ours reversed


@dataclass(frozen=True)
class Stage:
    """Handles. A joint's position in the scene is ``sign * ours + offset``.

    `lights` has each light's handle, property and colour under the scenario's light (1, 1, 1).
    """

    joints: list[int]
    signs: Array
    offsets: Array
    person: list[int]
    box: int
    sensor: int
    lights: list[tuple[int, str, Array]]


def build(sim: Sim, scene: Scene) -> Stage:
    """Turns the default scene into the cell."""
    kept = (sim.sceneobject_light, sim.sceneobject_camera)
    everything = sim.getObjectsInTree(sim.handle_scene)
    sim.removeObjects([handle for handle in everything if sim.getObjectType(handle) not in kept])
    sim.setBoolProperty(sim.handle_scene, "dynamicsEnabled", False)
    sim.setColorProperty(sim.handle_scene, "ambientLight", [scene.ambient] * 3)
    lights = [(_make_sun(sim, scene.light_direction), "lightColor.diffuse", np.ones(3))]
    for fixture in scene.fixtures:
        add_block(sim, fixture)
    joints = _add_arm(sim, scene)
    signs, offsets = np.ones(len(joints)), np.zeros(len(joints))
    moved = add_person(sim, scene), add_block(sim, scene.box), add_sensor(sim, scene.camera)
    return Stage(joints, signs, offsets, *moved, lights)


def add_person(sim: Sim, scene: Scene) -> list[int]:
    return [_add_capsule(sim, p.length, p.radius, p.colour or (1, 1, 1)) for p in scene.body]


def add_block(sim: Sim, block: Block) -> int:
    handle = sim.createPrimitiveShape(sim.primitiveshape_cuboid, _plain(block.size))
    paint(sim, handle, block.colour)
    turn = [0.0, 0.0, math.sin(block.yaw / 2), math.cos(block.yaw / 2)]
    sim.setObjectPose(handle, _plain(block.centre) + turn)
    return handle


def add_sensor(sim: Sim, camera: Camera) -> int:
    angle = view_angle(camera)
    if not 1 <= math.degrees(angle) <= WIDEST_VIEW:
        raise SettingError(
            ("camera", "fov"),
            f"the image's longer side would span {math.degrees(angle):.3g}°, and CoppeliaSim draws "
            f"1° to {WIDEST_VIEW:g}°. Change it.",
        )
    explicit, perspective, no_frustum, no_fog, own_background = 1, 2, 4, 64, 128
    options = explicit | perspective | no_frustum | no_fog | own_background
    floats = [NEAR, FAR, angle, 0.05, *[0.0] * 7]
    handle = sim.createVisionSensor(options, [camera.width, camera.height, 0, 0], floats)
    turn = Rotation.from_matrix(camera.rotation * SENSOR_AXES).as_quat()
    sim.setObjectPose(handle, _plain([*camera.position, *turn]))
    return handle


def view_angle(camera: Camera) -> float:
    """CoppeliaSim's is across the image's longer side."""
    return 2 * math.atan(max(camera.width, camera.height) / 2 / camera.matrix[0, 0])


def paint(sim: Sim, shape: int, colour: Vector) -> None:
    sim.setShapeColor(shape, "", sim.colorcomponent_ambient_diffuse, _plain(colour))


def free(sim: Sim, joint: int) -> None:
    """Limits are the campaign's business, and a cyclic joint's position would wrap at ±π."""
    sim.setJointInterval(joint, False, [-1e4, 2e4])


def pose_along(centre: Array, direction: Array) -> list[float]:
    """A pose, with its quaternion as x, y, z, w, whose z axis has this direction."""
    x, y, z = direction.tolist()
    tilt, heading = math.atan2(math.hypot(x, y), z), math.atan2(y, x)
    sine = math.sin(tilt / 2)
    turn = [-sine * math.sin(heading), sine * math.cos(heading), 0.0, math.cos(tilt / 2)]
    return centre.tolist() + turn


def pose_of(capsule: Array) -> list[float]:
    return pose_along((capsule[:3] + capsule[3:6]) / 2, capsule[3:6] - capsule[:3])


def z_axis(pose: list[float]) -> Array:
    x, y, z, w = pose[3:]
    return np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])


def _add_arm(sim: Sim, scene: Scene) -> list[int]:
    """Each part is put where it is at zero angles, and then hung on the joint before it."""
    kinematics, zero = Kinematics(scene.robot), np.zeros(len(scene.robot.joints))
    joints: list[int] = []
    for joint, frame in zip(scene.robot.joints, kinematics.frames(zero)[1:], strict=True):
        handle = sim.createJoint(sim.joint_revolute, sim.jointmode_kinematic, 0, [0.05, 0.01])
        free(sim, handle)
        sim.setObjectPose(handle, pose_along(frame[:, 3], frame[:, :3] @ joint.axis))
        if joints:
            sim.setObjectParent(handle, joints[-1], True)
        joints.append(handle)
    for link, capsule in zip(kinematics.links[:-1], kinematics.capsules(zero)[:-1], strict=True):
        length = math.dist(capsule[:3], capsule[3:6])
        handle = _add_capsule(sim, length, capsule[6], scene.robot_colour)
        sim.setObjectPose(handle, pose_of(capsule))
        if link:
            sim.setObjectParent(handle, joints[link - 1], True)
    return joints


def _add_capsule(sim: Sim, length: float, radius: float, colour: Vector) -> int:
    """The third size is the whole length, caps included."""
    kind = sim.primitiveshape_capsule if length > 1e-4 else sim.primitiveshape_spheroid
    handle = sim.createPrimitiveShape(kind, _plain([2 * radius, 2 * radius, length + 2 * radius]))
    paint(sim, handle, colour)
    return handle


def _make_sun(sim: Sim, towards: Vector) -> int:
    """No call creates a light. Far away and unattenuated, one of any type is a distant light."""
    lights = sim.getObjectsInTree(sim.handle_scene, sim.sceneobject_light)
    if not lights:
        raise CannotRunError("CoppeliaSim's default scene has no light. Restore the shipped one.")
    sun = lights[0]
    for light in lights:
        sim.setBoolProperty(light, "enabled", light == sun)
    direction = np.divide(towards, np.linalg.norm(towards))
    sim.setObjectPose(sun, pose_along(SUN_DISTANCE * direction, -direction))
    sim.setFloatArrayProperty(sun, "attenuationFactors", [1.0, 0.0, 0.0])
    sim.setColorProperty(sun, "lightColor.specular", [0.0, 0.0, 0.0])
    return sun


def _plain(numbers: Any) -> list[float]:
    """The client's CBOR library may not know NumPy's types."""
    return [float(number) for number in numbers]
