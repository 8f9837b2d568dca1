"""Fitting a short rule to weighted evidence.

A scenario's weight is positive if the rule should cover it, and negative if it should not. A box
scores the weight inside it, less a price for each bound. A decision tree would not do: it spends
its conditions on the passes too, and knows nothing of what the experiments showed to matter.
"""

import math
from collections.abc import Collection

import numpy as np

from cobot_test.analysis.causes.quantities import Floats, Quantities, Quantity
from cobot_test.analysis.causes.rule import Box, Condition, Mask, Rule, in_box

MAX_BOXES = 3
SWEEPS = 6
# The price of a bound, in scenarios, and its growth with the weight of the failures.
PRICE, PRICE_PER_FAILURE = 0.25, 0.012
# Bounds on what was not seen to matter, and on what the subject derives, cost this much more.
UNPROVEN, DERIVED = 4.0, 1.2
# A further box must explain this share of the failures' weight, and this many scenarios.
WORTHWHILE_SHARE, WORTHWHILE = 0.08, 2.5


def fit_rule(
    quantities: Quantities, table: Floats, weights: Floats, matters: Collection[str]
) -> Rule:
    total = weights[weights > 0].sum()
    price = PRICE + PRICE_PER_FAILURE * total
    boxes: list[Box] = []
    while len(boxes) < MAX_BOXES:
        box, score = fit_box(quantities, table, weights, matters, price)
        if boxes and score < max(WORTHWHILE, WORTHWHILE_SHARE * total):
            break
        boxes.append(box)
        weights = np.where(in_box(quantities, box, table), 0.0, weights)
    return tuple(boxes)


def fit_box(
    quantities: Quantities,
    table: Floats,
    weights: Floats,
    matters: Collection[str],
    price: float = PRICE,
) -> tuple[Box, float]:
    """The best box that coordinate ascent reaches from a few starts, and its score."""
    table, weights = table[weights != 0], weights[weights != 0]
    if not (weights > 0).any():
        return (), -math.inf
    prices = {name: price * _surcharge(quantities[name], matters) for name in quantities.names}
    named = [q.name for q in quantities.derived if not q.guessed]
    starts = [(matters, 0), ({*matters, *named}, 0), ({*matters, *named}, 20), ((), 0)]
    starts.append((quantities.names, 0))
    fits = [
        _ascend(quantities, table, weights, prices, _around(quantities, table[weights > 0], *start))
        for start in starts
    ]
    return max(fits, key=lambda fit: fit[1])


def _surcharge(quantity: Quantity, matters: Collection[str]) -> float:
    if quantity.name in matters:
        return 1.0
    return DERIVED if quantity.inputs and not quantity.guessed else UNPROVEN


def _around(quantities: Quantities, failures: Floats, names: Collection[str], trim: int) -> Box:
    """The box around the failures, without `trim` per cent at either end."""
    conditions = []
    for name, values in zip(quantities.names, failures.T, strict=True):
        if name in names and not np.isnan(values).all():
            if quantities[name].choices:
                conditions.append(Condition(name, allowed=tuple(map(int, np.unique(values)))))
            else:
                ends = np.nanpercentile(values, [trim, 100 - trim], method="nearest")
                conditions.append(Condition(name, *ends))
    return tuple(conditions)


def _ascend(
    quantities: Quantities, table: Floats, weights: Floats, prices: dict[str, float], start: Box
) -> tuple[Box, float]:
    columns = dict(zip(quantities.names, table.T, strict=True))
    box = {condition.name: condition for condition in start}
    outside: dict[str, Mask] = {name: ~c.holds(columns[name]) for name, c in box.items()}
    broken = sum(outside.values(), np.zeros(len(table), dtype=int))
    for sweep in range(SWEEPS):
        before = dict(box)
        # Dear bounds get the first chance to go, and cheap ones the first chance to come.
        sign = -1 if start and sweep == 0 else 1
        for name in sorted(columns, key=lambda name: sign * prices[name]):
            box.pop(name, None)
            broken -= outside.pop(name, 0)
            rest = broken == 0
            best = _best_choices if quantities[name].choices else _best_interval
            if condition := best(
                quantities[name], columns[name][rest], weights[rest], prices[name]
            ):
                box[name], outside[name] = condition, ~condition.holds(columns[name])
                broken += outside[name]
        if box == before:
            break
    cost = sum(
        prices[name] * max(1, math.isfinite(c.low) + math.isfinite(c.high))
        for name, c in box.items()
    )
    ordered = tuple(box[name] for name in quantities.names if name in box)
    return ordered, float(weights[broken == 0].sum() - cost)


def _best_choices(
    quantity: Quantity, values: Floats, weights: Floats, price: float
) -> Condition | None:
    sums = np.bincount(values.astype(int), weights, len(quantity.choices or ()))
    allowed = tuple(map(int, np.flatnonzero(sums >= 0)))  # an untried choice stays, to be tried
    if not (sums > 0).any() or -sums[sums < 0].sum() <= price:
        return None
    return Condition(quantity.name, allowed=allowed)


def _best_interval(
    quantity: Quantity, values: Floats, weights: Floats, price: float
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
    return Condition(quantity.name, low, high)


def roundest(low: float, high: float, slack: float = 0.0) -> float:
    """The number with the fewest digits near the middle of a gap."""
    middle, reach = float(low + high) / 2, 0.3 * (high - low) + slack
    digits = -math.ceil(math.log10(max(abs(middle), reach))) - 1
    while abs(round(middle, digits) - middle) > reach:
        digits += 1
    return round(middle, digits)
