"""The reference system in two halves, each a whole system whose other half only relays."""

from cobot_test.core.origin import Origin
from cobot_test.subjects.cell.signals import Detections, GuardCommand, Sensors
from cobot_test.subjects.cell.systems.reference import compose
from cobot_test.subjects.cell.systems.specs import ReferenceSpec
from cobot_test.subjects.cell.systems.system import Installation, System


class Relay:
    """As a perception, it gives the `detections` that arrived. As a controller, it only stops."""

    def __init__(self) -> None:
        self.detections: Detections | None = None

    def reset(self, installation: Installation) -> None:
        self.detections = None

    def detect(self, sensors: Sensors) -> Detections | None:
        return self.detections

    def decide(self, sensors: Sensors, detections: Detections | None) -> GuardCommand:
        return GuardCommand(sensors.stamp, 0.0)


def perception_half(spec: ReferenceSpec, origin: Origin, shortcuts: bool) -> System:
    """Its commands carry the newest detections."""
    return compose(spec.build_perception(origin), Relay(), shortcuts)


def controller_half(spec: ReferenceSpec, origin: Origin) -> tuple[Relay, System]:
    relay = Relay()
    return relay, compose(relay, spec.build_controller(origin), shortcuts=False)


def detect(half: System, sensors: Sensors) -> Detections | None:
    command = half.step(sensors)
    return None if command is None else command.detections
