"""The scene as a MuJoCo model."""

import math

import mujoco
import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.paper_scene import Scene
from cobot_test.world.poses import rotation
from cobot_test.world.robots.robot import Capsule
from cobot_test.world.scene.solid import Block

LONGEST_STEP = 0.00625  # s
FIXED, MOVING = 0, 1  # geom groups
LEAST_MASS = 0.01  # kg; a link without mass could not be simulated
ROTOR_INERTIA = 0.1  # kg·m², as the gearbox reflects it
SERVO_LAG = 0.008  # s, the time constant of each joint's velocity loop


def physics_steps(tick: float) -> int:
    return math.ceil(tick / LONGEST_STEP - 1e-9)


def build_spec(scene: Scene, arm_only: bool = False) -> mujoco.MjSpec:
    """The arm under velocity actuators; unless `arm_only`, with everything that a camera sees.

    There is no gravity, because an industrial arm compensates for it, and no contact, because the
    verdict falls long before any. Links and fixtures are numbered, so their names cannot clash.
    """
    spec = mujoco.MjSpec()
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    flags = mujoco.mjtDisableBit
    for flag in (flags.mjDSBL_GRAVITY, flags.mjDSBL_CONSTRAINT, flags.mjDSBL_SENSOR):
        spec.option.disableflags |= int(flag)
    _add_arm(spec, scene)
    if not arm_only:
        _add_surroundings(spec, scene)
    return spec


def build_model(scene: Scene, tick: float, arm_only: bool = False) -> mujoco.MjModel:
    """Ready to step, with each joint's servo tuned to the inertia that it carries."""
    spec = build_spec(scene, arm_only)
    spec.option.timestep = tick / physics_steps(tick)
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qpos[:] = scene.posture
    mujoco.mj_forward(model, data)
    for joint, unit in enumerate(np.eye(model.nv)):
        inertia = np.zeros(model.nv)
        mujoco.mj_mulM(model, data, inertia, unit)
        gain = inertia[joint] / SERVO_LAG
        model.actuator_gainprm[joint, 0], model.actuator_biasprm[joint, 2] = gain, -gain
    return model


def _add_arm(spec: mujoco.MjSpec, scene: Scene) -> None:
    robot = scene.robot
    link = spec.worldbody.add_body(name="base", pos=robot.position, quat=_quat(rotation(robot.rpy)))
    _add_shapes(link, robot.base, 1.0, scene.robot_colour)
    for number, joint in enumerate(robot.joints, 1):
        name = f"link {number}"
        link = link.add_body(name=name, pos=joint.position, quat=_quat(rotation(joint.rpy)))
        link.add_joint(name=name, axis=joint.axis, armature=ROTOR_INERTIA)
        mass = max(joint.mass, LEAST_MASS)
        _add_shapes(link, joint.shapes, mass, scene.robot_colour)
        if not joint.shapes:
            link.explicitinertial, link.mass, link.ipos = True, mass, np.zeros(3)
            link.inertia = np.full(3, 1e-3 * mass)
        spec.add_actuator(
            target=name,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            biastype=mujoco.mjtBias.mjBIAS_AFFINE,
            ctrlrange=(-joint.max_speed, joint.max_speed),
            forcerange=(-joint.max_torque, joint.max_torque),
        )
    link.add_site(name="tool", pos=robot.tool)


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
