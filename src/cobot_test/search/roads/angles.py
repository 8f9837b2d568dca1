"""The ``angles`` strategy, after OptAngle (Babikian and Varró)."""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import NonNegative
from cobot_test.search.roads.genetic import GeneticRoads, Population
from cobot_test.search.roads.screen import LENGTHS


class AngleSearch(GeneticRoads):
    """Evolves the angles by which sections of fixed length turn, for failure and for novelty.

    Lengths stay nominal, so each curvature stands for an angle.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        population: Population = 20,
        novelty: NonNegative = 2.0,
    ) -> None:
        self._free = Space({n: f for n, f in space.items() if not n.startswith(LENGTHS)} or space)
        self._nominal = space.nominal()
        super().__init__(space, rng, len(self._free), population, novelty)

    def _express(self, genes: Array) -> Scenario:
        return self._nominal.replace(self._free.decode(genes).features)

    def _genes_of(self, road: Scenario) -> Array:
        return self._free.encode(road)
