"""Scenarios close to a failure.

A change that only moves the failure in time is no fix, and nor is one that knows the saved values.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import inf
from random import Random

from cobot_test.campaign.config import Campaign
from cobot_test.core.features import Feature
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import fold
from cobot_test.subjects.abilities import Timed

TIME_UNITS = frozenset({"s", "sec", "second", "seconds", "ms", "min", "minutes"})
# Shares of a range: for one feature, for all floats at once, and for those of a cause at once.
STEP, NUDGE, STRIDE = 0.01, 0.001, 0.03
MOST_NAMED = 3  # features in the name of a neighbour

Neighbours = Iterator[tuple[str, Scenario]]


def neighbours(
    campaign: Campaign, scenario: Scenario, seed: int, depends_on: Sequence[str] = ()
) -> dict[str, Scenario]:
    """Possible scenarios, each named by its change.

    At most ``check.neighbours`` move one feature, and as many again move several at once.
    """
    wanted, found = campaign.check.neighbours, dict[str, Scenario]()
    sorts = [_shifted(campaign, scenario, seed)]
    if not campaign.check.steps:
        sorts.append(_scattered(campaign, scenario, seed, depends_on))
    for sort in sorts:
        new = (pair for pair in sort if pair[1] not in (scenario, *found.values()))
        for label, moved in islice((p for p in new if campaign.limits.possible(p[1])), wanted):
            found[label] = moved
    return found


def _ranges(campaign: Campaign) -> dict[str, Feature]:
    return {n: f for n, f in campaign.features.items() if f.choices is None and f.min != f.max}


def _times(campaign: Campaign) -> Mapping[str, float]:
    """The subject's starting times, or else the features that are times, each with its step."""
    timing = campaign.subject.timing() if isinstance(campaign.subject, Timed) else {}
    ranges = _ranges(campaign).items()
    return timing or {n: _step(f, STEP) for n, f in ranges if fold(f.unit) in TIME_UNITS}


def _step(feature: Feature, share: float) -> float:
    step = share * (feature.bounds[1] - feature.bounds[0])
    return max(1, round(step)) if feature.type == "int" else step


def _shifted(campaign: Campaign, scenario: Scenario, seed: int) -> Neighbours:
    """One feature at a time, nearest first: the user's, or the times, or else every range."""
    every = {name: _step(feature, STEP) for name, feature in _ranges(campaign).items()}
    steps = list((campaign.check.steps or _times(campaign) or every).items())
    turn = seed % len(steps) if steps else 0  # with many features, each case moves in others
    for distance in range(1, campaign.check.neighbours + 1):
        for name, step in steps[turn:] + steps[:turn]:
            for sign in (-1, 1):
                yield _moved(campaign, scenario, {name: sign * distance * step})


def _scattered(
    campaign: Campaign, scenario: Scenario, seed: int, depends_on: Sequence[str]
) -> Neighbours:
    """Opposite pairs. The first nudges every float, which leaves hardly any region of failures.

    The others move further in what the cause depends on, or else in all but the times.
    """
    ranges, rng = _ranges(campaign), Random(seed)
    others = [name for name in ranges if name not in _times(campaign)]
    floats = [name for name, feature in ranges.items() if feature.type == "float"]
    deciding = [name for name in others if name in depends_on] or others
    for pair in range(campaign.check.neighbours):
        names, share = (deciding, pair * STRIDE) if pair else (floats, NUDGE)
        steps = {name: rng.choice((-1, 1)) * _step(ranges[name], share) for name in names}
        for sign in (-1, 1):
            yield _moved(campaign, scenario, {name: sign * step for name, step in steps.items()})


def _moved(campaign: Campaign, scenario: Scenario, by: Mapping[str, float]) -> tuple[str, Scenario]:
    """A feature that would leave its range stays as it is."""
    values, new = {**campaign.subject.defaults(), **scenario.features}, dict[str, Value]()
    for name, change in by.items():
        value, feature = values[name], campaign.features.get(name)
        low, high = 0.0, inf  # of a time that the campaign does not vary over a range
        if feature and (name in _ranges(campaign) or name in campaign.check.steps):
            low, high = feature.bounds
        if min(low, float(value)) <= (moved := float(value) + change) <= max(high, float(value)):
            new[name] = int(moved) if isinstance(value, int) and moved.is_integer() else moved
    label = ", ".join(f"{name} {by[name]:+.4g}" for name in islice(new, MOST_NAMED))
    more = f" and {len(new) - MOST_NAMED} more" if len(new) > MOST_NAMED else ""
    return label + more, scenario.replace(new)
