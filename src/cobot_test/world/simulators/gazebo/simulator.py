"""Gazebo as a simulator: its joints move the arm, and its camera sees the cell."""

import json
import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from cobot_test.core.arrays import Array
from cobot_test.core.settings import Positive
from cobot_test.world.paper_scene import Scene
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.simulators.gazebo.installation import find_python
from cobot_test.world.simulators.gazebo.process import Process
from cobot_test.world.simulators.gazebo.sdf import (
    INTENSITY,
    UPRIGHT,
    pose_along,
    world_files,
)
from cobot_test.world.simulators.mujoco import BRAKE_HOLDS
from cobot_test.world.simulators.simulator import Actuation, Frame, Setup, State

LONGEST_STEP = 0.0125  # s
Seconds = Annotated[Positive, Field(ge=0.001, le=3600)]
_LEVELS = np.arange(256) / 255
# Gazebo encodes its images as sRGB; the cell's camera is linear in every simulator.
LINEAR = np.round(
    255 * np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
).astype(np.uint8)


class GazeboSimulator:
    """If Gazebo dies or stalls, the episode raises, and the next one starts a new Gazebo.

    `timeout` (s of wall time) bounds each tick, and `start_timeout` the start.
    """

    def __init__(
        self,
        scene: Scene,
        tick: float,
        shortcuts: bool = True,
        shadows: bool = False,
        timeout: Seconds = 30.0,
        start_timeout: Seconds = 120.0,
    ) -> None:
        self._scene, self._shortcuts = scene, shortcuts
        self._timeout, self._start_timeout = timeout, start_timeout
        self._steps = max(2, math.ceil(tick / LONGEST_STEP - 1e-9))
        robot = scene.robot
        self._files = world_files(scene, tick / self._steps, shadows)
        self._world = {
            "joints": len(robot.joints),
            "tool": robot.tool,
            "clothed": [part.colour is None for part in scene.body],
            "light_direction": np.negative(scene.light_direction).tolist(),
            "intensity": INTENSITY,
            "ambient": scene.ambient,
            "shadows": shadows,
        }
        self._limits = np.array([joint.max_speed for joint in robot.joints])
        self._kinematics = Kinematics(robot, scene.payload_radius)
        self._bare = Kinematics(robot)
        self._links = self._bare.links
        # The arm's capsules and then the person's, each in the frame of a pose that Gazebo reports.
        arm = [[*shape.start, *shape.end, shape.radius] for _, shape in robot.shapes]
        person = [[0, 0, -p.length / 2, 0, 0, p.length / 2, p.radius] for p in scene.body]
        self._shapes = np.array(arm + person, dtype=float)
        self._owners = np.append(self._links, len(robot.joints) + 1 + np.arange(len(person)))
        self._start()

    def reset(self, setup: Setup) -> tuple[State, Frame]:
        if not self.process.running:
            self.process.close()
            self._start()
        self._resting = True
        self._last = Actuation(None, setup.person, np.array(self._scene.box.centre))
        # Gazebo keeps reporting a link's old pose until it has moved by a micrometre. Going by
        # way of another place keeps the last episode from showing through.
        dress = {"light": setup.light, "clothing": setup.clothing}
        elsewhere = {"positions": (setup.joint_positions + 1).tolist(), **dress}
        aside = [[0.0, 0.0, -100.0, *UPRIGHT]] * len(setup.person)
        self._advance(self._last, False, person=aside, box=aside[0][:3], **elsewhere)
        self._advance(self._last, True, positions=setup.joint_positions.tolist())
        assert self._frame is not None
        return self._state, self._frame

    def step(self, actuation: Actuation, photograph: bool) -> tuple[State, Frame | None]:
        velocities, person, box = actuation
        unchanged = velocities is None and person is self._last.person and box is self._last.box
        known = self._shortcuts and self._resting and unchanged
        if not known or (photograph and self._frame is None):
            self._advance(actuation, photograph)
        self._last = actuation
        return self._state, self._frame if photograph else None

    def close(self) -> None:
        self.process.close()

    def _start(self) -> None:
        self.process = Process(find_python())
        self.process.load(self._files, self._world, self._start_timeout)

    def _advance(self, actuation: Actuation, photograph: bool, **replaced: Any) -> None:
        velocities, person, box = actuation
        wanted = 0 * self._limits if velocities is None else velocities
        request = {
            "steps": self._steps,
            "velocities": np.clip(wanted, -self._limits, self._limits).tolist(),
            "person": [pose_along(row[:3], row[3:6]) for row in person.tolist()],
            "box": None if box is None else box.tolist(),
            "photograph": photograph,
            **replaced,
        }
        state, *images = self.process.ask(request, 3 if photograph else 1, self._timeout)
        positions, rates, poses = (np.array(v, dtype=float) for v in json.loads(state).values())
        if not np.isfinite(positions.sum() + rates.sum() + poses.sum()):
            self.close()
            raise RuntimeError("the simulation diverged")
        self._resting = bool(velocities is None and np.abs(rates).max() < BRAKE_HOLDS)
        self._state = self._read(
            positions, 0 * rates if self._resting else rates, poses, box is None
        )
        self._frame = self._develop(*images) if images else None

    def _read(self, positions: Array, velocities: Array, poses: Array, carried: bool) -> State:
        origins = poses[:, :3]
        turns = Rotation.from_quat(poses[:, 3:], scalar_first=True).as_matrix()
        capsules = self._shapes.copy()
        for end in (slice(0, 3), slice(3, 6)):
            turned = np.einsum("nij,nj->ni", turns[self._owners], self._shapes[:, end])
            capsules[:, end] = origins[self._owners] + turned
        arm, person = np.split(capsules, [len(self._links)])
        arm[-1, 6] = self._scene.payload_radius if carried else 0.0
        frames = np.dstack([turns, origins])[: len(positions) + 1]
        _, speeds = (self._kinematics if carried else self._bare).motion_of(frames, velocities)
        return State(positions, velocities, arm, speeds, person, origins[-1].copy())

    def _develop(self, colour: bytes, depth: bytes) -> Frame:
        shape = self._scene.camera.height, self._scene.camera.width
        metres = np.frombuffer(depth, np.float32).reshape(shape)
        linear = LINEAR[np.frombuffer(colour, np.uint8)].reshape(*shape, 3)
        return Frame(linear, np.where(np.isfinite(metres), metres, np.float32(np.nan)))
