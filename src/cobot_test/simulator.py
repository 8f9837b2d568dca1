"""The public API for writing a simulator of the cell."""

from cobot_test.world.paper_scene import Scene
from cobot_test.world.simulators.scene_simulator import Actuation, Frame, Setup, State

__all__ = ["Actuation", "Frame", "Scene", "Setup", "State"]
