"""The interface of a simulator, and simulators by name."""

from typing import Protocol

from cobot_test.core.arrays import Array
from cobot_test.usercode.registry import Registry
from cobot_test.world.signals import Reading
from cobot_test.world.workplace import Staging, Truth, Workplace


class Simulator(Protocol):
    """Built as ``Simulator(shortcuts, **settings)``. It never judges.

    With `shortcuts` it may skip work whose result it already knows, and return the same objects
    again. It never writes to an array that it has returned.
    """

    def reset(self, workplace: Workplace, tick: float, joints: Array, staging: Staging) -> Truth:
        """Begins an episode, with the arm at rest. It may keep what it built for the last one."""

    def step(self, velocities: Array | None, staging: Staging, due: tuple[str, ...]) -> Truth:
        """Advances one tick. Raises if the simulation has diverged.

        The actuators hold `velocities`, or with None the arm stands. `staging` is that of the
        tick's end, and `due` names the sensors that will be read then.
        """

    def read(self, sensor: str) -> Reading:
        """What a faultless sensor reads now, with the stamp 0. After `reset`, any can be read."""

    def close(self) -> None: ...


def takes_workplace(factory: type) -> bool:
    """Whether a simulator's class is a ``Simulator``, and not one that is built from a ``Scene``.

    Such a class says what it cannot show with a static ``lacks(workplace)``: remedies by key.
    """
    return hasattr(factory, "read") and hasattr(factory, "lacks")


def leading_parameters(factory: type) -> int:
    """How many of its constructor's parameters come before its settings."""
    return 1 if takes_workplace(factory) else 3


SIMULATORS = Registry(
    "simulator",
    "cobot_test.simulators",
    {
        "mujoco": "cobot_test.world.simulators.mujoco:MujocoSimulator",
        "gazebo": "cobot_test.world.simulators.gazebo.simulator:GazeboSimulator",
        "coppelia": "cobot_test.world.simulators.coppelia.simulator:CoppeliaSimulator",
    },
)
