"""The user's requirements: signal temporal logic over an episode's signals, judged by rtamt."""

import re
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cobot_test.world.safety.formulas import Formula, compile_formula
from cobot_test.world.safety.logic import DUALS, Node

Signals = Mapping[str, Sequence[float]]

UNBOUNDED = 1e6  # stands for the infinite margin of a window that the episode never got to
_VARIABLE = r"(\w+) > 0"


class Finding(NamedTuple):
    """What an episode shows of one requirement.

    Attributes:
        margin: by how much it holds; below 0 if it does not.
        tested: it is broken, or each of its parts was needed for it to hold.
        blind: it names `detected`, and the system showed no detections.
        broken_at: the first tick that breaks an ``always(...)``; for any other form, the last.
    """

    margin: float
    tested: bool
    blind: bool
    broken_at: int | None


def findings(
    requirements: Mapping[str, str],
    tick: float,
    max_seconds: float,
    signal: Callable[[str], Sequence[float]],
    shows: bool,
) -> dict[str, Finding]:
    """`signal` gives a signal's value at each tick. `shows`: the system shows its detections."""
    found, last = {}, len(signal("elapsed")) - 1
    for name, text in requirements.items():
        formula = compile_formula(text, tick, max_seconds)
        series = _judge(formula, signals := {used: signal(used) for used in formula.signals})
        margin, broken_at = min(max(series(formula.tree)[0], -UNBOUNDED), UNBOUNDED), None
        if margin < 0:
            invariant = formula.tree.operator == "always" and not formula.tree.window
            each = series(formula.tree.operands[0]) if invariant else ()
            broken_at = next((n for n, value in enumerate(each) if value < 0), last)
        tested = margin < 0 or is_tested(formula, signals)
        found[name] = Finding(
            margin, tested, "detected" in formula.signals and not shows, broken_at
        )
    return found


def robustness(formula: Formula, signals: Signals) -> float:
    """At the first tick. A flag holds where it is above 0. The result may be infinite."""
    return _judge(formula, signals)(formula.tree)[0]


def is_tested(formula: Formula, signals: Signals) -> bool:
    """Whether each part of a formula that holds was needed for it to hold."""
    series = _judge(formula, signals)
    return bool(formula.mutants) and all(series(mutant)[0] < 0 for mutant in formula.mutants)


def _judge(formula: Formula, signals: Signals) -> Callable[[Node], list[float]]:
    """Gives the robustness, at each tick, of the formula or of any tree over its atoms."""
    arrays = {name: np.array(signals[name], dtype=float) for name in formula.signals}
    count = len(next(iter(arrays.values())))
    data = {"time": list(range(count)), "never": [-np.inf] * count}
    for number, atom in enumerate(formula.atoms):
        with np.errstate(over="raise", invalid="raise"):  # rtamt would let a NaN pass
            data[f"atom_{number}"] = np.broadcast_to(atom(arrays), count).tolist()

    def series(tree: Node) -> list[float]:
        text = _for_rtamt(tree, count)
        for name, ticks in re.findall(r"(last_(\d+))", text):
            data[name] = np.where(np.arange(count) + int(ticks) >= count, np.inf, -np.inf).tolist()
        used = {name: data[name] for name in ("time", *re.findall(_VARIABLE, text))}
        return [float(value) for _, value in _monitor(text).evaluate(used)]

    return series


def _for_rtamt(node: Node, count: int, excused: bool = True) -> str:
    """The text of a formula, with every bracket in place, for an episode of `count` ticks.

    A deadline that the episode's end cuts off is `excused`: ``last_N`` holds in the last N ticks.
    What is awaited for longer than the whole episode must have happened in it, and in full.
    """
    operator, operands, window = node
    if not operands:
        return f"({operator} > 0)"
    waits = operator in ("eventually", "until")
    short = bool(window) and window[1] < count
    inner = excused or operator == "always"
    texts = [_for_rtamt(operand, count, inner) for operand in operands[:-1]]
    texts.append(_for_rtamt(operands[-1], count, inner and (short or not waits)))
    span = f"[{window[0]}:{window[1]}]" if window else ""
    if operator == "edge":
        return texts[0]
    if operator in ("release", "trigger"):
        return f"(not ((not {texts[0]}) {DUALS[operator]}{span} (not {texts[1]})))"
    text = f"({operator}{span} {texts[0]})"
    if len(texts) == 2:
        text = f"({texts[0]} {operator}{span} {texts[1]})"
    if waits and excused and window and (cut := window[1 if short else 0]):
        so_far = f" and (always {texts[0]})" if operator == "until" else ""
        return f"({text} or ((last_{cut} > 0){so_far}))"
    return text


@cache
def _monitor(text: str) -> Any:
    # rtamt's parser imports a module that Python has withdrawn; `typing` has the same names.
    sys.modules["typing.io"] = typing
    import rtamt

    monitor = rtamt.StlDiscreteTimeOfflineSpecification()
    for name in set(re.findall(_VARIABLE, text)):
        monitor.declare_var(name, "float")
    monitor.spec = text
    monitor.parse()
    return monitor
