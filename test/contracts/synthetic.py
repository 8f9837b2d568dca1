"""Episodes for the safety monitor, made by hand: an arm and people that are balls on a line."""

from dataclasses import dataclass, field, replace

import numpy as np

from cobot_test.world.people.body import Pose
from cobot_test.world.robots.work import ArmState, Progress
from cobot_test.world.safety.contact import Contact
from cobot_test.world.safety.monitor import Monitor
from cobot_test.world.safety.rules import OracleSettings, Rules
from cobot_test.world.safety.snapshot import Answer, Snapshot
from cobot_test.world.safety.zone import Zone
from cobot_test.world.workplace import Truth

TICK = 0.05


def zone_size(speed):
    """ISO/TS 15066's formula with the default figures."""
    stopping = speed / (10 / 3)
    return 1.6 * (0.1 + stopping) + speed * 0.1 + speed * stopping / 2 + 0.188


def balls(*fronts, radius=0.01):
    rows = [[x + radius, 0, 0, x + radius, 0, 0, radius] for x in fronts]
    return np.array(rows, dtype=float).reshape(-1, 7)


@dataclass(frozen=True)
class Tick:
    """The tool goes along x at `speed`. Each person's hand is so far ahead of it; None is absent.

    `stop` and `sees` are the system's answer to this tick. With `stop` None it gives none.
    """

    speed: float = 0.0
    ann: float | None = 3.0
    bob: float | None = None
    stop: bool | None = False
    sees: tuple[str, ...] | None = None
    due: bool = True
    dwelling: bool = False
    pace: float = 0.0
    ended_by: str = ""
    fault: str = ""
    reported: float | None = field(default=None, kw_only=True)


def ticks(seconds, *given, **named):
    return [Tick(*given, **named)] * round(seconds / TICK)


def rules_with(people=("ann",), oracle=(), **changes):
    parts = dict.fromkeys(people, ("left_hand", "torso"))
    settings, links = OracleSettings(**dict(oracle)), ("base", "tool")
    rules = Rules(TICK, TICK, 60.0, Zone(), settings, "srms", parts, links, near=1.0)
    return replace(rules, contact_limits=Contact().limits(9.85), **changes)


def watched(script, task_measures=lambda monitor: {}, **changes):
    """The monitor, once it or the script has ended the episode. A trunk is 5 m behind its hand."""
    monitor = Monitor(rules := rules_with(**changes), task_measures)
    x, cycles, answer, before, truth = 0.0, np.float64(0.0), None, None, None
    for number, tick in enumerate(script):
        x += tick.speed * TICK
        cycles += tick.pace * TICK / (rules.cycle_seconds or 1)
        if tick is not before or tick.speed:  # as a simulator's, it stays the same while still
            places = {name: getattr(tick, name) for name in rules.people}
            people = {n: Pose(balls(x + d, x + d + 5)) for n, d in places.items() if d is not None}
            speeds = np.array(
                [0, abs(tick.speed if tick.reported is None else tick.reported)], float
            )
            truth = Truth(
                ArmState(np.zeros(1), np.zeros(1), balls(-9, x, radius=0), speeds), people, {}
            )
        progress = Progress(tick.due, tick.dwelling, cycles=cycles)
        time = round(number * TICK, 9)
        if monitor.observe(Snapshot(time, truth, progress, tick.ended_by, answer, tick.fault)):
            break
        seen = tick.sees and balls(*(x + getattr(tick, name) for name in tick.sees))
        seen = balls() if tick.sees == () else seen
        answer, before = None if tick.stop is None else Answer(tick.stop, seen), tick
    return monitor


def outcome_of(script, **changes):
    return watched(script, **changes).outcome()
