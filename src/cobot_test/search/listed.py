"""The ``list`` strategy: scenarios that were chosen beforehand, run in their order."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cobot_test.core.errors import InputError, SettingError, suggest
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Trial
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import Count, fold
from cobot_test.formats.scenario_list import Entry, parse_entry, read_entries
from cobot_test.search.sampling import BATCH

Fill = Literal["nominal", "random", "nominal_first"]
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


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
        self._listed = _inline(space, scenarios or []) if file is None else _from_file(space, file)
        if not self._listed:
            key = "scenarios" if file is None else "file"
            raise SettingError((key,), "the list is empty. Give at least one scenario.")
        self._next = 0
        self._nominal_rounds = {"nominal": rounds, "nominal_first": 1, "random": 0}[fill]
        self.list_length = rounds * len(self._listed)

    def propose(self) -> list[Scenario]:
        start, self._next = self._next, min(self._next + BATCH, self.list_length)
        return [self._filled(i) for i in range(start, self._next)]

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
        try:
            checked.append(_checked(space, parse_entry(content)))
        except InputError as error:
            raise SettingError(("scenarios", index), str(error)) from None
    return checked


def _from_file(space: Space, file: Path) -> list[Scenario]:
    try:
        entries = read_entries(file)
    except InputError as error:
        raise SettingError(("file",), str(error)) from None
    checked = []
    for place, entry in entries.items():
        try:
            checked.append(_checked(space, entry))
        except InputError as error:
            raise SettingError(("file",), f"{file}, {place}: {error}") from None
    return checked


def _checked(space: Space, entry: Entry) -> Scenario:
    given = _by_feature(space, entry)
    return Scenario(
        {name: _value(name, space[name], value) for name, value in given.items()}, entry.payload
    )


def _by_feature(space: Space, entry: Entry) -> Mapping[str, Any]:
    spelt = {fold(name): name for name in space}
    names = {key: key if key in space else spelt.get(fold(key)) for key in entry.features}
    # A table with every feature may have other columns, as results.csv does: none is a misspelling.
    lenient = entry.from_table and set(space) <= set(names.values())
    given: dict[str, Any] = {}
    for key, name in names.items():
        if name is None and not lenient:
            raise InputError(f"the campaign has no feature '{key}'. {suggest(key, space)}")
        if name in given:
            raise InputError(f"'{name}' is given twice. Keep one.")
        if name is not None and entry.features[key] is not None:
            given[name] = entry.features[key]
    return given


def _value(name: str, feature: Feature, value: Any) -> Value:
    readings = [value]
    if isinstance(value, str):
        readings += [choice for choice in feature.choices or () if fold(choice) == fold(value)]
        if _THOUSANDS.fullmatch(value) and feature.holds(int(value.replace(",", ""))):
            raise InputError(
                f"{name} is {value}, which may be thousands or decimals. Write it without a comma."
            )
        readings += _as_number(value)
    for reading in readings:
        with suppress(OverflowError):  # an integer too large for a float is in no range
            if feature.holds(reading):
                return feature.canonical(reading)
    kind = "a whole number" if feature.type == "int" else "a value"
    raise InputError(
        f"{name} is {repr(value)[:80]}. Use {kind} in {feature.span}, or widen the feature."
    )


def _as_number(text: str) -> list[float]:
    try:
        return [float(text.replace(",", "."))]
    except ValueError:
        return []
