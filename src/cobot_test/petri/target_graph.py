"""The state graph arranged for one criterion, so that each arc reaches at most one target.

A pair of events spans two edges. So for pairs, a node is a state together with what came last.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.petri.criteria import Chain, CoverageCriterion, entity, opening, targets
from cobot_test.petri.events import Event, Run
from cobot_test.petri.graph import StateGraph

# The arcs of one test, in order.
Path = tuple[int, ...]

# On a net with cycles, a test takes up no further target after this many events.
LONG_TEST = 100
_TIE_BREAK = 1e-9


class TargetGraph:
    """Targets are numbered below `size`. An arc that reaches none has the target `size`.

    Attributes:
        total: the criterion's targets. It exceeds `size` if the initial state is one, since every
            test has that for free.
    """

    def __init__(self, graph: StateGraph, criterion: CoverageCriterion) -> None:
        wanted = targets(graph, criterion)
        kind, paired = criterion.kind, criterion.level == "pair"
        numbers = {target: n for n, target in enumerate(sorted(wanted - {opening(kind)}))}
        self.total, self.size = len(wanted), len(numbers)
        nodes: list[tuple[int, Chain]] = [(0, opening(kind) if paired else ())]
        index = {nodes[0]: 0}
        self.arcs_from: list[range] = []
        self.heads: list[int] = []
        self._events: list[Event] = []
        reached = []
        for state, last in nodes:  # grows as it is read
            first = len(self.heads)
            for event, after in graph.edges[state].items():
                one = entity(kind, event, after)
                head = (after, (one,) if paired else ())
                if index.setdefault(head, len(nodes)) == len(nodes):
                    nodes.append(head)
                self.heads.append(index[head])
                self._events.append(event)
                reached.append(numbers.get((*last, one), self.size))
            self.arcs_from.append(range(first, len(self.heads)))
        self.targets = np.array(reached, dtype=np.intp)
        self._reached: dict[Path, NDArray[np.intp]] = {}
        self._layers = None if graph.cyclic else self._arrange()

    def run(self, path: Path) -> Run:
        return tuple(self._events[arc] for arc in path)

    def reached(self, path: Path) -> NDArray[np.intp]:
        if path not in self._reached:
            found = np.unique(self.targets[list(path)])
            self._reached[path] = found[found < self.size]
        return self._reached[path]

    def counts(self, paths: Iterable[Path]) -> NDArray[np.intp]:
        """For each target, how many of the paths reach it."""
        reached = [np.empty(0, np.intp), *map(self.reached, paths)]
        return np.bincount(np.concatenate(reached), minlength=self.size)

    def best_path(self, worth: Array, rng: np.random.Generator) -> Path:
        """A test whose targets are worth much. It reaches at least one that is worth anything.

        Without cycles it runs until the net halts; with them, it ends at its last target.
        """
        left = np.append(worth, 0.0)
        return self._nearest_first(left, rng) if self._layers is None else self._richest(left, rng)

    def _richest(self, left: Array, rng: np.random.Generator) -> Path:
        noise = _TIE_BREAK * rng.random(len(self.heads))
        path: list[int] = []
        taken: set[int] = set()
        values = self._values(left[self.targets] + noise)
        while arcs := self.arcs_from[self.heads[path[-1]] if path else 0]:
            arc = arcs.start + int(values[arcs.start : arcs.stop].argmax())
            target = int(self.targets[arc])
            if target in taken:  # the values count it twice
                values = self._values(left[self.targets] + noise)
                taken.clear()
                continue
            if left[target]:
                taken.add(target)
                left[target] = 0.0
            path.append(arc)
        return tuple(path)

    def _values(self, gains: Array) -> Array:
        """For each arc, the most that a path can gain on it and after it."""
        best = np.zeros(len(self.arcs_from))
        for nodes, arcs, heads, starts in self._layers or ():
            gains[arcs] += best[heads]
            best[nodes] = np.maximum.reduceat(gains[arcs], starts)
        return gains

    def _arrange(self) -> list[tuple[NDArray[np.intp], ...]]:
        """The nodes that have arcs, in layers that lead only to earlier layers."""
        following = [[self.heads[arc] for arc in arcs] for arcs in self.arcs_from]
        height: dict[int, int] = {}
        for node in TopologicalSorter(dict(enumerate(following))).static_order():
            height[node] = 1 + max((height[head] for head in following[node]), default=-1)
        layers = []
        inner = sorted((node for node in height if height[node]), key=height.__getitem__)
        for _, group in groupby(inner, height.__getitem__):
            nodes = list(group)
            arcs = [arc for node in nodes for arc in self.arcs_from[node]]
            starts = np.cumsum([0, *(len(following[node]) for node in nodes[:-1])])
            columns = (nodes, arcs, [self.heads[arc] for arc in arcs], starts)
            layers.append(tuple(np.array(column, dtype=np.intp) for column in columns))
        return layers

    def _nearest_first(self, left: Array, rng: np.random.Generator) -> Path:
        path: list[int] = []
        while len(path) < LONG_TEST:
            way = self._way_to_worth(self.heads[path[-1]] if path else 0, left, rng)
            if not way:
                break
            left[self.targets[way[-1]]] = 0.0
            path += way
        return tuple(path)

    def _way_to_worth(self, start: int, left: Array, rng: np.random.Generator) -> Sequence[int]:
        came: dict[int, tuple[int, int] | None] = {start: None}
        queue = deque([start])
        while queue:
            node = queue.popleft()
            if open_ := [arc for arc in self.arcs_from[node] if left[self.targets[arc]]]:
                # A halt ends the test, so it is put off while anything else is to be had here.
                open_ = [arc for arc in open_ if self.arcs_from[self.heads[arc]]] or open_
                way = [open_[rng.integers(len(open_))]]
                while (step := came[node]) is not None:
                    node, arc = step
                    way.append(arc)
                return way[::-1]
            for arc in self.arcs_from[node]:
                if self.heads[arc] not in came:
                    came[self.heads[arc]] = (node, arc)
                    queue.append(self.heads[arc])
        return ()
