"""Which columns of a CSV are features, and what its verdicts are."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cobot_test.campaign.config import MAX_FEATURES
from cobot_test.core.errors import InputError, suggest
from cobot_test.core.features import LARGEST_INTEGER
from cobot_test.formats.csv_escaping import from_cell
from cobot_test.formats.numbers import MISSING, is_numeric
from cobot_test.formats.table import Table, read_table

MAX_CHOICES = 100
LARGEST_NUMBER = 1e150  # its square is still a float
_ROLES = ("id", "verdict", "margin", "mechanism", "strategy", "run", "duplicateof")
_NO_FEATURES = frozenset({*_ROLES, "fitness", "seconds", "simseconds", "reason", "unnamed0", ""})
_OWN_TAIL = ("mechanism", "vacuous", "wallclock", "duplicateof", "reason")
_BESIDE_OWN = _NO_FEATURES | {"payload", "scenariopayload"}
_VERDICTS = {
    **dict.fromkeys(("fail", "failed", "failure"), "fail"),
    **dict.fromkeys(("falsefail", "falsefailure"), "false_fail"),
    **dict.fromkeys(("pass", "passed"), "pass"),
    "invalid": "invalid",
    "error": "error",
}


def read_tests(
    path: Path, features: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The `features`, `tests` and `notes` of a ``Dataset``."""
    table = read_table(
        path, lambda cell: _key(cell) in ("verdict", "margin"), lambda cell: _key(cell) in _VERDICTS
    )
    if {"verdict", "margin"}.isdisjoint(map(_key, table.names)):
        raise InputError(
            f"{path}: no row names a 'verdict' or a 'margin' column. Add a header row with one of "
            "them: a verdict is 'pass' or 'fail', and a margin is below 0 for a failure."
        )
    notes = list(table.notes)
    own = _own_features(table, bool(features), notes)
    roles = _roles(table, own)
    columns = _feature_columns(table, features, own, notes)
    numeric = [c for c in columns if is_numeric(table.columns[c])]
    if own:  # choices may mix words with numbers, and a number that we wrote is plain
        numeric = [c for c in numeric if _all_plain(table.columns[c])]
    read = [*numeric, *([roles["margin"]] if "margin" in roles else [])]
    remedy = "Correct it, or name the columns to use with --features."
    numbers = dict(zip(read, map(pd.Series, table.numbers(read, remedy)), strict=True))
    margin = numbers.get(roles.get("margin", -1), pd.Series(np.nan, range(len(table.lines))))
    values = pd.DataFrame(
        {
            table.names[c]: _quantity(table, c, numbers[c]) if c in numeric else _choice(table, c)
            for c in columns
        }
    )
    tests = pd.DataFrame(
        {
            "id": _ids(table, roles.get("id")),
            "verdict": _verdicts(table, roles, margin, notes),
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
    by_key = {_key(name): name for name in known}
    chosen = []
    for name in wanted:
        if name not in known and _key(name) not in by_key:
            raise InputError(f"--features: {place} has no '{name}'. {suggest(name, known)}")
        chosen.append(name if name in known else by_key[_key(name)])
    return list(dict.fromkeys(chosen))


def _cells(table: Table, column: int) -> pd.Series:
    return pd.Series(table.columns[column], dtype=object)


def _key(text: str) -> str:
    """A name without its letter case, its separators, or a unit in brackets."""
    return re.sub(r"[(\[].*[)\]]$|[\W_]", "", text.casefold()) or text


def _own_features(table: Table, named: bool, notes: list[str]) -> Sequence[int]:
    """Where the features are, if this is a ``results.csv``. Its later columns are measures."""
    keys = [_key(name) for name in table.names]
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
    for column, key in enumerate(map(_key, table.names)):
        if key in _ROLES and column not in own:
            if key in roles:
                raise InputError(
                    f"{table.path}: columns {roles[key] + 1} and {column + 1} are both named "
                    f"'{key}'. Rename one."
                )
            roles[key] = column
    return roles


def _feature_columns(
    table: Table, wanted: Sequence[str], own: Sequence[int], notes: list[str]
) -> list[int]:
    if wanted:
        chosen = choose_features(wanted, [name for name in table.names if name], str(table.path))
        columns = [c for c, name in enumerate(table.names) if name in chosen]
    elif own:
        columns = list(own)
    else:
        others = [c for c, name in enumerate(table.names) if _key(name) not in _NO_FEATURES]
        columns = [c for c in others if is_numeric(table.columns[c])]
        if left := [table.names[c] for c in others if c not in columns]:
            notes.append(
                f"{table.path.name}: these columns hold no numbers and are left out: "
                f"{', '.join(left)}. To use one as a choice, list every feature with --features."
            )
    if not 1 <= len(columns) <= MAX_FEATURES:
        raise InputError(
            f"{table.path}: found {len(columns)} feature columns. "
            f"Name 1 to {MAX_FEATURES} with --features."
        )
    names = [table.names[column] for column in columns]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{table.path}: two columns are named '{twice}'. Rename one.")
    return columns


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


def _verdicts(
    table: Table, roles: dict[str, int], margin: pd.Series, notes: list[str]
) -> pd.Series:
    by_margin = np.select([margin < 0, margin >= 0], ["fail", "pass"], "")
    verdicts = pd.Series(by_margin, margin.index, object)
    rounded = (margin == 0) & np.signbit(margin)
    if "verdict" in roles:
        cells = _cells(table, roles["verdict"])
        meaning = {
            cell: "" if cell.lower() in MISSING else _VERDICTS.get(_key(cell))
            for cell in cells.unique()
        }
        stated = cells.map(meaning)
        if stated.isna().any():
            remedy = ". Use one of: fail, false_fail, pass, invalid, error."
            raise table.complain(roles["verdict"], stated.isna().idxmax(), remedy)
        hidden = ~stated.isin(["fail", ""]) & (margin < 0)
        if hidden.any():
            notes.append(
                f"{table.path.name}: {hidden.sum()} rows have a margin below 0 but no 'fail' "
                f"verdict, the first on line {table.lines[hidden.idxmax()]}. Their verdicts "
                "are used."
            )
        verdicts = stated.where(stated != "", verdicts)
        rounded &= stated == ""
    if rounded.any():
        notes.append(
            f"{table.path.name}: {rounded.sum()} rows have a margin of -0 and count as passes, the "
            f"first on line {table.lines[rounded.idxmax()]}. If they are rounded failures, "
            "export more digits."
        )
    unknown = verdicts == ""
    if unknown.any():
        notes.append(
            f"{table.path.name}: {unknown.sum()} rows have neither verdict nor margin and count "
            f"as errors, the first on line {table.lines[unknown.idxmax()]}."
        )
    return verdicts.where(~unknown, "error")
