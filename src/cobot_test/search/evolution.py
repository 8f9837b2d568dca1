"""jMetalPy's genetic algorithm, evolution strategy and simulated annealing.

jMetalPy's ``run`` evaluates for itself and checks its budget only between generations, so these
classes call its steps one at a time instead. Each feature is one gene in 0..1. The defaults are
those of Adigun et al., or of their public code where the paper gives none.
"""

import copy
import logging.config
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Count, NonNegative, Positive, Share

# Importing jMetalPy configures logging, which would close the log files of the user's program.
_configure, logging.config.dictConfig = logging.config.dictConfig, lambda config: None
try:
    from jmetal.algorithm.singleobjective.evolution_strategy import EvolutionStrategy
    from jmetal.algorithm.singleobjective.genetic_algorithm import GeneticAlgorithm
    from jmetal.algorithm.singleobjective.simulated_annealing import SimulatedAnnealing
    from jmetal.core.problem import FloatProblem
    from jmetal.core.solution import FloatSolution
    from jmetal.operator.crossover import SBXCrossover
    from jmetal.operator.mutation import PolynomialMutation
    from jmetal.operator.selection import BinaryTournamentSelection
    from jmetal.util.comparator import ObjectiveComparator
    from jmetal.util.termination_criterion import StoppingByEvaluations
finally:
    logging.config.dictConfig = _configure

Population = Annotated[Count, Field(le=100_000)]
# Annealing divides differences by its temperature, and inf - inf is no number.
WORST = 1e200


class _UnitCube(FloatProblem):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.lower_bound = [0.0] * size
        self.upper_bound = [1.0] * size

    def number_of_objectives(self) -> int:
        return 1

    def number_of_constraints(self) -> int:
        return 0

    def name(self) -> str:
        return "scenarios"

    def evaluate(self, solution: FloatSolution) -> FloatSolution:
        raise RuntimeError("scenarios are evaluated by the campaign, not by jMetalPy")


class _MixedMutation(PolynomialMutation):
    """Polynomial mutation in which a mutated integer or choice really changes.

    With a high distribution index most steps are far smaller than one value's share of the gene.
    So an integer moves by at least one, and a choice, which has no order, becomes any other.
    """

    def __init__(
        self, space: Space, rate: float | None, index: float, rng: np.random.Generator
    ) -> None:
        super().__init__(1 / len(space) if rate is None else rate, index, rng=rng)
        self._features = list(space.values())

    def execute(self, solution: FloatSolution) -> FloatSolution:
        before = solution.variables
        genes = super().execute(solution).variables
        for i, feature in enumerate(self._features):
            levels = feature.levels
            if levels is None or levels == 1 or genes[i] == before[i]:
                continue
            level = min(int(before[i] * levels), levels - 1)
            if feature.choices is not None:
                genes[i] = ((level + int(self.rng.integers(1, levels))) % levels + 0.5) / levels
            elif feature.decode(genes[i]) == feature.decode(before[i]):
                step = 1 if genes[i] > before[i] else -1
                genes[i] = (level + (step if 0 <= level + step < levels else -step) + 0.5) / levels
        solution.variables = genes
        return solution


class _Stepped:
    """One jMetalPy algorithm, advanced a generation per batch."""

    def __init__(self, space: Space, algorithm: Any) -> None:
        self._space = space
        self._algorithm = algorithm
        self._proposed: list[FloatSolution] = []

    def propose(self) -> list[Scenario]:
        started = bool(self._algorithm.solutions)
        self._proposed = self._vary() if started else self._algorithm.create_initial_solutions()
        return [self._space.decode(solution.variables) for solution in self._proposed]

    def observe(self, trials: Sequence[Trial]) -> None:
        objectives = {trial.scenario: trial.objective for trial in trials}
        proposed = [self._space.decode(solution.variables) for solution in self._proposed]
        own = set(proposed)
        others = (trial.scenario for trial in trials if trial.scenario not in own)
        for solution, scenario in zip(self._proposed, proposed, strict=True):
            if scenario not in objectives:  # a stored test took its place
                scenario = next(others, trials[0].scenario)
                solution.variables = self._space.encode(scenario).tolist()
            objective = objectives[scenario]
            solution.objectives = [min(max(objective, -WORST), WORST)]
        started = bool(self._algorithm.solutions)
        self._algorithm.solutions = self._survivors() if started else self._proposed

    def _vary(self) -> list[FloatSolution]:
        return self._algorithm.reproduction(self._algorithm.selection(self._algorithm.solutions))

    def _survivors(self) -> list[FloatSolution]:
        return self._algorithm.replacement(self._algorithm.solutions, self._proposed)


class GeneticSearch(_Stepped):
    """Binary tournaments, simulated binary crossover and polynomial mutation."""

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        population: Annotated[Population, Field(ge=2)] = 20,
        offspring: Population | None = None,
        crossover_rate: Share = 0.9,
        crossover_index: NonNegative = 100.0,
        mutation_rate: Share | None = None,
        mutation_index: NonNegative = 100.0,
    ) -> None:
        algorithm: Any = GeneticAlgorithm(
            problem=_UnitCube(len(space)),
            population_size=population,
            offspring_population_size=offspring or population,
            mutation=_MixedMutation(space, mutation_rate, mutation_index, rng),
            crossover=SBXCrossover(crossover_rate, crossover_index, rng=rng),
            selection=BinaryTournamentSelection(ObjectiveComparator(0), rng=rng),
            rng=rng,
        )
        super().__init__(space, algorithm)


class EvolutionSearch(_Stepped):
    """A (μ + λ) evolution strategy, or (μ, λ) if not elitist, with λ = μ × children."""

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        population: Population = 20,
        children: Annotated[Count, Field(le=100)] = 1,
        elitist: bool = True,
        mutation_rate: Share | None = None,
        mutation_index: NonNegative = 0.2,
    ) -> None:
        algorithm: Any = EvolutionStrategy(
            problem=_UnitCube(len(space)),
            mu=population,
            lambda_=population * children,
            elitist=elitist,
            mutation=_MixedMutation(space, mutation_rate, mutation_index, rng),
            termination_criterion=StoppingByEvaluations(sys.maxsize),
            rng=rng,
        )
        super().__init__(space, algorithm)


class AnnealingSearch(_Stepped):
    """Simulated annealing. It is serial: each batch is one scenario."""

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        temperature: Positive = 1.0,
        final_temperature: Positive = 1e-6,
        cooling: Share = 0.95,
        mutation_rate: Share | None = None,
        mutation_index: NonNegative = 20.0,
    ) -> None:
        algorithm: Any = SimulatedAnnealing(
            problem=_UnitCube(len(space)),
            mutation=_MixedMutation(space, mutation_rate, mutation_index, rng),
            termination_criterion=StoppingByEvaluations(sys.maxsize),
            rng=rng,
        )
        algorithm.temperature = temperature
        algorithm.minimum_temperature = final_temperature
        algorithm.alpha = cooling
        super().__init__(space, algorithm)

    def _vary(self) -> list[FloatSolution]:
        return [self._algorithm.mutation.execute(copy.copy(self._algorithm.solutions[0]))]

    def _survivors(self) -> list[FloatSolution]:
        annealing = self._algorithm
        acceptance = annealing.compute_acceptance_probability(
            annealing.solutions[0].objectives[0],
            self._proposed[0].objectives[0],
            annealing.temperature,
        )
        annealing.temperature *= annealing.alpha
        return self._proposed if acceptance > annealing.rng.random() else annealing.solutions
