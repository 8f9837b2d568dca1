"""A colour and depth camera from MuJoCo's OpenGL renderer, with the ray caster's response."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import CannotRunError, describe
from cobot_test.world.paper_scene import Scene
from cobot_test.world.people.lifelike.settings import PersonMesh
from cobot_test.world.simulators.gazebo.installation import MESA
from cobot_test.world.simulators.mjcf import build_spec
from cobot_test.world.simulators.opengl import dressing, rig
from cobot_test.world.simulators.opengl.looks import Texture
from cobot_test.world.simulators.raycast import FAR
from cobot_test.world.simulators.scene_simulator import Frame, Setup

NEAR = 0.02  # m
SHADOWED = 5.0  # m round the box within which shadows fall


class OpenGlCamera:
    """It draws a model of its own, into which each photograph copies the simulation's poses."""

    def __init__(
        self,
        scene: Scene,
        shadows: bool,
        textures: Mapping[str, Texture],
        person: PersonMesh | None,
    ) -> None:
        scene = _without_shared_faces(scene) if shadows else scene
        self._scene, self._figure = scene, None
        spec = build_spec(scene)
        blocks = [g for g in spec.geoms if g.type == mujoco.mjtGeom.mjGEOM_BOX]
        for geom, block in zip(blocks, (*scene.fixtures, scene.box), strict=True):
            if block.name in textures:
                dressing.wrap_block(spec, geom, block, textures[block.name])
        if person is not None:
            from cobot_test.world.people.lifelike.figure import load_figure

            self._figure = load_figure(person)
            dressing.wrap_person(spec, scene, self._figure)
        _set_up_view(spec, scene, shadows)
        self._model = model = spec.compile()
        self._data = mujoco.MjData(model)
        self._view, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._view.type, self._view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._options.sitegroup[:] = 0
        self._drawn = mujoco.MjvScene(model, model.ngeom + model.nskin + 1)
        self._drawn.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = shadows
        self._drawn.flags[mujoco.mjtRndFlag.mjRND_CULL_FACE] = person is None
        self._window = open_context()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR

    def dress(self, setup: Setup) -> None:
        self._model.light_diffuse[0] = setup.light
        for part in self._scene.body:
            self._model.geom(part.name).rgba[:3] = part.colour or setup.clothing
        for number, sheet in enumerate(self._figure.sheets if self._figure else ()):
            self._model.skin_rgba[number, :3] = sheet.colour or setup.clothing

    def photograph(self, posed: mujoco.MjData, person: Array) -> Frame:
        model, data, shared = self._model, self._data, len(posed.mocap_pos)
        data.qpos[:] = posed.qpos
        data.mocap_pos[:shared], data.mocap_quat[:shared] = posed.mocap_pos, posed.mocap_quat
        if self._figure:
            data.mocap_pos[shared:] = person[:, :3]
            data.mocap_quat[shared:] = rig.turns(self._figure.bones, person)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, self._options, None, self._view, everything, self._drawn
        )
        height, width = self._scene.camera.height, self._scene.camera.width
        colour, buffer = np.empty((height, width, 3), np.uint8), np.empty((height, width), "f")
        whole = mujoco.MjrRect(0, 0, width, height)
        self._window.make_current()
        mujoco.mjr_render(whole, self._drawn, self._context)
        mujoco.mjr_readPixels(colour, buffer, whole, self._context)
        # The buffer runs from 0 at the far plane to 1 at the near one, linearly in 1/depth.
        depth = np.where(buffer > 0, 1 / (1 / FAR + buffer * (1 / NEAR - 1 / FAR)), np.nan)
        return Frame(colour[::-1].copy(), depth[::-1].astype(np.float32))

    def close(self) -> None:
        if self._window is not None:
            self._window.make_current()  # or another camera's buffers would be freed
            self._context.free()
            self._window.free()
            self._window = None


def open_context() -> Any:
    """A current context: the kind that MUJOCO_GL names, or else one that needs no display."""
    os.environ.setdefault("LP_NUM_THREADS", "0")  # Mesa's threads cost more than a small image
    try:
        if os.environ.get("MUJOCO_GL") or sys.platform != "linux":
            from mujoco import GLContext
        else:
            from mujoco.egl import GLContext
        window = GLContext(16, 16)
        window.make_current()
    except Exception as error:  # noqa: BLE001 - each binding and driver raises its own
        raise CannotRunError(
            f"the OpenGL camera could not be opened: {describe(error)}. {MESA}"
        ) from None
    return window


def _without_shared_faces(scene: Scene) -> Scene:
    """Grows each fixture by its own hair. Shadows would light two faces in one plane twice."""
    grown = (
        replace(block, size=tuple(np.add(block.size, 4e-5 * (number % 16))))
        for number, block in enumerate(scene.fixtures)
    )
    return replace(scene, fixtures=tuple(grown))


def _set_up_view(spec: mujoco.MjSpec, scene: Scene, shadows: bool) -> None:
    visual, light = spec.visual, spec.light("light")
    spec.stat.extent = 1.0  # the unit of the lengths below
    visual.map.znear, visual.map.zfar, visual.map.shadowclip = NEAR, FAR, SHADOWED
    visual.global_.offwidth, visual.global_.offheight = scene.camera.width, scene.camera.height
    visual.quality.offsamples = 0  # smoothing would give depths between two surfaces
    visual.quality.numquads, visual.quality.numslices, visual.quality.numstacks = 1, 24, 12
    visual.quality.shadowsize = min(max(8 * scene.camera.width, 1024), 4096) if shadows else 0
    # A light's own ambient part would vanish in its shadows.
    visual.headlight.active, visual.headlight.ambient = True, [scene.ambient] * 3
    visual.headlight.diffuse = visual.headlight.specular = light.ambient = (0, 0, 0)
    towards = np.divide(scene.light_direction, np.linalg.norm(scene.light_direction))
    light.pos, light.castshadow = scene.box.centre + 2 * SHADOWED * towards, shadows
