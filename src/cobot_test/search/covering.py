"""The `pairwise` strategy: every combination of the bins of any t features."""

import logging
import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cobot_test.core.errors import InputError
from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Count, Whole
from cobot_test.search.covering_array import Rows, count_combinations, covering_array, gaps
from cobot_test.search.covering_grid import BINS, MAX_BINS, MAX_COMBINATIONS, MAX_T, Grid

MAX_FIRST_ROWS = 20_000  # combinations of the t features with the most bins
MAX_REPAIRS = 2_000  # tests in one batch
PATIENCE = 3

log = logging.getLogger(__name__)


class CoveringSearch:
    """One covering array after another, each with new rows and new values within the bins.

    An invalid scenario or an error covers nothing. What it leaves out is tried again beside other
    values, for as long as that covers anything more, before the next array begins.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        t: Annotated[Count, Field(le=MAX_T)] = 2,
        bins: Annotated[Whole, Field(ge=2, le=MAX_BINS)] = BINS,
    ) -> None:
        self._grid, self._rng = Grid(space, bins), rng
        levels = self._grid.levels
        self._t = t = min(t, len(levels))
        self._total, least = count_combinations(levels, t), math.prod(sorted(levels)[::-1][:t])
        if self._total > MAX_COMBINATIONS or least > MAX_FIRST_ROWS:
            raise InputError(
                f"search.settings.pairwise: t {t} and bins {bins} give {self._total:,} "
                f"combinations in at least {least:,} tests; the limits are {MAX_COMBINATIONS:,} "
                f"and {MAX_FIRST_ROWS:,}. Lower t or bins."
            )
        self._judged: list[Scenario] = []
        self._lacking = self._stalls = 0
        self._announced = False

    def propose(self) -> list[Scenario]:
        rows = self._repairs() if self._lacking else []
        return [self._grid.draw(row, self._rng) for row in rows or self._array()]

    def observe(self, trials: Sequence[Trial]) -> None:
        self._judged += [trial.scenario for trial in trials if trial.outcome.verdict.judged]

    def _array(self) -> Rows:
        if not self._t:
            return np.empty((1, 0), np.int64)
        rows = covering_array(self._grid.levels, self._t, self._rng)
        self._judged, self._lacking = [], self._total
        if not self._announced:
            self._announced = True
            log.info(
                f"A budget of {len(rows)} or more tries all {self._total:,} combinations of the "
                f"bins of any {self._t} of the features."
            )
        return rows

    def _repairs(self) -> list[Rows]:
        """Rows for what the array still lacks; none once `PATIENCE` batches covered nothing new."""
        levels, rng = self._grid.levels, self._rng
        judged = self._grid.locate(self._judged)
        found = gaps(judged, levels, self._t)
        lacking = [(list(columns), values) for columns, missing in found for values in missing]
        self._stalls = self._stalls + 1 if len(lacking) == self._lacking else 0
        self._lacking = len(lacking)
        if self._stalls >= PATIENCE or not len(judged):
            return []
        rows, used = np.empty((min(MAX_REPAIRS, len(lacking)), len(levels)), np.int64), 0
        for index in rng.permutation(len(lacking))[:MAX_REPAIRS]:
            columns, values = lacking[index]
            if not (rows[:used, columns] == values).all(axis=1).any():
                rows[used] = judged[self._likeliest(judged[:, columns] == values)]
                rows[used, columns] = values
                used += 1
        return list(rows[:used])

    def _likeliest(self, shared: NDArray[np.bool_]) -> int:
        """The test to change. A value that seldom ran is the constrained one, so it is kept."""
        rarity = self._rng.random(shared.shape[1]) if self._stalls else 1 / (1 + shared.sum(axis=0))
        return int((shared @ rarity + 1e-9 * self._rng.random(len(shared))).argmax())
