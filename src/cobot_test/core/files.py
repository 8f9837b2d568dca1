"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
from pathlib import Path

from cobot_test.core.errors import InputError

PARTIAL_SUFFIX = ".partial"


def replace_file(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. "
            "Free some space, or choose a place that you may write to."
        ) from error
