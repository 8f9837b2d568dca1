"""Coloured Petri nets with priorities: state graphs, coverage and test generation.

The names in ``__all__`` are the public API.
"""

from cobot_test.petri.generation import generate
from cobot_test.petri.graph import explore
from cobot_test.petri.lane import forklift_net
from cobot_test.petri.measure import coverage
from cobot_test.petri.net import Net

__all__ = ["Net", "coverage", "explore", "forklift_net", "generate"]
