"""The nine coverage criteria of Lill and Saglietti, and what each asks a suite to reach."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from cobot_test.core.errors import InputError, suggest
from cobot_test.core.settings import fold
from cobot_test.petri.events import Event, Run
from cobot_test.petri.graph import StateGraph

Kind = Literal["transition", "event", "state"]
Level = Literal["single", "pair", "sequence"]
# Transitions, events or states that follow one another.
Chain = tuple[Hashable, ...]

MAX_PAIRS = 2_000_000


@dataclass(frozen=True)
class CoverageCriterion:
    kind: Kind
    level: Level

    @property
    def name(self) -> str:
        return f"{self.kind}s" if self.level == "single" else f"{self.kind}_{self.level}s"


KINDS: tuple[Kind, ...] = ("transition", "event", "state")
LEVELS: tuple[Level, ...] = ("single", "pair", "sequence")
CRITERIA = {
    c.name: c for c in (CoverageCriterion(kind, level) for kind in KINDS for level in LEVELS)
}


def criterion_named(name: str) -> CoverageCriterion:
    """The paper's spelling, as in ``all event pairs``, will do."""
    key = fold(name).removeprefix("all_")
    if key not in CRITERIA:
        raise InputError(f"'{name}' is no criterion. {suggest(key, CRITERIA)}")
    return CRITERIA[key]


def entity(kind: Kind, event: Event, after: int) -> Hashable:
    """What an edge of the state graph adds to a chain."""
    return after if kind == "state" else event if kind == "event" else event.transition


def opening(kind: Kind) -> Chain:
    """The chain of a run without events, which is in the initial state all the same."""
    return (0,) if kind == "state" else ()


def chain(graph: StateGraph, kind: Kind, run: Run) -> Chain:
    edges = zip(run, graph.states(run)[1:], strict=True)
    return (*opening(kind), *(entity(kind, event, after) for event, after in edges))


def singles(graph: StateGraph, kind: Kind) -> set[Chain]:
    found = {entity(kind, event, after) for out in graph.edges for event, after in out.items()}
    return {(one,) for one in (*opening(kind), *found)}


def pairs(graph: StateGraph, kind: Kind) -> set[Chain]:
    arriving: list[set[Hashable]] = [set() for _ in graph.edges]
    arriving[0].update(opening(kind))
    for out in graph.edges:
        for event, after in out.items():
            arriving[after].add(entity(kind, event, after))
    if sum(len(a) * len(out) for a, out in zip(arriving, graph.edges, strict=True)) > MAX_PAIRS:
        raise InputError(
            f"in the net '{graph.net.name}', one {kind} can follow another in over "
            f"{MAX_PAIRS:,} ways. Make it smaller."
        )
    return {
        (first, entity(kind, event, after))
        for firsts, out in zip(arriving, graph.edges, strict=True)
        for event, after in out.items()
        for first in firsts
    }


def targets(graph: StateGraph, criterion: CoverageCriterion) -> set[Chain]:
    """All that a criterion of singles or pairs asks for. Sequences are too many to list.

    A criterion of pairs also asks for every single, which adds only those that are in no pair.
    """
    alone = singles(graph, criterion.kind)
    if criterion.level == "single":
        return alone
    paired = pairs(graph, criterion.kind)
    return paired | (alone - {(one,) for pair in paired for one in pair})


def show(target: Chain) -> str:
    names = (
        one.text if isinstance(one, Event) else f"state {one}" if isinstance(one, int) else str(one)
        for one in target
    )
    return " then ".join(names)
