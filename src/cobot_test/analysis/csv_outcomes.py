"""The verdicts and margins of a CSV's rows, in our words or in another tool's."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cobot_test.core.errors import InputError, suggest
from cobot_test.formats.numbers import MISSING
from cobot_test.formats.table import Table

VERDICTS = {
    **dict.fromkeys(("fail", "failed", "failure"), "fail"),
    **dict.fromkeys(("falsefail", "falsefailure"), "false_fail"),
    **dict.fromkeys(("pass", "passed"), "pass"),
    "invalid": "invalid",
    "error": "error",
}
_FLAGS = {
    "1": "1",
    "1.0": "1",
    "true": "1",
    "yes": "1",
    "0": "0",
    "0.0": "0",
    "false": "0",
    "no": "0",
}
# The names of flags whose meaning is beyond doubt.
_TRUE_FAILS = re.compile(
    r"(is)?(critical|fail(ed|ure)?|violat(ed|ion)|collision|crash(ed)?|unsafe)"
)
_TRUE_PASSES = re.compile(r"(is)?(pass(ed)?|success(ful)?|safe|satisfied)")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def name_key(text: str) -> str:
    """A name without its letter case, its separators, or a unit in brackets."""
    return re.sub(r"[(\[].*[)\]]$|[\W_]", "", text.casefold()) or text


def column_of(rule: str) -> str:
    """The key of the column that a rule such as ``value<0.5`` is about."""
    return name_key(_parts(rule)[0])


def stated_verdicts(
    table: Table, verdict: int | None, margin: pd.Series, notes: list[str]
) -> pd.Series:
    """The verdict of each row: that in the column `verdict`, or else that of its margin."""
    by_margin = np.select([margin < 0, margin >= 0], ["fail", "pass"], "")
    stated = pd.Series("", margin.index, object)
    if verdict is not None:
        cells = pd.Series(table.columns[verdict], dtype=object)
        meaning = {c: "" if c.lower() in MISSING else VERDICTS.get(name_key(c)) for c in set(cells)}
        stated = cells.map(meaning)
        if stated.isna().any():
            remedy = (
                ". Use one of: fail, false_fail, pass, invalid, error. Or say which value is a "
                f"failure, as in --outcome '{table.names[verdict]}=VALUE'."
            )
            raise table.complain(verdict, stated.isna().idxmax(), remedy)
    hidden = ~stated.isin(["fail", ""]) & (margin < 0)
    _note(
        table, hidden, "a margin below 0 but no 'fail' verdict", "Their verdicts are used.", notes
    )
    rounded = (margin == 0) & np.signbit(margin) & (stated == "")
    remedy = "If they are rounded failures, export more digits."
    _note(table, rounded, "a margin of -0 and count as passes", remedy, notes)
    verdicts = stated.where(stated != "", by_margin)
    _note(table, verdicts == "", "neither verdict nor margin and count as errors", "", notes)
    return verdicts.replace("", "error")


def ruled_outcomes(
    table: Table, column: int, rule: str, numbers: pd.Series | None, notes: list[str]
) -> tuple[pd.Series, pd.Series]:
    """Verdicts and margins by a rule of ``--outcome``. `numbers` is None for a column of words."""
    name, (_, sign, value) = table.names[column], _parts(rule)
    cells = pd.Series([_FLAGS.get(c.lower(), c.lower()) for c in table.columns[column]])
    missing, margin = cells.isin(MISSING), pd.Series(np.nan, cells.index)
    if not sign and set(cells[~missing]) <= {"0", "1"}:
        sign, value = "=", _failing_flag(table, name)
    if not sign:
        margin = margin if numbers is None else numbers
        return stated_verdicts(table, column if numbers is None else None, margin, notes), margin
    if sign in _COMPARISONS:
        if numbers is None or not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", value):
            raise InputError(f"--outcome {rule}: both sides of '{sign}' must be plain numbers.")
        failed = _COMPARISONS[sign](numbers, float(value))
        margin = (numbers - float(value)) * (1 if "<" in sign else -1)
    else:
        failed = cells == _FLAGS.get(value.lower(), value.lower())
        if numbers is not None:
            failed |= numbers == pd.to_numeric(value, errors="coerce")
    notes.append(
        f"{table.path.name}: the {failed.sum()} rows with {name} {sign} {value} are failures."
    )
    _note(table, missing & ~failed, f"no '{name}' and count as errors", "", notes)
    return pd.Series(np.select([failed, missing], ["fail", "error"], "pass"), dtype=object), margin


def no_outcome(table: Table, rules: Sequence[str]) -> InputError:
    if rules:
        name, known = _parts(rules[0])[0], filter(None, table.names)
        return InputError(f"--outcome: {table.path} has no '{name}'. {suggest(name, known)}")
    return InputError(
        f"{table.path}: no row names a 'verdict' or a 'margin' column. Name the column that tells "
        "failures from passes, as in --outcome Critical or --outcome 'value<0.5'. The columns "
        f"are: {', '.join(filter(None, table.names))[:300]}."
    )


def _parts(rule: str) -> tuple[str, str, str]:
    name, sign, value = (*re.split(r"(<=|>=|<|>|==?)", rule, maxsplit=1), "", "")[:3]
    return name.strip(), sign, value.strip()


def _failing_flag(table: Table, name: str) -> str:
    if _TRUE_FAILS.fullmatch(name_key(name)):
        return "1"
    if _TRUE_PASSES.fullmatch(name_key(name)):
        return "0"
    raise InputError(
        f"{table.path}: '{name}' is a flag, and either of its values may mean a failure. "
        f"Write --outcome '{name}=1' or --outcome '{name}=0'."
    )


def _note(table: Table, rows: pd.Series, what: str, then: str, notes: list[str]) -> None:
    if rows.any():
        first = f"the first on line {table.lines[rows.idxmax()]}"
        notes.append(f"{table.path.name}: {rows.sum()} rows have {what}, {first}. {then}".strip())
