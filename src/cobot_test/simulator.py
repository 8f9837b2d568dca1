"""The public API for writing a simulator of the cell."""

from cobot_test.subjects.cell.scene import Scene
from cobot_test.subjects.cell.simulators.simulator import Actuation, Frame, Setup, State

__all__ = ["Actuation", "Frame", "Scene", "Setup", "State"]
