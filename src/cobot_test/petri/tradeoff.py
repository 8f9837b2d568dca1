"""Coverage against the number of tests, searched with jMetalPy's NSGA-II.

A solution is a whole suite. The population starts from greedy suites of many sizes, so the
front is nowhere worse than theirs.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from jmetal.algorithm.multiobjective.nsgaii import NSGAII
from jmetal.core.operator import Crossover, Mutation
from jmetal.core.problem import Problem
from jmetal.core.solution import Solution

from cobot_test.petri.greedy import Selection, cover, richest_first, undominated, without_needless
from cobot_test.petri.target_graph import Path, TargetGraph

POPULATION = 24
CROSSOVER_RATE = 0.2
MAX_REMOVED = 4


class _Suite(Solution):
    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__(len(paths), 2)
        self._paths = list(paths)

    @property
    def variables(self) -> list[Path]:
        return self._paths

    @variables.setter
    def variables(self, values: list[Path]) -> None:
        self._paths = values

    def __copy__(self) -> "_Suite":
        return _Suite(self._paths)


class _Tradeoff(Problem):
    """It keeps the best suite of each size, of which a population could hold only a few."""

    def __init__(self, graph: TargetGraph, start: Sequence[Selection]) -> None:
        super().__init__()
        self._graph = graph
        self.best = {choice.tests: choice for choice in start}

    def number_of_variables(self) -> int:
        return max(self.best)

    def number_of_objectives(self) -> int:
        return 2

    def number_of_constraints(self) -> int:
        return 0

    def name(self) -> str:
        return "coverage against tests"

    def create_solution(self, rng: Any = None) -> _Suite:
        raise RuntimeError("the population starts from greedy suites")

    def evaluate(self, solution: _Suite) -> _Suite:
        paths = solution.variables
        reached = int(np.count_nonzero(self._graph.counts(paths)))
        solution.objectives = [-reached, len(paths)]
        if len(paths) not in self.best or reached > self.best[len(paths)].reached:
            self.best[len(paths)] = Selection(tuple(paths), len(paths), reached)
        return solution


class _Rebuild(Mutation):
    """Takes a few tests out, and puts about as many in that reach what is then missing."""

    def __init__(self, graph: TargetGraph, most_tests: int, rng: np.random.Generator) -> None:
        super().__init__(probability=1.0)
        self._graph, self._most_tests, self._rng = graph, most_tests, rng

    def execute(self, solution: _Suite) -> _Suite:
        graph, rng, paths = self._graph, self._rng, solution.variables
        size = min(max(len(paths) + int(rng.integers(-1, 2)), 1), self._most_tests)
        counts = graph.counts(paths)
        own = np.array([np.count_nonzero(counts[graph.reached(path)] == 1) for path in paths])
        dearest_first = np.argsort(-own * rng.random(len(paths)), kind="stable")
        staying = max(size - int(rng.integers(1, MAX_REMOVED + 1)), 0)
        kept = [paths[index] for index in dearest_first[:staying]]
        worth = (graph.counts(kept) == 0) * rng.uniform(1.0, 2.0, graph.size)
        added = cover(graph, worth, rng, size - len(kept))
        solution.variables = without_needless(graph, kept + added)
        return solution

    def get_name(self) -> str:
        return "rebuild"


class _Pool(Crossover):
    """Each child has the size of one parent, and the richest of both parents' tests."""

    def __init__(self, graph: TargetGraph, rng: np.random.Generator) -> None:
        super().__init__(probability=CROSSOVER_RATE)
        self._graph, self._rng = graph, rng

    def execute(self, parents: list[_Suite]) -> list[_Suite]:
        if self._rng.random() >= self.probability:
            return [copy.copy(parent) for parent in parents]
        pooled = list(dict.fromkeys(path for parent in parents for path in parent.variables))
        ordered = richest_first(self._graph, pooled)
        return [_Suite(ordered[: len(parent.variables)]) for parent in parents]

    def get_number_of_parents(self) -> int:
        return 2

    def get_number_of_children(self) -> int:
        return 2

    def get_name(self) -> str:
        return "pool"


def searched_front(
    graph: TargetGraph, start: Sequence[Selection], evaluations: int, rng: np.random.Generator
) -> list[Selection]:
    """Improves on the front `start`, with suites no larger than its largest."""
    problem = _Tradeoff(graph, start)
    algorithm: Any = NSGAII(
        problem=problem,
        population_size=POPULATION,
        offspring_population_size=POPULATION,
        mutation=_Rebuild(graph, start[-1].tests, rng),
        crossover=_Pool(graph, rng),
        rng=rng,
    )
    seeds = (start[round(index)] for index in np.linspace(0, len(start) - 1, POPULATION))
    algorithm.solutions = algorithm.evaluate([_Suite(c.paths[: c.tests]) for c in seeds])
    for _ in range(-(-evaluations // POPULATION)):
        algorithm.step()
    return undominated(problem.best.values())
