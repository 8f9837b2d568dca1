"""Two experiments that tell whether two shrunk failures have one cause."""

import math

from cobot_test.analysis.causes.experiments import Experiment, still_fails, together
from cobot_test.analysis.causes.quantities import Departure, Quantities
from cobot_test.analysis.causes.shrink import ShrunkFailure, find_edges

# Failures nearer than this, as a share of each range, count as one place.
STEP = 0.06
MAX_STEPS = 3
# Noise may have misplaced an edge, so a weakened quantity stays this share of its range short.
SHORT = 0.05


def separation(quantities: Quantities, a: ShrunkFailure, b: ShrunkFailure) -> float:
    """The largest difference in any number that matters to either, as a share of its range."""
    gaps = [
        abs(quantities.of(a.scenario, name) - quantities.of(b.scenario, name))
        / quantities[name].scale
        for name in {*a.departure, *b.departure}
        if not quantities[name].choices
    ]
    return max((gap for gap in gaps if not math.isnan(gap)), default=0.0)


def connected(quantities: Quantities, a: ShrunkFailure, b: ShrunkFailure) -> Experiment[bool]:
    """Whether the same things matter to both, and the straight way between them keeps failing."""
    if set(a.departure) != set(b.departure):
        return False
    steps = min(int(separation(quantities, a, b) / STEP), MAX_STEPS)
    for share in [(), (0.5,), (0.35, 0.65), (0.5, 0.25, 0.75)][steps]:
        between = {
            name: x if quantities[name].choices else x + share * (b.departure[name] - x)
            for name, x in a.departure.items()
        }
        if not (yield from _fails(quantities, between, a)):
            # With different choices, the way may lie under the other one.
            choices = {n: x for n, x in b.departure.items() if quantities[n].choices}
            if not (yield from _fails(quantities, {**between, **choices}, a)):
                return False
    return True


def add_up(quantities: Quantities, a: ShrunkFailure, b: ShrunkFailure) -> Experiment[bool]:
    """Whether too little of one failure and too little of the other still make a failure.

    Speed and darkness that each eat into one braking distance do. Two separate faults do not.
    """
    shared = [name for name in a.departure if name in b.departure]
    for name in shared:
        nominal = quantities[name].nominal
        opposed = (a.departure[name] - nominal) * (b.departure[name] - nominal) < 0
        if opposed and not quantities[name].choices:
            return False
    if not a.departure or not b.departure:
        return False
    yield from together([find_edges(quantities, a), find_edges(quantities, b)])
    both = {
        name: max((a, b), key=lambda core: _reach(quantities, core, name)).edges[name][0]
        for name in {**a.departure, **b.departure}
    }
    for core, other in ((a, b), (b, a)):
        name = max(
            core.departure,
            key=lambda n: (
                not quantities[n].choices,
                _reach(quantities, core, n) - _reach(quantities, other, n),
            ),
        )
        quantity = quantities[name]
        edge = core.edges[name][1] - quantity.nominal
        short = math.copysign(max(abs(edge) - SHORT * quantity.scale, 0.7 * abs(edge)), edge)
        if abs(short) < abs(both[name] - quantity.nominal):
            both[name] = quantity.nominal + short
    return (yield from _fails(quantities, both, a))


def _reach(quantities: Quantities, core: ShrunkFailure, name: str) -> float:
    """How far from nominal a quantity must be for this failure."""
    if name not in core.edges:
        return -1e-9
    return abs(core.edges[name][0] - quantities[name].nominal) / quantities[name].scale


def _fails(quantities: Quantities, departure: Departure, like: ShrunkFailure) -> Experiment[bool]:
    return still_fails(quantities.build(departure, like.scenario.payload), like.mechanism)
