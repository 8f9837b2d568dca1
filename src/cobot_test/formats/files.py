"""Reading a file up to a limit, and writing one so that no reader sees a part of it."""

import codecs
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cobot_test.core.errors import InputError

PARTIAL_SUFFIX = ".partial"
_OUR_PARTIAL = re.compile(rf"\.cobot-test-[0-9a-f]{{16}}\{PARTIAL_SUFFIX}")


def user_path(given: str | os.PathLike[str]) -> Path:
    """With ``~`` expanded as a shell does: ``~old.yaml``, which names no user, stays as it is."""
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path's raises


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cobot-test"


def read_limited(path: Path, limit: int, too_large: str) -> tuple[bytes, str]:
    """A text file's bytes, and the encoding that its byte order mark names, or else UTF-8."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(raw) > limit:
        raise InputError(f"{path} {too_large}")
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return raw, "utf-16" if wide else "utf-8-sig"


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
