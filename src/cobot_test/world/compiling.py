"""Says that Numba is compiling, since a first run would otherwise seem to hang.

Numba keeps the result beside the source, or in the user's cache if that is read-only. Every
worker and ROS node of an installation loads it from there.
"""

import gc
import math
import sys
import time

from numba.core import event

SECONDS_BETWEEN_LINES = 10.0


class CompileProgress(event.Listener):
    """Numba tells it of each function that was not in the cache."""

    def __init__(self) -> None:
        self._done, self._printed = 0, -math.inf

    def on_start(self, compiling: event.Event) -> None:
        ours = _is_ours(compiling)
        if ours and time.monotonic() - self._printed > SECONDS_BETWEEN_LINES:
            so_far = f"{self._done} functions so far" if self._done else "usually under a minute"
            line = f"Compiling the simulator, once for this installation: {so_far}."
            print(line, file=sys.stderr, flush=True)
            self._printed = time.monotonic()
        self._done += ours

    def on_end(self, compiling: event.Event) -> None:
        pass


class CollectorPause(event.Listener):
    """Pauses garbage collection, which would search the compiler's many objects again and again."""

    def __init__(self) -> None:
        self._paused_for: object = None

    def on_start(self, compiling: event.Event) -> None:
        if _is_ours(compiling) and gc.isenabled():
            self._paused_for = compiling.data
            gc.disable()

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data is self._paused_for:  # and not for a function that this one calls
            self._paused_for = None
            gc.enable()


def _is_ours(compiling: event.Event) -> bool:
    return compiling.data["dispatcher"].py_func.__module__.startswith("cobot_test.")


def watch_compiling() -> None:
    event.register("numba:compile", CompileProgress())
    event.register("numba:compile", CollectorPause())
