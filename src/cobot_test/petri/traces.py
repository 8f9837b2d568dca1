"""Files of traces: JSON lists of steps, a list of scenarios, or text with one trace a line."""

from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError
from cobot_test.formats.scenario_list import parse_json, read_entries, read_text
from cobot_test.petri.events import split_steps


def steps_of(payload: Any) -> list[str]:
    """A trace is a list of steps, or one text in which spaces or commas divide them."""
    texts = [payload] if isinstance(payload, str) else payload
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise InputError(
            f"found {repr(payload)[:80]}. "
            'Write a trace as a list of steps, such as ["start(robot=1)", "go_right(robot=1)"].'
        )
    return split_steps(payload) if isinstance(payload, str) else texts


def read_traces(path: Path) -> dict[str, list[str]]:
    """Each trace under its place in the file."""
    traces = {}
    for place, content in _contents(path).items():
        try:
            traces[f"{path}, {place}"] = steps_of(content)
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from None
    return traces


def _contents(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if path.suffix.lower() == ".json" or text.lstrip()[:1] in ("[", "{"):
        content = parse_json(text, path)
        if isinstance(content, list) and not any(isinstance(item, dict) for item in content):
            return {f"trace {index}": item for index, item in enumerate(content)}
        return {place: entry.payload for place, entry in read_entries(path).items()}
    if path.suffix.lower() == ".csv":
        # results.csv has what was planned, which a failing test did not carry out.
        raise InputError(f"{path} is a table. Give its result folder, a JSON file or a text file.")
    lines = enumerate(text.splitlines(), 1)
    return {f"line {n}": line for n, line in lines if line.strip()[:1] not in ("", "#")}
