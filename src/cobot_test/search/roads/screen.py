"""The base of the road generators, which skips roads that are invalid or were tried before."""

import numpy as np

from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario
from cobot_test.search.context import Context

LENGTHS = "length_"  # the features that give a section's length begin with this
LAST_RESORT = 50


class RoadGenerator:
    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._space = space
        self._rng = rng
        self._context: Context | None = None
        self._seen: set[Scenario] = set()

    def attach(self, context: Context) -> None:
        self._context = context

    def _possible(self, scenario: Scenario) -> bool:
        return self._context is None or self._context.possible(scenario)

    def _admit(self, scenario: Scenario) -> bool:
        """Whether the scenario is new and can exist. From now on it is not new."""
        new = scenario not in self._seen
        self._seen.add(scenario)
        return new and self._possible(scenario)

    def _last_resort(self) -> list[Scenario]:
        """Random roads. If none of them is valid they are all recorded, with their reasons."""
        drawn = self._space.sample(self._rng, LAST_RESORT)
        return [scenario for scenario in drawn if self._admit(scenario)] or drawn
