"""Shrinking a failure towards the nominal scenario, while it keeps failing in the same way."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from cobot_test.analysis.causes.experiments import Experiment, still_fails
from cobot_test.analysis.causes.quantities import Departure, Quantities
from cobot_test.core.scenario import Scenario
from cobot_test.store.records import Row

# With more features than this, whole halves are reset before single ones.
FEW = 8
BISECTIONS = 5
# An edge is found once it is known to this share of its distance from the nominal value.
EDGE_TOLERANCE = 0.15


@dataclass
class ShrunkFailure:
    """What is left of a failure when all that makes no difference is nominal.

    `edges` holds, for a quantity, the values between which the failure ends on the way to nominal:
    the last that failed and the first that did not.
    """

    row: Row
    departure: Departure
    scenario: Scenario
    edges: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def mechanism(self) -> str:
        return self.row.outcome.mechanism


def shrink(
    quantities: Quantities, row: Row, likely: Sequence[Collection[str]] = ()
) -> Experiment[ShrunkFailure]:
    """`likely` lists what mattered in other failures; a right guess saves most of the runs."""
    shrinker = _Shrinker(quantities, row)
    for names in [(), *likely]:
        if (yield from shrinker.attempt(names)):
            break
    else:
        for quantity in quantities.derived:
            # Inputs that cancel out, as two waits do, can only be reset at once.
            yield from shrinker.reset(quantity.inputs)
    yield from shrinker.reset_each()
    yield from shrinker.restate()
    departure = {name: quantities.of(shrinker.scenario, name) for name in shrinker.kept}
    return ShrunkFailure(row, departure, shrinker.scenario)


def find_edges(quantities: Quantities, core: ShrunkFailure) -> Experiment[None]:
    """Moves one quantity after another as near to nominal as the failure allows."""
    for name in core.departure:
        if name in core.edges:
            continue
        quantity = quantities[name]
        tight = {**core.departure, **{n: failing for n, (failing, _) in core.edges.items()}}
        failing, passing = core.departure[name], quantity.nominal
        for _ in range(0 if quantity.choices else BISECTIONS):
            middle = (failing + passing) / 2
            middle = round(middle) if quantity.whole else middle
            near = abs(failing - passing) <= EDGE_TOLERANCE * abs(failing - quantity.nominal)
            if near or middle in (failing, passing):
                break
            scenario = quantities.build({**tight, name: middle}, core.scenario.payload)
            if (yield from still_fails(scenario, core.mechanism)):
                failing = middle
            else:
                passing = middle
        core.edges[name] = failing, passing


class _Shrinker:
    def __init__(self, quantities: Quantities, row: Row) -> None:
        self._quantities = quantities
        self._mechanism = row.outcome.mechanism
        self._values = dict(zip(quantities.names, quantities.table([row.scenario])[0], strict=True))
        self.scenario = row.scenario
        self.kept = [name for name in quantities.features if self._distance(name) > 0]

    def attempt(self, names: Collection[str]) -> Experiment[bool]:
        """Keeps only these quantities, if the failure survives that."""
        kept = [n for n in self._quantities.names if n in names and self._distance(n) > 0]
        departure = {name: self._values[name] for name in kept}
        scenario = self._quantities.build(departure, self.scenario.payload)
        if survived := (yield from still_fails(scenario, self._mechanism)):
            self.kept, self.scenario = kept, scenario
        return survived

    def reset(self, names: Collection[str]) -> Experiment[bool]:
        rest = [name for name in self.kept if name not in names]
        return len(rest) < len(self.kept) and (yield from self.attempt(rest))

    def reset_each(self) -> Experiment[None]:
        """Repeats until nothing more can go; the lab answers a repeated question for free."""
        before = math.inf
        while len(self.kept) < before:
            before = len(self.kept)
            yield from self._reset_some(sorted(self.kept, key=self._distance))

    def restate(self) -> Experiment[None]:
        """Puts a derived quantity in the place of its inputs, where it is what matters."""
        for quantity in self._quantities.derived:
            inputs = [name for name in quantity.inputs if name in self.kept]
            if len(inputs) < 2 or not self._distance(quantity.name) > 0:
                continue
            rest = [quantity.name, *(name for name in self.kept if name not in inputs)]
            # Beside the derived quantity, one or two of its inputs may matter in themselves.
            spare = inputs[1:] if len(inputs) > 2 else []
            options = [[], *([name] for name in reversed(spare))] + [spare[1:]] * (len(spare) > 2)
            for also in options:
                if (yield from self.attempt([*rest, *also])):
                    break

    def _reset_some(self, names: Sequence[str]) -> Experiment[None]:
        if len(self.kept) <= FEW or len(names) <= 2:
            for name in names:
                yield from self.reset([name])
            return
        for half in (names[: len(names) // 2], names[len(names) // 2 :]):
            if not (yield from self.reset(half)):
                yield from self._reset_some(half)

    def _distance(self, name: str) -> float:
        quantity = self._quantities[name]
        gap = abs(self._values[name] - quantity.nominal)
        return float(gap > 0) if quantity.choices else gap / quantity.scale
