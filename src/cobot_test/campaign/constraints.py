"""Constraints between features: which scenarios can exist."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cobot_test.core.features import Space
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import BadKeyError
from cobot_test.formats.expression_types import parse_expression
from cobot_test.formats.expressions import Expression, ExpressionError

MAX_CONSTRAINTS = 100
TRIES_FOR_NOMINAL = 5000


@dataclass(frozen=True)
class Constraints:
    expressions: Sequence[Expression] = ()

    @classmethod
    def parse(cls, texts: Sequence[str], space: Space) -> "Constraints":
        expressions = []
        for index, text in enumerate(texts):
            try:
                expressions.append(parse_expression(text, space))
            except ExpressionError as error:
                raise BadKeyError(("constraints", index), str(error)) from None
        return cls(tuple(expressions))

    def refusal(self, scenario: Scenario) -> Outcome | None:
        """The outcome of a scenario that is not to be run, or None.

        A constraint that cannot be computed gives an `error`. As `invalid`, the scenario would
        silently drop out of every count.
        """
        error = None
        for expression in self.expressions:
            try:
                if not expression.holds(scenario.features):
                    return Outcome(Verdict.INVALID, reason=f"constraint: {expression.text}")
            except ExpressionError as why:
                reason = f"the constraint '{expression.text}' cannot be computed: {why}"
                error = error or Outcome.error("harness", reason)
        return error

    def possible(self, scenario: Scenario) -> bool:
        """Whether no constraint rules the scenario out."""
        refusal = self.refusal(scenario)
        return refusal is None or refusal.verdict is not Verdict.INVALID

    def nominal(self, space: Space, ordinary: Scenario) -> Scenario:
        """`ordinary`, or if that cannot exist, a near one that can and keeps each `nominal`."""
        if (refusal := self.refusal(ordinary)) is None:
            return ordinary
        named = {name for expression in self.expressions for name in expression.names}
        free = Space({n: f for n, f in space.items() if n in named and f.nominal is None})
        drawn = free.sample(np.random.default_rng(0), TRIES_FOR_NOMINAL)
        changed = (ordinary.replace(scenario.features) for scenario in drawn)
        valid = [scenario for scenario in changed if self.refusal(scenario) is None]
        if not valid:
            raise BadKeyError(
                ("constraints",),
                f"the nominal scenario cannot exist ({refusal.reason}), nor can any of "
                f"{TRIES_FOR_NOMINAL:,} others that keep each feature's 'nominal'. Loosen the "
                "constraints, or give the features 'nominal' values that meet them.",
            )
        home = free.encode(ordinary)
        nearest = min(valid, key=lambda s: float(np.abs(free.encode(s) - home).sum()))
        for name in free:
            back = nearest.replace({name: ordinary.features[name]})
            nearest = back if self.refusal(back) is None else nearest
        return nearest
