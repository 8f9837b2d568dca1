"""The scene as a MuJoCo model."""

import math

import mujoco
import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.paper_scene import Scene
from cobot_test.world.poses import rotation
from cobot_test.world.robots.robot import GREY, Capsule, Robot
from cobot_test.world.scene.solid import Block

FIXED, MOVING = 0, 1  # geom groups
LEAST_MASS = 0.01  # kg; a link without mass could not be simulated
ROTOR_INERTIA = 0.1  # kg·m², as the gearbox reflects it


def build_spec(scene: Scene) -> mujoco.MjSpec:
    """The arm, with everything that a camera sees."""
    spec = arm_spec(scene.robot, scene.robot_colour)
    _add_surroundings(spec, scene)
    return spec


def arm_spec(robot: Robot, colour: Vector = GREY) -> mujoco.MjSpec:
    """The arm alone, with a joint and an actuator for each of ``Robot.chain``.

    There is no gravity, because an industrial arm compensates for it, and no contact, because the
    verdict falls long before any. Links and fixtures are numbered, so their names cannot clash.
    """
    spec = mujoco.MjSpec()
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    flags = mujoco.mjtDisableBit
    for flag in (flags.mjDSBL_GRAVITY, flags.mjDSBL_CONSTRAINT, flags.mjDSBL_SENSOR):
        spec.option.disableflags |= int(flag)
    link = spec.worldbody.add_body(name="base", pos=robot.position, quat=_quat(rotation(robot.rpy)))
    _add_shapes(link, robot.base, 1.0, colour)
    links = [link]
    for joint, parent in zip(robot.chain, robot.parents, strict=True):
        name = f"link {len(links)}"
        link = links[parent].add_body(
            name=name, pos=joint.position, quat=_quat(rotation(joint.rpy))
        )
        links.append(link)
        kind = mujoco.mjtJoint.mjJNT_SLIDE if joint.sliding else mujoco.mjtJoint.mjJNT_HINGE
        link.add_joint(name=name, type=kind, axis=joint.axis, armature=ROTOR_INERTIA)
        mass = max(joint.mass, LEAST_MASS)
        _add_shapes(link, joint.shapes, mass, colour)
        if not joint.shapes:
            link.explicitinertial, link.mass, link.ipos = True, mass, np.zeros(3)
            link.inertia = np.full(3, 1e-3 * mass)
        spec.add_actuator(
            target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, biastype=mujoco.mjtBias.mjBIAS_AFFINE
        )
    link.add_site(name="tool", pos=robot.tool)
    return spec


def _add_shapes(
    link: mujoco.MjsBody, shapes: tuple[Capsule, ...], mass: float, rgb: Vector
) -> None:
    for index, shape in enumerate(shapes):
        geom = link.add_geom(
            name=f"{link.name}/{index}",
            size=(shape.radius, 0, 0),
            mass=mass / len(shapes),
            rgba=(*rgb, 1),
            group=MOVING,
        )
        if math.dist(shape.start, shape.end) > 1e-7:
            geom.type, geom.fromto = mujoco.mjtGeom.mjGEOM_CAPSULE, (*shape.start, *shape.end)
        else:
            geom.type, geom.pos = mujoco.mjtGeom.mjGEOM_SPHERE, np.array(shape.start)


def _add_surroundings(spec: mujoco.MjSpec, scene: Scene) -> None:
    world, camera = spec.worldbody, scene.camera
    for fixture in scene.fixtures:
        _add_block(world, fixture, fixture.centre, FIXED)
    for part in scene.body:
        world.add_body(name=part.name, mocap=True).add_geom(
            name=part.name,
            type=mujoco.mjtGeom.mjGEOM_CAPSULE if part.length else mujoco.mjtGeom.mjGEOM_SPHERE,
            size=(part.radius, part.length / 2, 0),
            rgba=(*(part.colour or (1, 1, 1)), 1),
            group=MOVING,
        )
    _add_block(world.add_body(name="box", mocap=True), scene.box, (0, 0, 0), MOVING)
    # For OpenGL viewers; MuJoCo's cameras look along -z with y up.
    view = _quat(camera.rotation * (1, -1, -1))
    world.add_camera(name="camera", pos=camera.position, quat=view, fovy=camera.fov)
    world.add_light(
        name="light",
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=np.negative(scene.light_direction),
        ambient=[scene.ambient] * 3,
        specular=(0, 0, 0),
        castshadow=False,
    )
    spec.visual.headlight.active = False


def _add_block(body: mujoco.MjsBody, block: Block, position: Vector, group: int) -> None:
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=position,
        quat=_quat(rotation((0.0, 0.0, block.yaw))),
        size=np.divide(block.size, 2),
        rgba=(*block.colour, 1),
        group=group,
    )


def _quat(matrix: Array) -> Array:
    quat = np.zeros(4)
    mujoco.mju_mat2Quat(quat, matrix.flatten())
    return quat
