"""Takes over a user's scene by object paths, if it is the cell that the campaign describes.

The oracle judges the campaign's robot, and the system is given the campaign's camera. With another
arm or camera in the scene, verdicts would be about a cell that nobody has simulated.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.core.errors import SettingError
from cobot_test.world.paper_scene import Scene
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.simulators.coppelia import stage
from cobot_test.world.simulators.coppelia.stage import Sim, Stage

KEY = ("simulators", "coppelia")
DISTANCE, ANGLE = 0.005, math.radians(0.5)  # by which the scene may differ from the campaign


@dataclass(frozen=True)
class Paths:
    joints: tuple[str, ...]
    offsets: tuple[float, ...]
    camera: str | None
    box: str | None
    lights: tuple[str, ...]


def adopt(sim: Sim, scene: Scene, paths: Paths) -> Stage:
    joints = [_find(sim, "joints", path, "joint") for path in paths.joints]
    for joint in joints:
        sim.setJointMode(joint, sim.jointmode_kinematic)
        stage.free(sim, joint)
    box = _find(sim, "box", paths.box, "shape") if paths.box else stage.add_block(sim, scene.box)
    for root in (joints[0], box):  # or they would fall
        for shape in sim.getObjectsInTree(root, sim.sceneobject_shape):
            sim.setBoolProperty(shape, "dynamic", False)
    if paths.camera:
        sensor = _find(sim, "camera", paths.camera, "visionsensor")
        sim.setExplicitHandling(sensor, 1)
    else:
        sensor = stage.add_sensor(sim, scene.camera)
    signs, offsets = np.ones(len(joints)), np.array(paths.offsets or [0.0] * len(joints))
    person = stage.add_person(sim, scene)
    adopted = Stage(joints, signs, offsets, person, box, sensor, _lights(sim, paths.lights))
    for turned in (0.0, 0.4):
        _check_arm(sim, scene, adopted, paths, np.add(scene.posture, turned), not turned)
        _check_camera(sim, scene.camera, sensor, paths.camera)
    return adopted


def _find(sim: Sim, key: str, path: str, kind: str) -> int:
    handle = sim.getObject(path if path.startswith("/") else f"/{path}", {"noError": True})
    wanted = getattr(sim, f"sceneobject_{kind}")
    if handle < 0 or sim.getObjectType(handle) != wanted:
        known = [sim.getObjectAlias(h, 1) for h in sim.getObjectsInTree(sim.handle_scene, wanted)]
        remedy = f"It has: {', '.join(known[:20])}." if known else "It has none: add one."
        noun = kind.replace("sensor", " sensor")
        raise SettingError((*KEY, key), f"the scene has no {noun} '{path}'. {remedy}")
    return handle


def _lights(sim: Sim, paths: tuple[str, ...]) -> list[tuple[int, str, Array]]:
    named = [_find(sim, "lights", path, "light") for path in paths]
    return [
        (light, name, np.array(sim.getColorProperty(light, name)))
        for light in named or sim.getObjectsInTree(sim.handle_scene, sim.sceneobject_light)
        for name in ("lightColor.diffuse", "lightColor.specular")
    ]


def _check_arm(
    sim: Sim, scene: Scene, adopted: Stage, paths: Paths, positions: Array, find_signs: bool
) -> None:
    """Compares the joints' axes as lines in the world, from the base outwards."""
    frames = Kinematics(scene.robot).frames(positions)[1:]
    for number, (joint, frame) in enumerate(zip(scene.robot.joints, frames, strict=True)):
        handle, axis = adopted.joints[number], frame[:, :3] @ joint.axis
        pose = sim.getObjectPose(handle)
        facing = float(stage.z_axis(pose) @ axis)
        if find_signs:
            adopted.signs[number] = math.copysign(1, facing)
        angle = math.acos(np.clip(adopted.signs[number] * facing, -1, 1))
        distance = np.linalg.norm(np.cross(pose[:3] - frame[:, 3], axis))
        if angle > ANGLE or distance > DISTANCE:
            remedy = "Put the robot at the same place in both"
            if number:
                remedy = f"Correct the robot's description, or number {number} of 'offsets'"
            raise SettingError(
                (*KEY, "joints"),
                f"the axis of '{paths.joints[number]}' is {distance:.3f} m and "
                f"{math.degrees(angle):.1f}° from that of the campaign's '{joint.name}'. {remedy}.",
            )
        position = adopted.signs[number] * positions[number] + adopted.offsets[number]
        sim.setJointPosition(handle, float(position))


def _check_camera(sim: Sim, camera: Camera, sensor: int, path: str | None) -> None:
    pose, (width, height) = sim.getObjectPose(sensor), sim.getVisionSensorRes(sensor)
    angle = sim.getFloatProperty(sensor, "viewAngle")
    focal = max(width, height) / 2 / math.tan(angle / 2)
    expected = Rotation.from_matrix(camera.rotation * stage.SENSOR_AXES)
    if (
        sim.getBoolProperty(sensor, "perspective")
        and (width, height) == (camera.width, camera.height)
        and math.isclose(focal, camera.matrix[0, 0], rel_tol=0.005)
        and math.dist(pose[:3], camera.position) <= DISTANCE
        and (Rotation.from_quat(pose[3:]) * expected.inv()).magnitude() <= ANGLE / 5
    ):
        return
    position, look_at = (np.round(pose[:3] + k * stage.z_axis(pose), 4).tolist() for k in (0, 1))
    fov = math.degrees(2 * math.atan(height / 2 / focal))
    raise SettingError(
        (*KEY, "camera"),
        f"'{path}' is not the campaign's camera. It must be fixed, upright and in perspective, and "
        f"subject.camera must say {{position: {position}, look_at: {look_at}, fov: {fov:.2f}, "
        f"width: {width}, height: {height}}}. Or remove this key, and a sensor is added.",
    )
