"""``campaign.db``: the one file of a result folder that cannot be derived from the others."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario

DATABASE = "campaign.db"
FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    scenario TEXT NOT NULL,
    outcome TEXT NOT NULL,
    duplicate_of INTEGER,
    retried INTEGER NOT NULL,
    seconds REAL NOT NULL
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# Simulations that explain the search's failures. They never count as its tests.
_EXTRA_SCHEMA = """
CREATE TABLE IF NOT EXISTS experiments (scenario TEXT PRIMARY KEY, outcome TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS films (
    id INTEGER PRIMARY KEY,
    verdict TEXT NOT NULL,
    matches INTEGER NOT NULL,
    gif BLOB,
    timeline TEXT NOT NULL
);
"""


@dataclass(frozen=True)
class Row:
    """One recorded test.

    `retried` marks an error that was run again. The strategy went on from the error, so resuming
    must show it the error once more.
    """

    id: int
    scenario: Scenario
    outcome: Outcome
    duplicate_of: int | None = None
    retried: bool = False
    seconds: float = 0.0


@dataclass(frozen=True)
class Film:
    """How a test went when it was run again to be shown. Not every subject gives pictures."""

    id: int
    verdict: str
    matches: bool
    gif: bytes | None = None
    timeline: Mapping[str, Any] | None = None


class Store:
    """Every write is committed at once. A writer must hold the folder's lock."""

    def __init__(self, folder: Path, *, write: bool = False) -> None:
        self.path = folder / DATABASE
        self._write = write
        if not write and not self.path.is_file():
            raise InputError(f"{folder} holds no {DATABASE}. Give the --out folder of a run.")
        with self._guarded():
            # A reader asks for write access where it may have it: only so can SQLite roll back
            # what a killed writer left half done.
            mode = "rwc" if write else "rw"
            uri = f"{self.path.resolve().as_uri()}?mode={mode}"
            self._db = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def meta(self) -> dict[str, Any]:
        with self._guarded():
            return {k: json.loads(v) for k, v in self._db.execute("SELECT key, value FROM meta")}

    def rows(self) -> list[Row]:
        columns = "id, scenario, outcome, duplicate_of, retried, seconds"
        with self._guarded():
            return [
                Row(id_, Scenario.from_key(key), Outcome.from_json(outcome), twin, bool(again), s)
                for id_, key, outcome, twin, again, s in self._db.execute(
                    f"SELECT {columns} FROM tests ORDER BY id"
                )
            ]

    def set_meta(self, values: Mapping[str, Any], *, clear_rows: bool = False) -> None:
        with self._guarded(), self._db:
            self._db.execute("BEGIN")
            if clear_rows:
                for table in ("tests", "meta", "experiments", "films"):
                    self._db.execute(f"DELETE FROM {table}")
            self._db.executemany(
                "INSERT OR REPLACE INTO meta VALUES (?, ?)",
                [(key, json.dumps(value)) for key, value in values.items()],
            )

    def put(self, row: Row) -> None:
        content = (row.scenario.key, row.outcome.to_json())
        with self._guarded():
            self._db.execute(
                "INSERT OR REPLACE INTO tests VALUES (?, ?, ?, ?, ?, ?)",
                (row.id, *content, row.duplicate_of, row.retried, row.seconds),
            )

    def experiments(self) -> dict[Scenario, Outcome]:
        with self._guarded():
            return {
                Scenario.from_key(key): Outcome.from_json(outcome)
                for key, outcome in self._extra("experiments", "scenario, outcome")
            }

    def put_experiment(self, scenario: Scenario, outcome: Outcome) -> None:
        content = (scenario.key, outcome.to_json())
        with self._guarded():
            self._db.execute("INSERT OR REPLACE INTO experiments VALUES (?, ?)", content)

    def films(self) -> dict[int, Film]:
        with self._guarded():
            return {
                id_: Film(id_, verdict, bool(matches), gif, json.loads(timeline))
                for id_, verdict, matches, gif, timeline in self._extra("films", "*")
            }

    def put_film(self, film: Film) -> None:
        content = (film.id, film.verdict, film.matches, film.gif, json.dumps(film.timeline))
        with self._guarded():
            self._db.execute("INSERT OR REPLACE INTO films VALUES (?, ?, ?, ?, ?)", content)

    def close(self) -> None:
        if self._write:
            # Back to one plain file, which also opens on read-only media. A reader can block
            # this; the log then simply stays.
            with suppress(sqlite3.OperationalError):
                self._db.execute("PRAGMA busy_timeout = 1000")
                self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()

    def _extra(self, table: str, columns: str) -> list[Any]:
        found = self._db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        return self._db.execute(f"SELECT {columns} FROM {table}").fetchall() if found else []

    def _prepare(self) -> None:
        version = self._db.execute("PRAGMA user_version").fetchone()[0]
        tables = {name for (name,) in self._db.execute("SELECT name FROM sqlite_master")}
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade cobot-test."
            )
        if tables and (version == 0 or not {"meta", "tests"} <= tables):
            raise InputError(f"{self.path} is another program's database. Use another folder.")
        if not tables and not self._write:
            raise InputError(f"{self.path} holds no campaign yet. Run the campaign again.")
        if self._write:
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            if not tables:
                self._db.executescript(_SCHEMA)
            self._db.executescript(_EXTRA_SCHEMA)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise InputError(
                f"{self.path}: {error}. Check the free space and your permissions, then run the "
                "same command again; what was recorded is kept."
            ) from error
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:
            raise InputError(
                f"{self.path} is damaged ({error}). Restore it from a copy, or use another folder."
            ) from error
