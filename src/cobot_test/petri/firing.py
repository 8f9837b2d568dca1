"""The events of one SNAKES transition in a marking.

``Transition.modes`` matches every token and evaluates every expression anew in each marking. Here
SNAKES does each match and each evaluation once, and only their combination is repeated.
``Transition.fire`` is not used either: it refuses every binding with a variable in it once the
transition has an inhibitor arc.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from snakes import ModeError
from snakes.data import MultiSet, Substitution
from snakes.nets import MultiArc, Test, Tuple, Value, Variable

from cobot_test.petri.events import Event, value_text

# A place's tokens, each with how often it is there.
Tokens = frozenset[tuple[Any, int]]
# For each place that an event touches, by index: the tokens that it gains or loses.
Change = dict[int, Counter[Any]]
Binding = dict[str, Any]

REMEMBERED = 50_000


class Firing:
    """`places` gives each place's index in a marking."""

    def __init__(self, transition: Any, places: Mapping[Any, int]) -> None:
        self.name = str(transition.name)
        self._transition, self._places = transition, places
        self._arcs = [(places[place.name], _Arc(label)) for place, label in transition.input()]
        self._outcome = lru_cache(REMEMBERED)(self._fire)

    def events(self, marking: Sequence[Tokens]) -> Iterator[tuple[Event, Change]]:
        bindings: list[Binding] = [{}]
        for index, arc in self._arcs:
            if not (bindings := _join(bindings, arc.bindings(marking[index]))):
                return
        for binding in bindings:
            if fired := self._outcome(tuple(binding.items())):
                yield fired

    def _fire(self, binding: tuple[tuple[str, Any], ...]) -> tuple[Event, Change] | None:
        mode = Substitution(dict(binding))
        if not self._transition.guard(mode):
            return None
        change: Change = defaultdict(Counter)
        for place, label in self._transition.input():
            change[self._places[place.name]].subtract(iter(label.flow(mode)))
        for place, label in self._transition.output():
            tokens = list(label.flow(mode))
            if not all(token in place.checker() for token in tokens):
                return None  # the place's type acts as a guard
            change[self._places[place.name]].update(tokens)
        values = tuple(sorted((name, value_text(value)) for name, value in binding))
        return Event(self.name, values), {index: flow for index, flow in change.items() if flow}


class _Arc:
    def __init__(self, label: Any) -> None:
        self._label = label
        read = getattr(label, "_annotation", label) if type(label) is Test else label
        parts = list(read) if type(read) is MultiArc else [read]
        # Patterns that each match one token. An inhibitor or a flush looks at them all.
        self._parts = parts if all(type(p) in (Value, Variable, Tuple) for p in parts) else None
        self._match = lru_cache(REMEMBERED)(lambda part, token: _modes(parts[part], [token]))
        self.bindings = lru_cache(256)(self._bindings)

    def _bindings(self, tokens: Tokens) -> list[Binding]:
        if self._parts is None:
            return _modes(self._label, MultiSet([t for t, count in tokens for _ in range(count)]))
        found: list[tuple[Binding, tuple[Any, ...]]] = [({}, ())]
        for part in range(len(self._parts)):
            found = [
                (joined, (*taken, token))
                for token, count in tokens
                if (matches := self._match(part, token))
                for binding, taken in found
                if taken.count(token) < count
                for joined in _join([binding], matches)
            ]
        return [binding for binding, _ in found]


def _modes(label: Any, tokens: Iterable[Any]) -> list[Binding]:
    try:
        return [dict(mode.items()) for mode in label.modes(tokens)]
    except ModeError:
        return []


def _join(left: Sequence[Binding], right: Sequence[Binding]) -> list[Binding]:
    """Every union of two bindings that agree. All on one side bind the same variables."""
    if not left or not right:
        return []
    shared = [name for name in right[0] if name in left[0]]
    if not shared:
        return [a | b for a in left for b in right]
    matching = defaultdict(list)
    for b in right:
        matching[tuple(b[name] for name in shared)].append(b)
    return [a | b for a in left for b in matching.get(tuple(a[name] for name in shared), ())]
