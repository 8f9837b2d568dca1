"""A SNAKES net with priorities, as a function from a marking to what can happen next."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

from cobot_test.core.errors import InputError, describe, suggest
from cobot_test.core.settings import fold
from cobot_test.petri.events import Event, matching, value_text

# For each place, in the net's order: its tokens, each with how often it is there.
Marking = tuple[frozenset[tuple[Any, int]], ...]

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
        from snakes.nets import PetriNet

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
        self._index = {place.name: index for index, place in enumerate(self.places)}
        ranked = sorted(self.transitions, key=self._priority, reverse=True)
        self._levels = [list(level) for _, level in groupby(ranked, self._priority)]

    def steps(self, marking: Marking) -> dict[Event, Marking]:
        """The events that can occur, in a fixed order, each with the marking that it leads to."""
        kept = [place.tokens for place in self.places]
        try:
            for place, tokens in zip(self.places, marking, strict=True):
                place.empty()
                for token, count in tokens:
                    place.tokens.add([token], count)
            for level in self._levels:
                found = {e: m for t in level for e, m in self._fire(t, marking).items()}
                if found:
                    return {event: found[event] for event in sorted(found)}
            return {}
        finally:
            for place, multiset in zip(self.places, kept, strict=True):
                place.tokens = multiset  # the user's object may be loaded again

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

    def _priority(self, transition: Any) -> int:
        return self.priorities[str(transition.name)]

    def _fire(self, transition: Any, marking: Marking) -> dict[Event, Marking]:
        found = {}
        try:
            for mode in transition.modes():
                binding = tuple(sorted((name, value_text(value)) for name, value in mode.items()))
                found[Event(str(transition.name), binding)] = self._after(transition, mode, marking)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the transition '{transition.name}' of the net '{self.name}' broke: "
                f"{describe(error)}. Correct its guard or its arcs."
            ) from error
        return found

    def _after(self, transition: Any, mode: Any, marking: Marking) -> Marking:
        # Not Transition.fire, which refuses every binding with a variable in it once the
        # transition has an inhibitor arc.
        after = list(marking)
        for sign, arcs in ((-1, transition.input()), (1, transition.output())):
            for place, label in arcs:
                if not (flow := Counter(iter(label.flow(mode)))):
                    continue
                index = self._index[place.name]
                tokens = Counter(dict(after[index]))
                tokens.update({token: sign * count for token, count in flow.items()})
                if tokens.total() > MAX_TOKENS:
                    raise InputError(
                        f"the place '{place.name}' of the net '{self.name}' gets over "
                        f"{MAX_TOKENS:,} tokens, so it is probably unbounded. Bound it."
                    )
                after[index] = frozenset((+tokens).items())
        return tuple(after)
