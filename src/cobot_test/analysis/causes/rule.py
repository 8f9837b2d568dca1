"""A rule: conditions on quantities, as a test and in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.analysis.causes.quantities import Floats, Quantities, Quantity

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Condition:
    """A closed interval of a quantity or, for a choice, the indices that are `allowed`."""

    name: str
    low: float = -math.inf
    high: float = math.inf
    allowed: tuple[int, ...] | None = None

    def holds(self, values: Floats) -> Mask:
        if self.allowed is not None:
            return np.isin(values, self.allowed)
        return (values >= self.low) & (values <= self.high)


# All of a box's conditions must hold, and any one of a rule's boxes.
Box = tuple[Condition, ...]
Rule = tuple[Box, ...]


def in_box(quantities: Quantities, box: Box, table: Floats) -> Mask:
    mask = np.ones(len(table), dtype=bool)
    for condition in box:
        mask &= condition.holds(table[:, quantities.names.index(condition.name)])
    return mask


def in_rule(quantities: Quantities, rule: Rule, table: Floats) -> Mask:
    mask = np.zeros(len(table), dtype=bool)
    for box in rule:
        mask |= in_box(quantities, box, table)
    return mask


def rule_in_words(quantities: Quantities, rule: Rule) -> str:
    def all_of(conditions: Sequence[Condition]) -> str:
        return " and ".join(_in_words(quantities[c.name], c) for c in conditions)

    common = [c for c in rule[0] if all(c in box for box in rule)]
    rests = [[c for c in box if c not in common] for box in rule]
    if not all(rests):
        return all_of(common) or "any scenario"
    either = ", or ".join(map(all_of, rests))
    return f"{all_of(common)} and either {either}" if common else either


def _in_words(quantity: Quantity, condition: Condition) -> str:
    if condition.allowed is not None and quantity.choices is not None:
        choices = [str(quantity.choices[index]) for index in condition.allowed]
        listed = choices[0] if len(choices) == 1 else f"one of {', '.join(choices)}"
        return f"{quantity.words} is {listed}"
    low, high = f"{condition.low + 0.0:.12g}", f"{condition.high + 0.0:.12g}"
    if condition.low == condition.high:
        bounds = low
    elif condition.low == -math.inf:
        bounds = f"{'at most' if quantity.whole else 'below'} {high}"
    elif condition.high == math.inf:
        bounds = f"{'at least' if quantity.whole else 'above'} {low}"
    else:
        bounds = f"between {low} and {high}"
    return f"{quantity.words} is {bounds} {quantity.unit}".rstrip()
