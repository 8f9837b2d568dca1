"""The public API for writing a system under test for the cell."""

from cobot_test.world.geometry import separation
from cobot_test.world.signals import Detections, DriveCommand, GuardCommand, Order, Sensors
from cobot_test.world.systems.controller import MonitoredStop
from cobot_test.world.systems.perception import NetworkPerception
from cobot_test.world.systems.system import Installation

__all__ = [
    "Detections",
    "DriveCommand",
    "GuardCommand",
    "Installation",
    "MonitoredStop",
    "NetworkPerception",
    "Order",
    "Sensors",
    "separation",
]
