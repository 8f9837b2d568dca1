"""The oracle of the forklifts: it replays their actions on the net and reports the first misfit.

A transition with the variable ``robot`` is that robot's action, and its name begins with the
action's. A switch may name the second robot as ``other``. Any other transition is the net's own
business, and fires without a robot.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from cobot_test.core.errors import InputError
from cobot_test.core.settings import fold
from cobot_test.petri.events import Event, Run, follow
from cobot_test.petri.net import Marking, Net
from cobot_test.subjects.forklifts.signals import ACTIONS

REMEMBERED_MARKINGS = 20_000
NOBODY = 0


@dataclass(frozen=True)
class Step:
    """An event that can occur. `robot` is ``NOBODY`` for one that is no action."""

    text: str
    robot: int
    action: str
    other: int | None
    after: Marking

    def is_done_by(self, robot: int, action: str, partner: int | None) -> bool:
        if action != self.action:
            return False
        if action != "switch":
            return robot == self.robot
        return partner is not None and {self.robot, self.other or self.robot} <= {robot, partner}


class NetRules:
    """A net, read as the actions that it allows. It is explored only as far as tests go."""

    def __init__(self, net: Net, robots: int) -> None:
        self.net, self._robots = net, {str(robot): robot for robot in range(1, robots + 1)}
        self._actions = {
            name: _action(net, name) for name, used in net.variables().items() if "robot" in used
        }
        if not self._actions:
            raise InputError(
                f"no transition of the net '{net.name}' has the variable 'robot', so it says "
                "nothing about forklifts. Name the robot that acts so."
            )
        self.allowed = lru_cache(REMEMBERED_MARKINGS)(self._allowed)

    def follow(self, steps: list[str]) -> tuple[Run, str]:
        def successors(marking: Marking) -> dict[Event, Marking]:
            return {event: step.after for event, step in self.allowed(marking).items()}

        return follow(steps, self.net.initial, successors)

    def _allowed(self, marking: Marking) -> Mapping[Event, Step]:
        enabled = self.net.steps(marking)
        steps: dict[Event, Step] = {}
        for event, after in enabled.items():
            action = self._actions.get(event.transition, "")
            robot = self._robot(event, "robot") if action else None
            other = self._robot(event, "other") if action == "switch" else None
            step = Step(self.net.step_text(event, enabled), robot or NOBODY, action, other, after)
            for twin, known in steps.items():
                alike = action and known.is_done_by(step.robot, action, other or step.robot)
                if alike and known.after != after:
                    raise InputError(
                        f"the net '{self.net.name}' allows {twin.text} and {event.text} at once, "
                        "and a forklift would do the same for both. Let a guard choose."
                    )
            steps[event] = step
        return steps

    def _robot(self, event: Event, variable: str) -> int | None:
        value = dict(event.binding).get(variable)
        if value is not None and value not in self._robots:
            raise InputError(
                f"in the net '{self.net.name}', {event.text} has {variable} {value}. "
                f"Number the robots 1 to {len(self._robots)}, in the order of the missions."
            )
        return None if value is None else self._robots[value]


def _action(net: Net, transition: str) -> str:
    for action in ACTIONS:
        if f"{fold(transition)}_".startswith(f"{action}_"):
            return action
    raise InputError(
        f"the transition '{transition}' of the net '{net.name}' has a robot, but is no action. "
        f"Begin its name with one of: {', '.join(ACTIONS)}."
    )


class NetMonitor:
    """Follows one test. After a departure it has nothing more to say.

    Attributes:
        trace: the steps taken within the net.
        planned: how many of them were the plan's.
    """

    def __init__(self, rules: NetRules, plan: Run) -> None:
        self._rules, self._plan = rules, plan
        self.allowed = rules.allowed(rules.net.initial)
        self.trace: list[str] = []
        self.planned = 0
        self.departure = ""

    @property
    def due(self) -> Step | None:
        """The plan's next step, while the test keeps to its plan."""
        if self.departure or not len(self.trace) == self.planned < len(self._plan):
            return None
        return self.allowed[self._plan[self.planned]]

    def find(self, robot: int, action: str, partner: int | None) -> Step | None:
        steps = (self.due, *self.allowed.values())
        return next((s for s in steps if s and s.is_done_by(robot, action, partner)), None)

    def take(self, step: Step) -> None:
        self.planned += step == self.due
        self.trace.append(step.text)
        self.allowed = self._rules.allowed(step.after)

    def depart(self, robot: int, did: str) -> None:
        own = [s.action for s in self.allowed.values() if robot in (s.robot, s.other)]
        wanted = " or ".join(dict.fromkeys(own)) or "it nothing"
        self.departure = f"robot {robot} {did}, where the net allows {wanted}"
        self.allowed = {}
