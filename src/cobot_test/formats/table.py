"""The reader of every CSV file, however it was saved.

    table = read_table(path)
    time, angle = table.numbers([table.names.index("time"), table.names.index("elbow")])

Whoever reads a table shows its `notes` to the user.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.errors import InputError
from cobot_test.formats.csv_escaping import from_cell
from cobot_test.formats.files import read_text
from cobot_test.formats.numbers import DECIMAL_MARKS, first_misfit, to_floats

MAX_VALUES = 10_000_000
MAX_TITLE_ROWS = 100
_DELIMITERS = ",;\t|"
_TOTALS = re.compile(
    r"(grand )?totals?|sum|count|average|avg|mean|median|min(imum)?|max(imum)?|std|std? ?dev"
)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)

Recognise = Callable[[str], bool]


@dataclass(frozen=True)
class Table:
    """Columns of text, one per name. `lines` has the line of the file on which each row starts."""

    path: Path
    delimiter: str
    names: list[str]
    columns: list[Sequence[str]]
    lines: list[int]
    notes: tuple[str, ...] = ()

    def numbers(
        self, columns: Sequence[int], remedy: str = "Correct it."
    ) -> list[NDArray[np.float64]]:
        """The columns at these positions as floats, with NaN where a value is missing.

        ``1,234`` may be either of two numbers. The other values of its column decide, then those
        of the other columns. `remedy` ends the message about a cell that is no number.
        """
        fitting = {column: self._decimal_marks(column, remedy) for column in columns}
        settled = {marks for marks in fitting.values() if len(marks) == 1}
        for column, marks in fitting.items():
            if len(marks) > 1:
                fitting[column] = min(settled) if len(settled) == 1 else self._usual_mark(column)
        return [to_floats(self.columns[column], fitting[column]) for column in columns]

    def complain(self, column: int, row: int, problem: str) -> InputError:
        """An error that names a cell's line, column and value, and goes on with `problem`."""
        value = self.columns[column][row]
        found = f"is '{value[:40]}'" if value else "is empty"
        return InputError(f"{self.path}:{self.lines[row]}: '{self.names[column]}' {found}{problem}")

    def _decimal_marks(self, column: int, remedy: str) -> str:
        """The marks under which every value of the column is a number."""
        cells = self.columns[column]
        misfits = {mark: first_misfit(cells, mark) for mark in DECIMAL_MARKS}
        if fitting := "".join(mark for mark, row in misfits.items() if row is None):
            return fitting
        row = max(row or 0 for row in misfits.values())
        if any(first_misfit([cells[row]], mark) is None for mark in DECIMAL_MARKS):
            problem = ", but rows above use the other decimal mark. Use one of them throughout."
            raise self.complain(column, row, problem)
        raise self.complain(column, row, f", which is no plain number. {remedy}")

    def _usual_mark(self, column: int) -> str:
        # Only where semicolons stand between values is a point likely to group thousands.
        doubtful = ".," if self.delimiter == ";" else ","
        for row, cell in enumerate(self.columns[column]):
            if any(mark in cell for mark in doubtful):
                problem = (
                    ", whose mark may set off decimals or thousands. Write thousands without a "
                    "mark, and this value with a fourth decimal if it has three."
                )
                raise self.complain(column, row, problem)
        return "."


