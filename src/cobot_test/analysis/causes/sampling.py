"""Random scenarios inside a rule, and just outside it."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import Box, Condition, Rule, in_box, in_rule
from cobot_test.core.scenario import Scenario

# How often a scenario is drawn to meet a derived condition: at once, per scenario, and in all.
BATCH, TRIES, MAX_TRIES = 16, 400, 6000
# How far beyond a bound a near miss lies at most, as a share of the quantity's range.
NEAR = 0.12


def inside(
    quantities: Quantities, rule: Rule, count: int, rng: np.random.Generator
) -> list[Scenario]:
    """Uniformly random scenarios for which the rule holds; fewer if they are too rare to find."""
    # With several boxes, more are drawn: their volumes must be known, and some draws are dropped.
    each = count if len(rule) == 1 else max(2 * count, 30)
    pools, volumes = zip(*(_in_box(quantities, box, each, rng) for box in rule), strict=True)
    found: list[Scenario] = []
    while len(found) < count and sum(volumes):
        source = rng.choice(len(rule), p=np.divide(volumes, sum(volumes)))
        if not pools[source]:
            break
        scenario = pools[source].pop()
        # Where boxes overlap only the first may supply a scenario, or overlaps would count twice.
        if not in_rule(quantities, rule[:source], quantities.table([scenario]))[0]:
            found.append(scenario)
    return found


def near_misses(
    quantities: Quantities, rule: Rule, count: int, rng: np.random.Generator
) -> list[Scenario]:
    """Scenarios that break one bound of the rule each: they show if it is needed, and where."""
    misses = [(box, c, side) for box in rule for c in box for side in _sides(c)]
    found: list[Scenario] = []
    order = rng.permutation(len(misses))
    for turn in range(count if misses else 0):
        box, condition, side = misses[order[turn % len(misses)]]
        reach = math.inf if rng.random() < 0.25 else NEAR * rng.choice([0.5, 1.0, 2.0])
        beyond = _beyond(quantities, condition, side, reach)
        found += inside(quantities, (tuple(beyond if c is condition else c for c in box),), 1, rng)
    return found


def share_of_space(quantities: Quantities, rule: Rule, rng: np.random.Generator) -> float:
    """The probability that the rule holds for a uniformly random scenario."""
    share = 0.0
    for index, box in enumerate(rule):
        drawn, volume = _in_box(quantities, box, 300, rng)
        if drawn:
            first = ~in_rule(quantities, rule[:index], quantities.table(drawn))
            share += volume * float(first.mean())
    return share


def _in_box(
    quantities: Quantities, box: Box, count: int, rng: np.random.Generator
) -> tuple[list[Scenario], float]:
    """Scenarios in a box, and its share of the space.

    Conditions on derived quantities and sums are met by drawing again. Those with no input in
    common are met one by one, since waiting for two rare events at once would take too long.
    """
    volume = _volume(quantities, box)
    scenarios = [_draw(quantities, box, rng) for _ in range(count if volume else 0)]
    for inputs, conditions in _independent_parts(quantities, box) if scenarios else ():
        met: list[Scenario] = []
        tries = 0
        while len(met) < count and tries < min(TRIES * count, MAX_TRIES):
            drawn = [_draw(quantities, box, rng) for _ in range(BATCH)]
            met += itertools.compress(
                drawn, in_box(quantities, conditions, quantities.table(drawn))
            )
            tries += BATCH
        volume *= len(met) / tries
        scenarios = [
            scenario.replace({name: part.features[name] for name in inputs})
            for scenario, part in zip(scenarios, met, strict=False)
        ]
    return scenarios, volume


def _independent_parts(quantities: Quantities, box: Box) -> list[tuple[set[str], Box]]:
    parts: list[tuple[set[str], Box]] = []
    for condition in box:
        if condition.terms or quantities[condition.name].inputs:
            inputs = {n for name in condition.names for n in quantities[name].inputs or [name]}
            conditions: Box = (condition,)
            for part in [part for part in parts if part[0] & inputs]:
                parts.remove(part)
                inputs, conditions = inputs | part[0], part[1] + conditions
            parts.append((inputs, conditions))
    return parts


def _sides(condition: Condition) -> Iterator[int]:
    if condition.allowed is not None or math.isfinite(condition.low):
        yield -1
    if math.isfinite(condition.high):
        yield 1


def _beyond(quantities: Quantities, condition: Condition, side: int, reach: float) -> Condition:
    quantity = quantities[condition.name]
    if condition.allowed is not None:
        others = (i for i in range(len(quantity.choices or ())) if i not in condition.allowed)
        return replace(condition, allowed=tuple(others))
    width = reach * min(quantity.scale, 4 * (condition.high - condition.low) or quantity.scale)
    step = float(quantity.whole)
    if side < 0:
        return replace(condition, low=condition.low - step - width, high=condition.low - step)
    return replace(condition, low=condition.high + step, high=condition.high + step + width)


def _span(quantities: Quantities, condition: Condition) -> tuple[float, float]:
    """The part of the unit interval in which a numeric feature meets a condition."""
    feature = quantities.space[condition.name]
    least, most = feature.bounds
    low, high = max(condition.low, least), min(condition.high, most)
    if feature.levels is None:
        return (low - least) / (most - least), (high - least) / (most - least)
    first, last = math.ceil(low) - least, math.floor(high) - least
    return first / feature.levels, (last + 1) / feature.levels


def _volume(quantities: Quantities, box: Box) -> float:
    """The share of the space that the box's conditions on features leave."""
    volume = 1.0
    for condition in box:
        if condition.allowed is not None:
            volume *= len(condition.allowed) / len(quantities[condition.name].choices or ())
        elif condition.name in quantities.space and not condition.terms:
            low, high = _span(quantities, condition)
            volume *= max(high - low, 0.0)
    return volume


def _draw(quantities: Quantities, box: Box, rng: np.random.Generator) -> Scenario:
    point = dict(zip(quantities.space, rng.random(len(quantities.space)).tolist(), strict=True))
    for condition in box:
        name = condition.name
        if condition.allowed is not None:
            index = condition.allowed[int(point[name] * len(condition.allowed))]
            point[name] = (index + 0.5) / len(quantities[name].choices or ())
        elif name in point and not condition.terms:
            low, high = _span(quantities, condition)
            point[name] = low + point[name] * (high - low)
    return quantities.space.decode(point.values())
