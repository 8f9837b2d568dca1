"""A genetic algorithm on genes that a generator turns into roads."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from cobot_test.core.arrays import Array
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome, Trial, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Count
from cobot_test.search.evolution import GeneticSearch
from cobot_test.search.roads.screen import RoadGenerator

Population = Annotated[Count, Field(ge=2, le=1000)]

BARREN_GENERATIONS = 10
# Low distribution indices make long steps, as budgets of a few hundred tests need.
CROSSOVER_INDEX, MUTATION_INDEX = 3.0, 3.0
# Beyond this distance from every known failure, a road is simply new.
FAR = 0.4


class GeneticRoads(RoadGenerator):
    """A genome whose road is not admitted dies without a test.

    A road's fitness is its objective, less `novelty` times its distance from the nearest failure
    so far. The distance is the root mean square over genes, each in 0..1.
    """

    def __init__(
        self, space: Space, rng: np.random.Generator, genes: int, population: int, novelty: float
    ) -> None:
        super().__init__(space, rng)
        self._genes = Space({str(i): Feature(min=0, max=1) for i in range(genes)})
        self._breeder = GeneticSearch(
            self._genes,
            rng,
            population=population,
            crossover_index=CROSSOVER_INDEX,
            mutation_rate=min(2 / genes, 1.0),
            mutation_index=MUTATION_INDEX,
        )
        self._novelty = novelty
        self._failures = np.empty((0, genes))
        self._generation: list[Scenario] = []
        self._genomes: dict[Scenario, Scenario] = {}

    def _express(self, genes: Array) -> Scenario:
        raise NotImplementedError

    def _genes_of(self, road: Scenario) -> Array:
        """Genes that give about this road."""
        raise NotImplementedError

    def propose(self) -> list[Scenario]:
        for _ in range(BARREN_GENERATIONS):
            self._generation = self._breeder.propose()
            pairs = ((self._express(self._genes.encode(g)), g) for g in self._generation)
            self._genomes = {road: genome for road, genome in pairs if self._admit(road)}
            if self._genomes:
                return list(self._genomes)
            self._select({})
        return self._last_resort()

    def observe(self, trials: Sequence[Trial]) -> None:
        if not self._genomes:
            return
        fitness, run = {}, {trial.scenario for trial in trials}
        unrun = (genome for road, genome in self._genomes.items() if road not in run)
        for trial in trials:
            if (genome := self._genomes.get(trial.scenario)) is None:  # a stored test
                genome = self._genes.decode(self._genes_of(trial.scenario))
                self._generation[self._generation.index(next(unrun))] = genome
                self._seen.add(trial.scenario)
            genes = self._genes.encode(genome)
            distance = np.sqrt(np.mean((self._failures - genes) ** 2, axis=1)).min(initial=FAR)
            fitness[genome] = trial.objective - self._novelty * float(distance)
            if trial.outcome.verdict is Verdict.FAIL:
                self._failures = np.vstack([self._failures, genes])
        self._select(fitness)

    def _select(self, fitness: dict[Scenario, float]) -> None:
        unread = Outcome(Verdict.INVALID)  # the algorithm looks only at objectives
        self._breeder.observe(
            [Trial(g, unread, fitness.get(g, math.inf)) for g in self._generation]
        )
