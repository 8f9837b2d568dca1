"""Coordinate ascent on a rule's bounds: each step moves the bounds of one quantity."""

import math
from collections.abc import Mapping

import numpy as np

from cobot_test.analysis.causes.quantities import Quantities, Quantity
from cobot_test.analysis.causes.rule import Box, Condition, Mask
from cobot_test.core.arrays import Array

SWEEPS = 6
# An interval is at least this share of the range, over the number of failing values in it.
NARROWEST = 0.12


def cost(box: Box, prices: Mapping[str, float]) -> float:
    return sum(prices[c.name] * max(1, math.isfinite(c.low) + math.isfinite(c.high)) for c in box)


def ascend(
    quantities: Quantities, table: Array, weights: Array, prices: Mapping[str, float], start: Box
) -> tuple[Box, float]:
    """A box at which no step helps, and its score. Only quantities with a price are used."""
    columns = dict(zip(quantities.names, table.T, strict=True))
    box = {condition.name: condition for condition in start}
    outside: dict[str, Mask] = {name: ~c.holds(columns[name]) for name, c in box.items()}
    broken = sum(outside.values(), np.zeros(len(table), dtype=int))
    for sweep in range(SWEEPS):
        before = dict(box)
        # Dear bounds get the first chance to go, and cheap ones the first chance to come.
        sign = -1 if len(start) > 1 and sweep == 0 else 1
        for name in sorted(prices, key=lambda name: sign * prices[name]):
            box.pop(name, None)
            broken -= outside.pop(name, 0)
            rest = broken == 0
            if condition := best_condition(
                quantities[name], columns[name][rest], weights[rest], prices[name]
            ):
                box[name], outside[name] = condition, ~condition.holds(columns[name])
                broken += outside[name]
        if box == before:
            break
    ordered = tuple(box[name] for name in quantities.names if name in box)
    return ordered, float(weights[broken == 0].sum() - cost(ordered, prices))


def best_condition(
    quantity: Quantity, values: Array, weights: Array, price: float
) -> Condition | None:
    best = _best_choices if quantity.choices else _best_interval
    return best(quantity, values, weights, price)


def _best_choices(
    quantity: Quantity, values: Array, weights: Array, price: float
) -> Condition | None:
    sums = np.bincount(values.astype(int), weights, len(quantity.choices or ()))
    allowed = tuple(map(int, np.flatnonzero(sums >= 0)))  # an untried choice stays, to be tried
    if not (sums > 0).any() or -sums[sums < 0].sum() <= price:
        return None
    return Condition(quantity.name, allowed=allowed)


def _best_interval(
    quantity: Quantity, values: Array, weights: Array, price: float
) -> Condition | None:
    """The run of neighbouring values that has the greatest weight, if it is worth its bounds."""
    known = ~np.isnan(values)
    if not (weights[known] > 0).any():
        return None
    levels, index = np.unique(values[known], return_inverse=True)
    running = np.concatenate([[0.0], np.cumsum(np.bincount(index, weights[known]))])
    opening, closing = -running[:-1], running[1:].copy()
    opening[1:] -= price
    closing[:-1] -= price
    last = int(np.argmax(np.maximum.accumulate(opening) + closing))
    first = int(np.argmax(opening[: last + 1]))
    if first == 0 and last == len(levels) - 1:
        return None
    # A bound may move a little, to be a rounder number.
    slack = min(0.005 * quantity.scale, 0.03 * (levels[last] - levels[first]))
    low, high = -math.inf, math.inf
    if first > 0:
        gap = levels[first - 1], levels[first]
        low = math.floor(sum(gap) / 2) + 1 if quantity.whole else roundest(*gap, slack)
    if last < len(levels) - 1:
        gap = levels[last], levels[last + 1]
        high = math.ceil(sum(gap) / 2) - 1 if quantity.whole else roundest(*gap, slack)
    failing = len(np.unique(values[(weights > 0) & (values >= low) & (values <= high)]))
    width = quantity.scale * max(NARROWEST / max(failing, 1), 0.005)
    if high - low < width and not quantity.whole:
        middle = (low + high) / 2
        low = roundest(middle - 0.7 * width, middle - 0.4 * width)
        high = roundest(middle + 0.4 * width, middle + 0.7 * width)
    return Condition(quantity.name, low, high)


def roundest(low: float, high: float, slack: float = 0.0) -> float:
    """The number with the fewest digits near the middle of a gap."""
    middle, reach = float(low + high) / 2, 0.3 * (high - low) + slack
    digits = -math.ceil(math.log10(max(abs(middle), reach))) - 1
    while abs(round(middle, digits) - middle) > reach:
        digits += 1
    return round(middle, digits)
