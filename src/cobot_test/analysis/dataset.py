"""Tests to analyse, from a result folder or from any tool's CSV."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cobot_test.analysis.csv_columns import choose_features, read_tests
from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.formats.files import user_path
from cobot_test.store.archive import is_folder
from cobot_test.store.results import Results
from cobot_test.store.summary import WORST_FIRST


@dataclass(frozen=True, eq=False)
class Dataset:
    """Two tables with one row per test, in the same order and indexed from 0.

    They are apart so that a feature may have any name.

    Attributes:
        space: a campaign's own ranges; for a CSV, the ranges of its values.
        features: one column per feature of `space`.
        tests: ``id``, ``verdict``, ``margin`` (NaN where there is none), ``mechanism``,
            ``strategy``, ``run``, and ``payload``, which tells apart scenarios whose features
            are equal.
        notes: what a reader of the analysis should know about how the tests were read.
        failure_features: the measures that tell failures apart, with their usual ranges. If there
            are any, `tests` has their values in a column ``traits``.
    """

    name: str
    space: Space
    features: pd.DataFrame = field(repr=False)
    tests: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...] = ()
    failure_features: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], features: Sequence[str] = (), outcome: Sequence[str] = ()
    ) -> "Dataset":
        """Reads a result folder or a CSV. `features`, if given, are the only ones used.

        `outcome` names the column of a CSV that tells failures from passes, as ``--outcome`` does.
        """
        path = user_path(path)
        if is_folder(path):
            return cls.from_results(Results.load(path), features)
        if not path.exists():
            raise InputError(f"{path} does not exist. Give a result folder or a CSV file.")
        return cls.from_csv(path, features, outcome)

    @classmethod
    def from_results(cls, results: Results, features: Sequence[str] = ()) -> "Dataset":
        """Runs none of the campaign's code. The run is named by its seed."""
        campaign, rows = results.meta["campaign"], results.rows
        names = choose_features(features, list(results.space), str(results.folder))
        space = Space({name: results.space[name] for name in names or results.space})
        values = {name: [row.scenario.features[name] for row in rows] for name in space}
        left_out = sorted(set(results.space) - set(space))
        tests = {
            "id": [row.id for row in rows],
            "verdict": [str(row.outcome.verdict) for row in rows],
            "margin": np.array([row.outcome.margin for row in rows], dtype=float),
            "mechanism": [row.outcome.mechanism for row in rows],
            "strategy": campaign["search"]["strategy"],
            "run": str(campaign["search"]["seed"]),
            "payload": [_beyond_features(row.scenario, left_out) for row in rows],
        }
        spans = {
            name: (low, high) for name, (low, high) in results.meta.get("failure_features", ())
        }
        if spans:
            measures = (row.outcome.measures for row in rows)
            tests["traits"] = [tuple(_number(m.get(name)) for name in spans) for m in measures]
        table = pd.DataFrame(
            {
                name: pd.Series(column, dtype=object if space[name].choices else None)
                for name, column in values.items()
            }
        )
        return cls(campaign["name"], space, table, pd.DataFrame(tests), failure_features=spans)

    @classmethod
    def from_csv(
        cls, path: Path, features: Sequence[str] = (), outcome: Sequence[str] = ()
    ) -> "Dataset":
        table, tests, notes = read_tests(path, features, outcome)
        space = Space({name: _observed(table[name]) for name in table})
        return cls(path.stem, space, table, tests, tuple(notes))

    def __len__(self) -> int:
        return len(self.tests)

    def select(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Dataset":
        """Some of the tests, by mask or by position, in the same space."""
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            tests=self.tests.iloc[rows].reset_index(drop=True),
        )

    @cached_property
    def failed(self) -> NDArray[np.bool_]:
        return (self.tests["verdict"] == Verdict.FAIL.value).to_numpy()

    @cached_property
    def judged(self) -> NDArray[np.bool_]:
        return self.tests["verdict"].isin([v.value for v in Verdict if v.judged]).to_numpy()

    @cached_property
    def scenarios(self) -> NDArray[np.intp]:
        """A number for each test, which repeats of one scenario share."""
        keys = [self.tests["payload"], *(self.features[name] for name in self.space)]
        return self.tests.groupby([k.to_numpy() for k in keys], sort=False).ngroup().to_numpy()

    @cached_property
    def unique_rows(self) -> NDArray[np.intp]:
        """One position per scenario: of its repeats, the first with the worst verdict."""
        return self._worst_of(self.scenarios)

    @cached_property
    def unique_rows_by_run(self) -> NDArray[np.intp]:
        """As `unique_rows`, but a scenario counts once in each run that has it."""
        keys = ["strategy", "run", self.scenarios]
        return self._worst_of(self.tests.groupby(keys, sort=False).ngroup().to_numpy())

    @cached_property
    def failure_rows(self) -> NDArray[np.intp]:
        return self.unique_rows[self.failed[self.unique_rows]]

    def unique(self) -> "Dataset":
        return self.select(self.unique_rows)

    def failures(self) -> "Dataset":
        """Each failing scenario once."""
        return self.select(self.failure_rows)

    def counts(self) -> dict[str, int]:
        """Tests by verdict, repeats included."""
        found = self.tests["verdict"].value_counts()
        return {verdict.value: int(found.get(verdict.value, 0)) for verdict in Verdict}

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A feature's values; for a choice, their positions in its list."""
        choices = self.space[name].choices
        column = self.features[name]
        if choices is not None:
            column = column.map({choice: index for index, choice in enumerate(choices)})
        return column.to_numpy(dtype=float)

    def scaled(self, name: str) -> NDArray[np.float64]:
        """`numbers` as shares of the feature's range, without the rounding that a unit leaves."""
        low, high = self.space[name].bounds
        return np.round((self.numbers(name) - low) / ((high - low) or 1.0), 9)

    def _worst_of(self, groups: NDArray[np.intp]) -> NDArray[np.intp]:
        rank = self.tests["verdict"].map({v.value: i for i, v in enumerate(WORST_FIRST)})
        order = np.argsort(rank.to_numpy(), kind="stable")
        return np.sort(order[np.unique(groups[order], return_index=True)[1]])


def _beyond_features(scenario: Scenario, left_out: Sequence[str]) -> str:
    """Scenarios that differ only in a feature that was left out are still no repeats."""
    rest = [scenario.features[name] for name in left_out]
    return json.dumps([scenario.payload, *rest] if rest else scenario.payload, sort_keys=True)


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else np.nan


def _observed(column: pd.Series) -> Feature:
    if column.dtype == object:
        return Feature(choices=tuple(sorted(set(column))))
    kind = "int" if pd.api.types.is_integer_dtype(column) else "float"
    return Feature.model_validate(
        {"min": float(column.min()), "max": float(column.max()), "type": kind}
    )
