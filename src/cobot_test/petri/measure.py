"""How much of a net some runs cover, by each criterion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cobot_test.core.errors import InputError
from cobot_test.petri.criteria import CRITERIA, Chain, CoverageCriterion, chain, show, targets
from cobot_test.petri.events import Run
from cobot_test.petri.graph import StateGraph
from cobot_test.petri.sequences import Sequences, UncountableError
from cobot_test.petri.traces import steps_of

MAX_MISSING = 20


@dataclass(frozen=True)
class Coverage:
    """The counts are None for sequences that cannot be counted, and `note` then says why.

    `missing` names the first few targets that no run reached; sequences are never listed.
    """

    covered: int | None
    total: int | None
    missing: Sequence[str] = ()
    note: str = ""

    @property
    def met(self) -> bool:
        return self.total is not None and self.covered == self.total

    @property
    def share(self) -> float | None:
        if self.covered is None or self.total is None:
            return None
        return self.covered / self.total if self.total else 1.0


def measure(
    graph: StateGraph,
    runs: Iterable[Run],
    criterion: CoverageCriterion,
    max_length: int | None = None,
) -> Coverage:
    if criterion.level == "sequence":
        try:
            sequences = Sequences(graph, criterion.kind, max_length)
        except UncountableError as error:
            return Coverage(None, None, note=str(error))
        return Coverage(len(set(map(sequences.completed_by, runs)) - {None}), sequences.count)
    wanted = targets(graph, criterion)
    missing: set[Chain] = set(wanted)
    for run in runs:
        spelt = chain(graph, criterion.kind, run)
        missing.difference_update(zip(spelt), pairwise(spelt))
    first = sorted(missing)[:MAX_MISSING]
    return Coverage(len(wanted) - len(missing), len(wanted), [show(target) for target in first])


def coverage(
    graph: StateGraph, traces: Iterable[Sequence[str] | str], max_length: int | None = None
) -> dict[str, Coverage]:
    """By each criterion's name. A trace that the net does not allow is an ``InputError``."""
    runs = []
    for index, trace in enumerate(traces):
        run, problem = graph.follow(steps_of(trace if isinstance(trace, str) else list(trace)))
        if problem:
            raise InputError(f"trace {index}, {problem}")
        runs.append(run)
    return measure_all(graph, runs, max_length)


def measure_all(
    graph: StateGraph, runs: Sequence[Run], max_length: int | None = None
) -> dict[str, Coverage]:
    return {name: measure(graph, runs, c, max_length) for name, c in CRITERIA.items()}
