"""A rule is a set of conditions on quantities. It can be evaluated, and put into words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.core.arrays import Array

Mask = NDArray[np.bool_]


class Term(NamedTuple):
    """`factor` × the quantity; with a `power` of -1, `factor` / the quantity."""

    name: str
    factor: float = 1.0
    power: int = 1

    def of(self, quantities: Quantities, table: Array) -> Array:
        with np.errstate(divide="ignore"):
            return self.factor * table[:, quantities.names.index(self.name)] ** float(self.power)

    def added(self, words: str) -> str:
        """As it is written after another term."""
        size = f"{abs(self.factor):g} {'×' if self.power > 0 else '/'} "
        return f" {'+' if self.factor > 0 else '−'} {'' if size == '1 × ' else size}{words}"


@dataclass(frozen=True)
class Condition:
    """A closed interval of a quantity or, for a choice, the indices that are `allowed`.

    With `terms`, the interval is of their sum, and `name` is that of the first.
    """

    name: str
    low: float = -math.inf
    high: float = math.inf
    allowed: tuple[int, ...] | None = None
    terms: tuple[Term, ...] = ()

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.terms] or [self.name]

    def holds(self, values: Array) -> Mask:
        if self.allowed is not None:
            return np.isin(values, self.allowed)
        return (values >= self.low) & (values <= self.high)


# All of a box's conditions must hold, and any one of a rule's boxes.
Box = tuple[Condition, ...]
Rule = tuple[Box, ...]


def in_box(quantities: Quantities, box: Box, table: Array) -> Mask:
    mask = np.ones(len(table), dtype=bool)
    for condition in box:
        terms = condition.terms or (Term(condition.name),)
        mask &= condition.holds(np.sum([term.of(quantities, table) for term in terms], axis=0))
    return mask


def in_rule(quantities: Quantities, rule: Rule, table: Array) -> Mask:
    mask = np.zeros(len(table), dtype=bool)
    for box in rule:
        mask |= in_box(quantities, box, table)
    return mask


def rule_in_words(quantities: Quantities, rule: Rule) -> str:
    def all_of(conditions: Sequence[Condition]) -> str:
        words = []
        for before, condition in zip([None, *conditions], conditions, strict=False):
            again = before is not None and before.name == condition.name
            subject = "" if again else f"{quantities[condition.name].words} is "
            words.append(subject + _in_words(quantities, condition))
        return " and ".join(words)

    common = [c for c in rule[0] if all(c in box for box in rule)]
    rests = [[c for c in box if c not in common] for box in rule]
    if not all(rests):
        return all_of(common) or "any scenario"
    either = ", or ".join(map(all_of, rests))
    return f"{all_of(common)} and either {either}" if common else either


def _in_words(quantities: Quantities, condition: Condition) -> str:
    quantity = quantities[condition.name]
    if condition.allowed is not None and quantity.choices is not None:
        choices = [str(quantity.choices[index]) for index in condition.allowed]
        return choices[0] if len(choices) == 1 else f"one of {', '.join(choices)}"
    low, high = f"{condition.low + 0.0:.12g}", f"{condition.high + 0.0:.12g}"
    if condition.terms:  # it has one bound, and reads best with the other terms on that side
        moved = "".join(
            term._replace(factor=-term.factor).added(quantities[term.name].words)
            for term in condition.terms[1:]
        )
        bounds = f"below ({high}{moved})" if condition.low == -math.inf else f"above ({low}{moved})"
    elif condition.low == condition.high:
        bounds = low
    elif condition.low == -math.inf:
        bounds = f"{'at most' if quantity.whole else 'below'} {high}"
    elif condition.high == math.inf:
        bounds = f"{'at least' if quantity.whole else 'above'} {low}"
    else:
        bounds = f"between {low} and {high}"
    return f"{bounds} {quantity.unit}".rstrip()
