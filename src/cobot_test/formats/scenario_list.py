"""Files that list scenarios: JSON, or a CSV with a column per feature."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cobot_test.core.errors import InputError, prefixed
from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import fold, spelt_as
from cobot_test.formats.csv_escaping import from_cell
from cobot_test.formats.files import MAX_DEPTH, parse_json, read_text, replace_file
from cobot_test.formats.table import read_table

FORMAT_VERSION = 1
_PLAIN = str | int | None


class Entry(NamedTuple):
    """A scenario as it was written, not yet checked against any campaign's features."""

    features: Mapping[str, Any]
    payload: Any = None


def write_scenarios(path: Path, scenarios: Iterable[Scenario], **about: Any) -> None:
    """One scenario a line. `about` says how the list was made; readers pass over it."""
    head = json.dumps({"format": FORMAT_VERSION, **about})[:-1]
    lines = ",\n".join(scenario.key for scenario in scenarios)
    replace_file(path, f'{head}, "scenarios": [\n{lines}\n]}}\n')


def read_scenarios(path: Path, space: Space) -> tuple[list[Scenario], list[str]]:
    """The scenarios in a file, each with the features that it gives, and notes for the user."""
    text = read_text(path)
    items, notes = (json_items(path, text), []) if is_json(path, text) else _csv_items(path, space)
    scenarios = []
    for place, item in items.items():
        with prefixed(f"{path}, {place}: "):
            features, payload = parse_entry(item)
            scenarios.append(Scenario(space.read(features), payload))
    return scenarios, notes


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() == ".json" or text.lstrip()[:1] in ("[", "{")


def parse_entry(content: Any) -> Entry:
    """``{features: {...}, payload: ...}``, or the features themselves beside the payload."""
    if not isinstance(content, dict):
        raise InputError(f"found {repr(content)[:80]}. Write a scenario as {{feature: value}}.")
    rest = dict(content)
    payload = rest.pop(spelt_as("payload", rest), None)
    _check_payload(payload)
    key = spelt_as("features", rest)
    if not isinstance(rest.get(key), dict):
        return Entry(rest, payload)
    features = rest.pop(key)
    if rest:
        raise InputError(f"'{next(iter(rest))}' is unknown here. Keep 'features' and 'payload'.")
    return Entry(features, payload)


def json_items(path: Path, text: str) -> dict[str, Any]:
    """Each item of a JSON list under its place in the file, such as ``scenario 3``."""
    content = parse_json(text, path)
    if isinstance(content, dict):
        version = content.get(spelt_as("format", content), FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has format {repr(version)[:20]}, and this release reads "
                f"{FORMAT_VERSION}. Upgrade cobot-test."
            )
        content = content.get(spelt_as("scenarios", content))
    if not isinstance(content, list):
        raise InputError(f"{path} lists no scenarios. Give a JSON list, or one under 'scenarios'.")
    return {f"scenario {index}": item for index, item in enumerate(content)}


def _csv_items(path: Path, space: Space) -> tuple[dict[str, Any], list[str]]:
    known = [*space, "payload"]
    choices = {fold(c) for f in space.values() for c in f.choices or () if isinstance(c, str)}
    table = read_table(path, lambda c: spelt_as(c, known) in known, lambda c: fold(c) in choices)
    names = [spelt_as(name, known) for name in table.names]
    # A table with every feature may have other columns, as results.csv does: none is a misspelling.
    unused = [name for name in names if name not in known] if set(space) <= set(names) else []
    used = [c for c, name in enumerate(names) if name and name not in unused]
    columns: dict[str, list[Any]] = {
        names[c]: [from_cell(x) or None for x in table.columns[c]] for c in used
    }
    if len(columns) < len(used):
        raise InputError(f"{path} has two columns of one name. Keep one.")
    ranges = [c for c in used if names[c] in space and space[names[c]].choices is None]
    for column, numbers in zip(ranges, table.numbers(ranges), strict=True):
        columns[names[column]] = [None if math.isnan(x) else x for x in numbers.tolist()]
    payloads = columns.pop("payload", None)
    notes = list(table.notes)
    if any(unused):
        listed = ", ".join(filter(None, unused))
        notes.append(f"{path.name}: these columns are no features and are left out: {listed}.")
    notes += [
        f"{path.name}: '{name}' is empty in {values.count(None)} of {len(values)} rows, the first "
        f"on line {table.lines[values.index(None)]}. It is filled in as if it were left out."
        for name, values in columns.items()
        if None in values
    ]
    items = {}
    for row, line in enumerate(table.lines):
        payload = payloads and payloads[row]
        items[f"line {line}"] = {
            "features": {name: values[row] for name, values in columns.items()},
            "payload": payload and parse_json(payload, f"{path}, line {line}: the payload"),
        }
    return items, notes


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
