"""The ``vae`` strategy, after AmbieGenVAE (Humeniuk and Khomh)."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri
from threadpoolctl import ThreadpoolController

from cobot_test.core.arrays import Array
from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Count, NonNegative
from cobot_test.search.roads.autoencoder import Autoencoder
from cobot_test.search.roads.genetic import GeneticRoads, Population

DRAWS_PER_EXAMPLE = 10
TAIL = 0.002  # a gene is a quantile of the latent prior, short of either end by this


class LatentSearch(GeneticRoads):
    """Trains an autoencoder on random valid roads, and evolves points in its latent space.

    Args:
        examples: the valid roads to train on. None of them is simulated.
        latent: the size of the latent space; by default the number of features.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        population: Population = 20,
        novelty: NonNegative = 2.0,
        examples: Annotated[Count, Field(ge=10, le=100_000)] = 500,
        latent: Annotated[Count, Field(le=200)] | None = None,
    ) -> None:
        super().__init__(space, rng, latent or len(space), population, novelty)
        self._examples = examples
        self._coder = Autoencoder(len(space), latent or len(space), rng)
        self._trained = False
        self._threads = ThreadpoolController()

    def propose(self) -> list[Scenario]:
        # Threads would change the order of sums, and so the rows, with the number of cores.
        with self._threads.limit(limits=1):
            if not self._trained:
                self._coder.fit(self._valid_points(), self._rng)
                self._trained = True
            return super().propose()

    def _valid_points(self) -> Array:
        valid = []
        for _ in range(DRAWS_PER_EXAMPLE * self._examples):
            point = self._rng.random(len(self._space))
            if self._possible(self._space.decode(point)):
                valid.append(point)
            if len(valid) == self._examples:
                break
        enough = len(valid) > 1
        return np.array(valid) if enough else self._rng.random((self._examples, len(self._space)))

    def _express(self, genes: Array) -> Scenario:
        return self._space.decode(self._coder.decode(ndtri(TAIL + (1 - 2 * TAIL) * genes)))

    def _genes_of(self, road: Scenario) -> Array:
        return (ndtr(self._coder.encode(self._space.encode(road))) - TAIL) / (1 - 2 * TAIL)
