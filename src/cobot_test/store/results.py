"""A result folder, read, and the tables that derive from it."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cobot_test.campaign.config import RESERVED
from cobot_test.campaign.plan import Plan, Source, folders_in, make_plan
from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Verdict
from cobot_test.formats.csv_escaping import csv_text
from cobot_test.formats.files import replace_file, user_path
from cobot_test.store.database import Store, damaged
from cobot_test.store.records import Crash, Row
from cobot_test.store.summary import Summary, summarise
from cobot_test.usercode.trust import announce, is_sealed
from cobot_test.usercode.user_files import UserFiles

if TYPE_CHECKING:
    import pandas as pd

# What every folder of format 1 holds.
_SHAPE = {
    "campaign": {
        "name": str,
        "features": dict,
        "subject": {"kind": str},
        "search": {"strategy": str, "objective": str, "seed": int, "budget": int, "settings": dict},
    },
    "origin": list,
    "hashes": dict,
    "created": str,
    "versions": dict,
}


@dataclass(frozen=True)
class Results:
    """What a campaign has recorded. Reading it runs none of the campaign's code."""

    folder: Path
    meta: Mapping[str, Any] = field(repr=False)
    rows: list[Row] = field(repr=False)
    crashes: Sequence[Crash] = field(default=(), repr=False)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Results":
        with closing(Store(user_path(folder))) as store:
            return cls.of(store)

    @classmethod
    def of(cls, store: Store) -> "Results":
        meta = store.meta()
        if "campaign" not in meta:
            raise InputError(f"{store.path} holds no campaign yet. Run the campaign again.")
        results = cls(store.path.parent, meta, store.rows(), store.crashes())
        try:
            _check_shape(meta, _SHAPE)
            names = set(results.space)
            if odd := [row.id for row in results.rows if set(row.scenario.features) != names]:
                raise ValueError(f"test {odd[0]} has other features than its campaign")
        except (ValueError, TypeError, AttributeError) as error:
            raise damaged(store.path, str(error).splitlines()[0]) from None
        return results

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row per test, with the columns of ``results.csv``."""
        import pandas as pd

        table = pd.DataFrame(self.records(), columns=self.columns)
        return table.astype({"margin": float, "duplicate_of": "Int64"})

    @cached_property
    def summary(self) -> Summary:
        """What ``summary.json`` holds."""
        return summarise(self.meta, self.rows, self.crashes)

    @cached_property
    def space(self) -> Space:
        return Space(
            {  # a later release may store further keys
                name: Feature(**{k: v for k, v in keys.items() if k in Feature.model_fields})
                for name, keys in self.meta["campaign"]["features"].items()
            }
        )

    @cached_property
    def is_own(self) -> bool:
        """Whether this user ran this campaign into this very folder, so that its code is theirs."""
        return is_sealed(self.folder, self.meta)

    @cached_property
    def failures(self) -> list[Row]:
        """Each failing scenario once, in id order."""
        first: dict[str, Row] = {}
        for row in self.rows:
            if row.outcome.verdict is Verdict.FAIL:
                first.setdefault(row.scenario.key, row)
        return list(first.values())

    def row(self, id_: int) -> Row:
        for row in self.rows:
            if row.id == id_:
                return row
        known = f"Use an id from 0 to {self.rows[-1].id}." if self.rows else "Run it first."
        raise InputError(f"{self.folder} has no test {id_}. {known}")

    def plan(self, overrides: Mapping[str, Any] | None = None) -> Plan:
        """The stored campaign, to simulate with. It says what it imports before it does."""
        folders = [Path(str(folder)) for folder in self.meta["origin"]]
        # If the folder has moved together with its campaign file, the code beside that is meant.
        if (file := self.meta.get("file")) and os.path.isfile(self.folder / str(file)):  # noqa: PTH113
            home, paths = (self.folder / str(file)).parent, self.meta["campaign"].get("paths", ())
            folders[:0] = [*folders_in(paths, home), home]
        user_files = UserFiles.beside(*folders)
        announce(self.meta["campaign"], user_files.folders, overrides)
        return make_plan(self.meta["campaign"], user_files, Source(str(self.folder)), overrides)

    @cached_property
    def columns(self) -> list[str]:
        tail = ["mechanism", "vacuous", "wall_clock", "duplicate_of", "reason"]
        if self.has_payloads:
            tail.append("payload" if "payload" not in self.space else "scenario_payload")
        return ["id", *self.space, "verdict", "margin", *self._measure_columns.values(), *tail]

    def records(self) -> Iterator[list[Any]]:
        return (
            [
                row.id,
                *(row.scenario.features[name] for name in self.space),
                str(row.outcome.verdict),
                row.outcome.margin,
                *(row.outcome.measures.get(name) for name in self._measure_columns),
                row.outcome.mechanism,
                row.outcome.vacuous,
                row.outcome.wall_clock,
                row.duplicate_of,
                row.outcome.reason,
                *([_compact(row.scenario.payload)] if self.has_payloads else []),
            ]
            for row in self.rows
        )

    @cached_property
    def has_payloads(self) -> bool:
        return any(row.scenario.payload is not None for row in self.rows)

    @cached_property
    def _measure_columns(self) -> dict[str, str]:
        taken = {*RESERVED, *self.space, *(["payload"] if self.has_payloads else [])}
        columns = {}
        for name in dict.fromkeys(name for row in self.rows for name in row.outcome.measures):
            column = name
            while column in taken:
                column = f"measure_{column}"
            taken.add(column)
            columns[name] = column
        return columns


def write_tables(results: Results) -> None:
    """Writes ``results.csv`` and ``summary.json``."""
    table = csv_text(chain([results.columns], results.records()))
    replace_file(results.folder / "results.csv", table)
    replace_file(results.folder / "summary.json", json.dumps(results.summary, indent=2) + "\n")


def _check_shape(section: Mapping[str, Any], shape: Mapping[str, Any]) -> None:
    for key, kind in shape.items():
        if not isinstance(section.get(key), dict if isinstance(kind, dict) else kind):
            raise ValueError(f"'{key}' is missing from its record")
        if isinstance(kind, dict):
            _check_shape(section[key], kind)


def _compact(payload: Any) -> str | None:
    return None if payload is None else json.dumps(payload, separators=(",", ":"))
