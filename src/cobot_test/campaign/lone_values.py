"""Values that a constraint allows only on their own, as 0 in ``delay == 0 or delay >= 1``.

A real number that is drawn at random never hits one, so part of the space would go untested.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from cobot_test.campaign.config import Campaign
from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario, Value
from cobot_test.formats.expressions import Expression, ExpressionError

# Each value is tried beside this many draws of the other features.
DRAWS = 20
MAX_NUMBERS = 12
MAX_FEATURES = 10
STEP = 1e-7  # of a feature's range


def undrawn_warnings(campaign: Campaign, tested: Sequence[Scenario]) -> list[str]:
    """A warning for each such value that no test had."""
    warnings: dict[tuple[str, str, Value], None] = {}
    for expression in campaign.limits.expressions:
        drawn = campaign.space.sample(np.random.default_rng(0), DRAWS)
        real = [name for name in expression.names if campaign.space[name].levels is None]
        for name, scenario in product(real[:MAX_FEATURES], drawn):
            for value in _lone(expression, name, campaign.space, scenario.features):
                warnings[expression.text, name, value] = None
    return [
        f"No test had {name} = {value if isinstance(value, str) else format(value, 'g')}. The "
        f"constraint '{text}' allows that value only on its own, and a real number is not drawn "
        "exactly. List such scenarios, or make the case a choice."
        for text, name, value in warnings
        if not any(s.features[name] == s.features.get(str(value), value) for s in tested)
    ]


def _lone(
    expression: Expression, name: str, space: Space, values: Mapping[str, Value]
) -> Iterator[Value]:
    """Text stands for the value of the feature of that name."""

    def allowed(value: Value) -> bool:
        try:
            return space[name].holds(value) and expression.holds({**values, name: value})
        except ExpressionError:
            return False

    low, high = space[name].bounds
    step = STEP * (high - low)
    others = [other for other in expression.names[:MAX_FEATURES] if other != name]
    tried: dict[Value, Value] = {number: number for number in (low, high, *_numbers(expression))}
    tried |= {values[n] if space[n].levels else n: values[n] for n in others}
    for label, value in tried.items():
        if isinstance(value, str) or not step or not allowed(value):
            continue
        if not allowed(value - step) and not allowed(value + step):
            yield label


def _numbers(expression: Expression) -> list[float]:
    """Those that are written, and what a change of unit or sign makes of them."""
    constants = (node.value for node in ast.walk(expression.tree) if isinstance(node, ast.Constant))
    written = list(dict.fromkeys(c for c in constants if isinstance(c, int | float)))[:MAX_NUMBERS]
    scaled = [a / b for a, b in product(written, [1.0, *written[:3]]) if b]
    return [number + 0.0 for value in (0.0, *scaled) for number in (value, -value)]
