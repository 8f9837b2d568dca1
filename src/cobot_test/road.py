"""The public API for lane keeping: writing a driver or a simulator, and checking roads."""

from cobot_test.subjects.road.signals import Briefing, CarState, Controls, Course, Observation
from cobot_test.subjects.road.validity import validate_road

__all__ = ["Briefing", "CarState", "Controls", "Course", "Observation", "validate_road"]
