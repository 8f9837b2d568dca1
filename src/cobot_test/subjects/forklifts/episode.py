"""One test in closed loop. The plan sets the order of turns, and the controllers choose actions."""

import random
from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any

from cobot_test.core.errors import describe
from cobot_test.core.settings import fold
from cobot_test.subjects.forklifts.floor import Floor
from cobot_test.subjects.forklifts.log import Turn
from cobot_test.subjects.forklifts.monitor import NOBODY, NetMonitor, Step
from cobot_test.subjects.forklifts.sensing import DEFAULT_PACE, THRESHOLD, Conditions, Sensed, read
from cobot_test.subjects.forklifts.signals import ACTIONS, WAIT, Controller, View

MAX_TURNS = 10_000  # beyond the plan


class ControllerError(Exception):
    """A controller raised an exception, or gave an answer that means nothing."""


class Episode:
    """Once the plan is used up or left, robots take turns by their pace until all is over.

    Attributes:
        departure: the index of the turn that left the net.
        reserve: the least that any reading towards a target had.
    """

    def __init__(
        self,
        floor: Floor,
        monitor: NetMonitor,
        conditions: Conditions,
        paces: Mapping[int, float],
        seed: int,
    ) -> None:
        self.floor, self.monitor = floor, monitor
        self._conditions, self._paces, self._rng = conditions, paces, random.Random(seed)
        self._controllers: dict[int, Controller] = {}
        self._ready = {robot: self._pause(robot) for robot in paces}
        self._clock = 0.0
        self.turns: list[Turn] = []
        self.departure: int | None = None
        self.deadlock = False
        self.reserve = THRESHOLD
        self.faults = 0

    def play(self, build: Callable[[int, int], Controller], patience: int, max_waits: int) -> None:
        floor, monitor = self.floor, self.monitor
        for robot, start in floor.at.items():
            self._controllers[robot] = _ask(robot, build, start, floor.targets[robot])
        while (step := monitor.due) and not floor.crash:
            self._give_turn(step.robot, step, max_waits)
        seen, stale = {floor.situation}, 0
        for count in range(MAX_TURNS):
            if floor.crash or floor.over or stale >= patience * len(floor.targets):
                break
            steps = list(monitor.allowed.values())
            robot = self._next({step.robot for step in steps} or floor.at)
            own = [step for step in steps if step.robot == robot]
            self._give_turn(robot, own[count % len(own)] if own else None, max_waits)
            stale = stale + 1 if floor.situation in seen else 0
            seen.add(floor.situation)
        self.deadlock = not (floor.crash or floor.over)

    def _next(self, robots: Collection[int]) -> int:
        robot = min(robots, key=lambda robot: (self._ready.get(robot, self._clock), robot))
        self._clock = max(self._clock, self._ready.get(robot, 0.0))
        self._ready[robot] = self._clock + self._pause(robot)
        return robot

    def _pause(self, robot: int) -> float:
        jitter = self._conditions.jitter
        return (1 - jitter + jitter * self._rng.expovariate(1)) / self._paces.get(
            robot, DEFAULT_PACE
        )

    def _give_turn(self, robot: int, expected: Step | None, max_waits: int) -> None:
        if expected and robot == NOBODY:
            self.monitor.take(expected)
            return
        idle = Turn(robot, WAIT)
        for _ in range(max_waits + 1 if robot in self.floor.at else 0):
            turn = self._decide(robot)
            if turn.action == "switch":
                turn = self._negotiate(turn)
            if turn.action != WAIT:
                self._carry_out(turn)
                return
            idle = turn
        if expected:
            self._depart(idle.robot, "did nothing")
        self.turns.append(idle)

    def _decide(self, robot: int) -> Turn:
        segment, target = self.floor.at[robot], self.floor.targets[robot]
        left, right = self._sense(robot, -1), self._sense(robot, 1)
        answer = _ask(robot, _act, self._controllers[robot], View(segment, left.side, right.side))
        if not isinstance(answer, str) or (action := fold(answer)) not in (WAIT, *ACTIONS):
            known = ", ".join((*ACTIONS, WAIT))
            raise ControllerError(f"robot {robot} answered {repr(answer)[:80]}, not one of {known}")
        if segment == target or robot not in self.floor.started:
            return Turn(robot, action)
        ahead = right if target > segment else left
        self.reserve = min(self.reserve, ahead.reserve)
        self.faults += bool(ahead.fault)
        return Turn(robot, action, None, round(ahead.level, 3), ahead.fault)

    def _sense(self, robot: int, direction: int) -> Sensed:
        other = self.floor.beside(robot, direction)
        oncoming = other is not None and self._heading(other) == -direction
        occupied = self.floor.occupied(self.floor.at[robot] + direction)
        return read(self._conditions, occupied, oncoming, self._rng)

    def _heading(self, robot: int) -> int:
        heading = _ask(robot, _heading, self._controllers[robot], self.floor.at[robot])
        if not isinstance(heading, Real) or heading not in (-1, 0, 1):
            found = repr(heading)[:80]
            raise ControllerError(f"robot {robot} gave the heading {found}, not -1, 0 or 1")
        return round(float(heading))

    def _negotiate(self, offer: Turn) -> Turn:
        """The robot ahead answers an offer to switch at once. They switch only if both want to."""
        heading = self._heading(offer.robot)
        partner = self.floor.beside(offer.robot, heading)
        allowed = self.monitor.departure or self.monitor.find(offer.robot, "switch", partner)
        if partner is None or not allowed:
            return offer  # wrong whatever the answer, and without a partner it moves nobody
        answer = self._decide(partner)
        if answer.action != "switch":
            return answer
        if self._heading(partner) != -heading:
            return answer._replace(action=WAIT)
        return offer._replace(partner=partner)

    def _carry_out(self, turn: Turn) -> None:
        if step := self.monitor.find(turn.robot, turn.action, turn.partner):
            self.monitor.take(step)
        else:
            self._depart(turn.robot, f"chose {turn.action}")
        self.floor.apply(turn.robot, turn.action, turn.partner)
        self.turns.append(turn)

    def _depart(self, robot: int, did: str) -> None:
        if self.departure is None:
            self.departure = len(self.turns)
            self.monitor.depart(robot, did)


def _act(controller: Controller, view: View) -> Any:
    return controller.act(view)


def _heading(controller: Controller, segment: int) -> Any:
    return controller.heading(segment)


def _ask(robot: int, call: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return call(*arguments)
    except (Exception, SystemExit) as error:
        raise ControllerError(f"the controller of robot {robot}: {describe(error)}") from error
