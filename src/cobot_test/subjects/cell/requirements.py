"""The user's requirements: signal temporal logic over an episode's signals, judged by rtamt."""

import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from cobot_test.subjects.cell.formulas import Formula, compile_formula
from cobot_test.subjects.cell.mechanisms import Look
from cobot_test.subjects.cell.settings import CellSettings

if TYPE_CHECKING:
    from cobot_test.subjects.cell.monitor import Moment

UNBOUNDED = 1e6  # stands for the infinite margin of a window that the episode never got to


def margins(
    cell: CellSettings, moments: Sequence["Moment"], looks: Sequence[Look | None]
) -> dict[str, float]:
    """By how much each requirement holds; below 0 if it does not. There is a look for each tick."""
    signal, found = cache(lambda name: _signal(name, cell, moments, looks)), {}
    for name, text in cell.requirements.items():
        formula = compile_formula(text, cell.tick, cell.max_seconds)
        margin = robustness(formula, {used: signal(used) for used in formula.signals})
        found[name] = min(max(margin, -UNBOUNDED), UNBOUNDED)
    return found


def robustness(formula: Formula, signals: Mapping[str, Sequence[float]]) -> float:
    """At the first tick. A flag holds where it is above 0. The result may be infinite."""
    arrays = {name: np.array(signals[name], dtype=float) for name in formula.signals}
    ticks = np.arange(len(next(iter(arrays.values()))))
    data = {"time": ticks.tolist()}
    for number, atom in enumerate(formula.atoms):
        with np.errstate(over="raise", invalid="raise"):  # rtamt would let a NaN pass
            data[f"atom_{number}"] = np.broadcast_to(atom(arrays), ticks.shape).tolist()
    return float(_monitor(formula.text, len(formula.atoms)).evaluate(data)[0][1])


@cache
def _monitor(text: str, atoms: int) -> Any:
    # rtamt's parser imports a module that Python has withdrawn; `typing` has the same names.
    sys.modules["typing.io"] = typing
    import rtamt

    monitor = rtamt.StlDiscreteTimeOfflineSpecification()
    for number in range(atoms):
        monitor.declare_var(f"atom_{number}", "float")
    monitor.spec = text
    monitor.parse()
    return monitor


def _signal(
    name: str, cell: CellSettings, moments: Sequence["Moment"], looks: Sequence[Look | None]
) -> list[float]:
    """`intrusion` and `moving` keep their size, so that a margin on them has one too."""
    if name == "person_speed":
        trunks = (moment.snapshot.state.person[1, :2] for moment in moments)
        return [0.0, *(float(np.hypot(*(b - a))) / cell.tick for a, b in pairwise(trunks))]
    if name in ("stop", "detected"):
        said = (look and (look.stop if name == "stop" else look.seen) for look in looks)
        return [1.0 if flag else -1.0 for flag in said]
    readers: dict[str, Callable[[Moment], float | bool]] = {
        "elapsed": lambda m: m.snapshot.time,
        "speed": lambda m: m.reading.speed,
        "tool_speed": lambda m: m.snapshot.state.speeds[-1],
        "separation": lambda m: m.reading.separation,
        "distance": lambda m: m.reading.distance,
        "intrusion": lambda m: -m.reading.distance,
        "moving": lambda m: m.reading.speed - cell.oracle.still_speed,
        "due": lambda m: m.snapshot.due,
        "task_done": lambda m: m.snapshot.delivered_by == "robot",
        "delivered": lambda m: m.snapshot.delivered_by != "",
    }
    values = map(readers[name], moments)
    return [2.0 * value - 1.0 if isinstance(value, bool) else float(value) for value in values]
