"""Text in a CSV cell, which no spreadsheet may run as a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

# Where the list separator is a semicolon or a tab, a spreadsheet starts a cell after one, or after
# a line break, whatever the quotes around it. Some take the full-width signs too.
_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=[ '"]*[=+@\uff1d\uff0b\uff0d\uff20-])"""
_TO_GUARD = re.compile(rf"{_START}{_FORMULA}|^(?='*[\t\r\n])")
_GUARD = re.compile(rf"{_START}'{_FORMULA}|^'(?='*[\t\r\n])")


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """A whole table, with every cell guarded."""
    text = io.StringIO()
    csv.writer(text).writerows(map(to_cell, row) for row in rows)
    return text.getvalue()


def to_cell(value: Any) -> Any:
    """A quote before what looks like a formula keeps it text. Numbers stay as they are."""
    return _TO_GUARD.sub("'", value) if isinstance(value, str) else value


def from_cell(text: str) -> str:
    return _GUARD.sub("", text)
