"""The ``discover`` strategy: as many different failures as the budget allows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.stats import qmc
from threadpoolctl import ThreadpoolController

from cobot_test.core.arrays import Array
from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import Count, Share
from cobot_test.search.context import Context
from cobot_test.search.discover.cover import cover
from cobot_test.search.discover.cube import Cube
from cobot_test.search.discover.landscape import Landscape
from cobot_test.search.discover.measures import Forecasts
from cobot_test.search.discover.observations import History
from cobot_test.search.discover.seek import dive, explore

Size = Annotated[Count, Field(le=10_000)]
LEAST_OBSERVATIONS = 8
# The share of the opening that comes before any model.
UNGUIDED = 0.35
# At first each test changes the models much, so batches are half as large. Later they grow.
EARLY_TESTS, GROWTH, LARGEST_GROWN = 100, 1 / 50, 200
# A batch follows so many of the subject's margins, and a campaign runs so many of its starts.
MOST_MARGINS, MOST_STARTS = 3, 40
# This share of a batch dives into basins below this level, before the known regions are covered.
# The level rises with the tests, or late covering would leave no room for the faint ones.
DIVING, PROMISING, RISE = 0.25, 0.5, 1 / 200
# What covering leaves over goes to basins below this level.
FAINT = 1.3
# While no slope has led to a failure, this share of a batch explores: a fault may have none.
IN_VAIN = 0.6
# This share of a batch stays in the known regions even when they are well covered.
REFINING = 0.35


class Discovery:
    """Learns where the margins have basins, dives into each, and spreads over those that fail.

    It follows the margins and not the campaign's objective, which may reward false failures.

    Args:
        initial: the tests of the opening, which looks at the space as a whole.
        batch: the tests between two updates of the models, and so the most that run at once.
        exploration: the least share of a batch that looks for regions yet unknown.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        initial: Size = 40,
        batch: Size = 8,
        exploration: Share = 0.25,
    ) -> None:
        self._space, self._rng = space, rng
        self._initial, self._batch, self._exploration = initial, batch, exploration
        self._history = History(Cube(space))
        self._threads = ThreadpoolController()
        self._proposed: set[Scenario] = set()
        self._unobserved: list[Scenario] = []
        self._landscapes: dict[str, dict[str, Any]] = {}
        self._starts: Callable[[], Sequence[Mapping[str, Value]]] = tuple
        self._started = 0

    def attach(self, context: Context) -> None:
        self._starts = cache(context.starts)

    def propose(self) -> list[Scenario]:
        tests, batch = len(self._proposed), list[Scenario]()
        size = max(self._batch, min(int(GROWTH * tests), LARGEST_GROWN))
        if tests < EARLY_TESTS:
            size = math.ceil(size / 2 if tests else UNGUIDED * self._initial)
        self._fill(batch, size / (4 if self._history.failures else 2), self._suggested())
        if not tests:
            sequence = qmc.Sobol(len(self._space), seed=self._rng)
            self._fill(batch, size, sequence.random_base2(size.bit_length()))
        elif len(self._history.judged) >= LEAST_OBSERVATIONS:
            # Threads would change the order of sums, and so the rows, with the number of cores.
            with self._threads.limit(limits=1):
                self._fill_from_models(batch, size)
        self._fill(batch, size, self._rng.random((20 * size, len(self._space))))
        self._unobserved = batch
        # Only a space with hardly an untried scenario left gets this far with room to spare.
        return batch or self._space.sample(self._rng, LARGEST_GROWN)

    def observe(self, trials: Sequence[Trial]) -> None:
        self._proposed.difference_update(self._unobserved)  # stored tests may have replaced them
        for trial in trials:
            self._proposed.add(trial.scenario)
            self._history.add(self._space.encode(trial.scenario), trial.outcome)

    def state(self) -> dict[str, Any]:
        return {
            "rng": self._rng.bit_generator.state,
            "started": self._started,
            "modelled": list(self._history.modelled),
            "forecasts": self._history.forecasts.state,
            "landscapes": self._landscapes,
        }

    def restore(self, trials: Sequence[Trial], state: dict[str, Any] | None) -> None:
        self.observe(trials)
        if state is None:  # the numbers that it began with would give the same tests again
            self._rng = np.random.default_rng([int(self._rng.integers(2**63)), len(trials)])
            return
        self._started, self._landscapes = state["started"], state["landscapes"]
        self._history.modelled = list(state["modelled"])
        self._history.forecasts = Forecasts(state["forecasts"])
        self._rng.bit_generator.state = state["rng"]

    def _suggested(self) -> Iterator[Array]:
        """The subject's starts that are still to be run, with their other features at random."""
        while self._started < MOST_STARTS and self._started < len(starts := self._starts()):
            drawn = self._space.sample(self._rng, 1)[0]
            start, self._started = starts[self._started], self._started + 1
            yield self._space.encode(drawn.replace(start))
        self._started = MOST_STARTS  # so that a resume need not ask for them

    def _fill_from_models(self, batch: list[Scenario], size: int) -> None:
        rng, states = self._rng, self._landscapes
        opened = len(self._proposed) >= self._initial
        cores = [basin["core"][:5] for state in states.values() for basin in state["basins"]]
        observed = self._history.observations([id_ for core in cores for id_ in core], opened, rng)
        # Those that have waited longest come first.
        waiting = [name for name in observed.levels if name not in states]
        waiting += [name for name in states if name in observed.levels]
        landscapes = {
            name: Landscape(observed, observed.levels[name], states.pop(name, {}), opened, rng)
            for name in waiting[: MOST_MARGINS - (opened and size < 8)]  # basins cost most to fit
        }
        followed, before = list(landscapes.values()), len(batch)
        promising = min(max(PROMISING, RISE * len(self._proposed)), FAINT)
        self._fill(batch, before + DIVING * (size - before), dive(followed, promising, rng))
        # Dives look for unknown regions too, so they may stand for half of the exploration.
        in_vain = len(self._proposed) >= self._initial and not self._history.failures
        exploring = max(self._exploration, IN_VAIN * in_vain) * size
        covering = cover(followed, int(REFINING * size + rng.random()), rng)
        self._fill(batch, size - max(exploring - len(batch), exploring / 2), covering)
        self._fill(batch, size - exploring, dive(followed, FAINT, rng))
        self._fill(batch, size, explore(followed, rng))
        states |= {name: landscape.state() for name, landscape in landscapes.items()}
        self._landscapes = {name: states[name] for name in states if name in observed.levels}

    def _fill(self, batch: list[Scenario], wanted: float, points: Iterable[Array]) -> None:
        """Adds untried scenarios until the batch has about `wanted`, or too many were repeats."""
        size = int(wanted + self._rng.random())
        if len(batch) >= size:
            return
        for point in islice(points, 20 * size if isinstance(points, np.ndarray) else 2 * size):
            scenario = self._space.decode(point)
            if scenario not in self._proposed:
                self._proposed.add(scenario)
                batch.append(scenario)
                if len(batch) == size:
                    return
