"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?"})
DECIMAL_MARKS = ".,"

_SPELLING = str.maketrans({"−": "-", "\u202f": " ", "\u2009": " ", "’": "'"})
_GROUPING = {".": ", '", ",": ". '"}
_NUMBER = {
    mark: re.compile(
        rf"'?[+-]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|inf|infinity)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, groups in _GROUPING.items()
}
_NUMBER_WITH_UNIT = re.compile(r"[$€£(]? ?[+-]?\d[\d.,]* ?(?:[%°$€£)-]|[^\W\d][\w/²³]{0,5})?")


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether a column is meant to hold numbers. A few stray words do not make it text."""
    given = [cell for cell in cells if cell.lower() not in MISSING]
    given = [cell.translate(_SPELLING) for cell in given[:: len(given) // 1000 + 1]]
    patterns = (*_NUMBER.values(), _NUMBER_WITH_UNIT)
    numbers = sum(any(pattern.fullmatch(cell) for pattern in patterns) for cell in given)
    return bool(given) and 2 * numbers >= len(given)


def first_misfit(cells: Sequence[str], mark: str) -> int | None:
    """The position of the first cell that is no number under this decimal mark."""
    fits = _NUMBER[mark].fullmatch
    for row, cell in enumerate(cells):
        if not (fits(cell) or cell.lower() in MISSING or fits(cell.translate(_SPELLING))):
            return row
    return None


def to_floats(cells: Sequence[str], mark: str) -> NDArray[np.float64]:
    """The values of cells that have no misfit under `mark`. A missing value is NaN."""
    text = " ".join("nan" if c.lower() in MISSING else c.replace(" ", "") for c in cells)
    for sign in _GROUPING[mark].replace(" ", "") + "\u202f\u2009’":
        text = text.replace(sign, "")
    return np.array(text.replace(mark, ".").replace("−", "-").split(), dtype=float)
