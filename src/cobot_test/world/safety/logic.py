"""A formula of signal temporal logic as a tree, in negation normal form and in ticks."""

import math
from functools import reduce
from typing import NamedTuple


class Node(NamedTuple):
    """An operator with its operands. An atom has no operands, and its name as its `operator`."""

    operator: str
    operands: tuple["Node", ...] = ()
    window: tuple[float, ...] = ()


FALSE = Node("never")
TRUE = Node("not", (FALSE,))
# These hold if there is some tick in the window that fits, and their duals if every tick does.
EXISTENTIAL = ("eventually", "once", "until", "since")
_DUALS = {
    "and": "or",
    "eventually": "always",
    "once": "historically",
    "until": "release",
    "since": "trigger",
}
DUALS = _DUALS | {dual: operator for operator, dual in _DUALS.items()}
_ON_A_TICK = 1e-6  # ticks; it absorbs the rounding of a division


def negation(node: Node) -> Node:
    return node.operands[0] if node.operator == "not" else Node("not", (node,))


def joined(operator: str, nodes: list[Node]) -> Node:
    """The ``and`` or the ``or`` of any number of nodes."""
    if not nodes:
        return TRUE if operator == "and" else FALSE
    return reduce(lambda a, b: Node(operator, (a, b)), nodes)


def normal_form(node: Node, tick: float, negated: bool = False) -> Node:
    """The same formula with ``not`` before atoms only, and with windows in ticks.

    A ``rise`` or ``fall`` becomes an ``edge``, whose one operand says when it holds.
    """
    operator, operands, seconds = node
    if not operands:
        return negation(node) if negated else node
    if operator == "not":
        return normal_form(operands[0], tick, not negated)
    if operator == "implies":
        return normal_form(Node("or", (negation(operands[0]), operands[1])), tick, negated)
    if operator in ("rise", "fall"):
        now = operands[0] if operator == "rise" else negation(operands[0])
        edge = Node("and", (now, Node("historically", (negation(now),), (tick, tick))))
        return Node("edge", (normal_form(edge, tick, negated),))
    operator = DUALS[operator] if negated else operator
    operands = tuple(normal_form(operand, tick, negated) for operand in operands)
    windows = _in_ticks(seconds, tick, operator in EXISTENTIAL) if seconds else [()]
    return joined("and", [Node(operator, operands, window) for window in windows])


def _in_ticks(seconds: tuple[float, ...], tick: float, shrink: bool) -> list[tuple[float, ...]]:
    """The windows in which an operator must hold, rounded so that a pass is never made easier.

    Where one tick is enough, only those inside the window count. Where all are needed, so are the
    ticks just outside it. A window that lies between two ticks needs both of them.
    """
    start, end = (time / tick for time in seconds)
    first, last = math.ceil(start - _ON_A_TICK), math.floor(end + _ON_A_TICK)
    if not shrink:
        return [(math.floor(start + _ON_A_TICK), math.ceil(end - _ON_A_TICK))]
    return [(first, last)] if first <= last else [(last, last), (first, first)]
