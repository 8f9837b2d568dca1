"""The interface of a simulator that is built from a ``Scene``."""

from pathlib import Path
from typing import NamedTuple, Protocol

from cobot_test.core.arrays import Array, Colour, Depth, Vector


class Setup(NamedTuple):
    """How an episode begins. The arm is at rest, and the box where the scene puts it."""

    light: Vector
    clothing: Vector
    joint_positions: Array
    person: Array


class Actuation(NamedTuple):
    """What happens during one tick. Arrays are replaced when they change, never written to.

    Attributes:
        joint_velocities: for the actuators to hold; None to stand still.
        person: the capsules of ``Scene.body`` at the end of the tick.
        box: its centre at the end of the tick; None while the tool carries it.
    """

    joint_velocities: Array | None
    person: Array
    box: Array | None


class State(NamedTuple):
    """Ground truth, read back from the simulation.

    `arm` holds the capsules of ``Robot.shapes``; the last has the payload's radius while the box
    is carried. `speeds` has one entry for each.
    """

    joint_positions: Array
    joint_velocities: Array
    arm: Array
    speeds: Array
    person: Array
    box: Array


class Frame(NamedTuple):
    colour: Colour
    depth: Depth


class Survey(NamedTuple):
    """What a simulator's optional static ``survey(scene, settings)`` finds, before any is built.

    Attributes:
        files: those that it reads besides the ones that its settings name.
        idle: features, or dotted keys above them, that cannot act; each with the remedy.
    """

    files: list[Path]
    idle: dict[str, str]


class SceneSimulator(Protocol):
    """Built as ``Simulator(scene, tick, shortcuts, **settings)``. It never judges.

    With `shortcuts` it may skip work whose result it already knows, and return the same objects
    again. It never writes to an array that it has returned.
    """

    def reset(self, setup: Setup) -> tuple[State, Frame]: ...

    def step(self, actuation: Actuation, photograph: bool) -> tuple[State, Frame | None]:
        """Advances one tick, with a frame if asked. Raises if the simulation has diverged."""

    def close(self) -> None: ...
