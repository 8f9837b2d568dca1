"""A net's state graph: every marking that it can reach, and the events between them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from cobot_test.core.errors import InputError
from cobot_test.petri.events import Event, Run, follow
from cobot_test.petri.net import Marking, Net

MAX_STATES = 20_000
EDGES_PER_STATE = 50


class TooLargeError(InputError):
    """A net has more states than it may."""


@dataclass(frozen=True)
class StateGraph:
    """States are numbered breadth first, from 0. `edges[state]` maps an event to the next state."""

    net: Net
    markings: Sequence[Marking]
    edges: Sequence[Mapping[Event, int]]

    @cached_property
    def cyclic(self) -> bool:
        try:
            TopologicalSorter({s: out.values() for s, out in enumerate(self.edges)}).prepare()
        except CycleError:
            return True
        return False

    def states(self, run: Iterable[Event]) -> list[int]:
        """The states that a run passes, the initial one included."""
        passed = [0]
        for event in run:
            passed.append(self.edges[passed[-1]][event])
        return passed

    def follow(self, steps: Iterable[str]) -> tuple[Run, str]:
        return follow(steps, 0, self.edges.__getitem__)

    def steps(self, run: Run) -> list[str]:
        """A run as a test names it."""
        pairs = zip(run, self.states(run), strict=False)
        return [self.net.step_text(event, self.edges[state]) for event, state in pairs]


def explore(net: Net, max_states: int = MAX_STATES) -> StateGraph:
    """The whole graph. Part of one would make coverage look higher than it is, so it is refused."""
    markings = [net.initial]
    numbers = {net.initial: 0}
    events: dict[Event, Event] = {}
    edges: list[dict[Event, int]] = []
    edge_count = 0
    for marking in markings:  # grows as it is read
        edges.append({})
        for event, after in net.steps(marking).items():
            if after not in numbers:
                numbers[after] = len(markings)
                markings.append(after)
            edges[-1][events.setdefault(event, event)] = numbers[after]
        edge_count += len(edges[-1])
        if len(markings) > max_states or edge_count > EDGES_PER_STATE * max_states:
            what = f"{max_states:,} states"
            if len(markings) <= max_states:
                what = f"{EDGES_PER_STATE * max_states:,} edges between its states"
            raise TooLargeError(
                f"the net '{net.name}' has over {what}. Make it smaller, or raise the limit "
                "(--max-states, or max_states in a campaign)."
            )
    return StateGraph(net, markings, edges)
