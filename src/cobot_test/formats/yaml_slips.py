"""What is valid YAML, and yet probably not what its writer meant."""

import re
from itertools import pairwise
from typing import Any

from ruamel.yaml import nodes

_WHOLE = re.compile(r"[-+]?\d+")
_DECIMALS = re.compile(r"\d+(e[-+]?\d+)?", re.IGNORECASE)
_WITH_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+(e[-+]?\d+)?", re.IGNORECASE)
_CURLY_QUOTES = tuple("\u201c\u201d\u201e\u2018\u2019\u201a")

Slip = tuple[Any, str]  # a node, and what to say about it


def find_slip(node: Any) -> Slip | None:
    """A slip in this node itself, not in those below it."""
    if isinstance(node, nodes.MappingNode):
        for (_, before), (key, value) in pairwise(node.value):
            if _split_number(before, key) and _plain(value) == "":
                return key, _with_a_point(before, key, "")
        return None
    if isinstance(node, nodes.SequenceNode):
        return _run_together(node) or _in_list(node.value)
    if _WITH_COMMA.fullmatch(_plain(node) or ""):
        return node, (
            f"found {node.value[:40]}. If it is a number, write it with a point and no comma; "
            "if it is text, put it in quotes."
        )
    if (_plain(node) or "").startswith(_CURLY_QUOTES):
        return node, f"{node.value[:40]} has curly quotes. Use straight ones."
    if re.search("[\0\ud800-\udfff]", node.value):
        return node, f"{node.value[:40]!r} holds an escape that is no character. Remove it."
    return None


def _run_together(node: Any) -> Slip | None:
    """YAML joins an item's lines, so ``- a < 1`` above an indented ``- b < 2`` is one item."""
    for item in node.value:
        if _plain(item) and item.start_mark.line != item.end_mark.line:
            text = item.start_mark.buffer[item.start_mark.pointer : item.end_mark.pointer]
            if node.flow_style or re.search(r"\n\s*- ", text):
                remedy = "put a comma between them" if node.flow_style else "line up their dashes"
                return item, (
                    f"'{item.value[:60]}' runs over several lines. If they are several items, "
                    f"{remedy}; if they are one, put it in quotes."
                )
    return None


def _in_list(items: list[Any]) -> Slip | None:
    """``[0,5, 1,5]`` is two numbers to its writer. ``[1,2,3]`` and ``[1, 2]`` leave no doubt."""
    if any("." in (_plain(item) or "") and not item.value[0].isalpha() for item in items):
        return None
    spaced = any(
        a.end_mark.line == b.start_mark.line and b.start_mark.index > a.end_mark.index + 1
        for a, b in pairwise(items)
    )
    for a, b in pairwise(items):
        if _split_number(a, b) and (spaced or re.match(r"0\d", b.value)):
            return b, _with_a_point(a, b, " If it is two, put a space after the comma.")
    return None


def _split_number(a: Any, b: Any) -> bool:
    return bool(
        _WHOLE.fullmatch(_plain(a) or "")
        and _DECIMALS.fullmatch(_plain(b) or "")
        and b.start_mark.index == a.end_mark.index + 1
        and b.start_mark.line == a.end_mark.line
    )


def _with_a_point(a: Any, b: Any, otherwise: str) -> str:
    whole, decimals = a.value[:20], b.value[:20]
    return (
        f"found {whole},{decimals}. If it is one number, write it with a point: "
        f"{whole}.{decimals}.{otherwise}"
    )


def _plain(node: Any) -> str | None:
    """The text of a scalar without quotes."""
    return node.value if isinstance(node, nodes.ScalarNode) and not node.style else None
