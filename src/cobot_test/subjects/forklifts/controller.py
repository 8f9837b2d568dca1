"""The reference controller, which decides from its own sensors and does not use the net."""

from cobot_test.core.settings import Count
from cobot_test.subjects.forklifts.signals import View


class ReferenceController:
    """Drives to its target, changes places with an oncoming forklift, and gives way to any other.

    After `retries` turns in front of an obstacle it raises the alarm. It trusts each reading.
    """

    def __init__(self, start: int, target: int, retries: Count = 5) -> None:
        self.segment, self.target, self.retries = start, target, retries
        self.started = False
        self.tries = 0

    def heading(self, segment: int) -> int:
        if not self.started or segment == self.target:
            return 0
        return 1 if self.target > segment else -1

    def act(self, view: View) -> str:
        if not self.started:
            self.started = True
            return "start"
        if view.segment != self.segment:
            self.segment, self.tries = view.segment, 0
        if self.segment == self.target:
            return "finish"
        if self.tries >= self.retries:
            return "holdup"
        rightwards = self.target > self.segment
        ahead = view.right if rightwards else view.left
        if ahead.oncoming:
            return "switch"
        if ahead.blocked:
            self.tries += 1
            return "retry"
        return "go_right" if rightwards else "go_left"
