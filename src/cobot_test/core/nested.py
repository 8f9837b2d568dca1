"""Walking settings that are held as mappings within mappings."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


def walk(
    section: Mapping[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every key with its value. A section comes before the keys that it holds."""
    for name, value in section.items():
        yield (*above, name), value
        if isinstance(value, Mapping):
            yield from walk(value, (*above, name))


def with_values(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in new dicts and lists, with `change` applied to every other value."""
    if isinstance(value, Mapping):
        return {key: with_values(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_values(item, change) for item in value]
    return change(value)


def without(section: Mapping[str, Any], unwanted: Callable[[str], bool]) -> dict[str, Any]:
    """A copy without the keys of unwanted names, and without the sections that this empties."""
    kept = {k: without(v, unwanted) if isinstance(v, dict) else v for k, v in section.items()}
    return {k: v for k, v in kept.items() if v != {} and not unwanted(k)}
