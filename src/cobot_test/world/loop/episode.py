"""One episode's world: the simulator, the two agents' jobs, and the commands on their way.

It does not judge and does not call the system. Whoever runs the loop does that, whether they
call them directly or over a network.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array, Colour
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.leg_drive import build_drive
from cobot_test.subjects.cell.path import plan_legs
from cobot_test.subjects.cell.person import Person
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.cell.task import Task
from cobot_test.world.sensors.camera_faults import Lens
from cobot_test.world.signals import Command, Sensors
from cobot_test.world.simulators.simulator import Actuation, Frame, Setup, Simulator, State
from cobot_test.world.systems.system import SystemSpec

_EPSILON = 1e-9  # s; keeps sums of ticks from missing a moment that they equal


class Answer(NamedTuple):
    """What the system said to a frame. `detections` is None where it does not show them.

    `command` is kept only for recordings; the monitor does not need it.
    """

    stop: bool
    detections: Array | None
    command: Command | None = None


class Snapshot(NamedTuple):
    """One tick, as the monitor learns of it.

    Attributes:
        due: the robot has been told to work, and has not finished.
        delivered_by: ``robot``, ``person`` or empty.
        answer: the system's answer to the tick before, if it gave one.
        fault: how the system has broken, if it has.
    """

    time: float
    state: State
    due: bool
    delivered_by: str
    answer: Answer | None
    fault: str


class World:
    """`snapshot` is the present tick; `sensors` is its frame, or None if there is none."""

    def __init__(
        self,
        cell: CellSettings,
        system: SystemSpec,
        simulator: Simulator,
        conditions: Conditions,
        seed: int,
        tap: Callable[[Colour], Colour] | None = None,
    ) -> None:
        scene = cell.scene
        self._system, self._simulator = system, simulator
        self._tick, self._ticks_per_frame = cell.tick, cell.ticks_per_frame
        self._person = Person(scene, conditions)
        self._task = Task(scene, conditions)
        self._drive = build_drive(cell, system.role, self._task)
        self._box_at_rest = np.array(scene.box.centre)
        self._lens, self._tap = Lens(cell.camera, conditions, seed), tap
        self._count = 0
        self._on_the_way: deque[tuple[float, Command]] = deque()
        self._last_answered = self._last_obeyed = 0.0
        self._fault = ""
        home = plan_legs(scene)[0].joints[0]
        clothing = cell.clothing(conditions)
        state, frame = simulator.reset(
            Setup(conditions.light, clothing, home, self._person.capsules)
        )
        self._task.advance(0.0, state.arm[-1, :3], True)
        self._publish(0.0, state, frame, None)

    def report_fault(self, what: str) -> None:
        """Notes that the system has broken. The episode goes on with its last command."""
        self._fault = self._fault or f"{what}, at {self.snapshot.time:.2f} s"

    def advance(self, command: Command | None) -> None:
        """Takes the system's answer to the present tick, if there is one, and moves on a tick."""
        now, positions = self.snapshot.time, self.snapshot.state.joint_positions
        answer = self._receive(command, now, positions)
        self._obey(now, positions)
        self._count += 1
        then = round(self._count * self._tick, 9)
        person, task = self._person, self._task
        person.advance(then, not task.has_box)
        box = None if task.has_box else person.box if person.has_box else self._box_at_rest
        actuation = Actuation(self._drive.velocities(now, positions), person.capsules, box)
        state, frame = self._simulator.step(actuation, self._count % self._ticks_per_frame == 0)
        if frame is not None:  # the cell's logic runs once a frame, whatever the tick
            task.advance(then, state.arm[-1, :3], not person.has_box)
        self._publish(then, state, frame, answer)

    def _receive(self, command: Command | None, now: float, positions: Array) -> Answer | None:
        if command is None:
            if now - self._last_answered > self._system.silence + _EPSILON:
                self.report_fault(f"gave no answer for {self._system.silence:g} s")
            return None
        self._last_answered = now
        # From now and not from the command's stamp, or an old stamp would escape the latency.
        self._on_the_way.append((now + self._system.latency, command))
        detections = None if command.detections is None else command.detections.capsules
        return Answer(self._drive.is_stop(command, positions), detections, command)

    def _obey(self, now: float, positions: Array) -> None:
        while self._on_the_way and self._on_the_way[0][0] <= now + _EPSILON:
            self._drive.obey(self._on_the_way.popleft()[1], now, positions)
            self._last_obeyed = now
        watchdog = self._system.watchdog
        if watchdog is not None and now - self._last_obeyed >= watchdog - _EPSILON:
            self._drive.obey(None, now, positions)

    def _publish(
        self, time: float, state: State, frame: Frame | None, answer: Answer | None
    ) -> None:
        task = self._task
        by = (
            "robot"
            if task.finished and task.has_box
            else "person"
            if self._person.delivered
            else ""
        )
        due = task.started and not task.finished
        self.snapshot = Snapshot(time, state, due, by, answer, self._fault)
        self.sensors: Sensors | None = None
        if frame is None:
            return
        if (shown := self._lens.deliver(frame)) is None:
            self._last_answered += self._ticks_per_frame * self._tick  # it was not asked
            return
        if self._tap:
            shown = Frame(self._tap(shown.colour), shown.depth)
        order = task.order if self._system.role == "driver" else None
        self.sensors = Sensors(time, *shown, state.joint_positions, state.joint_velocities, order)
