"""The ``shapes`` strategy, after CRAG (Arcaini and Cetinkaya)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cobot_test.core.errors import SettingError
from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Count, Whole
from cobot_test.search.covering_array import count_combinations, covering_array
from cobot_test.search.roads.screen import LENGTHS, RoadGenerator

Classes = Annotated[Count, Field(le=20)]
MAX_COMBINATIONS = 200_000
TRIES = 10  # to find a valid road of a shape
STEP = 0.4  # as a share of a class's width


@dataclass
class _Shape:
    """A class for each feature, and the best road so far as a position within those classes."""

    classes: NDArray[np.int_]
    best: NDArray[np.float64] | None = None
    objective: float = math.inf
    failed: bool = False


class ShapeSearch(RoadGenerator):
    """Covers combinations of coarse shapes, and searches within the most promising.

    A round tests one road of each row of a covering array. Then, `steps` times, the best third of
    the shapes that have not failed get a road near their best. The next round has other rows.

    Args:
        bends: the classes of a curvature, from hard right to hard left, and of any other feature.
        lengths: the classes of a length.
        strength: every combination of the classes of this many features is in each round.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        bends: Classes = 5,
        lengths: Classes = 2,
        strength: Annotated[Count, Field(le=6)] = 2,
        steps: Annotated[Whole, Field(ge=0, le=1000)] = 3,
    ) -> None:
        super().__init__(space, rng)
        wanted = {name: lengths if name.startswith(LENGTHS) else bends for name in space}
        levels = [min(count, space[name].levels or count) for name, count in wanted.items()]
        strength = min(strength, len(levels))
        if (count := count_combinations(levels, strength)) > MAX_COMBINATIONS:
            problem = f"that makes {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}"
            raise SettingError(("strength",), f"{problem}. Lower it, or 'bends' and 'lengths'.")
        self._levels = np.array(levels)
        self._rows = covering_array(levels, strength, rng)
        self._steps = steps
        self._steps_left = 0
        self._shapes: list[_Shape] = []
        self._tried: dict[Scenario, tuple[_Shape, NDArray[np.float64]]] = {}

    def propose(self) -> list[Scenario]:
        self._tried = {}
        if self._steps_left:
            self._steps_left -= 1
            open_ = [shape for shape in self._shapes if shape.best is not None and not shape.failed]
            for shape in sorted(open_, key=lambda s: s.objective)[: math.ceil(len(open_) / 3)]:
                self._try(shape)
        if not self._tried:
            # Renaming each column's classes gives another array that covers as much.
            names = (self._rng.permutation(count) for count in self._levels)
            rows = np.column_stack([n[old] for n, old in zip(names, self._rows.T, strict=True)])
            self._shapes, self._steps_left = [_Shape(row) for row in rows], self._steps
            for shape in self._shapes:
                self._try(shape)
        return list(self._tried) or self._last_resort()

    def observe(self, trials: Sequence[Trial]) -> None:
        self._seen.update(trial.scenario for trial in trials)
        for trial in (trial for trial in trials if trial.scenario in self._tried):
            shape, within = self._tried[trial.scenario]
            shape.failed |= trial.outcome.verdict is Verdict.FAIL
            if trial.objective < shape.objective:
                shape.best, shape.objective = within, trial.objective

    def _try(self, shape: _Shape) -> None:
        for _ in range(TRIES):
            if shape.best is None:
                within = self._rng.random(len(self._levels))
            else:
                within = np.clip(self._rng.normal(shape.best, STEP), 0, 1 - 1e-9)
            scenario = self._space.decode((shape.classes + within) / self._levels)
            if self._admit(scenario):
                self._tried[scenario] = shape, within
                return
