"""Reads YAML into plain data, keeping the line of every key."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from cobot_test.core.errors import InputError
from cobot_test.core.settings import fold
from cobot_test.formats.files import MAX_DEPTH, read_text
from cobot_test.formats.yaml_slips import find_slip

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000  # with aliases expanded

Key = tuple[str | int, ...]
_TAG = "tag:yaml.org,2002:"
# What comes along unseen when text is copied from a web page.
_UNSEEN = str.maketrans({"\u00a0": " ", "\u200b": None, "\ufeff": None})
_FENCED = re.compile(r"(\n*)```\w*(\n.*\n)```\n*", re.DOTALL)


@dataclass(frozen=True)
class Document:
    data: Any
    lines: dict[Key, int]

    def line_of(self, key: Key) -> int:
        """The line of a key, or of the nearest one above it that the file has.

        A list may stand alone for a section that holds it, and the key then has a part too many.
        """
        for end in range(len(key), 0, -1):
            for spelling in (key[:end], tuple(map(fold, key[:end]))):
                if spelling in self.lines:
                    item = (*spelling, *key[end + 1 : end + 2])
                    listed = isinstance(item[-1], int) and item in self.lines
                    return self.lines[item if listed else spelling]
        return 1


def read_yaml(path: Path) -> Document:
    return parse_yaml(read_text(path, MAX_BYTES), str(path))


def parse_yaml(text: str, place: str) -> Document:
    """YAML 1.2, so ``no`` and ``on`` are words and ``1e-3`` is a number."""
    text = "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text.translate(_UNSEEN)))
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]
    try:
        return _parse_with_tabs(text, place)
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        remedy = "Check the indentation, brackets and quotes here and on the line above."
        if "\\t" in str(error.problem):
            remedy = "Use spaces in place of tabs."
        raise InputError(f"{place}:{line}: not valid YAML: {error.problem}. {remedy}") from None
    # ruamel asserts on an unknown %YAML version, and does not check the escapes in a text.
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        problem = str(error).partition("\n")[0]
        raise InputError(f"{place}: not valid YAML: {problem}. Save it as plain text.") from None


def _parse_with_tabs(text: str, place: str) -> Document:
    """Tabs that YAML forbids count as spaces, if the file means the same at every usual width."""
    try:
        return _parse(text, place)
    except MarkedYAMLError:
        if "\t" in text:
            with suppress(MarkedYAMLError):
                first, *others = (_parse(text.expandtabs(width), place) for width in (2, 4, 8))
                if all(other == first for other in others):
                    return first
        raise


def _parse(text: str, place: str) -> Document:
    _check_size(text, place)
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False  # YAML allows it: the later one counts
    root = yaml.compose(text)
    reader = _Reader(yaml, place)
    return Document(None if root is None else reader.value(root, ()), reader.lines)


def _check_size(text: str, place: str) -> None:
    """Composing recurses, so nesting is checked on the flat stream of events first."""
    # The scanner looks far ahead on a line, and slowly past brackets that never close.
    if run := re.search(rf"(?:[\[{{] *){{{5 * MAX_DEPTH}}}", text):
        raise _too_deep(place, text.count("\n", 0, run.start()))
    depth = values = 0
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.DocumentStartEvent) and event.version not in (None, (1, 2)):
            raise InputError(
                f"{place}:{event.start_mark.line + 1}: this asks for an older YAML, in which 'no' "
                "is false and 010 is 8. Remove the %YAML line."
            )
        depth += isinstance(event, events.CollectionStartEvent)
        depth -= isinstance(event, events.CollectionEndEvent)
        values += isinstance(event, events.NodeEvent)
        if depth > MAX_DEPTH:
            raise _too_deep(place, event.start_mark.line)
        if values > MAX_VALUES:
            raise InputError(
                f"{place}:{event.start_mark.line + 1}: the file is over {MAX_VALUES:,} keys and "
                "values. Use fewer."
            )


def _too_deep(place: str, lines_above: int) -> InputError:
    return InputError(f"{place}:{lines_above + 1}: nested over {MAX_DEPTH} levels. Flatten it.")


class _Reader:
    def __init__(self, yaml: YAML, place: str) -> None:
        self.lines: dict[Key, int] = {}
        self._yaml = yaml
        self._place = place
        self._count = 0
        self._characters = 0

    def value(self, node: Any, key: Key, depth: int = 0) -> Any:
        self._count += 1
        if self._count > MAX_VALUES or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise self._error(node, f"with its aliases the file is over {limits}. Use fewer.")
        self._count_text(node)
        if slip := find_slip(node):
            raise self._error(*slip)
        if isinstance(node, nodes.MappingNode):
            return self._mapping(node, key, depth)
        if isinstance(node, nodes.SequenceNode):
            for index, item in enumerate(node.value):
                self._note((*key, index), item)
            return [self.value(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]
        kind = str(node.tag).removeprefix(_TAG)
        if kind in ("str", "timestamp", "value", "merge"):
            return node.value
        if kind in ("int", "float", "bool", "null"):
            try:
                return self._yaml.constructor.construct_object(node)
            except (ValueError, KeyError, IndexError):
                raise self._error(node, f"'{node.value[:40]}' is no {kind}. Quote it.") from None
        raise self._error(node, f"the tag {node.tag} is not supported. Remove it.")

    def _mapping(self, node: Any, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value_node in node.value:
            if not isinstance(name_node, nodes.ScalarNode):
                raise self._error(name_node, "a key must be a word. Check the brackets.")
            self._count_text(name_node)
            if slip := find_slip(name_node):
                raise self._error(*slip)
            name = name_node.value
            if str(name_node.tag) == _TAG + "merge":
                sources = self.value(value_node, (*key, name), depth + 1)
                for source in sources if isinstance(sources, list) else [sources]:
                    if not isinstance(source, dict):
                        raise self._error(name_node, "'<<' merges keys. Give it an alias of some.")
                    merged = {**source, **merged}
                continue
            if name in own:
                first = self.lines[(*key, name)]
                raise self._error(name_node, f"'{name}' is already set on line {first}. Keep one.")
            self._note((*key, name), name_node)
            own[name] = self.value(value_node, (*key, name), depth + 1)
        return {**merged, **own}

    def _count_text(self, node: Any) -> None:
        self._characters += len(node.value)
        if self._characters > 4 * MAX_BYTES:
            limit = f"{4 * MAX_BYTES // 1024} KB"
            raise self._error(node, f"with its aliases the file is over {limit}. Use fewer.")

    def _note(self, key: Key, node: Any) -> None:
        self.lines[key] = node.start_mark.line + 1
        self.lines.setdefault(tuple(map(fold, key)), self.lines[key])

    def _error(self, node: Any, message: str) -> InputError:
        return InputError(f"{self._place}:{node.start_mark.line + 1}: {message}")
