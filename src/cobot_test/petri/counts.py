"""The size of a state graph by each coverage criterion, with notes on what limits the criteria."""

from typing import Any

from cobot_test.petri.criteria import CRITERIA, pairs, singles
from cobot_test.petri.graph import StateGraph
from cobot_test.petri.sequences import Sequences, UncountableError


def count_entities(graph: StateGraph, max_length: int | None = None) -> dict[str, Any]:
    """How many of each criterion's entities there are; None for what cannot be counted."""
    counts: dict[str, int | None] = {}
    uncounted = []
    for name, criterion in CRITERIA.items():
        if criterion.level == "sequence":
            try:
                counts[name] = Sequences(graph, criterion.kind, max_length).count
            except UncountableError as error:
                counts[name] = None
                uncounted.append(str(error))
        else:
            found = singles if criterion.level == "single" else pairs
            counts[name] = len(found(graph, criterion.kind))
    fired = {event.transition for out in graph.edges for event in out}
    return {
        **counts,
        "final_states": sum(not out for out in graph.edges),
        "dead_transitions": [name for name in graph.net.priorities if name not in fired],
        "cyclic": graph.cyclic,
        "max_length": max_length,
        "notes": [*dict.fromkeys(uncounted), *caveats(graph, max_length)],
    }


def caveats(graph: StateGraph, max_length: int | None) -> list[str]:
    """The ways in which the subsumption order does not hold for this net and bound."""
    notes = []
    if any(len(set(out.values())) < len(out) for out in graph.edges):
        notes.append(
            "some states are joined by more than one event, so a suite that meets a criterion "
            "of states may still miss events."
        )
    if max_length is not None and max_length < (needed := length_for_pairs(graph)):
        notes.append(
            f"sequences of {max_length} events may not reach every pair, so meeting a criterion "
            f"of sequences does not imply the others. A bound of {needed} does."
        )
    return notes


def length_for_pairs(graph: StateGraph) -> int:
    """A number of events within which every two consecutive edges can be reached and taken."""
    depth = {0: 0}
    needed = 0
    for state, out in enumerate(graph.edges):  # breadth first
        for after in out.values():
            depth.setdefault(after, depth[state] + 1)
            needed = max(needed, depth[state] + 1 + bool(graph.edges[after]))
    return needed
