"""Finds the files that a robot's description names, ``package://`` paths included."""

import os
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
            raise InputError(
                f"{name} was not found. Source the workspace that has '{package}', or give its "
                f"folder as 'packages: {{{package}: FOLDER}}' under subject.robot."
            )
        if name.startswith("file://"):
            name = unquote(name.removeprefix("file://"))
        return (UserFiles((beside.parent,)) if beside else self.user_files).find(name)

    def _places(self, package: str, beside: Path | None) -> Iterator[Path]:
        if package in self.folders:
            yield from (f / user_path(self.folders[package]) for f in self.user_files.folders)
            return
        near = [*(beside.resolve().parents if beside else ()), *self.user_files.folders]
        yield from (folder if folder.name == package else folder / package for folder in near)
        yield from (folder / "share" / package for folder in _listed("AMENT_PREFIX_PATH"))
        for folder in _listed("ROS_PACKAGE_PATH"):
            yield folder if folder.name == package else folder / package
        yield Path(sys.prefix, "share", package)
        # Where robot descriptions that are published on PyPI install themselves.
        yield from (Path(entry, "cmeel.prefix", "share", package) for entry in sys.path)


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
