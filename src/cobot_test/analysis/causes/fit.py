"""Fits a short rule to weighted examples.

A scenario's weight is positive if the rule should cover it, and negative if it should not. A box
scores the weight inside it, less a price for each bound. A decision tree would not do: it spends
its conditions on the passes too, and knows nothing of what the experiments showed to matter.
"""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cobot_test.analysis.causes.ascent import ascend, best_condition, cost
from cobot_test.analysis.causes.quantities import Quantities, Quantity
from cobot_test.analysis.causes.rule import Box, Condition, Rule, in_rule
from cobot_test.core.arrays import Array

MAX_BOXES = 3
LOCAL_STARTS = 4
# The price of a bound, in scenarios, and its growth with the failures' weight and with doubt.
PRICE, PRICE_PER_FAILURE, PRICE_OF_DOUBT = 0.25, 0.006, 1.0
# A bound on what was not seen to matter costs double, and this much more.
UNPROVEN = 1.5
# What the subject derives is what it expects to matter, and reads best.
DISCOUNT = 0.2
# A further box must explain this share of the failures' weight, and this many scenarios.
WORTHWHILE_SHARE, WORTHWHILE = 0.015, 2.0
EARNED_SHARE = 0.025


def fit_rule(
    quantities: Quantities, table: Array, weights: Array, matters: Collection[str], doubt: float
) -> Rule:
    """Boxes are added while they pay. After each, all are fitted again to what the others leave.

    `doubt`, from 0 to 1, makes bounds dearer: among erratic outcomes, a few prove little.
    """
    table, weights = table[weights != 0], weights[weights != 0]
    total = weights[weights > 0].sum()
    price = PRICE + PRICE_PER_FAILURE * total + PRICE_OF_DOUBT * doubt
    prices = _prices(quantities, matters, price)

    def left_by(boxes: Sequence[Box]) -> Array:
        return np.where(in_rule(quantities, tuple(boxes), table), 0.0, weights)

    def score(boxes: Sequence[Box]) -> float:
        return (weights - left_by(boxes)).sum() - sum(cost(box, prices) for box in boxes)

    def adjusted(boxes: Sequence[Box], prices: Mapping[str, float]) -> list[Box]:
        boxes = list(boxes)
        for i in 2 * list(range(len(boxes))):
            rest = left_by(boxes[:i] + boxes[i + 1 :])
            boxes[i] = ascend(quantities, table[rest != 0], rest[rest != 0], prices, boxes[i])[0]
        return boxes

    rule = [fit_box(quantities, table, weights, matters, price)[0]]
    while len(rule) < MAX_BOXES and (left_by(rule) > 0).any():
        another = fit_box(quantities, table, left_by(rule), matters, price)[0]
        longer = adjusted([*rule, another], prices)
        if score(longer) - score(rule) < max(WORTHWHILE, WORTHWHILE_SHARE * total):
            break
        rule = longer
    # To name what makes no difference would mislead, so each unproven name must earn its place.
    allowed = dict(prices)
    for name in dict.fromkeys(c.name for box in reversed(rule) for c in box):
        if name not in matters:
            others = {other: price for other, price in allowed.items() if other != name}
            plainer = adjusted([tuple(c for c in box if c.name != name) for box in rule], others)
            if score(rule) - score(plainer) < EARNED_SHARE * total:
                rule, allowed = plainer, others
    return tuple(
        box for i, box in enumerate(rule) if not i or score(rule[:i]) < score(rule[: i + 1])
    )


def fit_box(
    quantities: Quantities,
    table: Array,
    weights: Array,
    matters: Collection[str],
    price: float = PRICE,
) -> tuple[Box, float]:
    """The best box that coordinate ascent reaches from a few starts, and its score."""
    table, weights = table[weights != 0], weights[weights != 0]
    failures = table[weights > 0]
    if not len(failures):
        return (), -math.inf
    prices = _prices(quantities, matters, price)
    likely = {*matters, *(q.name for q in quantities.derived if not q.guessed)}
    starts = [
        _around(quantities, failures, names, trim)
        for names, trim in ((matters, 0), (likely, 0), (likely, 20), (quantities.names, 0))
    ]
    # Failures may lie in several places, so some starts are around only a few of them.
    for centre in failures[:: math.ceil(len(failures) / LOCAL_STARTS)] if likely else ():
        columns = [quantities.names.index(name) for name in likely]
        gaps = np.nan_to_num(np.abs(failures - centre) / quantities.scales)[:, columns].max(axis=1)
        starts.append(_around(quantities, failures[np.argsort(gaps, kind="stable")[:5]], likely, 0))
    # The best single conditions, judged as if failures and passes were equally common.
    even = np.where(
        weights > 0, weights * -weights.clip(max=0).sum() / weights.clip(0).sum(), weights
    )
    singles = [
        (float(even[condition.holds(values)].sum()), (condition,))
        for name, values in zip(quantities.names, table.T, strict=True)
        if (condition := best_condition(quantities[name], values, even, prices[name]))
    ]
    starts += [box for _, box in sorted(singles, key=lambda single: -single[0])[:3]]
    fits = [ascend(quantities, table, weights, prices, start) for start in dict.fromkeys(starts)]
    return max(fits, key=lambda fit: fit[1])


def _prices(quantities: Quantities, matters: Collection[str], price: float) -> dict[str, float]:
    return {name: price + _surcharge(quantities[name], matters, price) for name in quantities.names}


def _surcharge(quantity: Quantity, matters: Collection[str], price: float) -> float:
    if quantity.inputs and not quantity.guessed:
        return -DISCOUNT * price
    # Where all shrank to the nominal scenario, no feature was shown to make no difference.
    if not matters:
        return UNPROVEN / 2
    return 0.0 if quantity.name in matters else UNPROVEN + price


def _around(quantities: Quantities, failures: Array, names: Collection[str], trim: int) -> Box:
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
