"""The signals of an episode that requirements can name."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from cobot_test.world.safety.mechanisms import Look
from cobot_test.world.safety.rules import Rules
from cobot_test.world.safety.snapshot import Moment
from cobot_test.world.workplace import Truth

TRUNK = 1  # the capsule whose first end stands for where a person is
NOBODY = 1000.0  # m; the distance to people while nobody is there


def signal_of(
    rules: Rules, moments: Sequence[Moment], looks: Sequence[Look | None], name: str
) -> list[float]:
    """A flag is 1 or -1. `intrusion` and `moving` keep their size, so their margins have one."""
    if name == "person_speed":
        truths = (moment.snapshot.truth for moment in moments)
        return [0.0, *(_longest_step(*pair) / rules.tick for pair in pairwise(truths))]
    if name in ("stop", "detected"):
        said = (look and (look.stop if name == "stop" else look.seen) for look in looks)
        return [1.0 if flag else -1.0 for flag in said]
    readers: dict[str, Callable[[Moment], float | bool]] = {
        "elapsed": lambda m: m.snapshot.time,
        "speed": lambda m: m.reading.speed,
        "tool_speed": lambda m: m.snapshot.truth.arm.speeds[-1],
        "separation": lambda m: min(m.reading.separation, NOBODY),
        "distance": lambda m: min(m.reading.distance, NOBODY),
        "intrusion": lambda m: -min(m.reading.distance, NOBODY),
        "moving": lambda m: m.reading.speed - rules.oracle.still_speed,
        "due": lambda m: m.snapshot.progress.due,
        "task_done": lambda m: m.snapshot.ended_by == "robot" or m.snapshot.progress.cycles >= 1,
        "delivered": lambda m: m.snapshot.ended_by != "",
    }
    values = map(readers[name], moments)
    return [2.0 * v - 1.0 if isinstance(v, bool | np.bool_) else float(v) for v in values]


def _longest_step(before: Truth, after: Truth) -> float:
    steps = (
        np.hypot(*(pose.capsules[TRUNK, :2] - before.people[name].capsules[TRUNK, :2]))
        for name, pose in after.people.items()
        if name in before.people
    )
    return float(max(steps, default=0.0))
