"""Which of the user's code a process has really run, however that code was found.

Reading ``import`` statements misses a module whose name is computed, a file that is run by its
path, and a compiled library. Python's audit events show them all.
"""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cobot_test.usercode.fresh_source import is_installed
from cobot_test.usercode.user_files import UserFiles, hash_file

_CODE = (".py", ".so", ".dylib")


class ImportWatch:
    """Hashes each file as it is run, for the rest of this process.

    A file is named by its path from the campaign's folder if it lies below that.
    """

    def __init__(self) -> None:
        self._new: dict[Path, str] = {}
        self._generated: set[Path] = set()  # code that the subject wrote is no input
        sys.addaudithook(self._hear)

    def take(self, user_files: UserFiles) -> dict[str, str]:
        """The hashes since the last call."""
        home, new, self._new = user_files.folders[0], self._new, {}
        return {str(p.relative_to(home) if p.is_relative_to(home) else p): new[p] for p in new}

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            self._note(getattr(arguments[0], "co_filename", None))
        elif event == "import":  # only a compiled module comes with its file
            self._note(arguments[1])
        elif event == "ctypes.dlopen" and not str(arguments[0]).startswith(("/usr/", "/lib")):
            self._note(arguments[0])
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._generated.update(filter(None, [_code_file(arguments[0])]))

    def _note(self, name: object) -> None:
        if (path := _code_file(name)) and path not in self._generated:
            with suppress(OSError):
                self._new[path] = hash_file(path)


def present_hashes(names: Iterable[str], user_files: UserFiles) -> dict[str, str]:
    """Of files that `ImportWatch` named. One that is gone has an empty hash."""
    paths = {name: user_files.folders[0] / name for name in names}
    return {name: hash_file(path) if path.is_file() else "" for name, path in paths.items()}


def changed_imports(stored: Mapping[str, str], user_files: UserFiles) -> list[str]:
    return [name for name, now in present_hashes(stored, user_files).items() if now != stored[name]]


def _code_file(name: object) -> Path | None:
    if not isinstance(name, str | os.PathLike) or not str(name).endswith(_CODE):
        return None
    path = Path(os.path.abspath(name))  # noqa: PTH100 - links are kept
    return None if is_installed(path) else path
