"""An exception that ends one of the subject's threads is a crash, though its process lives on."""

import threading
from dataclasses import replace

from cobot_test.core.errors import describe
from cobot_test.core.outcome import Outcome, Verdict


class ThreadWatch:
    """For a worker process. Make it before the subject, whose constructor may start threads."""

    def __init__(self) -> None:
        self._crashes: list[str] = []
        self._show, threading.excepthook = threading.excepthook, self._note

    def mark(self, outcome: Outcome) -> Outcome:
        """The outcome, with any crash since the last one. A failure stays one."""
        if not self._crashes or outcome.verdict is Verdict.INVALID:
            return outcome
        reason = "; ".join(filter(None, (self._crashes[0], outcome.reason)))
        self._crashes.clear()
        if outcome.verdict is Verdict.FAIL:
            return replace(outcome, reason=f"system: {reason}")
        return Outcome.error("system", reason, measures=outcome.measures, log=outcome.log)

    def _note(self, ended: threading.ExceptHookArgs) -> None:
        if ended.exc_value is not None and not isinstance(ended.exc_value, SystemExit):
            self._crashes.append(f"a thread crashed with {describe(ended.exc_value)}")
        self._show(ended)
