"""Runs a simulator that is written for ``Scene``, ``Setup``, ``Actuation`` and ``State``.

Those can express one person, one plain camera, one box and fixtures that are blocks.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.paper_scene import BOX, CAMERA, PERSON, Scene
from cobot_test.world.people.body import CapsuleBody, Pose
from cobot_test.world.robots.work import ArmState
from cobot_test.world.scene.light import Light, Lighting
from cobot_test.world.scene.solid import Block
from cobot_test.world.signals import CameraReading
from cobot_test.world.simulators.scene_simulator import (
    Actuation,
    Frame,
    SceneSimulator,
    Setup,
    State,
)
from cobot_test.world.workplace import Staging, Truth, Workplace

_UPRIGHT = np.eye(3, 4)
_solid = lru_cache(maxsize=256)(Block.solid)


class SceneAdapter:
    """`build` gives the simulator for a scene and a tick. Other furniture needs a new one."""

    def __init__(
        self, build: Callable[[Scene, float], SceneSimulator], scene: Scene, tick: float
    ) -> None:
        self._build = build
        self.inner = build(scene, tick)
        self._furniture: tuple[object, ...] | None = scene.furniture, tick

    def reset(self, workplace: Workplace, tick: float, joints: Array, staging: Staging) -> Truth:
        scene, body = workplace.paper, workplace.people[PERSON]
        assert scene is not None
        assert isinstance(body, CapsuleBody)
        if (scene.furniture, tick) != self._furniture:
            self._furniture = None  # in case the new one cannot be built
            self.inner.close()
            self.inner, self._furniture = self._build(scene, tick), (scene.furniture, tick)
        self._view = np.column_stack([scene.camera.rotation, scene.camera.position])
        self._staging: Staging | None = None
        self._state: State | None = None
        self._frame: Frame | None = None
        self._stage(staging)
        light = workplace.lighting.lights[0].colour
        return self._take(*self.inner.reset(Setup(light, body.clothing, joints, self._person)))

    def step(self, velocities: Array | None, staging: Staging, due: tuple[str, ...]) -> Truth:
        if staging is not self._staging:
            self._stage(staging)
        actuation = Actuation(velocities, self._person, self._box)
        return self._take(*self.inner.step(actuation, bool(due)))

    def read(self, sensor: str) -> CameraReading:
        return self._reading

    def release(self) -> None:
        getattr(self.inner, "release", lambda: None)()

    def close(self) -> None:
        self.inner.close()

    def _stage(self, staging: Staging) -> None:
        box = staging.poses.get(BOX)
        if self._staging is None or box is not self._staging.poses.get(BOX):
            self._box = None if box is None else box[:, 3].copy()
        self._staging, self._person = staging, staging.people[PERSON].capsules

    def _take(self, state: State, frame: Frame | None) -> Truth:
        if frame is not None and frame is not self._frame:
            self._frame, self._reading = frame, CameraReading(0.0, *frame, self._view)
        if state is not self._state:
            self._state, self._truth = state, truth_of(state)
        return self._truth


def workplace_of(scene: Scene, light: Vector, clothing: Vector) -> Workplace:
    return Workplace(
        robot=scene.robot,
        robot_colour=scene.robot_colour,
        payload_radius=scene.payload_radius,
        fixtures=tuple(map(_solid, scene.fixtures)),
        props=(_solid(replace(scene.box, centre=(0.0, 0.0, 0.0))),),
        people={PERSON: CapsuleBody(scene.body, clothing)},
        sensors={CAMERA: scene.camera},
        lighting=Lighting((scene.ambient,) * 3, (Light(scene.light_direction, light),)),
        paper=scene,
    )


def truth_of(state: State) -> Truth:
    box = _UPRIGHT.copy()
    box[:, 3] = state.box
    return Truth(ArmState(*state[:4]), {PERSON: Pose(state.person)}, {BOX: box})


def state_of(truth: Truth) -> State:
    return State(*truth.arm, truth.people[PERSON].capsules, truth.poses[BOX][:, 3].copy())
