"""The reference system in two halves, each a whole system whose other half only relays."""

from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.signals import Detections, GuardCommand, Sensors
from cobot_test.world.systems.reference import ReferenceSystem, compose
from cobot_test.world.systems.specs import ReferenceSpec
from cobot_test.world.systems.system import Installation, System

FUSED = ("cnn", "colour", "none")  # the perceptions to which the sensors without colour are added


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


def perception_half(
    spec: ReferenceSpec, user_files: UserFiles, shortcuts: bool, fuses: bool
) -> System:
    """Its commands carry the newest detections. With `fuses`, those of scanners are among them."""
    perception = spec.build_perception(user_files)
    if spec.perception in FUSED:
        return ReferenceSystem(perception, Relay(), shortcuts, fuses)
    return compose(perception, Relay(), shortcuts)


def controller_half(
    spec: ReferenceSpec, user_files: UserFiles, fuses: bool
) -> tuple[Relay, System]:
    relay = Relay()
    return relay, ReferenceSystem(relay, spec.build_controller(user_files), False, fuses)


def detect(half: System, sensors: Sensors) -> Detections | None:
    command = half.step(sensors)
    return None if command is None else command.detections
