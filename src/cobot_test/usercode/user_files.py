"""Finding the user's own files and code, which lie beside their campaign file."""

import ast
import hashlib
import importlib
import importlib.machinery
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError, describe, suggest
from cobot_test.formats.files import user_path
from cobot_test.usercode.fresh_source import import_from_source, is_installed

# A study hashes from several threads, and neither the import caches nor `ast.parse` allow that.
_HASHING = threading.Lock()
# The file and hash that each of the user's modules had when this process last loaded it.
_LOADED: dict[str, tuple[Path, str]] = {}


@dataclass(frozen=True)
class Found:
    """What has been looked up: files by the name given, and ``module:name``.

    `modules` are those that have been hashed, with their files.
    """

    files: dict[str, Path] = field(default_factory=dict)
    references: set[str] = field(default_factory=set)
    modules: dict[str, Path] = field(default_factory=dict)


@dataclass(frozen=True)
class UserFiles:
    """The folders in which relative paths and modules are looked up, in order.

    On a machine that was sent the user's files, `copies` says where each name now lies.
    """

    folders: tuple[Path, ...]
    copies: Mapping[str, Path] = field(default_factory=dict, compare=False)
    found: Found = field(default_factory=Found, compare=False, repr=False)

    @classmethod
    def beside(cls, *folders: Path) -> "UserFiles":
        """The given folders, then the working directory."""
        return cls(tuple(dict.fromkeys(f.resolve() for f in (*folders, Path.cwd()))))

    def find(self, name: str) -> Path:
        for folder in self.folders:
            path = self.copies.get(name) or folder / user_path(name)
            if os.path.isfile(path):  # noqa: PTH113 - pathlib raises on odd or overlong names
                self.found.files[name] = path
                return path
        where = "" if Path(name).is_absolute() else f" in {self._where}"
        raise InputError(f"there is no file '{name}'{where}. Correct the path.")

    def locate(self, reference: str) -> Path | None:
        """The source file of ``module:name``, found without running any of it."""
        module, _, name = reference.partition(":")
        if not is_reference(reference):
            raise InputError(f"'{reference}' names no Python object. Write it as module:name.")
        if module.endswith(".py"):
            raise InputError(f"'{reference}' has a file name. Write {module[:-3]}:{name}.")
        path = _source_of(module, [*map(str, self.folders), *sys.path])
        if path is None:
            top = module.partition(".")[0]
            # An import hook, such as an editable install's, may know the top-level package.
            hooked = next(filter(None, (f.find_spec(top, None) for f in sys.meta_path)), None)
            if hooked is None:
                raise InputError(
                    f"there is no module '{module}' in {self._where}, and none is installed. Put "
                    f"{module.replace('.', '/')}.py beside the campaign file, or correct the name."
                )
            if hooked.has_location and hooked.origin:
                path = _source_of(module, [str(root_of(top, Path(hooked.origin)))])
        self.found.references.add(reference)
        return path

    def load(self, reference: str) -> Any:
        """Imports ``module:name``. This runs the user's code."""
        path = self.locate(reference)
        module_name, _, name = reference.partition(":")
        folders = [str(folder) for folder in self.folders]
        sys.path[:] = [*folders, *(entry for entry in sys.path if entry not in folders)]
        loaded = getattr(sys.modules.get(module_name), "__file__", None)
        if path and loaded and Path(loaded).resolve() != path.resolve():
            del sys.modules[module_name]  # a namesake, from another campaign's folder
        if path and not is_installed(path):
            _forget_edited(self._sources({module_name: path}))
        import_from_source()
        importlib.invalidate_caches()
        module = importlib.import_module(module_name)
        try:
            return reduce(getattr, name.split("."), module)
        except AttributeError:
            public = [n for n, v in vars(module).items() if callable(v) and n[0] != "_"]
            raise InputError(
                f"the module '{module_name}' has no '{name}'. {suggest(name, public)}"
            ) from None

    def hash_code(self, reference: str) -> dict[str, str]:
        """Hashes of the module of ``module:name``, and of the user's modules that it imports."""
        with _HASHING:
            path = self.locate(reference)
        return self.hash_modules({reference.partition(":")[0]: path} if path else {})

    def hash_modules(self, modules: Mapping[str, Path]) -> dict[str, str]:
        """As `hash_code`, for modules whose files are known."""
        self.found.modules.update(modules)
        return {f"module {name}": hash_file(path) for name, path in self._sources(modules).items()}

    def _sources(self, modules: Mapping[str, Path]) -> dict[str, Path]:
        """A module may come from PYTHONPATH or a script's folder, and import its neighbours."""
        modules = {name: path for name, path in modules.items() if path.is_file()}
        roots = [root_of(name, path) for name, path in modules.items() if not is_installed(path)]
        with _HASHING:
            return sources_from(modules, [*self.folders, *roots])

    @property
    def _where(self) -> str:
        return " or ".join(map(str, self.folders))


def is_reference(text: str) -> bool:
    """Whether text has the form ``module:name``."""
    module, _, name = text.partition(":")
    return all(part.isidentifier() for part in (*module.split("."), *name.split(".")))


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def root_of(module: str, path: Path) -> Path:
    """The folder from which a module with this file is imported."""
    parents = Path(os.path.abspath(path)).parents  # noqa: PTH100 - links are kept
    return parents[min(module.count(".") + (path.name == "__init__.py"), len(parents) - 1)]


def sources_from(modules: Mapping[str, Path], folders: Sequence[Path]) -> dict[str, Path]:
    """The given modules' files, and those of the modules in `folders` that they import in turn."""
    pending = list(modules.items())
    sources: dict[str, Path] = {}
    while pending:
        module, path = pending.pop()
        if module in sources:
            continue
        sources[module] = path
        for imported in _imports(module, path):
            if source := _source_of(imported, [str(folder) for folder in folders]):
                pending.append((imported, source))
    return sources


def _source_of(module: str, folders: list[str]) -> Path | None:
    spec = None
    importlib.machinery.PathFinder.invalidate_caches()
    for part in module.split("."):
        spec = importlib.machinery.PathFinder.find_spec(part, folders)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or ())
    return Path(spec.origin) if spec and spec.origin else None


def _forget_edited(sources: Mapping[str, Path]) -> None:
    """In a notebook, Python would go on running the code that was there before an edit."""
    now = {name: (path, hash_file(path)) for name, path in sources.items()}
    if any(_LOADED.get(name, state) != state for name, state in now.items()):
        for name in now.keys() & _LOADED.keys():
            sys.modules.pop(name, None)
    _LOADED.update(now)


def _imports(module: str, path: Path) -> Iterator[str]:
    if path.suffix != ".py":
        return
    try:
        tree = ast.parse(path.read_bytes(), path.name)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {describe(error)}. Correct it.") from None
    package = module.split(".") if path.name == "__init__.py" else module.split(".")[:-1]
    if package:
        yield ".".join(package)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = package[: len(package) - node.level + 1] if node.level else []
            parts = [*parts, node.module] if node.module else parts
            yield ".".join(parts)
            yield from (".".join([*parts, alias.name]) for alias in node.names)
