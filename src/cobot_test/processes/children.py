"""Child processes that cannot outlive their parent."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any


class Child:
    """A program in a process group of its own, ended with all that it started.

    A small guardian in that group waits on a pipe from us. However we end, SIGKILL included, the
    pipe closes and the guardian kills the group. A watchdog thread inside the child would not do:
    code that hangs while holding Python's lock never lets it run.

    The terminal's Ctrl-C does not reach the group; the parent decides what becomes of it.
    """

    def __init__(self, command: Sequence[str], **popen: Any) -> None:
        self._guardian = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' INT TERM HUP; read -r _; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, process_group=self._guardian.pid, **popen
            )
        except BaseException:
            self._guardian.communicate()
            raise

    def stop(self, grace: float = 0.0, request: signal.Signals | None = None) -> int:
        """Sends `request`, waits `grace` seconds for the program to end, then kills its group."""
        if self._guardian.returncode is None:  # until it is reaped, the group's id is still ours
            if request is not None:
                self._signal(request)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(grace)
            self._signal(signal.SIGKILL)
            self._guardian.communicate()
        self.process.kill()
        return self.process.wait()

    def _signal(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guardian.pid, number)


def start_module(module: str, environment: Mapping[str, str]) -> tuple[Child, Connection]:
    """Runs ``serve(connection)`` of one of our modules, and gives the connection's other end.

    It is a fresh interpreter: a fork would inherit threads, and `spawn` reruns the user's script.
    """
    ours, theirs = Pipe()
    start = (
        f"import sys; sys.path.append({str(Path(__file__).resolve().parents[2])!r}); "
        f"from {__name__} import _serve; _serve({module!r}, {theirs.fileno()})"
    )
    with theirs:
        command = [sys.executable, "-P", "-u", "-c", start]
        # Standard output is kept for results.
        return Child(command, pass_fds=[theirs.fileno()], stdout=2, env=environment), ours


def _serve(module: str, descriptor: int) -> None:
    try:
        import_module(module).serve(Connection(descriptor))
    except (EOFError, ConnectionError):
        sys.exit(1)  # the parent is gone


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
