"""What a cause can be stated in: the features that vary, and quantities derived from them."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario, Value

Derived = Callable[[Scenario], Mapping[str, float]]
Phrases = Mapping[str, tuple[str, str]]
# A scenario, told by the quantities in which it departs from the nominal one.
Departure = dict[str, float]

MAX_DIFFERENCES = 6
SURVEY = 200
SWEEP = 17
PAYLOAD = "payload"


@dataclass(frozen=True)
class Quantity:
    """A number that a scenario has. That of a choice is its index.

    Attributes:
        scale: a large change; distances are in this unit.
        inputs: for a derived quantity, the features on which it depends.
        guessed: a difference of two features, which the subject did not name itself.
    """

    name: str
    words: str
    unit: str
    scale: float
    nominal: float
    whole: bool = False
    choices: tuple[Value, ...] | None = None
    inputs: tuple[str, ...] = ()
    guessed: bool = False


class Quantities:
    """Reads quantities from scenarios, and builds scenarios that have given quantities.

    Given `carriers`, scenarios with payloads, the derived quantities are those that vary among
    them. Those can be read, but no scenario can be built to have them.
    """

    def __init__(
        self,
        space: Space,
        nominal: Scenario,
        derived: Derived | None = None,
        phrases: Phrases | None = None,
        carriers: Sequence[Scenario] = (),
    ) -> None:
        self.space, self.nominal = space, nominal
        self.features = [name for name, f in space.items() if f.bounds[0] < f.bounds[1]]
        guessed = derived is None or not derived(carriers[0] if carriers else nominal)
        self._derived = derived if derived and not guessed else _differences(space, self.features)
        self._all: dict[str, Quantity] = {}
        for name in self.features:
            feature = space[name]
            words, unit = (phrases or {}).get(name, (name, ""))
            low, high = feature.bounds
            self._all[name] = Quantity(
                name,
                words,
                feature.unit or unit,
                high - low,
                self.of(nominal, name),
                feature.type == "int",
                feature.choices,
            )
        if carriers and not guessed:
            self._add_carried(phrases or {}, carriers)
        else:
            self._add_derived(phrases or {}, guessed)
        self.names = list(self._all)
        self.derived = [q for q in self._all.values() if q.inputs]
        self.scales = np.array([q.scale for q in self._all.values()])

    def __getitem__(self, name: str) -> Quantity:
        return self._all[name]

    def of(self, scenario: Scenario, name: str) -> float:
        if name not in self.space:
            return _number(self._derived(scenario).get(name))
        choices, value = self.space[name].choices, scenario.features[name]
        return float(value if choices is None else choices.index(value))

    def changed_in(self, scenario: Scenario) -> dict[str, Value]:
        """The features in which a scenario differs from the nominal one, with their values."""
        values, nominal = scenario.features, self.nominal.features
        return {name: values[name] for name in self.features if values[name] != nominal[name]}

    def table(self, scenarios: Iterable[Scenario]) -> Array:
        """One row per scenario, in the order of `names`. NaN marks what a scenario lacks."""
        rows = []
        for scenario in scenarios:
            derived = self._derived(scenario)
            rows.append(
                [self.of(scenario, name) for name in self.features]
                + [_number(derived.get(q.name)) for q in self.derived]
            )
        return np.array(rows, dtype=float).reshape(len(rows), len(self.names))

    def value(self, name: str, number: float) -> Value:
        """The feature's value that is nearest to a number."""
        feature = self.space[name]
        number = min(max(number, feature.bounds[0]), feature.bounds[1])
        if feature.choices is not None:
            return feature.choices[round(number)]
        return round(number) if feature.type == "int" else float(number)

    def build(self, departure: Departure, payload: object = None) -> Scenario:
        """The nominal scenario, with the given features, and others moved to give the derived."""
        given = {name: self.value(name, x) for name, x in departure.items() if name in self.space}
        scenario = Scenario({**self.nominal.features, **given}, payload)
        for quantity in self.derived:
            if quantity.name in departure:
                free = [n for n in quantity.inputs if n not in given and not self[n].choices]
                scenario = self._solve(scenario, quantity, departure[quantity.name], free)
        return scenario

    def _solve(
        self, scenario: Scenario, quantity: Quantity, target: float, free: Sequence[str]
    ) -> Scenario:
        def miss(candidate: Scenario) -> float:
            gap = abs(self.of(candidate, quantity.name) - target)
            return math.inf if math.isnan(gap) else gap

        # Like features move together first, so that a change of brightness is none of colour.
        alike = len({self.space[name].bounds for name in free}) == 1 and len(free) > 1
        levers = [list(free)] * alike + [[name] for name in free]
        for _ in levers:
            moved = []
            for lever in levers:
                moved.append(self._sweep(scenario, lever, miss))
                if miss(moved[-1]) <= 0.01 * quantity.scale:
                    return moved[-1]
            scenario = min([scenario, *moved], key=miss)
        return scenario

    def _sweep(
        self, scenario: Scenario, lever: Sequence[str], miss: Callable[[Scenario], float]
    ) -> Scenario:
        def at(number: float) -> Scenario:
            return scenario.replace({name: self.value(name, number) for name in lever})

        low, high = self.space[lever[0]].bounds
        for _ in range(2):
            grid, step = np.linspace(low, high, SWEEP, retstep=True)
            best = min(grid, key=lambda number: miss(at(number)))
            low, high = best - step, best + step
        return at(best)

    def _add_carried(self, phrases: Phrases, carriers: Sequence[Scenario]) -> None:
        found = [self._derived(scenario) for scenario in carriers]
        for name in dict.fromkeys(name for derived in found for name in derived):
            numbers = np.array([_number(derived.get(name)) for derived in found])
            values = numbers[~np.isnan(numbers)]
            if name not in self.space and len(values) and (scale := float(np.ptp(values))):
                words, unit = phrases.get(name, (name, ""))
                whole = bool((values % 1 == 0).all())
                middle = float(np.median(values))
                self._all[name] = Quantity(
                    name, words, unit, scale, middle, whole, inputs=(PAYLOAD,)
                )

    def _add_derived(self, phrases: Phrases, guessed: bool) -> None:
        survey = self.space.sample(np.random.default_rng(0), SURVEY)
        for name in self._derived(self.nominal):
            nominal = self.of(self.nominal, name)
            values = np.array([self.of(scenario, name) for scenario in survey])
            if name in self.space or math.isnan(nominal) or np.isnan(values).all():
                continue
            effects = {
                feature: np.nansum(
                    [
                        abs(self.of(s.replace({feature: other.features[feature]}), name) - value)
                        for s, other, value in zip(survey[:20], survey[20:], values, strict=False)
                    ]
                )
                for feature in self.features
            }
            inputs = sorted((f for f in effects if effects[f] > 0), key=lambda f: -effects[f])
            scale = float(np.ptp(np.nanpercentile(values, [2, 98])))
            if inputs and scale > 0:
                words, unit = phrases.get(name, (name, self[inputs[0]].unit if guessed else ""))
                self._all[name] = Quantity(
                    name, words, unit, scale, nominal, inputs=tuple(inputs), guessed=guessed
                )


def _differences(space: Space, names: Sequence[str]) -> Derived:
    """Two features of one unit often matter only by their difference, as two times do."""
    pairs = [
        (a, b)
        for a, b in itertools.combinations([n for n in names if space[n].choices is None], 2)
        if space[a].unit and space[a].unit == space[b].unit
    ]
    if len(pairs) > MAX_DIFFERENCES:
        pairs = []
    return lambda s: {f"{a} − {b}": float(s.features[a]) - float(s.features[b]) for a, b in pairs}


def _number(value: float | None) -> float:
    return float(value) if value is not None and math.isfinite(value) else math.nan
