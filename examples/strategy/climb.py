"""A strategy of your own: hill climbing that starts afresh when it stalls or finds a failure."""

import math
from collections.abc import Sequence

import numpy as np

from cobot_test import Scenario, Space, Trial, Verdict


class Climb:
    def __init__(
        self, space: Space, rng: np.random.Generator, *, step: float = 0.15, neighbours: int = 8
    ) -> None:
        self.space, self.rng = space, rng
        self.step, self.neighbours = step, neighbours
        self.best: Trial | None = None

    def propose(self) -> list[Scenario]:
        if self.best is None:
            return self.space.sample(self.rng, self.neighbours)
        here = self.space.encode(self.best.scenario)
        points = self.rng.normal(here, self.step, (self.neighbours, len(self.space)))
        return [self.space.decode(point) for point in points]

    def observe(self, trials: Sequence[Trial]) -> None:
        best = min(trials, key=lambda trial: trial.objective)
        improved = best.objective < (self.best.objective if self.best else math.inf)
        self.best = best if improved and best.outcome.verdict is not Verdict.FAIL else None
