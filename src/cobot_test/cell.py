"""The public API for writing a system under test for the cell."""

from cobot_test.subjects.cell.geometry import separation
from cobot_test.subjects.cell.signals import Detections, DriveCommand, GuardCommand, Order, Sensors
from cobot_test.subjects.cell.systems.controller import MonitoredStop
from cobot_test.subjects.cell.systems.perception import NetworkPerception
from cobot_test.subjects.cell.systems.system import Installation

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
