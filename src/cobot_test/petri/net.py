"""A SNAKES net with priorities, as a function from a marking to what can happen next."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

from snakes.nets import PetriNet

from cobot_test.core.errors import InputError, describe, suggest
from cobot_test.core.settings import fold
from cobot_test.petri.events import Event, matching, value_text
from cobot_test.petri.firing import Change, Firing, Tokens

Marking = tuple[Tokens, ...]  # in the order of the net's places

MAX_TOKENS = 1000
_NAME = re.compile(r"""[^][(){},;'"]+""")


class Net:
    """A ``snakes.nets.PetriNet`` in its present marking, with priorities by transition name.

    A transition has priority 0 unless it is listed. Of the events that the marking enables, only
    those of the highest priority can occur. A test names an event by all its variables, or only by
    those in `named_by` wherever they leave no doubt.
    """

    def __init__(
        self,
        net: Any,
        priorities: Mapping[str, int] | None = None,
        named_by: Collection[str] | None = None,
    ) -> None:
        if not isinstance(net, PetriNet):
            raise InputError(f"found a {type(net).__name__}. Give a snakes.nets.PetriNet.")
        self.name = str(net.name)
        self.named_by = (named_by,) if isinstance(named_by, str) else named_by
        self.places: list[Any] = net.place()
        self.transitions: list[Any] = net.transition()
        self.priorities = {str(transition.name): 0 for transition in self.transitions}
        for name, priority in (priorities or {}).items():
            if name not in self.priorities:
                remedy = suggest(name, self.priorities)
                raise InputError(f"'{name}' has a priority, but is no transition. {remedy}")
            if not isinstance(priority, int):
                raise InputError(f"the priority of '{name}' is {priority!r}. Use a whole number.")
            self.priorities[name] = priority
        if len({fold(Event(name).text) for name in self.priorities}) < len(self.priorities):
            raise InputError("two transitions differ only in case or separators. Rename one.")
        if odd := [name for name in self.priorities if not _NAME.fullmatch(name)]:
            remedy = "Leave out brackets, quotes, commas and semicolons."
            raise InputError(f"no trace could name the transition '{odd[0]}'. {remedy}")
        self.initial: Marking = tuple(frozenset(Counter(place).items()) for place in self.places)
        indices = {place.name: index for index, place in enumerate(self.places)}
        firings = (Firing(transition, indices) for transition in self.transitions)
        ranked = sorted(firings, key=self._priority, reverse=True)
        self._levels = [list(level) for _, level in groupby(ranked, self._priority)]

    def steps(self, marking: Marking) -> dict[Event, Marking]:
        """The events that can occur, in a fixed order, each with the marking that it leads to."""
        for level in self._levels:
            found = {e: change for firing in level for e, change in self._events(firing, marking)}
            if found:
                return {event: self._after(marking, found[event]) for event in sorted(found)}
        return {}

    def step_text(self, event: Event, enabled: Collection[Event]) -> str:
        """How a test names one of the events that can occur."""
        if self.named_by is not None:
            short = event.abridged(self.named_by)
            if matching(short, enabled) == [event]:
                return short
        return event.text

    def tokens(self, marking: Marking) -> dict[str, list[str]]:
        """The places that hold tokens, with those as text."""
        return {
            str(place.name): sorted(value_text(t) for t, count in tokens for _ in range(count))
            for place, tokens in zip(self.places, marking, strict=True)
            if tokens
        }

    def variables(self) -> dict[str, set[str]]:
        """Each transition's variables."""
        return {str(transition.name): set(transition.vars()) for transition in self.transitions}

    def _priority(self, firing: Firing) -> int:
        return self.priorities[firing.name]

    def _events(self, firing: Firing, marking: Marking) -> list[tuple[Event, Change]]:
        try:
            return list(firing.events(marking))
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the transition '{firing.name}' of the net '{self.name}' broke: "
                f"{describe(error)}. Correct its guard or its arcs."
            ) from error

    def _after(self, marking: Marking, change: Change) -> Marking:
        after = list(marking)
        for index, flow in change.items():
            tokens = dict(marking[index])
            for token, gain in flow.items():
                if count := tokens.pop(token, 0) + gain:
                    tokens[token] = count
            if sum(tokens.values()) > MAX_TOKENS:
                raise InputError(
                    f"the place '{self.places[index].name}' of the net '{self.name}' gets over "
                    f"{MAX_TOKENS:,} tokens, so it is probably unbounded. Bound it."
                )
            after[index] = frozenset(tokens.items())
        return tuple(after)
