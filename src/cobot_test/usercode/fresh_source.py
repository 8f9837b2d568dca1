"""Importing the user's modules from their source, and never from cached bytecode.

Python overlooks an edit that keeps a file's size and falls within the same second. The old code
would then run under the hash of the new.
"""

import site
import sys
import sysconfig
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = tuple(
    f"{folder}/"
    for folder in (
        *site.getsitepackages(),
        site.getusersitepackages(),
        sysconfig.get_path("stdlib"),
        PACKAGE,
    )
)


def is_installed(path: Path | str) -> bool:
    """Whether a file is a library's or ours, and so not the user's own."""
    text = str(path)
    return text.startswith(_LIBRARIES) or "/site-packages/" in text or "/dist-packages/" in text


def import_from_source() -> None:
    """Applies to the rest of this process."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    @classmethod
    def find_spec(cls, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        others = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        found = (f.find_spec(name, path, target) for f in others if hasattr(f, "find_spec"))
        spec = next(filter(None, found), None)
        if spec and type(spec.loader) is SourceFileLoader and not is_installed(spec.loader.path):
            spec.loader = _Loader(spec.loader.name, spec.loader.path)
        return spec
