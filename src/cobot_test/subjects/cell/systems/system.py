"""The interface of a system under test, and kinds of system by name."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, runtime_checkable

from cobot_test.core.origin import Origin
from cobot_test.core.registry import Registry
from cobot_test.core.settings import NonNegative, Positive, Settings
from cobot_test.subjects.cell.camera import Camera
from cobot_test.subjects.cell.signals import Array, Command, Sensors
from cobot_test.subjects.cell.zone import Zone

if TYPE_CHECKING:
    from cobot_test.subjects.cell.kinematics import Kinematics


@dataclass(frozen=True)
class Installation:
    """What an integrator knows of the cell. It holds nothing of the scenario.

    Attributes:
        arm: ``arm.capsules(joint_positions)`` gives the links, with room for a carried box.
        seed: for a system that draws random numbers.
    """

    camera: Camera
    arm: "Kinematics"
    joint_names: tuple[str, ...]
    zone: Zone
    seed: int


class System(Protocol):
    def reset(self, installation: Installation) -> None:
        """Begins an episode. Nothing of the last one may remain."""

    def step(self, sensors: Sensors) -> Command | None:
        """Answers a frame; None if there is no new command yet."""


@runtime_checkable
class Informed(Protocol):
    """The one exception to a system's not seeing ground truth: the `ideal` control."""

    def reveal(self, person: Array) -> None: ...


class SystemSpec(Settings):
    """The ``subject.system`` section. Times are seconds of simulation.

    Attributes:
        latency: from a frame to the moment at which the answer to it takes effect.
        silence: with no answer for longer, the system counts as broken.
        watchdog: with no new command for this long the arm stops; by default it carries on.
    """

    kind: str
    role: Literal["guard", "driver"] = "guard"
    latency: NonNegative = 0.1
    silence: Positive = 1.0
    watchdog: Positive | None = None

    def build(self, origin: Origin, shortcuts: bool) -> System:
        """The system. If it has a ``close`` method, that is called at the end."""
        raise NotImplementedError

    def verify(self, origin: Origin) -> None:
        """Raises ``SettingError`` for a missing file or module. Runs none of the user's code."""

    def fingerprint(self, origin: Origin) -> dict[str, str]:
        return {}

    def repeatable(self) -> bool:
        return True

    def ignored_features(self) -> dict[str, str]:
        """Features that cannot act on this system in its role, each with the remedy."""
        return {}


SYSTEMS = Registry(
    "kind of system",
    "cobot_test.systems",
    {
        "reference": "cobot_test.subjects.cell.systems.specs:ReferenceSpec",
        "python": "cobot_test.subjects.cell.systems.specs:PythonSpec",
    },
)
