"""Calling a system under test: the one place at which its crashes and its silence are noticed."""

from collections.abc import Callable, Mapping

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import CobotTestError, describe
from cobot_test.world.people.body import Pose
from cobot_test.world.signals import Command, Sensors
from cobot_test.world.systems.commands import checked_command
from cobot_test.world.systems.pacing import PACES, FellBehindError, PacedSpec
from cobot_test.world.systems.system import (
    Composite,
    Informed,
    Installation,
    Remote,
    System,
    SystemFaultError,
    SystemSpec,
)

EPSILON = 1e-9  # s; keeps sums of ticks from missing a moment that they equal


def describe_fault(error: BaseException) -> str:
    """In the words of an outcome's reason. What says that nothing could be run is raised."""
    if isinstance(error, CobotTestError | FellBehindError):
        raise error
    return str(error) if isinstance(error, SystemFaultError) else describe(error)


def capsules_of(people: Mapping[str, Pose]) -> Array:
    """Those of everyone, person after person."""
    if len(people) == 1:
        return next(iter(people.values())).capsules
    return np.vstack([np.empty((0, 7)), *(pose.capsules for pose in people.values())])


class Caller:
    """For one episode. A system that has crashed is not called again.

    `fault` says how the system first broke, and `wall_clock` that a timeout decided that.
    """

    def __init__(self, system: System, spec: SystemSpec, installation: Installation) -> None:
        self._system, self._spec, self._installation = system, spec, installation
        self.pace = PACES[spec.pacing](spec, system) if isinstance(spec, PacedSpec) else None
        self._step: Callable[[Sensors], Command | None] = (self.pace or system).step
        self._reveal = system.reveal if isinstance(system, Informed) else None
        self._composite = system if isinstance(system, Composite) else None
        self._joints = len(installation.joint_names)
        self._longest_period = 1 / min(sensor.rate for sensor in installation.sensors.values())
        self._asked_at = self._silent = 0.0
        self._crashed = self.wall_clock = False
        self.fault = ""

    def start(self, first: Sensors, people: Mapping[str, Pose]) -> None:
        """`first` is what a system in other processes is woken with."""
        try:
            self._system.reset(self._installation)
            if self._reveal:
                self._reveal(capsules_of(people))
            if isinstance(self._system, Remote):
                self._system.prepare(first)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - it may raise anything
            self._crash(error, 0.0)

    def ask(
        self, time: float, sensors: Sensors | None, people: Mapping[str, Pose]
    ) -> Command | None:
        """`sensors` is None where there is nothing new to show."""
        if sensors is None or self._crashed:
            return None
        # A reading that was lost on the way is not the system's to answer.
        waited, self._asked_at = min(time - self._asked_at, self._longest_period), time
        try:
            if self._reveal:
                self._reveal(capsules_of(people))
            command = checked_command(self._step(sensors), self._spec.role, self._joints)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - it may raise anything
            self._crash(error, time)
            return None
        self._silent = self._silent + waited if command is None else 0.0
        if self._composite:
            self._silent = self._composite.silent_for(time)
        if self._silent > self._spec.silence + EPSILON:
            self._note(f"gave no answer for {self._spec.silence:g} s", time)
        return command

    def _crash(self, error: BaseException, time: float) -> None:
        self._note(describe_fault(error), time)
        self._crashed = True
        self.wall_clock = isinstance(error, SystemFaultError) and error.wall_clock

    def _note(self, what: str, time: float) -> None:
        self.fault = self.fault or f"{what}, at {time:.2f} s"
        if self._composite:
            self._composite.note_fault()
