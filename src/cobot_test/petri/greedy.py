"""Small suites by greedy set cover."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError
from cobot_test.petri.target_graph import Path, TargetGraph

MAX_TESTS = 20_000
MAX_ROUNDS = 12
# Rounds times tests times arcs. A large net gets fewer rounds, and at least one.
EFFORT = 3e7


@dataclass(frozen=True)
class Selection:
    """The suite of the first `tests` of `paths`, which reaches `reached` targets."""

    paths: Sequence[Path]
    tests: int
    reached: int


def greedy_front(
    graph: TargetGraph, rng: np.random.Generator, most_tests: int | None
) -> list[Selection]:
    """For each size the better of two greedy suites: one aims at the most now, one at the end."""
    orders = []
    if most_tests is None or graph.size <= MAX_TESTS:  # else it might be refused as too large
        orders.append(small_cover(graph, rng))
        most_tests = min(most_tests or MAX_TESTS, len(orders[0]))
    orders.append(cover(graph, np.ones(graph.size), rng, most_tests))
    choices = []
    for paths in orders:
        done = np.zeros(graph.size, dtype=bool)
        for tests, path in enumerate(paths[:most_tests], 1):
            done[graph.reached(path)] = True
            choices.append(Selection(paths, tests, int(done.sum())))
    return undominated(choices)


def undominated(choices: Iterable[Selection]) -> list[Selection]:
    """Those that reach more than every smaller suite, the smallest first."""
    front: list[Selection] = []
    for choice in sorted(choices, key=lambda c: (c.tests, -c.reached)):
        if not front or choice.reached > front[-1].reached:
            front.append(choice)
    return front


def small_cover(graph: TargetGraph, rng: np.random.Generator) -> list[Path]:
    """Tests that reach every target, none of which can be left out.

    The greedy choice is repeated, and a target that was left until late is worth more next time.
    """
    worth = np.ones(graph.size)
    best: list[Path] = []
    for round_ in range(1, MAX_ROUNDS + 1):
        paths = cover(graph, worth, rng)
        first = np.zeros(graph.size)
        for position, path in reversed(list(enumerate(paths))):
            first[graph.reached(path)] = position / len(paths)
        worth *= np.exp(first)
        worth /= worth.min(initial=np.inf)
        kept = without_needless(graph, paths)
        best = kept if not best or len(kept) < len(best) else best
        if len(best) <= 1 or round_ * len(paths) * len(graph.heads) > EFFORT:
            break
    return richest_first(graph, best) or [graph.best_path(worth, rng)]


def cover(
    graph: TargetGraph, worth: Array, rng: np.random.Generator, most_tests: int | None = None
) -> list[Path]:
    """Takes the test that is worth most, until every target that is worth anything is reached."""
    left = worth.copy()
    paths: list[Path] = []
    while left.any() and len(paths) != most_tests:
        if len(paths) == MAX_TESTS:
            raise too_many("more")
        paths.append(graph.best_path(left, rng))
        left[graph.reached(paths[-1])] = 0.0
    return paths


def without_needless(graph: TargetGraph, paths: Sequence[Path]) -> list[Path]:
    counts = graph.counts(paths)
    kept = []
    for path in paths:
        reached = graph.reached(path)
        if (counts[reached] > 1).all():
            counts[reached] -= 1
        else:
            kept.append(path)
    return kept


def richest_first(graph: TargetGraph, paths: Sequence[Path]) -> list[Path]:
    """Each test adds the most to those before it, so that a budget cuts off the least."""
    reached = [graph.reached(path) for path in paths]
    left = np.ones(graph.size, dtype=bool)
    heap = sorted((-len(targets), index) for index, targets in enumerate(reached))
    ordered = []
    while heap:
        promised, index = heapq.heappop(heap)
        if (gain := int(left[reached[index]].sum())) < -promised:
            heapq.heappush(heap, (-gain, index))
        else:
            ordered.append(paths[index])
            left[reached[index]] = False
    return ordered


def too_many(count: str) -> InputError:
    return InputError(
        f"a suite may have {MAX_TESTS:,} tests, and this criterion needs {count}. "
        "Choose a weaker one, a smaller net, or for sequences a shorter length bound."
    )
