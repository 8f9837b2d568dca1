"""A hash of a Python callable that has no name, by which a later run knows it again.

Its pickle would not do. That changes with the order of sets, with line numbers, and from one
process to the next.
"""

import dis
import hashlib
import inspect
import marshal
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from cobot_test.core.errors import InputError
from cobot_test.usercode.fresh_source import is_installed

_PLAIN = (str, bytes, int, float, complex, bool, type(None))
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
# What Python keeps in a class for itself, such as a line number or a cache.
_BOOKKEEPING = frozenset(
    {"__doc__", "__firstlineno__", "__slotnames__", "__static_attributes__", "_abc_impl"}
)


def name_of(value: Any) -> str | None:
    """The ``module:name`` under which another process finds this very function or class."""
    module, name = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    with suppress(KeyError, AttributeError):
        # A wrapper carries the name of what it wraps.
        if module != "__main__" and reduce(getattr, name.split("."), sys.modules[module]) is value:
            return f"{module}:{name}"
    return None


def callable_hash(value: Any) -> tuple[str, dict[str, Path]]:
    """A hash of the code and of all that it holds, and the files of the user's modules in it."""
    walk = _Walk()
    try:
        return walk.digest(value).hex(), walk.modules
    except RecursionError:
        raise InputError(
            "the subject holds values that are nested too deeply. Put it in a module, and name it "
            "as module:name."
        ) from None


class _Walk:
    def __init__(self) -> None:
        self.modules: dict[str, Path] = {}
        self._seen: dict[int, tuple[Any, bytes]] = {}  # the value is kept, so that its id is too

    def digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return hashlib.sha256(marshal.dumps(value, 0)).digest()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"itself"
            parts = [self.digest(part) for part in (type(value).__name__, *self._parts(value))]
            if isinstance(value, set | frozenset):
                parts.sort()
            self._seen[id(value)] = value, hashlib.sha256(b"".join(parts)).digest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (tuple, list, set, frozenset):
            return list(value)
        if type(value) is dict:
            return list(value.items())
        if type(value) is np.ndarray:  # the bytes of objects and of padded records are arbitrary
            content = value.tolist() if value.dtype.kind in "OV" else value.tobytes()
            return [str(value.dtype), value.shape, content]
        if isinstance(value, ModuleType):
            self._note(value)
            return [value.__name__]
        if isinstance(value, FunctionType | type) and (name := name_of(value)):
            return [name, sys.modules[value.__module__]]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        if isinstance(value, FunctionType):
            known = value.__globals__
            used = {name: known[name] for name in _globals(value.__code__) if name in known}
            held = value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value)
            return [value.__code__, used, *held]
        if inspect.isclass(value):
            own = {key: item for key, item in vars(value).items() if key not in _BOOKKEEPING}
            return [value.__name__, value.__bases__, own]
        return _state(value)

    def _note(self, module: ModuleType) -> None:
        name, file = module.__name__, getattr(module, "__file__", None)
        if name == "__main__" or (file and is_installed(Path(file))):
            return
        if file:
            self.modules[name] = Path(file)
        for key, member in list(vars(module).items()):  # `import a.b` gives the name `a`
            if isinstance(member, ModuleType) and member is sys.modules.get(f"{name}.{key}"):
                self.digest(member)


def _globals(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname in _LOADS)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals(inner)


def _state(value: Any) -> list[Any]:
    """What a worker would be sent of an object; nothing where that cannot be told."""
    with suppress(Exception):
        reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):  # a global's name
            return [reduced, sys.modules.get(getattr(value, "__module__", ""))]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]
    return []
