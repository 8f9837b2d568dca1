"""Finds the files that a description names, ``package://`` paths included."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from cobot_test.core.errors import InputError
from cobot_test.formats.files import user_path
from cobot_test.usercode.user_files import UserFiles


@dataclass(frozen=True)
class Packages:
    """`folders` are the packages that the campaign file places itself."""

    user_files: UserFiles
    folders: Mapping[str, str]

    def find(self, name: str, beside: Path | None = None) -> Path:
        """`beside` is the file that names it, if not the campaign file."""
        name = name.strip().replace("\\", "/")
        if name.startswith("package://"):
            package, _, rest = name.removeprefix("package://").partition("/")
            for folder in self._places(package, beside):
                if (folder / rest).is_file():
                    self.user_files.found.files[name] = folder / rest
                    return folder / rest
            raise _missing(name, package)
        if name.startswith("file://"):
            name = unquote(name.removeprefix("file://"))
        return (UserFiles((beside.parent,)) if beside else self.user_files).find(name)

    def folder(self, package: str, beside: Path) -> Path:
        """What ``$(find package)`` stands for in the file `beside`."""
        for folder in self._places(package, beside):
            if folder.is_dir():
                return folder.resolve()
        raise _missing(f"$(find {package})", package)

    def _places(self, package: str, beside: Path | None) -> Iterator[Path]:
        if package in self.folders:
            yield from (f / user_path(self.folders[package]) for f in self.user_files.folders)
            return
        near = [*(beside.resolve().parents if beside else ()), *self.user_files.folders]
        yield from (folder if folder.name == package else folder / package for folder in near)
        yield from (folder for folder in near if _package_in(folder) == package)
        yield from (folder / "share" / package for folder in _listed("AMENT_PREFIX_PATH"))
        for folder in _listed("ROS_PACKAGE_PATH"):
            yield folder if folder.name == package else folder / package
        yield Path(sys.prefix, "share", package)
        # Where robot descriptions that are published on PyPI install themselves.
        yield from (Path(entry, "cmeel.prefix", "share", package) for entry in sys.path)


def _package_in(folder: Path) -> str:
    """A cloned repository's folder need not have its package's name."""
    manifest = folder / "package.xml"
    named = manifest.is_file() and re.search(rb"<name>\s*([\w-]+)", manifest.read_bytes())
    return named[1].decode() if named else ""


def _missing(name: str, package: str) -> InputError:
    return InputError(
        f"{name} was not found. Source the workspace that has '{package}', or put a folder of "
        "that name beside this file or above it. A campaign can also give it as "
        f"'packages: {{{package}: FOLDER}}' beside the key 'file'."
    )


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
