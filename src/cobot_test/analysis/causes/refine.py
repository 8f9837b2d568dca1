"""Improving the groups' rules by trying them, and regrouping by what the rules show."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cobot_test.analysis.causes import sampling
from cobot_test.analysis.causes.experiments import Experiment, fails_by
from cobot_test.analysis.causes.fit import fit_box, fit_rule
from cobot_test.analysis.causes.groups import Group, Grouping
from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import Box, Condition, Mask, Rule, in_box, in_rule
from cobot_test.analysis.causes.tradeoffs import slant_rule
from cobot_test.core.arrays import Array

# What it costs a rule to cover a pass, and a failure of another mechanism; a hit earns 1.
# To leave out a failure is the worse mistake.
PASS_COST, OTHER_MECHANISM_COST = 0.9, 0.6
# The failures that a rule is to explain weigh at least this much, however few they are.
FOUND_WEIGHT = 4.0
RECENT = 24
# A rule takes over a group if it covers this share of the group's failures, counting those
# on its fringe, which is a share of each range.
COVERED, FRINGE = 0.75, 0.03
# Shares of the scenarios within a rule that fail as it says.
CRISP, SOUND, WEAK = 0.85, 0.6, 0.25


def refit(grouping: Grouping) -> None:
    owners = grouping.owners()
    for index, group in enumerate(grouping.groups):
        weights = _weights(grouping, owners == index)
        doubt = 1 - group.hit_rate if group.hits else 0.0
        rule = fit_rule(grouping.quantities, grouping.examples.table, weights, group.matters, doubt)
        group.rule = tuple(b for b in rule if not _foreign(grouping.quantities, group, b)) or rule


def try_rule(
    grouping: Grouping, group: Group, count: int, rng: np.random.Generator
) -> Experiment[None]:
    """Runs scenarios on both sides of a rule's bounds. It is settled once it foretells them."""
    quantities = grouping.quantities
    beside = sampling.near_misses(quantities, group.rule, count // 2, rng)
    within = sampling.inside(quantities, group.rule, count - len(beside), rng)
    outcomes = yield [*within, *beside]
    expected = in_rule(quantities, group.rule, quantities.table([*within, *beside]))
    judged = np.array([outcome.verdict.judged for outcome in outcomes], dtype=bool)
    hits = np.array([fails_by(o, grouping.mechanism) for o in outcomes], dtype=bool)
    group.hits = [*group.hits, *hits[: len(within)][judged[: len(within)]]][-RECENT:]
    group.settled = len(group.hits) == RECENT and all(group.hits) and (hits == expected).all()


def uncovered(grouping: Grouping) -> Mask:
    """What no group's main box covers; a further box might hide a cause of its own."""
    main = tuple(box for group in grouping.groups for box in group.rule[:1])
    return ~in_rule(grouping.quantities, main, grouping.examples.table)


def join_groups(grouping: Grouping) -> None:
    """Joins groups that one rule describes: noise may have cut the tie between them."""
    while pair := _joinable(grouping):
        grouping.merge(pair)
        refit(grouping)


def pool_weak_groups(grouping: Grouping) -> None:
    """A group whose rule often misses has not shown that it is a cause of its own.

    The weakest become one group. Others join a blurred group that rests on the same features.
    """

    def inputs(group: Group) -> set[str]:
        return {n for name in group.matters for n in grouping.quantities[name].inputs or [name]}

    count = len(grouping.groups)
    weak = [group for group in grouping.groups if group.hit_rate < WEAK]
    if len(weak) > 1 and sum(len(group.hits) for group in weak) >= RECENT / 2:
        grouping.merge(weak)
    erratic = [g for g in grouping.groups if g.hit_rate < SOUND and len(g.hits) >= RECENT / 4]
    for group in erratic:
        others = (g for g in grouping.groups if g is not group and inputs(g) & inputs(group))
        if home := next((g for g in others if g.hit_rate < CRISP), None):
            grouping.merge([home, group])
    if len(grouping.groups) < count:
        refit(grouping)


def split_by_rule(grouping: Grouping) -> None:
    """Where the nominal scenario fails, all shrinks to it, and only the rule tells causes apart."""
    if len(grouping.groups) != 1 or (whole := grouping.groups[0]).matters:
        return
    parts: list[list[Box]] = []
    for box in whole.rule:
        touched = [p for p in parts if any(_touch(grouping.quantities, box, b) for b in p)]
        parts = [p for p in parts if p not in touched] + [[*itertools.chain(*touched), box]]
    grouping.groups = [Group(whole.cores, tuple(part)) for part in parts]


def slant_rules(grouping: Grouping, needed: int) -> None:
    """The last step. A slanted rule must yield `needed` scenarios, to be measured on."""
    quantities, owners = grouping.quantities, grouping.owners()
    rng = np.random.default_rng(0)  # these scenarios are only counted
    for index, group in enumerate(grouping.groups):
        weights = _weights(grouping, owners == index)
        rule = slant_rule(quantities, grouping.examples.table, weights, group.rule, group.matters)
        if rule != group.rule and len(sampling.inside(quantities, rule, needed, rng)) == needed:
            group.rule = rule


def _foreign(quantities: Quantities, group: Group, box: Box) -> bool:
    """Whether a box rests on other features than the group's failures do: another cause's box."""
    names = {condition.name for condition in box}
    shrunk = quantities.table(core.scenario for core in group.cores)
    return (
        any(not quantities[name].inputs for name in names - group.matters)
        and not any(set(core.departure) <= names for core in group.cores)
        and not in_box(quantities, box, shrunk).any()
    )


def _weights(grouping: Grouping, own: Mask) -> Array:
    """Failures of the mechanism's other groups count neither way."""
    examples = grouping.examples
    signs = np.where(examples.failed(), -OTHER_MECHANISM_COST, -PASS_COST)
    signs[examples.failed(grouping.mechanism)] = 0.0
    signs[own] = 1.0
    weights = examples.weights.copy()
    found = own & examples.searched
    if found.any() and weights[found].sum() < FOUND_WEIGHT:
        weights[found] = FOUND_WEIGHT / found.sum()
    return signs * weights


def _joinable(grouping: Grouping) -> Sequence[Group]:
    quantities, table = grouping.quantities, grouping.examples.table
    owners = grouping.owners()

    def covers(mask: Mask, index: int) -> bool:
        own = owners == index
        return mask[own].mean() >= COVERED if own.any() else True

    def gain(mask: Mask, own: Mask) -> float:
        return float(_weights(grouping, own)[mask].sum())

    covered = [in_rule(quantities, group.rule, table) for group in grouping.groups]
    for (_, a), (j, b) in itertools.permutations(enumerate(grouping.groups), 2):
        if a.hit_rate >= SOUND and covers(in_rule(quantities, _widen(quantities, a), table), j):
            return a, b
    for (i, a), (j, b) in itertools.combinations(enumerate(grouping.groups), 2):
        both = (owners == i) | (owners == j)
        box, _ = fit_box(quantities, table, _weights(grouping, both), a.matters | b.matters)
        one = in_box(quantities, box, table)
        apart = gain(covered[i] | covered[j], both)
        if covers(one, i) and covers(one, j) and gain(one, both) >= 0.9 * apart:
            return a, b
    return ()


def _widen(quantities: Quantities, group: Group) -> Rule:
    """The main box alone: a further one may rest on failures that were given to the wrong group."""

    def wider(condition: Condition) -> Condition:
        fringe = FRINGE * quantities[condition.name].scale
        return replace(condition, low=condition.low - fringe, high=condition.high + fringe)

    return (tuple(map(wider, group.rule[0])),)


def _touch(quantities: Quantities, a: Box, b: Box) -> bool:
    """Whether two boxes bound some same quantity, and meet in each that they both bound."""
    pairs = [(x, y) for x in a for y in b if x.name == y.name]
    return bool(pairs) and all(
        max(x.low, y.low) - min(x.high, y.high)
        <= max(0.05 * quantities[x.name].scale, quantities[x.name].whole)
        for x, y in pairs
    )
