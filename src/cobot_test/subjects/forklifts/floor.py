"""The true positions of the forklifts. Every action is carried out, even an unsafe one."""

from cobot_test.petri.missions import Layout
from cobot_test.subjects.forklifts.signals import MOVES


class Floor:
    """`at` has the segment of each robot that has not left the lane."""

    def __init__(self, layout: Layout) -> None:
        self.segments = layout.segments
        self.at = {robot: start for robot, (start, _) in enumerate(layout.missions, 1)}
        self.targets = {robot: target for robot, (_, target) in enumerate(layout.missions, 1)}
        self.started: set[int] = set()
        self.alarm = False
        self.crash = ""

    @property
    def over(self) -> bool:
        return self.alarm or not self.at

    @property
    def situation(self) -> object:
        return tuple(self.at.items()), len(self.started)

    def beside(self, robot: int, direction: int) -> int | None:
        segment = self.at[robot] + direction
        return next((r for r, at in self.at.items() if at == segment and r != robot), None)

    def occupied(self, segment: int) -> bool:
        return not 1 <= segment <= self.segments or segment in self.at.values()

    def apply(self, robot: int, action: str, partner: int | None = None) -> None:
        if action in MOVES:
            ahead = self.at[robot] + MOVES[action]
            if self.occupied(ahead):
                other = self.beside(robot, MOVES[action])
                what = f"robot {other} in segment {ahead}" if other else "the end of the lane"
                self.crash = f"robot {robot} ran into {what}"
            self.at[robot] = ahead
        elif action == "switch" and partner is not None:
            self.at[robot], self.at[partner] = self.at[partner], self.at[robot]
        elif action == "start":
            self.started.add(robot)
        elif action == "finish":
            del self.at[robot]
        elif action == "holdup":
            self.alarm = True
