"""Which columns of a CSV are features, labels and outcomes."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cobot_test.analysis.csv_outcomes import (
    VERDICTS,
    column_of,
    name_key,
    no_outcome,
    ruled_outcomes,
    stated_verdicts,
)
from cobot_test.campaign.config import MAX_FEATURES
from cobot_test.core.errors import InputError, suggest
from cobot_test.core.features import LARGEST_INTEGER
from cobot_test.formats.csv_escaping import from_cell
from cobot_test.formats.numbers import is_numeric
from cobot_test.formats.table import Table, read_table

MAX_CHOICES = 100
LARGEST_NUMBER = 1e150  # its square is still a float
_ROLES = ("id", "verdict", "margin", "mechanism", "strategy", "run", "duplicateof")
_NO_FEATURES = frozenset({*_ROLES, "fitness", "seconds", "simseconds", "reason", "unnamed0", ""})
_OWN_TAIL = ("mechanism", "vacuous", "wallclock", "duplicateof", "reason")
_BESIDE_OWN = _NO_FEATURES | {"payload", "scenariopayload"}
_COUNTER = re.compile(
    r"#|(row|trial|test|sample|scenario)?(index|idx|id|number|num|no|nr)|row|trial|iteration"
)
_OUTPUT = re.compile(
    r"(fitness|objectives?|values|rho|robustness|user attrs|system attrs)(\b|\d).*|critical|value"
)
_INPUT_PREFIXES = ("params_", "point.")  # Optuna and VerifAI mark their inputs so
_LEAST_COUNTED = 10  # rows, before a first column that counts them is taken for a counter


def read_tests(
    path: Path, features: Sequence[str] = (), outcome: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The `features`, `tests` and `notes` of a ``Dataset``.

    The first rule in `outcome` whose column the file has replaces its verdicts and margins.
    """
    expected = {"verdict", "margin", *map(column_of, outcome)}
    table = read_table(path, lambda c: name_key(c) in expected, lambda c: name_key(c) in VERDICTS)
    notes, keys = list(table.notes), list(map(name_key, table.names))
    rule = next((rule for rule in outcome if column_of(rule) in keys), None)
    own = _own_features(table, bool(features), notes)
    roles = _roles(table, own)
    if rule is None and not {"verdict", "margin"} & roles.keys():
        raise no_outcome(table, outcome)
    if rule is None and outcome:
        notes.append(f"{path.name} has no column that --outcome names, so its own are used.")
    result = roles.get("margin") if rule is None else keys.index(column_of(rule))
    columns = _feature_columns(table, features, own, result, notes)
    numeric = [c for c in columns if is_numeric(table.columns[c])]
    if own:  # choices may mix words with numbers, and a number that we wrote is plain
        numeric = [c for c in numeric if _all_plain(table.columns[c])]
    read = list(numeric)
    if result is not None and (rule is None or is_numeric(table.columns[result])):
        read.append(result)
    remedy = "Correct it, or name the columns to use with --features."
    numbers: dict[int | None, pd.Series] = dict(
        zip(read, map(pd.Series, table.numbers(read, remedy)), strict=True)
    )
    if rule is not None and result is not None:
        verdicts, margin = ruled_outcomes(table, result, rule, numbers.get(result), notes)
    else:
        margin = numbers.get(result, pd.Series(np.nan, range(len(table.lines))))
        verdicts = stated_verdicts(table, roles.get("verdict"), margin, notes)
    values = pd.DataFrame(
        {
            table.names[c]: _quantity(table, c, numbers[c]) if c in numeric else _choice(table, c)
            for c in columns
        }
    )
    tests = pd.DataFrame(
        {
            "id": _ids(table, roles.get("id")),
            "verdict": verdicts,
            "margin": margin.where(np.isfinite(margin)),
            "mechanism": _cells(table, roles["mechanism"]) if "mechanism" in roles else "",
            "strategy": _labels(table, roles.get("strategy"), path.stem),
            "run": _labels(table, roles.get("run"), "0"),
            "payload": "null",
        }
    )
    if own and "duplicateof" in roles:
        # Tests with equal features may differ in their payloads; the file says which are repeats.
        repeated = _cells(table, roles["duplicateof"])
        first = repeated.where(repeated != "", _cells(table, roles["id"]))
        if values[~first.duplicated()].duplicated().any():
            tests["payload"] = first
    return values, tests, notes


def choose_features(wanted: Sequence[str], known: Sequence[str], place: str) -> list[str]:
    """The names in `wanted`, spelt as in `known`."""
    by_key = {name_key(name): name for name in known}
    chosen = []
    for name in wanted:
        if name not in known and name_key(name) not in by_key:
            raise InputError(f"--features: {place} has no '{name}'. {suggest(name, known)}")
        chosen.append(name if name in known else by_key[name_key(name)])
    return list(dict.fromkeys(chosen))


def _cells(table: Table, column: int) -> pd.Series:
    return pd.Series(table.columns[column], dtype=object)


