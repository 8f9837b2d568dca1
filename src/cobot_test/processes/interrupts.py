"""Makes Ctrl-C and SIGTERM end a program cleanly, wherever they find it.

Python raises ``KeyboardInterrupt`` in whatever code is running. Compiled code that has called back
into Python turns it into another error, as rclpy and MuJoCo's import do. Finalizers, ctypes
callbacks and some libraries drop it.
"""

import _thread
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

REMINDER = signal.SIGURG  # it wakes a blocked call, and does no harm where no handler is left
REMINDER_SECONDS = 0.2


class _Request:
    """The process's request to end. It is repeated until the program has acted on it."""

    def __init__(self) -> None:
        self.made = self.open = self.forcible = self.held = self.due = False

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        if not self.made:
            self.made = True
            sys.unraisablehook = lambda unraisable: None  # half-built objects complain as they go
            signal.signal(REMINDER, self.on_signal)
            # `threading` takes locks, which the interrupted code may hold.
            _thread.start_new_thread(self._remind, (_thread.get_ident(),))
        elif self._cleaning_up() and not (self.forcible and number == signal.SIGINT):
            return
        if not self.held:
            raise KeyboardInterrupt
        self.due = True

    def _cleaning_up(self) -> bool:
        return sys.exception() is not None or not self.open

    def _remind(self, main_thread: int) -> None:
        time.sleep(REMINDER_SECONDS)
        while self.open:
            signal.pthread_kill(main_thread, REMINDER)
            time.sleep(REMINDER_SECONDS)


_request = _Request()


@contextmanager
def interruptible(*, forcible: bool) -> Iterator[None]:
    """A program's whole life. After a signal, an error leaves it as ``KeyboardInterrupt``.

    With `forcible`, a further Ctrl-C cuts the cleaning up short.
    """
    _request.open, _request.forcible = True, forcible
    # A shell starts its background jobs deaf to Ctrl-C, and a command stays so.
    deaf = forcible and signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    numbers = [signal.SIGTERM] if deaf else [signal.SIGTERM, signal.SIGINT]
    try:
        for number in numbers:
            signal.signal(number, _request.on_signal)
        yield
    except Exception:
        raise_if_interrupted()
        raise
    finally:
        _request.open = False
        for number in numbers:  # from here on a handler could only add a traceback
            signal.signal(number, signal.SIG_DFL if forcible else signal.SIG_IGN)


@contextmanager
def postponed() -> Iterator[None]:
    """Keeps the interrupt out of a brief call in the main thread, and raises it afterwards."""
    _request.held = True
    try:
        yield
    finally:
        _request.held = False
        if _request.due:
            _request.due = False
            raise KeyboardInterrupt


def raise_if_interrupted() -> None:
    """For code that is about to blame an error on someone: it may be the interrupt's doing."""
    if _request.made:
        raise KeyboardInterrupt from None
