"""Scenarios close to a failure. A change that only moves the failure a little is no fix."""

from collections.abc import Iterator, Mapping
from math import inf

from cobot_test.campaign.config import Campaign
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import fold
from cobot_test.subjects.abilities import Timed

TIME_UNITS = frozenset({"s", "sec", "second", "seconds", "ms", "min", "minutes"})
STEP = 0.01  # of a float's range


def neighbours(campaign: Campaign, scenario: Scenario, seed: int) -> dict[str, Scenario]:
    """At most ``check.neighbours`` possible scenarios, nearest first, each named by its change."""
    wanted = campaign.check.neighbours
    steps = list(_steps(campaign).items())
    turn = seed % len(steps) if steps else 0  # with many features, each case moves in others
    found: dict[str, Scenario] = {}
    for distance in range(1, wanted + 1):
        for name, step in steps[turn:] + steps[:turn]:
            for label, moved in _moves(campaign, scenario, name, distance * step):
                if moved != scenario and campaign.limits.possible(moved):
                    found[label] = moved
                if len(found) == wanted:
                    return found
    return found


def _steps(campaign: Campaign) -> Mapping[str, float]:
    """The user's steps, or the subject's, or those of times, or else those of every range."""
    timing = campaign.subject.timing() if isinstance(campaign.subject, Timed) else {}
    if given := campaign.check.steps or timing:
        return given
    ranges = {n: f for n, f in campaign.features.items() if f.choices is None and f.min != f.max}
    times = {name: feature for name, feature in ranges.items() if fold(feature.unit) in TIME_UNITS}
    steps = {}
    for name, feature in (times or ranges).items():
        step = STEP * (feature.bounds[1] - feature.bounds[0])
        steps[name] = max(1, round(step)) if feature.type == "int" else step
    return steps


def _moves(
    campaign: Campaign, scenario: Scenario, name: str, by: float
) -> Iterator[tuple[str, Scenario]]:
    value = {**campaign.subject.defaults(), **scenario.features}[name]
    feature = campaign.features.get(name)
    low, high = 0.0, inf  # of a time that the campaign does not vary over a range
    if feature and feature.choices is None and (feature.min != feature.max or campaign.check.steps):
        low, high = feature.bounds
    for change in (-by, by):
        moved = float(value) + change
        if min(low, float(value)) <= moved <= max(high, float(value)):
            whole = isinstance(value, int) and moved.is_integer()
            yield f"{name} {change:+.4g}", scenario.replace({name: int(moved) if whole else moved})
