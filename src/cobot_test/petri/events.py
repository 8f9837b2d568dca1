"""Events, and how a trace names them in text."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from snakes.data import MultiSet

from cobot_test.core.errors import InputError
from cobot_test.core.settings import fold

_QUOTED_OR_CHARACTER = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.""", re.DOTALL)
MAX_NAMED = 4
State = TypeVar("State")


@dataclass(frozen=True, order=True)
class Event:
    """A transition with a binding: each variable, by name, with its value as text."""

    transition: str
    binding: tuple[tuple[str, str], ...] = ()

    @cached_property
    def text(self) -> str:
        """As in ``go_right(robot=1, segment=2)``."""
        return self.abridged([name for name, _ in self.binding])

    def abridged(self, variables: Collection[str]) -> str:
        values = ", ".join(f"{name}={value}" for name, value in self.binding if name in variables)
        name = "_".join(self.transition.split())
        return f"{name}({values})" if values else name


# The events of one walk from the initial state.
Run = tuple[Event, ...]


def value_text(value: Any) -> str:
    """A token as text that is the same in every process, whatever the order of its sets."""
    if type(value) is tuple:
        return f"({', '.join(map(value_text, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, dict) and not isinstance(value, MultiSet):
        pairs = (f"{value_text(key)}: {value_text(item)}" for key, item in value.items())
        return f"{{{', '.join(sorted(pairs))}}}"
    if isinstance(value, set | frozenset | MultiSet):
        return f"{{{', '.join(sorted(map(value_text, value)))}}}"
    if type(value).__repr__ is object.__repr__:
        raise InputError(
            f"a token of type {type(value).__name__} has no text of its own, so its events cannot "
            "be named. Use a tuple or a frozen dataclass."
        )
    return repr(value)


def split_steps(text: str) -> list[str]:
    """The steps of a trace, which spaces, commas or semicolons divide outside brackets."""
    return _split(text, " \t\r\n,;")


def follow(
    steps: Iterable[str], state: State, successors: Callable[[State], Mapping[Event, State]]
) -> tuple[Run, str]:
    """A trace as far as the net allows it, and why it allows no more; empty if it does."""
    run: list[Event] = []
    for number, step in enumerate(steps, 1):
        enabled = successors(state)
        try:
            run.append(find_event(step, enabled))
        except InputError as error:
            return tuple(run), f"step {number}: {error}"
        state = enabled[run[-1]]
    return tuple(run), ""


def matching(step: str, events: Collection[Event]) -> list[Event]:
    return [e for e in events if e.text == step] or [e for e in events if _names(step, e)]


def find_event(step: str, enabled: Iterable[Event]) -> Event:
    """The one event that `step` names. It may leave out variables, if no doubt remains."""
    events = list(enabled)
    found = matching(step, events)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"'{step[:200]}' may mean {_some(found)}. Give more of its variables.")
    allowed = f"allows {_some(events)}" if events else "has halted"
    raise InputError(f"'{step[:200]}' cannot happen here; the net {allowed}.")


def _some(events: list[Event]) -> str:
    more = f" or {len(events) - MAX_NAMED} more" if len(events) > MAX_NAMED else ""
    return " or ".join(event.text for event in events[:MAX_NAMED]) + more


def _names(step: str, event: Event) -> bool:
    transition, given = _parts(step)
    actual, bound = _parts(event.text)
    return transition == actual and given <= bound


@lru_cache(maxsize=10_000)
def _parts(step: str) -> tuple[str, frozenset[tuple[str, str]]]:
    transition, _, rest = step.strip().partition("(")
    assignments = (part.partition("=") for part in _split(rest.removesuffix(")"), ","))
    binding = frozenset((fold(name), _bare(value)) for name, _, value in assignments)
    return fold(transition), binding


def _bare(value: str) -> str:
    return "".join(value.split()).replace('"', "").replace("'", "")


def _split(text: str, separators: str) -> list[str]:
    parts: list[list[str]] = [[]]
    depth = 0
    for piece in _QUOTED_OR_CHARACTER.findall(text):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if depth <= 0 and len(piece) == 1 and piece in separators:
            parts.append([])
        else:
            parts[-1].append(piece)
    return [joined for part in parts if (joined := "".join(part).strip())]
