"""A robot's programme: from its steps or its recording to a timed path, and the work along it."""

from cobot_test.world.robots.programme.planner import plan
from cobot_test.world.robots.programme.timetable import Span, Timetable
from cobot_test.world.robots.programme.work import ProgrammeWork

__all__ = ["ProgrammeWork", "Span", "Timetable", "plan"]
