"""Reading text and JSON up to a limit, and writing a file so that no reader sees a part of it."""

import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import webencodings

from cobot_test.core.errors import InputError

MAX_BYTES = 100_000_000
MAX_DEPTH = 20
PARTIAL_SUFFIX = ".partial"
_OUR_PARTIAL = re.compile(rf"\.cobot-test-[0-9a-f]{{16}}\{PARTIAL_SUFFIX}")

Place = str | os.PathLike[str]


def user_path(given: Place) -> Path:
    """With ``~`` expanded as a shell does: ``~old.yaml``, which names no user, stays as it is."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path's raises


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cobot-test"


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """The text of a file in UTF-8, or in UTF-16 with a byte order mark, of up to `limit` bytes."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(raw) > limit:
        size = f"{limit // 10**6} MB" if limit >= 10**6 else f"{limit // 1024} KB"
        raise InputError(f"{path} is over the limit of {size}. Shorten or split it.")
    try:
        text: str = webencodings.decode(raw, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}:{line}: this is not UTF-8. Save the file as text in UTF-8; a spreadsheet "
            "calls that 'CSV UTF-8'."
        ) from None
    if "\0" in text:
        raise InputError(f"{path} is no text file. Save it as text in UTF-8.")
    return text


def parse_json(text: str, place: object) -> Any:
    """JSON in which no key stands twice. `place` begins the message if it is not."""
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


def replace_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A new, empty file, which takes the place of `path` once the block has filled it."""
    partial = path.parent / f".cobot-test-{secrets.token_hex(8)}{PARTIAL_SUFFIX}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("xb")
        try:
            with file:
                yield partial
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. "
            "Free some space, or choose a place that you may write to."
        ) from error


def remove_partial_files(folder: Path) -> None:
    """Removes what a killed writer left. The caller must be the folder's only writer."""
    with suppress(OSError):
        for path in folder.iterdir():
            if _OUR_PARTIAL.fullmatch(path.name):
                path.unlink()