def read_table(
    path: Path, is_name: Recognise = lambda _: False, is_value: Recognise = lambda _: False
) -> Table:
    """Reads the table in a file. Titles above it, empty rows and closing totals are no rows.

    Args:
        is_name: recognises a column name that the caller expects, to tell the header from a title.
        is_value: recognises a word that rows may hold, to tell a row from a title or a total.
    """
    text = unicodedata.normalize("NFC", read_text(path).rstrip("\x1a"))
    text = text.replace("\u00a0", " ")
    start, delimiter, names = _find_header(path, text, is_name)
    rows: dict[int, list[str]] = {}
    remarks: list[int] = []
    for line, row in _rows(path, text, delimiter):
        if line < start and _holds_values(row, is_value):
            raise InputError(
                f"{path}:{line}: this row looks like a test, but stands above the column names on "
                f"line {start}. Keep one table in the file, with its names first."
            )
        comment = row[0].startswith(("#", "```")) and not any(row[1:]) and not is_value(row[0])
        ruling = sum(map(bool, row)) > 1 and not "".join(row).strip("-–—=:")
        if line < start or (line > start and (comment or ruling)):
            remarks += [] if row[0].startswith(("sep=", "```")) else [line]
        elif row != names:
            rows[line] = row
        if len(rows) * len(names) > MAX_VALUES:
            raise InputError(
                f"{path} has more than {MAX_VALUES:,} values. Leave out columns, or split it."
            )
    if not rows:
        raise InputError(f"{path}:{start}: no row follows the column names. Add at least one.")
    _refuse_wide_rows(path, rows, len(names), delimiter)
    notes = [
        f"line {line} sums up the others and is left out."
        for line in _remove_totals(rows, is_value)
    ]
    if remarks:
        notes.append(f"titles and comments are left out, the first on line {remarks[0]}.")
    columns: list[Sequence[str]] = [
        [row[c] if c < len(row) else "" for row in rows.values()] for c in range(len(names))
    ]
    notes = [f"{path.name}: {note}" for note in (*notes, *_gaps(names, rows, columns))]
    return Table(path, delimiter, list(map(from_cell, names)), columns, list(rows), tuple(notes))


def _gaps(
    names: list[str], rows: dict[int, list[str]], columns: list[Sequence[str]]
) -> Iterator[str]:
    """Notes on short rows and on nameless columns, other than a data frame's index."""
    named = max(column for column, name in enumerate(names, 1) if name)
    if short := [line for line, row in rows.items() if len(row) < named]:
        yield (
            f"{len(short)} rows have fewer values than there are columns, the first on line "
            f"{short[0]}. Their last columns are taken to be empty. If another value is missing, "
            "those after it are misread."
        )
    for column in range(1, len(names)):
        if not names[column] and any(columns[column]):
            yield f"column {column + 1} has values but no name, and is left out."


def _find_header(path: Path, text: str, is_name: Recognise) -> tuple[int, str, list[str]]:
    """The row near the top that has an expected name and most words, under any delimiter."""
    headers = []
    for delimiter in _DELIMITERS:
        with suppress(InputError):  # under the right delimiter, reading the table reports it
            for line, row in islice(_rows(path, text, delimiter), MAX_TITLE_ROWS + 1):
                if words := sum(not _NUMBER.fullmatch(cell) for cell in row if cell):
                    headers.append(((any(map(is_name, row)), words), line, delimiter, row))
    if not headers:
        raise InputError(f"{path}: no row names the columns. Put their names on the first line.")
    return max(headers, key=lambda header: header[0])[1:]


def _holds_values(row: list[str], is_value: Recognise) -> bool:
    """A title has mostly words, and a setting above the table has a word for each number."""
    cells = [cell for cell in row if cell]
    values = sum(bool(_NUMBER.fullmatch(cell) or is_value(cell)) for cell in cells)
    return len(cells) > 1 and 2 * values > len(cells)


def _refuse_wide_rows(path: Path, rows: dict[int, list[str]], width: int, delimiter: str) -> None:
    """An unquoted decimal comma makes a row too wide, even if what it pushes out is empty."""
    uneven = delimiter == "," and len(set(map(len, rows.values()))) > 1
    for line, row in rows.items():
        pushed = uneven and len(row) > width and row[width - 1]
        if any(row[width:]) or (pushed and re.search(r"(^|,)-?\d+,\d+,", ",".join(row))):
            raise InputError(
                f"{path}:{line}: found {len(row)} values under {width} column names. "
                f"Put quotes round any value that holds {delimiter!r}, or name every column."
            )


def _remove_totals(rows: dict[int, list[str]], is_value: Recognise) -> list[int]:
    """Removes a spreadsheet's closing rows of totals, whose labels no other row has."""
    labels = [next(filter(None, row)).lower().rstrip(":") for row in rows.values()]
    removed: list[int] = []
    for line, label in zip(list(rows)[:0:-1], reversed(labels), strict=False):
        if (
            not _TOTALS.fullmatch(label)
            or labels.count(label) > 1
            or any(map(is_value, rows[line]))
        ):
            break
        removed.insert(0, line)
        del rows[line]
    return removed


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
