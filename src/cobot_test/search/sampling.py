"""Random and Sobol sampling, the strategies that do not learn from outcomes."""

from collections.abc import Sequence

import numpy as np

from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario

# Workers idle at the end of each batch, so a strategy that needs no feedback makes them long.
BATCH = 512


class RandomSearch:
    """Uniformly random scenarios."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._space = space
        self._rng = rng

    def propose(self) -> list[Scenario]:
        return self._space.sample(self._rng, BATCH)

    def observe(self, trials: Sequence[Trial]) -> None:
        pass


class SobolSearch:
    """A scrambled Sobol sequence, which leaves smaller gaps than random scenarios do."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        from scipy.stats import qmc  # slow to import, and `random` does without it

        self._space = space
        self._sequence = qmc.Sobol(len(space), seed=rng)

    def propose(self) -> list[Scenario]:
        return [self._space.decode(point) for point in self._sequence.random(BATCH)]

    def observe(self, trials: Sequence[Trial]) -> None:
        pass
