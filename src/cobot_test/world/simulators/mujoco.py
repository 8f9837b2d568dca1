"""The embedded simulator."""

import math
from typing import Any

import mujoco
import numpy as np
from numba import njit

from cobot_test.core.arrays import Array
from cobot_test.world.paper_scene import Scene
from cobot_test.world.people.lifelike.settings import PersonMesh
from cobot_test.world.robots.kinematics import Kinematics, capsule_speeds
from cobot_test.world.simulators.mjcf import build_model, physics_steps
from cobot_test.world.simulators.opengl.looks import Texture
from cobot_test.world.simulators.opengl.survey import survey
from cobot_test.world.simulators.raycast import RayCamera
from cobot_test.world.simulators.simulator import Actuation, Frame, Setup, State, Survey

BRAKE_HOLDS = 1e-4  # rad/s below which a joint that is told to stand is held fast


class MujocoSimulator:
    """Steps a model of the arm alone, and mirrors it into the whole scene to read it back.

    Nothing touches the arm, so the result is the same, and each physics step is spared the rest.
    Frames are ray cast, unless `opengl` or one of the settings after it asks for OpenGL.
    """

    def __init__(
        self,
        scene: Scene,
        tick: float,
        shortcuts: bool = True,
        opengl: bool = False,
        shadows: bool = False,
        textures: dict[str, Texture] | None = None,
        person: PersonMesh | None = None,
    ) -> None:
        self._scene = scene
        self._shortcuts = shortcuts
        self._steps = physics_steps(tick)
        self._arm_model = build_model(scene, tick, arm_only=True)
        self._arm = mujoco.MjData(self._arm_model)
        self.model = model = build_model(scene, tick)
        self.data = data = mujoco.MjData(model)
        self.camera = RayCamera(model, data, scene, shortcuts)
        self._links = Kinematics(scene.robot).links
        self._person_geoms = np.array([model.geom(part.name).id for part in scene.body])
        self._arm_geoms = np.array([g for g in range(model.ngeom) if "/" in model.geom(g).name])
        # Each access to a MuJoCo array builds a new view, which costs more than using it.
        arm = self._arm
        self._qpos, self._qvel, self._ctrl = arm.qpos, arm.qvel, arm.ctrl
        self._warnings = arm.warning.number
        self._mirror, self._box, self._tool = data.qpos, data.mocap_pos[-1], data.site_xpos[0]
        self._mocap = (data.mocap_pos, data.mocap_quat)
        self._geoms = (data.geom_xpos, data.geom_xmat, model.geom_size)
        self._joints = (data.xanchor, data.xaxis)
        self._opengl = None
        if opengl or shadows or textures or person:
            from cobot_test.world.simulators.opengl.camera import OpenGlCamera

            self._opengl = OpenGlCamera(scene, shadows, textures or {}, person)

    @staticmethod
    def survey(scene: Scene, settings: dict[str, Any]) -> Survey:
        return survey(scene, settings["textures"] or {}, settings["person"])

    def reset(self, setup: Setup) -> tuple[State, Frame]:
        mujoco.mj_resetData(self._arm_model, self._arm)
        self._qpos[:] = setup.joint_positions
        self._resting = True
        for part, geom in zip(self._scene.body, self._person_geoms, strict=True):
            self.model.geom_rgba[geom, :3] = part.colour or setup.clothing
        self.model.light_diffuse[0] = setup.light
        self._last = Actuation(None, setup.person, np.array(self._scene.box.centre))
        self._state = self._read(self._last)
        if self._opengl:
            self._opengl.dress(setup)
        self._frame: Frame | None = self._photograph() if self._opengl else self.camera.reset()
        return self._state, self._frame

    def step(self, actuation: Actuation, photograph: bool) -> tuple[State, Frame | None]:
        velocities, person, box = actuation
        arm_rests = self._shortcuts and self._resting and velocities is None
        if not arm_rests:
            self._move_arm(velocities)
        if not (arm_rests and person is self._last.person and box is self._last.box):
            self._state, self._frame = self._read(actuation), None
        self._last = actuation
        if not photograph:
            return self._state, None
        if self._frame is None:
            self._frame = self._photograph()
        return self._state, self._frame

    def close(self) -> None:
        if self._opengl:
            self._opengl.close()

    def _photograph(self) -> Frame:
        if self._opengl:
            return self._opengl.photograph(self.data, self._last.person)
        return self.camera.photograph()

    def _move_arm(self, velocities: Array | None) -> None:
        self._ctrl[:] = 0.0 if velocities is None else velocities
        mujoco.mj_step(self._arm_model, self._arm, self._steps)
        if any(self._warnings.tolist()):  # MuJoCo resets a diverged state and goes on
            raise RuntimeError("the simulation diverged")
        self._resting = velocities is None and np.abs(self._qvel).max() < BRAKE_HOLDS
        if self._resting:
            self._qvel[:] = 0.0

    def _read(self, actuation: Actuation) -> State:
        self._mirror[:] = self._qpos
        _pose_parts(actuation.person, *self._mocap)
        if actuation.box is None:
            mujoco.mj_kinematics(self.model, self.data)
        self._box[:] = self._tool if actuation.box is None else actuation.box
        mujoco.mj_kinematics(self.model, self.data)
        payload = self._scene.payload_radius if actuation.box is None else 0.0
        arm = _arm_capsules(self._arm_geoms, *self._geoms, self._tool, payload)
        speeds = capsule_speeds(arm, self._links, *self._joints, self._qvel)
        person = _capsules(self._person_geoms, *self._geoms, 0)
        return State(self._qpos.copy(), self._qvel.copy(), arm, speeds, person, self._box.copy())


@njit(cache=True)
def _pose_parts(capsules: Array, positions: Array, quats: Array) -> None:
    """Puts each mocap body at its capsule's middle, with z along it."""
    for i in range(len(capsules)):
        for k in range(3):
            positions[i, k] = (capsules[i, k] + capsules[i, k + 3]) / 2
        x, y = capsules[i, 3] - capsules[i, 0], capsules[i, 4] - capsules[i, 1]
        z = capsules[i, 5] - capsules[i, 2]
        if z < 0:  # a capsule is the same either way round, and upside down is singular
            x, y, z = -x, -y, -z
        w = math.sqrt(x * x + y * y + z * z) + z or 1.0
        norm = math.sqrt(w * w + x * x + y * y)
        quats[i, 0], quats[i, 1], quats[i, 2], quats[i, 3] = w / norm, -y / norm, x / norm, 0.0


@njit(cache=True)
def _capsules(geoms: Array, positions: Array, matrices: Array, sizes: Array, spare: int) -> Array:
    capsules = np.empty((len(geoms) + spare, 7))
    for i, geom in enumerate(geoms):
        for k in range(3):
            half = matrices[geom, 3 * k + 2] * sizes[geom, 1]
            capsules[i, k], capsules[i, k + 3] = (
                positions[geom, k] - half,
                positions[geom, k] + half,
            )
        capsules[i, 6] = sizes[geom, 0]
    return capsules


@njit(cache=True)
def _arm_capsules(
    geoms: Array, positions: Array, matrices: Array, sizes: Array, tool: Array, payload: float
) -> Array:
    capsules = _capsules(geoms, positions, matrices, sizes, 1)
    for k in range(3):
        capsules[-1, k] = capsules[-1, k + 3] = tool[k]
    capsules[-1, 6] = payload
    return capsules
