"""Every judged scenario, from the search and from experiments, as a weighted table."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import Mask
from cobot_test.core.arrays import Array
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.store.records import Row

# Rules are fitted to at most this many of the search's scenarios, a random sample of them.
MAX_FITTED = 5000


class Examples:
    """The first lines are the search's `rows`, in their order."""

    def __init__(
        self, quantities: Quantities, rows: Sequence[Row], rng: np.random.Generator
    ) -> None:
        self._quantities = quantities
        self.rows = list(rows)
        self.lines: dict[Scenario, int] = {}
        self.table = quantities.table([])
        self.weights = np.zeros(0)
        self._failed = np.zeros(0, dtype=bool)
        self._mechanisms = np.zeros(0, dtype=object)
        self.add({row.scenario: row.outcome for row in rows}, 0.0)
        # Failures are sampled apart, so that a great many passes do not crowd them out.
        fitted = np.concatenate(
            [
                rng.permutation(np.flatnonzero(kind))[: MAX_FITTED // 2]
                for kind in (self._failed, ~self._failed)
            ]
        )
        self.weights[fitted] = _rarity(quantities, [rows[line].scenario for line in fitted])

    def add(self, outcomes: Mapping[Scenario, Outcome], weight: float) -> None:
        """Adds those of the scenarios that are new and were judged."""
        new = {s: o for s, o in outcomes.items() if o.verdict.judged and s not in self.lines}
        self.lines.update({scenario: line for line, scenario in enumerate(new, len(self.lines))})
        self.table = np.vstack([self.table, self._quantities.table(new)])
        self.weights = np.concatenate([self.weights, np.full(len(new), weight)])
        failed = np.array([o.verdict is Verdict.FAIL for o in new.values()], dtype=bool)
        mechanisms = np.array([o.mechanism for o in new.values()], dtype=object)
        self._failed = np.concatenate([self._failed, failed])
        self._mechanisms = np.concatenate([self._mechanisms, mechanisms])

    def failed(self, mechanism: str | None = None) -> Mask:
        if mechanism is None:
            return self._failed
        return self._failed & (self._mechanisms == mechanism)

    @property
    def searched(self) -> Mask:
        return np.arange(len(self.table)) < len(self.rows)


def _rarity(quantities: Quantities, scenarios: Sequence[Scenario]) -> Array:
    """Near 1 for a scenario on its own; 300 near-copies from a search weigh about 1 together."""
    points = np.array([quantities.space.encode(scenario) for scenario in scenarios])
    # Within this radius, a uniformly random scenario has half a neighbour on average.
    radius = min(0.5 * (0.5 / len(points)) ** (1 / max(len(quantities.features), 1)), 0.25)
    return 1 / KDTree(points).query_ball_point(points, radius, p=np.inf, return_length=True)
