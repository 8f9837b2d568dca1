"""The ``function`` subject: any Python callable that takes a scenario and returns its margin."""

import hashlib
import inspect
import marshal
import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import field_serializer, field_validator

from cobot_test.core.errors import InputError, SettingError, describe
from cobot_test.core.features import Space
from cobot_test.core.origin import Origin
from cobot_test.core.outcome import Outcome, as_number
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.subject import SubjectSpec

# Marks a stored campaign whose callable was an object with no importable name.
UNNAMED = "<object> "


class FunctionSpec(SubjectSpec):
    """`call` is ``module:name``, or from Python the callable itself."""

    call: Any

    @field_validator("call")
    @classmethod
    def _check_call(cls, call: Any) -> Any:
        if not isinstance(call, str) and not callable(call):
            raise ValueError(f"found {call!r}. Name your function as module:name.")
        return call

    @field_serializer("call")
    def _name_call(self, call: Any) -> str:
        if isinstance(call, str):
            return call
        name = f"{getattr(call, '__module__', '')}:{getattr(call, '__qualname__', '<>')}"
        if inspect.isfunction(call) and "<" not in name and not name.startswith("__main__:"):
            return name
        return UNNAMED + getattr(call, "__name__", type(call).__name__)

    def verify(self, space: Space, origin: Origin) -> None:
        if self.record_failures:
            raise SettingError(("record_failures",), "a function has no sensors. Remove it.")
        if not isinstance(self.call, str):
            return
        if self.call.startswith(UNNAMED):
            raise SettingError(
                ("call",),
                "this campaign ran a callable that has no importable name. "
                "Put it in a module, and give it with --set subject.call=module:name.",
            )
        try:
            origin.hash_code(self.call)
        except InputError as error:
            raise SettingError(("call",), str(error)) from None

    def fingerprint(self, origin: Origin) -> dict[str, str]:
        name = self._name_call(self.call)
        if not name.startswith(UNNAMED):
            return origin.hash_code(name)
        return {"function": hashlib.sha256(_essence(self.call)).hexdigest()}

    def build(self, origin: Origin) -> "FunctionSubject":
        call = origin.load(self.call) if isinstance(self.call, str) else self.call
        if not callable(call):
            raise SettingError(("call",), f"'{self.call}' is not callable. Name a function.")
        return FunctionSubject(call)


def _essence(value: Any, depth: int = 0) -> bytes:
    """What tells one unnamed callable from another: its code and the plain values it holds."""
    if isinstance(value, str | bytes | int | float | None):
        return repr(value).encode()
    parts: list[Any] = []
    if inspect.iscode(value):
        return marshal.dumps(value.co_code, 0) + _essence((value.co_names, value.co_consts), depth)
    if inspect.isfunction(value):
        parts = [value.__code__, value.__defaults__, *inspect.getclosurevars(value)[:2]]
    elif isinstance(value, dict):
        parts = list(value.items())
    elif isinstance(value, tuple | list):
        parts = list(value)
    elif isinstance(value, np.ndarray):
        parts = [value.tolist()]
    elif callable(value) and not inspect.isclass(value):
        held = [getattr(value, name, None) for name in ("func", "args", "keywords", "__func__")]
        parts = [type(value).__call__, getattr(value, "__dict__", None), *held]
    inner = [_essence(part, depth + 1) for part in parts] if depth < 8 else []
    return b"(" + b",".join([type(value).__name__.encode(), *inner]) + b")"


class FunctionSubject:
    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call
        try:
            self._takes = set(inspect.signature(call).parameters) & {"seed", "payload"}
        except (TypeError, ValueError):  # some built-in callables have no signature
            self._takes = set()

    def check(self, scenario: Scenario) -> str | None:
        return None

    def run(self, scenario: Scenario, seed: int) -> Outcome:
        # A function that draws from the global generators must not depend on its worker's past.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        extras = {"seed": seed, "payload": scenario.payload}
        try:
            result = self._call(dict(scenario.features), **{k: extras[k] for k in self._takes})
        except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code may raise anything
            return Outcome.error("system", describe(error))
        if isinstance(result, Outcome):
            return result
        if (margin := as_number(result)) is None:
            found = "None" if result is None else f"a {type(result).__name__}"
            return Outcome.error("system", f"returned {found}, not a margin or an Outcome")
        if not math.isfinite(margin):
            return Outcome.error("system", f"returned {margin}, not a finite margin")
        return Outcome.from_margin(margin)

    def close(self) -> None:
        pass
