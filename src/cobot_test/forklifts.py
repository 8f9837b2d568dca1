"""The public API for writing a forklift controller."""

from cobot_test.subjects.forklifts.controller import ReferenceController
from cobot_test.subjects.forklifts.signals import Side, View

__all__ = ["ReferenceController", "Side", "View"]
