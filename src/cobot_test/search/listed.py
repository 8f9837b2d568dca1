"""The ``list`` strategy: scenarios that were chosen beforehand, run in their order."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cobot_test.core.errors import SettingError, under
from cobot_test.core.features import Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import Count
from cobot_test.formats.scenario_list import parse_entry, read_scenarios
from cobot_test.search.context import Context
from cobot_test.search.sampling import BATCH

Fill = Literal["nominal", "random", "nominal_first"]


class ListedSearch:
    """Runs `scenarios`, or those in `file`, `rounds` times over.

    A feature that an entry leaves out takes its nominal value, or with ``fill="random"`` a new
    random one in each round. With ``"nominal_first"``, all rounds but the first are random.
    """

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        *,
        file: Path | None = None,
        scenarios: list[Any] | None = None,
        fill: Fill = "nominal",
        rounds: Count = 1,
    ) -> None:
        if (file is None) == (scenarios is None):
            raise SettingError((), "give either 'file: PATH' or 'scenarios: [...]' here.")
        self._space = space
        self._rng = rng
        self._nominal = space.nominal()
        self._listed = _inline(space, scenarios or [])
        self.notes: list[str] = []
        if file is not None:
            with under("file"):
                self._listed, self.notes = read_scenarios(file, space)
        if not self._listed:
            key = "scenarios" if file is None else "file"
            raise SettingError((key,), "the list is empty. Give at least one scenario.")
        self._described: Callable[[Scenario], Scenario] = lambda scenario: scenario
        self._next = 0
        self._nominal_rounds = {"nominal": rounds, "nominal_first": 1, "random": 0}[fill]
        self.list_length = rounds * len(self._listed)

    def attach(self, context: Context) -> None:
        self._described = context.described

    def propose(self) -> list[Scenario]:
        start, self._next = self._next, min(self._next + BATCH, self.list_length)
        return [self._described(self._filled(i)) for i in range(start, self._next)]

    def observe(self, trials: Sequence[Trial]) -> None:
        pass

    def _filled(self, index: int) -> Scenario:
        round_, place = divmod(index, len(self._listed))
        partial, drawn = self._listed[place], round_ >= self._nominal_rounds
        rest = self._space.sample(self._rng, 1)[0] if drawn else self._nominal
        return Scenario({**rest.features, **partial.features}, partial.payload)


def _inline(space: Space, scenarios: Sequence[Any]) -> list[Scenario]:
    checked = []
    for index, content in enumerate(scenarios):
        with under("scenarios", index):
            features, payload = parse_entry(content)
            checked.append(Scenario(space.read(features), payload))
    return checked
