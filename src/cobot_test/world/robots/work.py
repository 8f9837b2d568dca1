"""What the rest of the world needs of a robot at work."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from cobot_test.core.arrays import Array
from cobot_test.world.signals import Command, Order


class ArmState(NamedTuple):
    """Read back from the simulation.

    `capsules` are those of ``Robot.shapes``; the last has the payload's radius while a part is
    carried. `speeds` has one entry for each.
    """

    joint_positions: Array
    joint_velocities: Array
    capsules: Array
    speeds: Array


class Progress(NamedTuple):
    """How far the robot has got.

    Attributes:
        due: it has work to do.
        dwelling: its programme has it stand still just now.
        carrying: the tool holds a part.
        cycles: how many cycles' worth of its programme it has done in this episode.
        finished: it has done all its work. A programme that repeats never has.
        step: the number of the programme's step that it is at, from 0.
        openings: the share by which each door is open.
    """

    due: bool
    dwelling: bool = False
    carrying: bool = False
    cycles: float = 0.0
    finished: bool = False
    step: int = 0
    openings: Mapping[str, float] = {}


class Drive(Protocol):
    """The arm's own controller: it turns a system's commands into joint velocities."""

    def obey(self, command: Command | None, time: float, positions: Array) -> None:
        """Makes a command the one in force. None stops the arm."""

    def velocities(self, time: float, positions: Array) -> Array | None:
        """For the tick that starts at `time`; None to stand still."""

    def is_stop(self, command: Command, positions: Array) -> bool:
        """Whether the command asks the arm to stand still."""


class Work(Protocol):
    """A robot's programme during one episode. It knows nothing of people."""

    @property
    def start(self) -> Array:
        """The joint positions at which the arm rests when the episode begins."""

    @property
    def drive(self) -> Drive: ...

    @property
    def order(self) -> Order:
        """What a driver is asked to do now."""

    @property
    def progress(self) -> Progress:
        """After ``drive.velocities``, `carrying` and `openings` are those at the tick's end."""

    def advance(self, time: float, arm: ArmState) -> None:
        """Learns where the arm is. It is called at time 0, and after every tick."""
