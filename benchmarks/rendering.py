"""A whole tick with a 640×480 camera, beside one bare frame of MuJoCo's OpenGL renderer.

python benchmarks/rendering.py [PICTURE.png]

The tick moves a UR10 through its programme and a lifelike person along their way, steps the
physics, skins the person, and draws colour with shadows, and depth. The OpenGL frame draws the same
triangles where they already are, and reads colour and depth back. It needs EGL. Times are CPU time,
of all threads. With a file's name, the two pictures are saved side by side.
"""

import itertools
import os
import statistics
import sys
import time

os.environ.setdefault("MUJOCO_GL", "egl")

import mujoco
import numpy as np
from PIL import Image

from cobot_test.subjects.cell.assembly import assemble, channels_of
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.spec import CellSpec
from cobot_test.world.loop.episode import Episode
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.sensing.render.shadows import SIDE
from cobot_test.world.signals import GuardCommand
from cobot_test.world.simulators.embedded import EmbeddedSimulator

TICKS, FRAMES, ROUNDS = 80, 8, 5
CAMERA = {"position": [3, -3, 2.7], "look_at": [0.5, 0, 0.8], "fov": 55}
VARIANTS = {
    "noise": {"noise": 0.02},
    "a real camera's depth": {"depth_noise": 0.002, "depth_baseline": 0.05, "depth_holes": 0.01},
    "motion blur": {"motion_blur": 0.02},
    "distortion": {"distortion": [-0.2, 0.05, 0, 0, 0]},
    "the camera on the robot": {"link": "shoulder_link", "position": [0, -0.3, 1.2]},
}


def cell(**camera):
    sensor = {"kind": "camera", **CAMERA, "width": 640, "height": 480, "rate": 20, **camera}
    swings = [[turn, -1.2, 1.5, -1.87, -1.57, 0] for turn in (-0.9, 0.9)]
    return CellSpec(
        kind="cell",
        shipped_fixtures=False,
        fixtures={
            "floor": {"size": [12, 12, 0.1]},
            "pedestal": {"centre": [0, 0, 0.4], "size": [0.4, 0.4, 0.8]},
            "bench": {
                "centre": [0.6, 1.2, 0.35],
                "size": [1.2, 0.6, 0.7],
                "colour": [0.6, 0.4, 0.2],
            },
            "machine": {"centre": [-1.6, 0, 1], "size": [1, 2, 2], "colour": [0.2, 0.45, 0.4]},
        },
        robot={
            "file": "package://example-robot-data/robots/ur_description/urdf/ur10_robot.urdf",
            "tip": "tool0",
            "programme": {"repeat": True, "steps": [{"joints": q, "speed": 0.8} for q in swings]},
        },
        people={
            "operator": {"start": [2, 2], "speed": 1, "vest": True, "does": [{"walk": [1, -2]}]}
        },
        sensors={"corner": sensor},
    )


def begin(settings, simulator, level=0.8):
    conditions = Conditions(light_r=level, light_g=level, light_b=level)
    workplace, task = assemble(settings, conditions, "guard")
    channels = channels_of(settings, conditions, 0)
    return workplace, Episode(workplace, task, channels, simulator, settings.system, settings.step)


def tick_ms(settings, simulator):
    workplace, episode = begin(settings, simulator)
    start = time.process_time()
    for _ in range(TICKS):
        episode.advance(GuardCommand(episode.snapshot.time, 1.0))
    return (time.process_time() - start) * 1000 / TICKS, workplace, episode


def meshes_of(workplace, truth):
    frames = Kinematics(workplace.robot).frames(truth.arm.joint_positions)
    links = zip(workplace.robot.visuals, frames, strict=True)
    meshes = [mesh.placed(frame) for link, frame in links for mesh in link]
    meshes += [workplace.people[name].mesh(pose) for name, pose in truth.people.items()]
    return meshes + [mesh for solid in workplace.fixtures for mesh in solid.meshes]


