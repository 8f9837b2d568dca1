"""Numbers in a CSV, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from cobot_test.formats.csv_file import Sheet

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?"})

_SPELLING = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_GROUPING = {".": ", '", ",": ". '"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|inf|infinity)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, groups in _GROUPING.items()
}
_NUMBER_WITH_UNIT = re.compile(r"[$€£(]? ?[+-]?\d[\d.,]* ?(?:[%°$€£)-]|[^\W\d][\w/²³]{0,5})?")


def is_numeric(cells: pd.Series) -> bool:
    """Whether a column is meant to hold numbers. A few stray words do not make it text."""
    given = [cell for cell in cells.tolist() if cell.lower() not in MISSING]
    given = [cell.translate(_SPELLING) for cell in given[:: len(given) // 1000 + 1]]
    patterns = (*_NUMBER.values(), _NUMBER_WITH_UNIT)
    numbers = sum(any(pattern.fullmatch(cell) for pattern in patterns) for cell in given)
    return bool(given) and 2 * numbers >= len(given)


def read_numbers(sheet: Sheet, columns: Iterable[int]) -> dict[int, pd.Series]:
    """Columns as floats, NaN where a value is missing.

    ``1,234`` may be either of two numbers. The other values of its column decide, then those of
    the other columns.
    """
    texts = {column: _texts(sheet.cells[column]) for column in columns}
    marks = {column: _marks(sheet, column, cells) for column, cells in texts.items()}
    elsewhere = {mark for found in marks.values() if len(found) == 1 for mark in found}
    numbers = {}
    for column, cells in texts.items():
        mark = _choose_mark(sheet, column, cells, marks[column], elsewhere)
        joined = "\n".join(cells.tolist())
        for separator in _GROUPING[mark]:
            joined = joined.replace(separator, "")
        values = list(map(float, joined.replace(mark, ".").split()))
        numbers[column] = pd.Series(values, cells.index, float).reindex(
            sheet.cells.index, fill_value=np.nan
        )
    return numbers


def _texts(cells: pd.Series) -> pd.Series:
    given = cells[[cell.lower() not in MISSING for cell in cells.tolist()]]
    plain = [cell if cell.isascii() else cell.translate(_SPELLING) for cell in given.tolist()]
    return pd.Series([cell.removeprefix("'") for cell in plain], given.index, object)


def _marks(sheet: Sheet, column: int, cells: pd.Series) -> str:
    """The decimal marks under which every value is a number."""
    misfits = {
        mark: next((line for line, cell in cells.items() if not number.fullmatch(cell)), None)
        for mark, number in _NUMBER.items()
    }
    if fitting := "".join(mark for mark, line in misfits.items() if line is None):
        return fitting
    line = max(line for line in misfits.values() if line is not None)
    if any(number.fullmatch(cells[line]) for number in _NUMBER.values()):
        problem = ", but rows above use the other decimal mark. Use one of them throughout."
    else:
        problem = (
            ", which is no plain number. Correct it, or name the columns to use with --features."
        )
    raise sheet.complain(column, line, problem)


def _choose_mark(
    sheet: Sheet, column: int, cells: pd.Series, fitting: str, elsewhere: set[str]
) -> str:
    if len(fitting) == 1:
        return fitting
    if len(elsewhere) == 1:
        return next(iter(elsewhere))
    # Only where semicolons stand between values is a point likely to group thousands.
    doubtful = ".," if sheet.delimiter == ";" else ","
    for line, cell in cells.items():
        if any(mark in cell for mark in doubtful):
            raise sheet.complain(
                column,
                line,
                ", whose mark may set off decimals or thousands. Write thousands without a mark, "
                "and this value with a fourth decimal if it has three.",
            )
    return "."
