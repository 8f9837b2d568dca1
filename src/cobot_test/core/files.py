"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cobot_test.core.errors import InputError

PARTIAL_SUFFIX = ".partial"
_OUR_PARTIAL = re.compile(rf"\.cobot-test-[0-9a-f]{{16}}\{PARTIAL_SUFFIX}")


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
