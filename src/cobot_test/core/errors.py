"""Expected errors. Each is one message naming the place, the bad value and the remedy."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class CobotTestError(Exception):
    """An error that the user can act on; the command line shows it without a traceback."""

    exit_status = 2


class InputError(CobotTestError):
    """A file, flag or folder is wrong."""


class SettingError(InputError):
    """A campaign setting is wrong. Whoever read the file turns `key` into a file and line."""

    def __init__(self, key: tuple[str | int, ...], message: str) -> None:
        super().__init__(key, message)
        self.key = key
        self.message = message

    def __str__(self) -> str:
        return f"{dotted_key(self.key)}: {self.message}"


class CannotRunError(CobotTestError):
    """The simulator or the system under test could not be run at all."""

    exit_status = 3


def dotted_key(key: tuple[str | int, ...]) -> str:
    """As a message writes it. Steps and actions count from 1, as they do in a feature's name."""
    return ".".join(
        str(part + 1 if isinstance(part, int) and above in ("steps", "does") else part)
        for above, part in zip(("", *key), key, strict=False)
    )


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Puts the blame for bad input on the section at `key`, or on the key below it."""
    try:
        yield
    except SettingError as error:
        raise SettingError((*key, *error.key), error.message) from None
    except InputError as error:
        raise SettingError(key, str(error)) from None


@contextmanager
def prefixed(place: str) -> Iterator[None]:
    """Begins the message of any bad input with `place`, which ends in its own punctuation."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{error}") from None


def suggest(word: object, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    names = list(known)
    close = difflib.get_close_matches(str(word).lower(), names, n=1)
    if close:
        return f"Did you mean '{close[0]}'?"
    return f"Use one of: {', '.join(names)}." if names else "Remove it."


def describe(error: BaseException) -> str:
    """One line for an exception in someone's code: its type, text and innermost place.

    The place is a file name without its folder, so that results do not depend on the machine.
    """
    text = " ".join(str(error).split())[:500]
    line = f"{type(error).__name__}: {text}" if text else type(error).__name__
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename[:1] != "<"]
    if frames and not isinstance(error, SyntaxError):
        line += f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})"
    return line
