"""Packing what a Ray worker needs on a machine that shares no file system with this one."""

import ast
import io
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, BinaryIO

import cloudpickle

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import InputError
from cobot_test.execution.executor import cannot_send
from cobot_test.execution.ray_worker import Bundle
from cobot_test.subjects.subject import SubjectSpec
from cobot_test.usercode.fresh_source import PACKAGE, is_installed
from cobot_test.usercode.user_files import UserFiles, root_of, sources_from

MAX_BYTES = 500 * 2**20


def pack(plan: Plan, variants: Sequence[SubjectSpec] = ()) -> Bundle:
    """The plan, cobot-test itself, and the user's modules and files. Libraries are left out."""
    user_files = UserFiles(plan.user_files.folders)
    for spec in (plan.campaign.subject, *variants):
        with plan.source.blamed("subject"):
            spec.verify(plan.campaign.space, user_files)
        spec.fingerprint(user_files)
    if ":" in plan.campaign.subject.kind:
        user_files.locate(plan.campaign.subject.kind)
    pickled = io.BytesIO()
    pickler = _Pickler(pickled)
    try:
        pickler.dump(plan)
    except Exception as error:
        raise cannot_send(error) from error
    references = sorted(user_files.found.references)
    named = {r.partition(":")[0]: path for r in references if (path := user_files.locate(r))}
    named = {
        m: p for m, p in (pickler.modules | named).items() if p.is_file() and not is_installed(p)
    }
    # A module may come from PYTHONPATH or a script's folder, and import its neighbours there.
    roots = list(dict.fromkeys([*user_files.folders, *(root_of(*item) for item in named.items())]))
    modules = [path for path in sources_from(named, roots).values() if not is_installed(path)]
    copies = {name: _normal(path) for name, path in user_files.found.files.items()}
    data = [path for module in modules for path in _data_named_in(module, roots)]
    ours = [p for p in PACKAGE.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return {
        "plan": pickled.getvalue(),
        "files": _read({*map(_normal, modules), *copies.values(), *data, *ours}),
        "copies": {name: str(path) for name, path in copies.items()},
        "package_root": str(PACKAGE.parent),
        "roots": [str(root) for root in roots],
        "search_path": [str(_normal(Path(entry))) for entry in sys.path],
        "working_folder": str(Path.cwd()),
        "code": {reference: user_files.hash_code(reference) for reference in references},
    }


def _normal(path: Path) -> Path:
    """Absolute and without '..', but with links kept: a copy must lie where its name leads."""
    return Path(os.path.abspath(path))  # noqa: PTH100


class _Pickler(cloudpickle.Pickler):
    """Notes the user's modules that a pickle refers to, as a callable given from Python may."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.modules: dict[str, Path] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType | FunctionType | type):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            file = getattr(sys.modules.get(name), "__file__", None)
            if file and name != "__main__":  # what a script defines is pickled whole
                self.modules[name] = Path(file)
        return super().reducer_override(value)


def _data_named_in(module: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """Files below the user's folders whose relative path is a string in the module's source."""
    if module.suffix != ".py":
        return
    for node in ast.walk(ast.parse(module.read_bytes())):
        text = node.value if isinstance(node, ast.Constant) else None
        if isinstance(text, str) and not Path(text).is_absolute():
            for folder in (module.parent, *roots):
                path = _normal(folder / text)
                inside = any(path.is_relative_to(root) for root in roots)
                if inside and os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on prose
                    yield path


def _read(paths: set[Path]) -> dict[str, bytes]:
    try:
        sizes = {path: path.stat().st_size for path in paths}
        if sum(sizes.values()) > MAX_BYTES:
            raise InputError(
                f"the files for the Ray workers are over the limit of {MAX_BYTES // 2**20} MB; the "
                f"largest is {max(sizes, key=sizes.__getitem__)}. Put it on every node, and open "
                "it by its absolute path in your own code."
            )
        return {str(path): path.read_bytes() for path in sorted(paths)}
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read to send it to the Ray workers: {error.strerror}. "
            "Check its permissions."
        ) from error
