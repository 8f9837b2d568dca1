"""A CSV file as cells of text, however it was saved."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from cobot_test.core.errors import InputError
from cobot_test.formats.csv_escaping import from_cell
from cobot_test.formats.files import read_limited

MAX_BYTES = 100_000_000
MAX_VALUES = 10_000_000
MAX_TITLE_ROWS = 100
_DELIMITERS = ",;\t|"
_TOTALS = re.compile(
    r"(grand )?totals?|sum|count|average|avg|mean|median|min(imum)?|max(imum)?|std|std? ?dev"
)
_VERDICT = re.compile(r"(false.?)?fail(ed|ure)?|pass(ed)?|invalid|error", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)

IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Sheet:
    """`cells` has one column per name, by position, and is indexed by line number."""

    path: Path
    delimiter: str
    names: list[str]
    cells: pd.DataFrame
    notes: tuple[str, ...] = ()

    def complain(self, column: int, line: int, problem: str) -> InputError:
        value = self.cells.at[line, column]
        found = f"is '{value[:40]}'" if value else "is empty"
        return InputError(f"{self.path}:{line}: '{self.names[column]}' {found}{problem}")


def read_sheet(path: Path, is_header: IsHeader, wanted: str) -> Sheet:
    """Reads the table below the first row that `is_header` accepts. `wanted` describes that row."""
    text = _decode(path)
    found = [h for d in _DELIMITERS if (h := _find_header(path, text, d, is_header))]
    if not found:
        raise InputError(f"{path}: no row names {wanted}")
    _, start, delimiter, names = max(found, key=lambda header: header[0])
    lines: list[int] = []
    rows: list[list[str]] = []
    widths: set[int] = set()
    shifted = None  # the first row that a decimal comma may have pushed into an empty last column
    short: list[int] = []
    named = max(column for column, name in enumerate(names, 1) if name)
    for line, row in _rows(path, text, delimiter):
        if line < start and _looks_like_a_test(row):
            raise InputError(
                f"{path}:{line}: this row looks like a test, but stands above the column names on "
                f"line {start}. Keep one table in the file, with its names first."
            )
        if line <= start or row == names or (row[0].startswith(("#", "```")) and not any(row[1:])):
            continue
        if any(row[len(names) :]):
            raise _too_wide(path, line, row, names, delimiter)
        widths.add(len(row))
        if len(row) < named:
            short.append(line)
        if delimiter == "," and len(row) > len(names) and row[len(names) - 1] and not shifted:
            shifted = (line, row) if re.search(r"(^|,)-?\d+,\d+,", ",".join(row)) else None
        if len(rows) * len(names) >= MAX_VALUES:
            raise InputError(
                f"{path} has more than {MAX_VALUES:,} values. Leave out columns, or split it."
            )
        lines.append(line)
        rows.append(row[: len(names)] + [""] * (len(names) - len(row)))
    if shifted and len(widths) > 1:
        raise _too_wide(path, *shifted, names, delimiter)
    if not rows:
        raise InputError(f"{path}:{start}: no test follows the column names. Add a row per test.")
    end = _end_of_tests(rows)
    notes = [
        f"{path.name}: line {line} sums up the others and is left out." for line in lines[end:]
    ]
    if short := [line for line in short if line <= lines[end - 1]]:
        notes.append(
            f"{path.name}: {len(short)} rows have fewer values than there are columns, the first "
            f"on line {short[0]}. Their last columns are taken to be empty. If another value is "
            "missing, those after it are misread."
        )
    cells = pd.DataFrame(rows[:end], index=lines[:end], dtype=object)
    return Sheet(path, delimiter, list(map(from_cell, names)), cells, tuple(notes))


def _looks_like_a_test(row: list[str]) -> bool:
    """A title has mostly words, and a setting above the table has a word for each number."""
    cells = [cell for cell in row if cell]
    values = sum(bool(_NUMBER.fullmatch(cell) or _VERDICT.fullmatch(cell)) for cell in cells)
    return len(cells) > 1 and 2 * values > len(cells)


def _too_wide(path: Path, line: int, row: list[str], names: list[str], mark: str) -> InputError:
    return InputError(
        f"{path}:{line}: found {len(row)} values under {len(names)} column names. "
        f"Put quotes round any value that holds {mark!r}, or name every column."
    )


def _end_of_tests(rows: list[list[str]]) -> int:
    """Where a spreadsheet's closing rows of totals begin. No test has their labels."""
    labels = [next(filter(None, row)).lower().rstrip(":") for row in rows]
    end = len(rows)
    while end > 1 and _TOTALS.fullmatch(labels[end - 1]) and labels.count(labels[end - 1]) == 1:
        if any(map(_VERDICT.fullmatch, rows[end - 1])):
            break
        end -= 1
    return end


def _decode(path: Path) -> str:
    too_large = f"is larger than {MAX_BYTES // 10**6} MB. Leave out columns, or split it."
    data, encoding = read_limited(path, MAX_BYTES, too_large)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # what spreadsheets on Windows write
    if "\0" in text:
        raise InputError(f"{path} is no text file. Save it as CSV in UTF-8, or give a folder.")
    return unicodedata.normalize("NFC", text.rstrip("\x1a")).replace("\u00a0", " ")


def _find_header(
    path: Path, text: str, delimiter: str, is_header: IsHeader
) -> tuple[int, int, str, list[str]] | None:
    """The header with most words near the top: a title or a test may hold a column's name too."""
    headers = []
    try:
        for line, row in islice(_rows(path, text, delimiter), MAX_TITLE_ROWS + 1):
            if is_header(row):
                words = sum(not _NUMBER.fullmatch(cell) for cell in row if cell)
                headers.append((words, line, delimiter, row))
    except InputError:
        pass  # under the right delimiter, reading the table reports it
    return max(headers, key=lambda header: header[0], default=None)


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with the line on which it starts."""
    # The reader closes a quote at the end of the file without a word. No text holds a NUL.
    source = chain(io.StringIO(text, newline=""), ["\0"])
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip().strip("\ufeff\u200b").strip() for cell in row]
            if reader.line_num == line and row == ["\0"]:
                return
            if reader.line_num > line and ("\0" in row[-1] or _swallows_rows(cells, delimiter)):
                raise csv.Error("a quote is opened and not closed")
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: {error}. Check the quotes in this row.") from None


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a value of several lines holds what looks like further rows of the table."""
    return any(
        part.count(delimiter) >= max(len(cells) - 1, 1) and re.search(r"\d", part)
        for cell in cells
        for part in cell.splitlines()[1:]
    )
