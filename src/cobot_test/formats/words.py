"""Counts, lists and values as they are written in a sentence."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def numbered(noun: str, numbers: Sequence[int]) -> str:
    """As in "step 2" or "steps 2, 3"."""
    return f"{noun}{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """As in "a, b and c". There must be at least one."""
    *most, last = words
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def sentence(words: str) -> str:
    """With a capital first letter. Unlike ``str.capitalize``, it leaves the rest alone."""
    return words[:1].upper() + words[1:]


def show_value(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
