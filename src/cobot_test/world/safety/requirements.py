"""The user's requirements: signal temporal logic over an episode's signals, judged by rtamt."""

import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.safety.formulas import Formula, compile_formula
from cobot_test.world.safety.mechanisms import Look

if TYPE_CHECKING:
    from cobot_test.world.safety.monitor import Moment

Signals = Mapping[str, Sequence[float]]

UNBOUNDED = 1e6  # stands for the infinite margin of a window that the episode never got to


class Finding(NamedTuple):
    """What an episode shows of one requirement.

    Attributes:
        margin: by how much it holds; below 0 if it does not.
        tested: the episode got to its window, and one of its premises held, if it has any.
        blind: it names `detected`, and the system showed no detections.
        broken_at: the first tick that breaks an ``always(...)``; for any other form, the last.
    """

    margin: float
    tested: bool
    blind: bool
    broken_at: int | None


def findings(
    cell: CellSettings, moments: Sequence["Moment"], looks: Sequence[Look | None]
) -> dict[str, Finding]:
    """There is a look for each tick."""
    signal, found = cache(lambda name: _signal(name, cell, moments, looks)), {}
    shows = any(look and look.seen is not None for look in looks)
    for name, text in cell.requirements.items():
        formula = compile_formula(text, cell.tick, cell.max_seconds)
        series = _judge(formula, {used: signal(used) for used in formula.signals})
        margin, broken_at = min(max(series(formula.text)[0], -UNBOUNDED), UNBOUNDED), None
        if margin < 0:
            each = series(formula.invariant) if formula.invariant else ()
            broken_at = next((n for n, value in enumerate(each) if value < 0), len(moments) - 1)
        invoked = not formula.premises or any(max(series(p)) > 0 for p in formula.premises)
        tested = margin < 0 or (margin < UNBOUNDED and invoked)
        found[name] = Finding(
            margin, tested, "detected" in formula.signals and not shows, broken_at
        )
    return found


def robustness(formula: Formula, signals: Signals) -> float:
    """At the first tick. A flag holds where it is above 0. The result may be infinite."""
    return _judge(formula, signals)(formula.text)[0]


def _judge(formula: Formula, signals: Signals) -> Callable[[str], list[float]]:
    """Gives the robustness, at each tick, of the formula's text or of a part of it."""
    arrays = {name: np.array(signals[name], dtype=float) for name in formula.signals}
    ticks = np.arange(len(next(iter(arrays.values()))))
    data = {"time": ticks.tolist()}
    for number, atom in enumerate(formula.atoms):
        with np.errstate(over="raise", invalid="raise"):  # rtamt would let a NaN pass
            data[f"atom_{number}"] = np.broadcast_to(atom(arrays), ticks.shape).tolist()

    def series(text: str) -> list[float]:
        return [float(value) for _, value in _monitor(text, len(formula.atoms)).evaluate(data)]

    return series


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
