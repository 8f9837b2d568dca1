"""``campaign.db``: the one file of a result folder that cannot be derived from the others."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.formats.files import replacing
from cobot_test.store.archive import DATABASE, LOGS, archive_of, copy_database
from cobot_test.store.records import Crash, Film, Row

FORMAT_VERSION = 1
_TABLES = ("tests", "meta", "experiments", "films", "reels", "repeats", "crashes", "strategy")
_UNREADABLE = (ValueError, TypeError, AttributeError, RecursionError)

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
# A folder may lack any of these. Experiments and films explain failures, and are not tests.
_EXTRA_SCHEMA = """
CREATE TABLE IF NOT EXISTS experiments (scenario TEXT PRIMARY KEY, outcome TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS films (
    id INTEGER PRIMARY KEY,
    verdict TEXT NOT NULL,
    matches INTEGER NOT NULL,
    gif BLOB,
    timeline TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS reels (id INTEGER PRIMARY KEY, reel TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS repeats (id INTEGER PRIMARY KEY, repeat INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS crashes (
    scenario TEXT NOT NULL,
    seed INTEGER NOT NULL,
    reason TEXT NOT NULL,
    died INTEGER NOT NULL,
    timeout REAL,
    PRIMARY KEY (scenario, seed)
);
CREATE TABLE IF NOT EXISTS strategy (tests INTEGER NOT NULL, state TEXT NOT NULL);
"""


class Store:
    """Every write is committed at once. A writer must hold the folder's lock.

    A writer that finds no database makes one, which holds `meta` from its first moment.
    It keeps its rows in memory, and may be given the `rows` that were read under that lock.
    A reader's `folder` may be zipped, if the file has its usual `name`.
    """

    def __init__(
        self,
        folder: Path,
        *,
        write: bool = False,
        meta: Mapping[str, Any] | None = None,
        rows: Sequence[Row] | None = None,
        name: str = DATABASE,
    ) -> None:
        self.path = folder / name
        self._write = write
        self._rows = None if rows is None else {row.id: row for row in rows}
        self._held = ExitStack()
        try:
            with self._guarded():
                if write:
                    self._open_to_write(meta or {})
                else:
                    self._open_to_read()
        except BaseException:
            self._held.close()
            raise

    def meta(self) -> dict[str, Any]:
        with self._guarded():
            return {k: json.loads(v) for k, v in self._db.execute("SELECT key, value FROM meta")}

    def rows(self) -> list[Row]:
        known = self._rows
        if known is None:
            columns = "id, scenario, outcome, duplicate_of, retried, seconds"
            with self._guarded():
                records = self._db.execute(f"SELECT {columns} FROM tests")
                repeats = dict(self._extra("repeats", "id, repeat"))
                known = {record[0]: _row(record, repeats.get(record[0], 0)) for record in records}
            self._rows = known if self._write else None
        return [known[id_] for id_ in sorted(known)]

    def set_meta(
        self, values: Mapping[str, Any], *, clear_rows: bool = False, remove: Sequence[str] = ()
    ) -> None:
        with self._guarded(), self._db:
            self._db.execute("BEGIN")
            if clear_rows:
                for table in _TABLES:
                    self._db.execute(f"DELETE FROM {table}")
                self._rows = {}
            self._db.executemany("DELETE FROM meta WHERE key = ?", [(key,) for key in remove])
            _put_meta(self._db, values)

    def put(self, row: Row) -> Row:
        """Returns the row as it will be read again, so that a resume sees nothing different."""
        content = (row.scenario.key, row.outcome.to_json())
        record = (row.id, *content, row.duplicate_of, row.retried, row.seconds)
        with self._guarded(), self._db:
            self._db.execute("BEGIN")
            self._put("tests", *record)
            if row.repeat:
                self._put("repeats", row.id, row.repeat)
        row = _row(record, row.repeat)
        if self._rows is not None:
            self._rows[row.id] = row
        return row

    def crashes(self) -> list[Crash]:
        with self._guarded():
            return [
                Crash(Scenario.from_key(key), seed, str(reason), bool(died), timeout)
                for key, seed, reason, died, timeout in self._extra("crashes", "*")
            ]

    def put_crash(self, crash: Crash) -> None:
        self._put(
            "crashes", crash.scenario.key, crash.seed, crash.reason, crash.died, crash.timeout
        )

    def remove_crash(self, crash: Crash) -> None:
        which = (crash.scenario.key, crash.seed)
        with self._guarded():
            self._db.execute("DELETE FROM crashes WHERE scenario = ? AND seed = ?", which)

    def strategy_state(self) -> tuple[int, Any]:
        """How many tests the strategy had observed when it last saved its state, and that state."""
        with self._guarded():
            saved = self._extra("strategy", "tests, state")
            return (int(saved[0][0]), json.loads(saved[0][1])) if saved else (0, None)

    def put_strategy_state(self, tests: int, state: Any) -> None:
        self._put("strategy (rowid, tests, state)", 1, tests, json.dumps(state))

    def experiments(self) -> dict[Scenario, Outcome]:
        with self._guarded():
            return {
                Scenario.from_key(key): Outcome.from_json(outcome)
                for key, outcome in self._extra("experiments", "scenario, outcome")
            }

    def put_experiment(self, scenario: Scenario, outcome: Outcome) -> None:
        self._put("experiments", scenario.key, outcome.to_json())

    def films(self) -> dict[int, Film]:
        with self._guarded():
            reels = {id_: json.loads(reel) for id_, reel in self._extra("reels", "id, reel")}
            return {
                id_: Film(id_, verdict, bool(matches), gif, json.loads(timeline), reels.get(id_))
                for id_, verdict, matches, gif, timeline in self._extra("films", "*")
            }

    def put_film(self, film: Film) -> None:
        self._put("reels", film.id, json.dumps(film.reel))
        self._put("films", film.id, film.verdict, film.matches, film.gif, json.dumps(film.timeline))

    def close(self) -> None:
        if self._write:
            # Back to one plain file, which also opens on read-only media. A reader can block
            # this; the log then simply stays.
            with suppress(sqlite3.OperationalError):
                self._db.execute("PRAGMA busy_timeout = 1000")
                self._db.execute("PRAGMA journal_mode = DELETE")
        self._held.close()

    def _put(self, table: str, *values: object) -> None:
        marks = ", ".join("?" * len(values))
        with self._guarded():
            self._db.execute(f"REPLACE INTO {table} VALUES ({marks})", values)

    def _extra(self, table: str, columns: str) -> list[Any]:
        if table not in self._tables():
            return []
        return self._db.execute(f"SELECT {columns} FROM {table}").fetchall()

    def _tables(self) -> set[str]:
        """Views do not count: one in a stranger's database could compute for ever."""
        found = self._db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name for (name,) in found}

    def _open_to_write(self, meta: Mapping[str, Any]) -> None:
        if archive_of(self.path):
            raise InputError(f"{self.path.parent} is zipped, so it cannot be added to. Unzip it.")
        if not os.path.lexists(self.path):
            with replacing(self.path) as partial, closing(sqlite3.connect(partial)) as db:
                db.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA}")
                _put_meta(db, meta)
                db.commit()
        self._connect(self.path)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.executescript(_EXTRA_SCHEMA)

    def _open_to_read(self) -> None:
        folder = self.path.parent
        if not archive_of(folder):
            if not self.path.is_file():
                raise InputError(f"{folder} holds no {DATABASE}. Give the --out folder of a run.")
            try:
                return self._connect(self.path)
            except sqlite3.OperationalError as error:
                # Taking in a killed writer's log needs write access, and a little space.
                if not _is_about_the_disk(error):
                    raise
        scratch = Path(self._held.enter_context(tempfile.TemporaryDirectory(prefix="cobot-test-")))
        copy_database(folder, scratch)
        return self._connect(scratch / DATABASE)

    def _connect(self, file: Path) -> None:
        # A reader too asks for write access, where it may have it: only so can SQLite roll back
        # what a killed writer left half done.
        uri = f"{file.resolve().as_uri()}?mode=rw"
        # With a log beside it, the database itself may rightly be unfinished.
        logs = (file.with_name(log.replace(DATABASE, file.name)) for log in LOGS)
        size, logged = file.stat().st_size, any(log.exists() for log in logs)
        if not size:
            raise ValueError("it is empty")
        self._db = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30)
        self._held.callback(self._db.close)
        self._db.execute("PRAGMA trusted_schema = OFF")
        version = self._pragma("user_version")
        if not logged and size % self._pragma("page_size"):  # SQLite would read zeros there
            raise ValueError("its end is cut off")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade cobot-test."
            )
        if version < 1 or not {"meta", "tests"} <= self._tables():
            raise InputError(f"{self.path} is another program's database. Use another folder.")
        if self._pragma("quick_check(1)") != "ok":
            raise ValueError("it fails SQLite's own check")

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchall()[0][0]

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, *_UNREADABLE) as error:
            if isinstance(error, OSError) or _is_about_the_disk(error):
                raise InputError(
                    f"{self.path} cannot be {'written' if self._write else 'read'}: "
                    f"{getattr(error, 'strerror', error)}. Check the free space and your "
                    "permissions, then run the same command again; what was recorded is kept."
                ) from error
            if _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise InputError(
                    f"{self.path} is locked by another program. Close that, then run the same "
                    "command again; what was recorded is kept."
                ) from error
            raise damaged(self.path, str(error)) from error


def damaged(path: Path, how: str) -> InputError:
    return InputError(
        f"{path} is damaged ({how}). Restore it from a copy, or use another folder. "
        "If results.csv is whole, `cobot-test analyze` can still read that."
    )


def _row(record: Sequence[Any], repeat: int) -> Row:
    id_, key, outcome, twin, retried, seconds = record
    content = Scenario.from_key(key), Outcome.from_json(outcome)
    return Row(id_, *content, twin, bool(retried), seconds, repeat)


def _put_meta(db: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    rows = [(key, json.dumps(value)) for key, value in values.items()]
    db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error that is not SQLite's."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_about_the_disk(error: Exception) -> bool:
    return _code(error) in (
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_PERM,
        sqlite3.SQLITE_READONLY,
    )
