"""Files of traces: JSON lists of steps, a list of scenarios, or text with one trace a line."""

from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError, prefixed
from cobot_test.formats.files import read_text
from cobot_test.formats.scenario_list import is_json, json_items, parse_entry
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
        with prefixed(f"{path}, {place}: "):
            traces[f"{path}, {place}"] = steps_of(
                parse_entry(content).payload if isinstance(content, dict) else content
            )
    return traces


def _contents(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if is_json(path, text):
        return {
            place if isinstance(item, dict) else place.replace("scenario", "trace"): item
            for place, item in json_items(path, text).items()
        }
    if path.suffix.lower() == ".csv":
        # results.csv has what was planned, which a failing test did not carry out.
        raise InputError(f"{path} is a table. Give its result folder, a JSON file or a text file.")
    lines = enumerate(text.splitlines(), 1)
    return {f"line {n}": line for n, line in lines if line.strip()[:1] not in ("", "#")}
