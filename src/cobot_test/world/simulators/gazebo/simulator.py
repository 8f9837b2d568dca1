"""Gazebo as a simulator: its joints move the arm, and its cameras and lidars see the workplace."""

import json
from collections.abc import Mapping
from contextlib import closing
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cobot_test.core.arrays import Array
from cobot_test.core.settings import Positive
from cobot_test.world.paper_scene import Scene
from cobot_test.world.poses import compose
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.work import ArmState
from cobot_test.world.sensing.render.shading import BACKDROP
from cobot_test.world.signals import Reading
from cobot_test.world.simulators.adapter import workplace_of
from cobot_test.world.simulators.arm_physics import BRAKE_HOLDS
from cobot_test.world.simulators.gazebo.installation import find_python
from cobot_test.world.simulators.gazebo.movers import Movers, as_matrices, as_rows, can_show
from cobot_test.world.simulators.gazebo.process import Process
from cobot_test.world.simulators.gazebo.sdf import World
from cobot_test.world.simulators.gazebo.sensors import device_for, too_fine
from cobot_test.world.workplace import Staging, Truth, Workplace

Seconds = Annotated[Positive, Field(ge=0.001, le=3600)]


class GazeboSimulator:
    """If Gazebo dies or stalls, the episode raises, and the next one starts a new Gazebo.

    So does a workplace that differs from the last in more than its colours and lights. `timeout`
    (s of wall time) bounds each tick, and `start_timeout` the start.
    """

    def __init__(
        self,
        shortcuts: bool = True,
        shadows: bool = False,
        timeout: Seconds = 30.0,
        start_timeout: Seconds = 120.0,
    ) -> None:
        self._shortcuts, self._shadows = shortcuts, shadows
        self._timeout, self._start_timeout = timeout, start_timeout
        self._python = find_python()
        self.process: Process | None = None
        self._loaded: tuple[object, ...] = ()
        self._truth: Truth
        self._readings: dict[str, Reading] = {}

    @staticmethod
    def lacks(workplace: Workplace) -> Mapping[str, str]:
        """The keys that Gazebo cannot honour, each with the remedy."""
        lacking = {
            f"people.{name}": "It cannot bend a mesh. Give this person a body of rigid parts."
            for name, body in workplace.people.items()
            if not can_show(body)
        }
        for name, sensor in workplace.sensors.items():
            lacking |= {f"sensors.{name}.{key}": remedy for key, remedy in too_fine(sensor).items()}
        return lacking

    @classmethod
    def try_out(cls, start_timeout: Seconds = 120.0) -> None:
        """Starts a Gazebo, and has it draw the paper's cell once. Raises ``CannotRunError``."""
        scene = Scene()
        workplace = workplace_of(scene, (1.0, 1.0, 1.0), (1.0, 1.0, 1.0))
        with closing(cls(start_timeout=start_timeout)) as simulator:
            simulator.reset(workplace, 0.05, np.array(scene.posture), Staging({}, {}))

    def reset(self, workplace: Workplace, tick: float, joints: Array, staging: Staging) -> Truth:
        self._workplace, robot = workplace, workplace.robot
        self._movers = Movers(workplace)
        self._devices = {name: device_for(sensor) for name, sensor in workplace.sensors.items()}
        self._world = World(workplace, self._movers, self._devices, tick, self._shadows)
        self._bare, self._laden = Kinematics(robot), Kinematics(robot, workplace.payload_radius)
        self._own = [n for n, joint in enumerate(robot.chain) if not joint.mimic]
        self._load()
        # Gazebo keeps reporting a link's old pose until it has moved by a micrometre. Going by
        # way of another place keeps the last episode from showing through.
        self._told = np.full((len(self._movers.visuals), 3, 4), np.nan)
        elsewhere = self._bare.expand(joints + 1).tolist()
        self._advance(None, Staging({}, {}), (), positions=elsewhere, **self._world.looks)
        self._advance(None, staging, (), positions=self._bare.expand(joints).tolist())
        return self._truth

    def step(self, velocities: Array | None, staging: Staging, due: tuple[str, ...]) -> Truth:
        known = (
            self._shortcuts and self._resting and velocities is None and staging is self._staging
        )
        if not (known and self._readings.keys() >= set(due)):
            kept = self._readings if known else {}
            self._advance(velocities, staging, tuple(name for name in due if name not in kept))
            self._readings |= kept
        return self._truth

    def read(self, sensor: str) -> Reading:
        if sensor not in self._readings:
            if not self._resting:
                raise ValueError(f"'{sensor}' was not due, and the arm has moved on")
            kept, truth = self._readings, self._truth
            self._advance(None, self._staging, (sensor,))
            self._readings, self._truth = self._readings | kept, truth
        return self._readings[sensor]

    def close(self) -> None:
        if self.process:
            self.process.close()

    def _load(self) -> None:
        wanted = self._world.files, self._world.layout
        if self.process and self.process.running and wanted == self._loaded:
            return
        self.close()
        self.process, self._loaded = Process(self._python), wanted
        self.process.load(*wanted, self._start_timeout)

    def _advance(
        self, velocities: Array | None, staging: Staging, due: tuple[str, ...], **more: Any
    ) -> None:
        assert self.process is not None
        limits, told = self._bare.max_speeds, self._movers.poses(staging)
        wanted = 0 * limits if velocities is None else np.clip(velocities, -limits, limits)
        carried = self._movers.solids[staging.carried] if staging.carried else None
        moved = [n for n in np.flatnonzero((told != self._told).any(axis=(1, 2))) if n != carried]
        if carried is not None:
            told[carried] = np.nan
        request = {
            "velocities": self._bare.expand_velocities(wanted).tolist(),
            "moved": np.column_stack([moved, as_rows(told[moved])]).tolist() if moved else [],
            "carried": carried,
            "due": [number for name in due for number in self._world.topics[name]],
            **more,
        }
        counts = [len(self._world.topics[name]) for name in due]
        state, *data = self.process.ask(request, 1 + sum(counts), self._timeout)
        positions, rates, rows = (np.array(v, dtype=float) for v in json.loads(state).values())
        if not np.isfinite(positions.sum() + rates.sum() + rows.sum()):
            self.close()
            raise RuntimeError("the simulation diverged")
        self._resting = bool(velocities is None and np.abs(rates).max() < BRAKE_HOLDS)
        rates = 0 * rates if self._resting else rates
        frames, found = np.split(as_matrices(rows), [len(positions) + 1])
        motion = (self._bare if carried is None else self._laden).motion_of(frames, rates)
        arm = ArmState(positions[self._own], rates[self._own], *motion)
        self._staging, self._told = staging, told
        self._truth = Truth(arm, *self._movers.read(staging, told, found))
        self._readings = {}
        for name, count in zip(due, counts, strict=True):
            self._readings[name], data = self._reading(name, data[:count], frames), data[count:]

    def _reading(self, name: str, data: list[bytes], frames: Array) -> Reading:
        workplace, sensor = self._workplace, self._workplace.sensors[name]
        pose = sensor.pose
        if sensor.link:
            link, offset = workplace.robot.frame(sensor.link)
            pose = compose(compose(frames[link], offset), pose)
        backdrop = np.multiply(workplace.lighting.ambient, 0.0 if workplace.paper else BACKDROP)
        return self._devices[name].reading(data, pose, tuple(backdrop))
