"""MAP-Elites, through pyribs."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field
from ribs.archives import CVTArchive
from ribs.emitters import IsoLineEmitter
from scipy.stats import qmc

from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Count, NonNegative

Size = Annotated[Count, Field(le=100_000)]
# The archive sums its objectives, and the sum must stay finite.
WORST = 1e200


class EliteSearch:
    """Keeps the best scenario in each niche of the feature space, and breeds from those.

    The niches are the Voronoi cells of evenly spread points, since a grid over many features would
    have more cells than any budget has tests.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        niches: Size = 25,
        initial: Size = 60,
        batch: Size = 20,
        sigma: NonNegative = 0.1,
        line_sigma: NonNegative = 0.2,
    ) -> None:
        self._space = space
        self._rng = rng
        self._initial = initial
        size = len(space)
        self._archive = CVTArchive(
            solution_dim=size,
            centroids=qmc.LatinHypercube(size, seed=rng).random(niches),
            ranges=[(0.0, 1.0)] * size,
            seed=int(rng.integers(2**63)),
        )
        self._emitter = IsoLineEmitter(
            self._archive,
            iso_sigma=sigma,
            line_sigma=line_sigma,
            x0=np.full(size, 0.5),
            bounds=[(0.0, 1.0)] * size,
            batch_size=batch,
            seed=int(rng.integers(2**63)),
        )

    def propose(self) -> list[Scenario]:
        if self._archive.empty:
            return self._space.sample(self._rng, self._initial)
        points = np.array(self._emitter.ask())
        # A choice has no order, so a small step would never reach most of its values.
        choices = np.array([feature.choices is not None for feature in self._space.values()])
        redrawn = choices & (self._rng.random(points.shape) < 1 / len(self._space))
        points[redrawn] = self._rng.random(redrawn.sum())
        return [self._space.decode(point) for point in points]

    def observe(self, trials: Sequence[Trial]) -> None:
        judged = [trial for trial in trials if math.isfinite(trial.objective)]
        if judged:
            points = np.array([self._space.encode(trial.scenario) for trial in judged])
            quality = -np.clip([trial.objective for trial in judged], -WORST, WORST)
            self._archive.add(points, quality, points)
