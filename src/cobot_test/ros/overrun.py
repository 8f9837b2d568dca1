"""Holds a user's code to ``subject.timeout`` in a node, which unlike a worker is not replaced."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

SOONEST, LATEST = 1e-3, 1e8  # s; the timer takes 0 for "never", and overflows on much more


class OverrunError(BaseException):
    """A scenario has used up its time. Handlers of ordinary errors let this pass."""


@contextmanager
def cut_off_after(seconds: float) -> Iterator[None]:
    """Raises ``OverrunError`` in the main thread, once Python gets to run there."""

    def overrun(number: int, frame: FrameType | None) -> None:
        raise OverrunError

    before = signal.signal(signal.SIGALRM, overrun)
    signal.setitimer(signal.ITIMER_REAL, min(max(seconds, SOONEST), LATEST))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
