"""Packing what a Ray worker needs on a machine that shares no file system with this one."""

import ast
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder
from pathlib import Path

import cloudpickle

from cobot_test.campaign.plan import Plan
from cobot_test.campaign.ray_worker import Bundle
from cobot_test.core.errors import InputError, describe
from cobot_test.core.origin import Origin, sources_from

MAX_BYTES = 500 * 2**20
PACKAGE = Path(__file__).resolve().parents[1]


def pack(plan: Plan) -> Bundle:
    """The plan, cobot-test itself, and the user's modules and files. Libraries are left out."""
    origin = Origin(plan.origin.folders)
    with plan.source.blamed("subject"):
        plan.campaign.subject.verify(plan.campaign.space, origin)
    plan.campaign.subject.fingerprint(origin)
    if ":" in plan.campaign.subject.kind:
        origin.locate(plan.campaign.subject.kind)
    references = sorted(origin.found.references)
    named = {r.partition(":")[0]: path for r in references if (path := origin.locate(r))}
    named = {module: path for module, path in named.items() if not _installed(path)}
    # A module may come from PYTHONPATH or a script's folder, and import its neighbours there.
    roots = list(dict.fromkeys([*origin.folders, *(_root(*item) for item in named.items())]))
    modules = sources_from({**_imported_from(origin.folders), **named}, roots).values()
    copies = {name: _normal(path) for name, path in origin.found.files.items()}
    data = [path for module in modules for path in _data_named_in(module, roots)]
    ours = [p for p in PACKAGE.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    try:
        pickled = cloudpickle.dumps(plan)
    except Exception as error:
        raise InputError(
            f"the subject cannot be sent to a worker process: {describe(error)}. "
            "Put it in a module, and name it as module:name."
        ) from error
    return {
        "plan": pickled,
        "files": _read({*map(_normal, modules), *copies.values(), *data, *ours}),
        "copies": {name: str(path) for name, path in copies.items()},
        "package_root": str(PACKAGE.parent),
        "roots": [str(root) for root in roots],
        "search_path": [str(_normal(Path(entry))) for entry in sys.path],
        "working_folder": str(Path.cwd()),
        "code": {reference: origin.hash_code(reference) for reference in references},
    }


def _normal(path: Path) -> Path:
    """Absolute and without '..', but with links kept: a copy must lie where its name leads."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _installed(path: Path) -> bool:
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(path.is_relative_to(folder) for folder in (*libraries, str(PACKAGE)))


def _root(module: str, path: Path) -> Path:
    return _normal(path).parents[module.count(".") + (path.name == "__init__.py")]


def _imported_from(folders: Sequence[Path]) -> dict[str, Path]:
    """The user's modules that are loaded here. A callable given from Python may refer to them."""
    names = [str(folder) for folder in folders]
    own = {name for name in list(sys.modules) if PathFinder.find_spec(name.split(".")[0], names)}
    files = {name: getattr(sys.modules[name], "__file__", None) for name in own - {"__main__"}}
    return {
        name: path
        for name, file in files.items()
        if file
        and (path := Path(file)).is_file()
        and not _installed(path)
        and any(path.is_relative_to(folder) for folder in folders)
    }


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
