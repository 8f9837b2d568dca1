"""Closed-loop, search-based testing of robots whose safety rests on machine learning.

The names in ``__all__`` are the public API. They load on first use, so importing is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cobot_test.core.version import VERSION as __version__

if TYPE_CHECKING:
    from cobot_test.core.errors import CannotRunError, CobotTestError, InputError
    from cobot_test.core.features import Space
    from cobot_test.core.outcome import Outcome, Trial, Verdict
    from cobot_test.core.scenario import Scenario
    from cobot_test.store.results import Results
    from cobot_test.workflows.analyze import analyze
    from cobot_test.workflows.gates import ab, check
    from cobot_test.workflows.run import load, run

_HOMES = {
    "run": "workflows.run",
    "load": "workflows.run",
    "analyze": "workflows.analyze",
    "check": "workflows.gates",
    "ab": "workflows.gates",
    "Results": "store.results",
    "CobotTestError": "core.errors",
    "InputError": "core.errors",
    "CannotRunError": "core.errors",
    "Space": "core.features",
    "Outcome": "core.outcome",
    "Trial": "core.outcome",
    "Verdict": "core.outcome",
    "Scenario": "core.scenario",
}

__all__ = [
    "CannotRunError",
    "CobotTestError",
    "InputError",
    "Outcome",
    "Results",
    "Scenario",
    "Space",
    "Trial",
    "Verdict",
    "__version__",
    "ab",
    "analyze",
    "check",
    "load",
    "run",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cobot_test' has no attribute '{name}'")
    return getattr(import_module(f"cobot_test.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
