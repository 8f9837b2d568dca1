"""One episode: the simulator, the task, the sensors, and the commands on their way to the arm.

It does not judge and does not call the system. Whoever runs the loop does that, whether they
call them directly or over a network.
"""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace

from cobot_test.core.arrays import Array, Colour
from cobot_test.world.loop.task import Task
from cobot_test.world.safety.snapshot import Answer, Snapshot
from cobot_test.world.sensors.channel import Channel
from cobot_test.world.signals import CameraReading, Command, Reading, Sensors, first_images
from cobot_test.world.simulators.interface import Simulator
from cobot_test.world.systems.system import SystemSpec
from cobot_test.world.workplace import Truth, Workplace

_EPSILON = 1e-9  # s; keeps sums of ticks from missing a moment that they equal

FrameHook = Callable[[Colour, str], Colour]


class Episode:
    """`snapshot` is the present tick. `sensors` is None unless a new reading has arrived at it,
    or the system's own rate asks for the joints.

    `hook` is given each colour image with its camera's name, and gives what the system is shown.
    """

    def __init__(
        self,
        workplace: Workplace,
        task: Task,
        channels: Mapping[str, Channel],
        simulator: Simulator,
        system: SystemSpec,
        tick: float,
        hook: FrameHook | None = None,
    ) -> None:
        self._task, self._work, self._drive = task, task.work, task.work.drive
        self._channels, self._simulator, self._tick, self._hook = channels, simulator, tick, hook
        self._latency, self._watchdog = system.latency, system.watchdog
        self._driven = system.role == "driver"
        self._every = next((max(round(1 / rate / tick), 1) for rate in system.rates()), 0)
        self._count = 0
        self._on_the_way: deque[tuple[float, Command]] = deque()
        self._last_obeyed = 0.0
        self._readings: dict[str, Reading] = {}
        truth = simulator.reset(workplace, tick, self._work.start, task.staging(0.0))
        self._publish(0.0, truth, tuple(channels), None, "")

    def advance(self, command: Command | None, fault: str = "") -> None:
        """Takes the system's answer to the present tick, if there is one, and moves on a tick.

        `fault` says how the system has broken. The episode goes on with its last command.
        """
        now, positions = self.snapshot.time, self.snapshot.truth.arm.joint_positions
        answer = None if command is None else self._receive(command, now, positions)
        self._obey(now, positions)
        self._count += 1
        then = round(self._count * self._tick, 9)
        velocities = self._drive.velocities(now, positions)
        due = tuple([name for name, channel in self._channels.items() if channel.due(then)])
        truth = self._simulator.step(velocities, self._task.staging(then), due)
        self._publish(then, truth, due, answer, fault)

    def _receive(self, command: Command, now: float, positions: Array) -> Answer:
        # From now and not from the command's stamp, or an old stamp would escape the latency.
        self._on_the_way.append((now + self._latency, command))
        detections = None if command.detections is None else command.detections.capsules
        return Answer(self._drive.is_stop(command, positions), detections, command)

    def _obey(self, now: float, positions: Array) -> None:
        while self._on_the_way and self._on_the_way[0][0] <= now + _EPSILON:
            self._drive.obey(self._on_the_way.popleft()[1], now, positions)
            self._last_obeyed = now
        if self._watchdog is not None and now - self._last_obeyed >= self._watchdog - _EPSILON:
            self._drive.obey(None, now, positions)

    def _publish(
        self, time: float, truth: Truth, due: tuple[str, ...], answer: Answer | None, fault: str
    ) -> None:
        work, arm, before = self._work, truth.arm, self._readings
        work.advance(time, arm)
        self.snapshot = Snapshot(
            time, truth, work.progress, self._task.ended_by(time), answer, fault
        )
        for name, channel in self._channels.items():
            reading = channel.deliver(time, self._simulator.read(name) if name in due else None)
            if reading is not None:
                if self._hook and isinstance(reading, CameraReading) and reading.colour is not None:
                    reading = replace(reading, colour=self._hook(reading.colour, name))
                self._readings = {**self._readings, name: reading}
        self.sensors: Sensors | None = None
        readings = self._readings
        if readings is not before or (self._every and self._count % self._every == 0):
            joints = arm.joint_positions, arm.joint_velocities
            order = work.order if self._driven else None
            self.sensors = Sensors(time, *first_images(readings), *joints, order, readings)
