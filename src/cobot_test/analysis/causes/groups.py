"""Sorts the failures of one mechanism into groups, shrinking as few of them as possible."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cobot_test.analysis.causes.examples import Examples
from cobot_test.analysis.causes.experiments import Experiment, Lab, together
from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import Mask, Rule, in_rule
from cobot_test.analysis.causes.same_cause import STEP, add_up, connected, separation
from cobot_test.analysis.causes.shrink import ShrunkFailure, shrink
from cobot_test.core.arrays import Array
from cobot_test.store.records import Row

WAVE = 3
# The hunt for further groups pauses after this many failures in a row that fit a known one.
PATIENCE = 6
GUESSES = 3
# Going further from nominal than a failure seldom ends it, so that way counts for less.
OUTWARDS = 0.5


@dataclass(eq=False)
class Group:
    """A cause in the making. `hits` says of recent scenarios within its rule if they failed so."""

    cores: list[ShrunkFailure]
    rule: Rule = ()
    hits: list[bool] = field(default_factory=list)
    settled: bool = False

    @property
    def matters(self) -> set[str]:
        return {name for core in self.cores for name in core.departure}

    @property
    def hit_rate(self) -> float:
        return sum(self.hits) / max(len(self.hits), 1)


class Grouping:
    def __init__(self, quantities: Quantities, examples: Examples, mechanism: str) -> None:
        self.quantities, self.examples, self.mechanism = quantities, examples, mechanism
        self.groups: list[Group] = []
        self._tried: list[int] = []

    def explore(self, lab: Lab, reserve: int, among: Mask | None = None) -> Experiment[None]:
        """Shrinks the failures that are least like any shrunk one, until `reserve` runs are left.

        Likeness is judged only in what matters, so a fault found 300 times costs no more.
        """
        familiar = 0
        while familiar < PATIENCE and (lab.left > reserve or not self.groups):
            rows = self.strangers(among, WAVE if self.groups else 1)
            if not rows:
                return
            self._tried += [self.examples.lines[row.scenario] for row in rows]
            seen = Counter(tuple(core.departure) for g in self.groups for core in g.cores)
            likely = [names for names, _ in seen.most_common(GUESSES)]
            for core in (yield from together(shrink(self.quantities, r, likely) for r in rows)):
                homes = yield from self._homes(core)
                if homes:
                    self.merge(homes).cores.append(core)
                elif lab.left or not self.groups:  # an experiment cut short shows no new cause
                    self.groups.append(Group([core]))
                familiar = familiar + 1 if homes else 0

    def strangers(self, among: Mask | None, count: int) -> list[Row]:
        """The search's failures that are farthest from every shrunk one; at first, the worst."""
        rows = self.examples.rows
        open_ = (self.examples.failed(self.mechanism) & (True if among is None else among))[
            : len(rows)
        ]
        open_[self._tried] = False
        lines = np.flatnonzero(open_)
        if not len(lines):
            return []
        if not self.groups:
            return [min((rows[line] for line in lines), key=lambda row: row.outcome.margin or 0.0)]
        table = self.examples.table[lines]
        distance = self._distances(table, 1.0).min(axis=0)
        matters = set().union(*(group.matters for group in self.groups))
        picked: list[Row] = []
        while len(picked) < count and distance.max() > STEP:
            index = int(distance.argmax())
            picked.append(rows[lines[index]])
            like = {name: table[index, self.quantities.names.index(name)] for name in matters}
            distance = np.minimum(distance, self._distance(table, like, 1.0))
        return picked

    def owners(self) -> NDArray[np.int_]:
        """For each line of the evidence, the index of its group, or -1."""
        lines = np.flatnonzero(self.examples.failed(self.mechanism))
        table = self.examples.table[lines]
        distances = self._distances(table, OUTWARDS)
        for index, group in enumerate(self.groups):
            for boxes in (group.rule, group.rule[:1]):  # a main box has the stronger claim
                distances[index] -= 10 * in_rule(self.quantities, boxes, table)
        owners = np.full(len(self.examples.table), -1)
        owners[lines] = distances.argmin(axis=0)
        for index, group in enumerate(self.groups):
            # A failure that shrank to nothing belongs wherever the rules put it.
            for core in (core for core in group.cores if core.departure):
                owners[self.examples.lines[core.row.scenario]] = index
                if core.scenario in self.examples.lines:
                    owners[self.examples.lines[core.scenario]] = index
        return owners

    def merge(self, groups: Sequence[Group]) -> Group:
        first, *rest = groups
        for group in rest:
            first.cores += group.cores
            first.settled = False
            self.groups.remove(group)
        return first

    def _homes(self, core: ShrunkFailure) -> Experiment[list[Group]]:
        """The groups to which experiments tie a shrunk failure."""

        def nearest(group: Group) -> tuple[bool, float, ShrunkFailure]:
            ranked = (
                (set(c.departure) != set(core.departure), separation(self.quantities, core, c), c)
                for c in group.cores
            )
            return min(ranked, key=lambda entry: entry[:2])

        groups = sorted(self.groups, key=lambda group: nearest(group)[:2])[:4]
        ties = yield from together(connected(self.quantities, core, nearest(g)[2]) for g in groups)
        if not any(ties):
            # A failure whose edges are known already is cheaper to compare with.
            partners = [next((c for c in g.cores if c.edges), nearest(g)[2]) for g in groups]
            ties = yield from together(add_up(self.quantities, core, c) for c in partners)
        homes = [group for group, tied in zip(groups, ties, strict=True) if tied]
        for group in (g for g in groups if set(core.departure) <= g.matters):
            # Adding up shows best with a failure that rests on other features of the group.
            partner = max(group.cores, key=lambda c: separation(self.quantities, core, c))
            if not homes and (yield from add_up(self.quantities, core, partner)):
                homes.append(group)
        return homes

    def _distances(self, table: Array, outwards: float) -> Array:
        """From each group to each line."""
        return np.array(
            [
                np.min([self._distance(table, c.departure, outwards) for c in g.cores], axis=0)
                for g in self.groups
            ]
        )

    def _distance(self, table: Array, departure: dict[str, float], outwards: float) -> Array:
        distance = np.zeros(len(table))
        for name, value in departure.items():
            quantity = self.quantities[name]
            gap = table[:, self.quantities.names.index(name)] - value
            if quantity.choices:
                gap = (gap != 0) * 0.5
            else:
                beyond = gap * (value - quantity.nominal) > 0
                gap = np.abs(gap) / quantity.scale * np.where(beyond, outwards, 1.0)
            distance = np.maximum(distance, np.nan_to_num(gap, nan=1.0))
        return distance