def _own_features(table: Table, named: bool, notes: list[str]) -> Sequence[int]:
    """Where the features are, if this is a ``results.csv``. Its later columns are measures."""
    keys = [name_key(name) for name in table.names]
    if not {"id", "verdict", "margin", *_OWN_TAIL} <= set(keys):
        return ()
    first, verdict, tail = (keys.index(key) for key in ("id", "verdict", _OWN_TAIL[0]))
    if (
        first + 1 < verdict < tail
        and keys[verdict + 1] == "margin"
        and tuple(keys[tail : tail + len(_OWN_TAIL)]) == _OWN_TAIL
        and set(keys[:first] + keys[tail + len(_OWN_TAIL) :]) <= _BESIDE_OWN
    ):
        return range(first + 1, verdict)
    if named:
        return ()
    moved = "is a results.csv whose columns were moved or added to, so features look like measures."
    if {"fitness", "simseconds"} & set(keys):
        raise InputError(f"{table.path} {moved} Name the features with --features.")
    notes.append(f"{table.path.name} {moved} Both are used; choose with --features.")
    return [column for column, key in enumerate(keys) if key not in {*_NO_FEATURES, *_OWN_TAIL}]


def _roles(table: Table, own: Sequence[int]) -> dict[str, int]:
    roles: dict[str, int] = {}
    for column, key in enumerate(map(name_key, table.names)):
        if key in _ROLES and column not in own:
            if key in roles:
                raise InputError(
                    f"{table.path}: columns {roles[key] + 1} and {column + 1} are both named "
                    f"'{key}'. Rename one."
                )
            roles[key] = column
    return roles


def _feature_columns(
    table: Table, wanted: Sequence[str], own: Sequence[int], result: int | None, notes: list[str]
) -> list[int]:
    if wanted:
        chosen = choose_features(wanted, [name for name in table.names if name], str(table.path))
        columns = [c for c, name in enumerate(table.names) if name in chosen]
    elif own:
        columns = list(own)
    else:
        columns = _inputs(table, result, notes)
    if not 1 <= len(columns) <= MAX_FEATURES:
        raise InputError(
            f"{table.path}: found {len(columns)} feature columns. "
            f"Name 1 to {MAX_FEATURES} with --features."
        )
    names = [table.names[column] for column in columns]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{table.path}: two columns are named '{twice}'. Rename one.")
    return columns


def _inputs(table: Table, result: int | None, notes: list[str]) -> list[int]:
    """The columns of another tool's table that set a test up, as far as their names tell."""
    others = [
        c
        for c, name in enumerate(table.names)
        if name_key(name) not in _NO_FEATURES and c != result
    ]
    marked = [c for c in others if table.names[c].lower().startswith(_INPUT_PREFIXES)]
    inputs = marked or [c for c in others if not _is_counter_or_output(table, c)]
    columns = marked or [c for c in inputs if is_numeric(table.columns[c])]
    for left, why in (
        ([c for c in inputs if c not in columns], "hold no numbers"),
        ([c for c in others if c not in inputs], "look like counters or outputs"),
    ):
        if left:
            notes.append(
                f"{table.path.name}: these columns {why} and are left out: "
                f"{', '.join(table.names[c] for c in left)}. To use one, list every feature with "
                "--features."
            )
    return columns


def _is_counter_or_output(table: Table, column: int) -> bool:
    name, cells = table.names[column], list(table.columns[column])
    counts = (
        column == 0
        and len(cells) >= _LEAST_COUNTED
        and any(cells == [str(start + row) for row in range(len(cells))] for start in (0, 1))
    )
    words = name.casefold().replace("_", " ")
    return bool(counts or _COUNTER.fullmatch(name_key(name)) or _OUTPUT.fullmatch(words))


def _all_plain(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[^a-df-z]+", cell, re.IGNORECASE) for cell in cells if cell)


def _quantity(table: Table, column: int, values: pd.Series) -> pd.Series:
    unusable = ~(values.abs() < LARGEST_NUMBER)
    if unusable.any():
        raise table.complain(
            column,
            unusable.idxmax(),
            ", and a feature needs a finite number in every row. Correct or remove the row, or "
            "name the columns to use with --features.",
        )
    whole = ((values % 1 == 0) & (values.abs() <= LARGEST_INTEGER)).all()
    return values.astype(int) if whole else values


def _choice(table: Table, column: int) -> pd.Series:
    cells = _one_spelling(_cells(table, column))
    if cells.nunique() > MAX_CHOICES:
        raise InputError(
            f"{table.path}: '{table.names[column]}' has {cells.nunique()} different words, and a "
            f"choice may have {MAX_CHOICES}. Name the columns to use with --features."
        )
    return cells


def _one_spelling(cells: pd.Series) -> pd.Series:
    """Words that differ only in letter case or width take the spelling that comes first."""
    first: dict[str, str] = {}
    spelt = {
        cell: first.setdefault(unicodedata.normalize("NFKC", cell).casefold(), from_cell(cell))
        for cell in cells.unique()
    }
    return cells.map(spelt).astype(object)


def _labels(table: Table, column: int | None, default: str) -> pd.Series | str:
    if column is None or not any(_cells(table, column)):
        return default
    empty = _cells(table, column) == ""
    if empty.any():
        raise table.complain(column, empty.idxmax(), ". Fill it in on every row.")
    return _one_spelling(_cells(table, column).str.replace(r"^(\d+)\.0$", r"\1", regex=True))


def _ids(table: Table, column: int | None) -> pd.Series:
    if column is None:
        return pd.Series(range(len(table.lines)))
    cells = _cells(table, column)
    whole = all(re.fullmatch(r"[0-9]{1,15}(\.0)?", cell) for cell in cells)
    return cells.astype(float).astype(int) if whole else cells