def opengl(workplace, meshes, like_ours):
    """A function that draws a frame. `like_ours` takes our shadows' size, and no multisampling."""
    spec, camera = mujoco.MjSpec(), workplace.sensors["corner"]
    spec.visual.headlight.ambient = workplace.lighting.ambient
    spec.visual.headlight.diffuse = spec.visual.headlight.specular = [0, 0, 0]
    if like_ours:
        spec.visual.quality.shadowsize, spec.visual.quality.offsamples = SIDE, 0
    for n, mesh in enumerate(meshes):
        shape = {"uservert": mesh.vertices.ravel(), "userface": mesh.faces.ravel()}
        spec.add_mesh(name=f"mesh{n}", inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL, **shape)
        looks = {"rgba": [*mesh.colours.mean(axis=0), 1], "contype": 0, "conaffinity": 0}
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"mesh{n}", **looks)
    for light in workplace.lighting.lights:
        way = np.array(light.direction)
        looks = {"diffuse": light.colour, "specular": [0, 0, 0], "castshadow": light.shadows}
        kind = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
        spec.worldbody.add_light(type=kind, pos=6 * way, dir=-way, **looks)
    turn = np.empty(4)
    mujoco.mju_mat2Quat(turn, (camera.rotation * (1, -1, -1)).ravel())
    spec.worldbody.add_camera(name="corner", pos=camera.position, quat=turn, fovy=camera.fov)
    model = spec.compile()
    data, scene, view = mujoco.MjData(model), mujoco.MjvScene(model, 1000), mujoco.MjvCamera()
    mujoco.mj_forward(model, data)
    view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
    everything = mujoco.mjtCatBit.mjCAT_ALL
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, view, everything, scene)
    context, area = mujoco.MjrContext(model, 100), mujoco.MjrRect(0, 0, 640, 480)
    colour, depth = np.empty((480, 640, 3), np.uint8), np.empty((480, 640), np.float32)

    def draw():
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        mujoco.mjr_render(area, scene, context)
        mujoco.mjr_readPixels(colour, depth, area, context)
        return colour[::-1]

    draw()
    return draw


def mean_ms(work):
    start = time.process_time()
    for _ in range(FRAMES):
        work()
    return (time.process_time() - start) * 1000 / FRAMES


def main(picture=None):
    settings, simulator = cell(), EmbeddedSimulator()
    _, workplace, episode = tick_ms(settings, simulator)
    meshes = meshes_of(workplace, episode.snapshot.truth)
    context = mujoco.GLContext(640, 480)
    context.make_current()
    lean, usual = (opengl(workplace, meshes, like_ours) for like_ours in (True, False))
    rounds = [
        (tick_ms(settings, simulator)[0], mean_ms(lean), mean_ms(usual)) for _ in range(ROUNDS)
    ]
    ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"{sum(len(mesh.faces) for mesh in meshes)} triangles\n")
    print(f"| | CPU ms | Ticks |\n|---|---|---|\n| A whole tick | {ours:.2f} | 1 |")
    for name, ms in zip(("like ours", "MuJoCo's defaults"), theirs, strict=True):
        print(f"| An OpenGL frame, {name} | {ms:.1f} | {ms / ours:.1f} |")
    levels = itertools.cycle((0.5, 0.8))
    rows = {
        "Beginning an episode in a new light": mean_ms(
            lambda: begin(settings, simulator, next(levels))
        )
    }
    for name, keys in VARIANTS.items():
        rows[f"A tick with {name}"] = min(tick_ms(cell(**keys), simulator)[0] for _ in range(2))
    for name, ms in rows.items():
        print(f"| {name} | {ms:.2f} | {ms / ours:.1f} |")
    if picture:
        Image.fromarray(np.hstack([episode.sensors.colour, lean()])).save(picture)
    context.free()


if __name__ == "__main__":
    main(*sys.argv[1:])
