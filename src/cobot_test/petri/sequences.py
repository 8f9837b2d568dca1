"""Sequences of transitions, events or states: counted, and listed only on demand.

Every sequence is the beginning of a complete one, which nothing can follow or which has reached
the length bound. So only the complete ones count. Different runs may spell one sequence of
transitions or states, so a sequence leads to a set of states, as in the subset construction.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from cobot_test.core.errors import InputError
from cobot_test.petri.criteria import Chain, Kind, chain, entity, opening
from cobot_test.petri.events import Run
from cobot_test.petri.graph import StateGraph

MAX_LENGTH = 1000
MAX_WORK = 5_000_000  # edges looked at in one count

States = frozenset[int]
_INITIAL: States = frozenset({0})


class UncountableError(InputError):
    """A net's sequences cannot be counted. The other criteria still work."""


class Sequences:
    """`max_length` is in events."""

    def __init__(self, graph: StateGraph, kind: Kind, max_length: int | None = None) -> None:
        if max_length is not None and not 1 <= max_length <= MAX_LENGTH:
            raise InputError(f"the length bound is {max_length}. Use 1 to {MAX_LENGTH}.")
        if max_length is None and graph.cyclic:
            raise UncountableError(
                f"the net '{graph.net.name}' has cycles, so its sequences never end. "
                "Give a length bound (--max-length, or max_length in a campaign)."
            )
        self._graph, self._kind, self._max_length = graph, kind, max_length
        self._known: dict[States, dict[Hashable, States]] = {}
        self._work = 0
        self.count = self._count()

    def completed_by(self, run: Run) -> Chain | None:
        """The complete sequence that a run spells, or None if it stops short of one."""
        spelt = chain(self._graph, self._kind, run[: self._max_length])
        states = _INITIAL
        for one in spelt[len(opening(self._kind)) :]:
            states = self._next(states)[one]
        return spelt if self._complete(states, len(run)) else None

    def runs(self) -> Iterator[Run]:
        """One run for each complete sequence."""
        pending: list[dict[int, Run]] = [{0: ()}]  # a way to each state of a set
        while pending:
            ways = pending.pop()
            first = next(iter(ways.values()))
            if self._complete(frozenset(ways), len(first)):
                yield first
                continue
            longer: dict[Hashable, dict[int, Run]] = defaultdict(dict)
            for state, way in ways.items():
                for event, after in self._graph.edges[state].items():
                    longer[entity(self._kind, event, after)].setdefault(after, (*way, event))
            pending += reversed(longer.values())

    def _count(self) -> int:
        total, length, front = 0, 0, Counter({_INITIAL: 1})
        while front:
            longer: Counter[States] = Counter()
            for states, ways in front.items():
                if self._complete(states, length):
                    total += ways
                    continue
                for after in self._next(states).values():
                    longer[after] += ways
                self._work += len(self._next(states))
                if self._work > MAX_WORK:
                    raise UncountableError(
                        f"the {self._kind} sequences of the net '{self._graph.net.name}' take "
                        "too long to count. Give a shorter length bound."
                    )
            length, front = length + 1, longer
        return total

    def _complete(self, states: States, length: int) -> bool:
        bounded = self._max_length is not None and length >= self._max_length
        return bounded or not self._next(states)

    def _next(self, states: States) -> dict[Hashable, States]:
        if states not in self._known:
            found = defaultdict(set)
            for state in states:
                self._work += len(self._graph.edges[state])
                for event, after in self._graph.edges[state].items():
                    found[entity(self._kind, event, after)].add(after)
            self._known[states] = {one: frozenset(after) for one, after in found.items()}
        return self._known[states]
