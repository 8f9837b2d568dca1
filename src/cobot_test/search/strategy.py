"""The strategy interface, and strategies by name."""

from collections.abc import Sequence
from typing import Protocol

from cobot_test.core.outcome import Trial
from cobot_test.core.registry import Registry
from cobot_test.core.scenario import Scenario


class Strategy(Protocol):
    """Proposes batches of scenarios and learns from their outcomes.

    It is built as ``Strategy(space, rng, **settings)``; the keyword arguments are its settings in
    the campaign file, checked against their annotations. Its proposals must depend only on those
    arguments and on what it has observed. It is told neither the budget nor the worker count,
    and resuming feeds the stored outcomes to a new instance.
    """

    def propose(self) -> Sequence[Scenario]:
        """The next batch, which may run in parallel. An empty one ends the campaign."""

    def observe(self, trials: Sequence[Trial]) -> None:
        """Learns the outcomes of the whole last batch."""


STRATEGIES = Registry(
    "strategy",
    "cobot_test.strategies",
    {
        "discover": "cobot_test.search.discover.search:Discovery",
        "random": "cobot_test.search.sampling:RandomSearch",
        "sobol": "cobot_test.search.sampling:SobolSearch",
        "ga": "cobot_test.search.evolution:GeneticSearch",
        "es": "cobot_test.search.evolution:EvolutionSearch",
        "sa": "cobot_test.search.evolution:AnnealingSearch",
        "map_elites": "cobot_test.search.elites:EliteSearch",
    },
)
