"""Files that list scenarios: JSON, or a CSV with a column per feature."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import fold
from cobot_test.formats.csv_escaping import from_cell
from cobot_test.formats.files import read_limited, replace_file

FORMAT_VERSION = 1
MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 20
_PLAIN = str | int | None


@dataclass(frozen=True)
class Entry:
    """A scenario as it was written, not yet checked against any campaign's features."""

    features: Mapping[str, Any]
    payload: Any = None
    from_table: bool = False


def write_scenarios(path: Path, scenarios: Iterable[Scenario], **about: Any) -> None:
    """One scenario a line. `about` says how the list was made; readers pass over it."""
    head = json.dumps({"format": FORMAT_VERSION, **about})[:-1]
    lines = ",\n".join(scenario.key for scenario in scenarios)
    replace_file(path, f'{head}, "scenarios": [\n{lines}\n]}}\n')


def read_entries(path: Path) -> dict[str, Entry]:
    """Each entry under its place in the file, such as ``line 3``."""
    text = read_text(path)
    is_json = path.suffix.lower() == ".json" or text.lstrip()[:1] in ("[", "{")
    entries = {}
    for place, content in (_json_items if is_json else _csv_rows)(path, text).items():
        try:
            entries[place] = parse_entry(content) if is_json else _table_entry(content)
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from None
    return entries


def parse_entry(content: Any) -> Entry:
    """``{features: {...}, payload: ...}``, or the features themselves beside the payload."""
    if not isinstance(content, dict):
        raise InputError(f"found {repr(content)[:80]}. Write a scenario as {{feature: value}}.")
    rest = dict(content)
    payload = rest.pop(_spelt(rest, "payload"), None)
    _check_payload(payload)
    key = _spelt(rest, "features")
    if not isinstance(rest.get(key), dict):
        return Entry(rest, payload)
    features = rest.pop(key)
    if rest:
        raise InputError(f"'{next(iter(rest))}' is unknown here. Keep 'features' and 'payload'.")
    return Entry(features, payload)


def read_text(path: Path) -> str:
    too_large = f"is over the limit of {MAX_BYTES >> 20} MB. Split it."
    raw, encoding = read_limited(path, MAX_BYTES, too_large)
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None


def parse_json(text: str, place: object) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_each_key_once)
    except ValueError as error:
        raise InputError(f"{place} is not valid JSON: {error}. Correct it.") from None
    except RecursionError:
        raise InputError(f"{place} is nested over {MAX_DEPTH} levels deep. Flatten it.") from None


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for key, value in pairs:
        if key in content:
            raise ValueError(f"the key {key[:80]!r} is given twice in one object")
        content[key] = value
    return content


def _spelt(content: Mapping[str, Any], word: str) -> str:
    return next((key for key in content if fold(key) == word), word)


def _json_items(path: Path, text: str) -> dict[str, Any]:
    content = parse_json(text, path)
    if isinstance(content, dict):
        version = content.get(_spelt(content, "format"), FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format {repr(version)[:20]}, and this release reads "
                f"{FORMAT_VERSION}. Upgrade cobot-test."
            )
        content = content.get(_spelt(content, "scenarios"))
    if not isinstance(content, list):
        raise InputError(f"{path} lists no scenarios. Give a JSON list, or one under 'scenarios'.")
    return {f"scenario {index}": item for index, item in enumerate(content)}


def _csv_rows(path: Path, text: str) -> dict[str, dict[str, str]]:
    header = text.lstrip().partition("\n")[0]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=header.count))
    rows = {}
    try:
        for row in reader:
            if "".join(row).strip():
                rows[reader.line_num] = [from_cell(cell.strip()) for cell in row]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}. Correct it, or use JSON.") from None
    names = rows.pop(min(rows)) if rows else []
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns of one name. Keep one.")
    for line, row in rows.items():
        if len(row) != len(names):
            problem = f"found {len(row)} cells under {len(names)} columns"
            raise InputError(f"{path}:{line}: {problem}. Check the separators and quotes.")
    return {f"line {line}": dict(zip(names, row, strict=True)) for line, row in rows.items()}


def _table_entry(cells: dict[str, str]) -> Entry:
    text = cells.pop(_spelt(cells, "payload"), "")
    payload = parse_json(text, "the payload") if text else None
    _check_payload(payload)
    return Entry({name: cell or None for name, cell in cells.items()}, payload, from_table=True)


def _check_payload(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"the payload is nested over {MAX_DEPTH} levels deep. Flatten it.")
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            _check_payload(item, depth + 1)
    elif not (math.isfinite(value) if isinstance(value, float) else isinstance(value, _PLAIN)):
        raise InputError(f"the payload holds {repr(value)[:80]}. Use only what JSON can hold.")
