"""Where a worker finds a server that handles one episode at a time."""

import contextlib
import errno
import hashlib
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol

from pydantic import AfterValidator, BeforeValidator

from cobot_test.core.errors import CannotRunError
from cobot_test.processes.children import Child, describe_exit
from cobot_test.usercode.command import Words

GRACE = 2.0  # s between asking a server to end and killing it


def _full_address(given: str) -> str:
    scheme, separator, place = given.strip().rpartition("://")
    scheme = scheme.lower() if separator else "tcp"
    tcp = re.fullmatch(r"[A-Za-z0-9][\w.-]*:(\d{1,5})", place, re.ASCII)
    if scheme == "tcp" and tcp and 0 < int(tcp[1]) < 2**16:
        return f"tcp://{place.lower()}".replace("//localhost:", "//127.0.0.1:")
    if scheme == "ipc" and re.fullmatch(r"[/@][^\0]+", place) and len(place.encode()) < 108:
        return f"ipc://{place}"
    raise ValueError(
        f"'{given}' is no address to connect to. Write one such as tcp://127.0.0.1:5555 or "
        "ipc:///tmp/guard."
    )


def _one_or_many(given: Any) -> list[str]:
    return list(map(str, given)) if isinstance(given, list | tuple) else [str(given)]


def _check_listens(words: tuple[str, ...]) -> tuple[str, ...]:
    if not any("{address}" in word or "{port}" in word for word in words):
        raise ValueError(
            "nothing tells the program where to listen, and each worker starts a copy. "
            "Pass it {address} or {port}."
        )
    return words


Addresses = Annotated[
    tuple[Annotated[str, AfterValidator(_full_address)], ...],
    BeforeValidator(_one_or_many, json_schema_input_type=str | list[str]),
    AfterValidator(lambda addresses: tuple(dict.fromkeys(addresses))),
]
ServerCommand = Annotated[Words, AfterValidator(_check_listens)]


class Server(Protocol):
    def take(self) -> str:
        """A ZeroMQ address that is this worker's alone until `release`."""

    def release(self) -> None: ...

    def ended(self, patience: float = 0.0) -> str:
        """How its process has ended; empty while it runs, or if we cannot know."""

    def close(self) -> None:
        """Releases it, and ends it if it is ours. `take` may follow."""


class RunningServers:
    """Servers that the user has started. The workers on this machine take turns at them."""

    def __init__(self, addresses: Sequence[str]) -> None:
        self._addresses = addresses
        self._turn: socket.socket | None = None

    def take(self) -> str:
        self.release()
        # Whoever waits holds the door, so that a worker cannot keep a server by asking again.
        with _claim_one([f"door of {sorted(self._addresses)}"])[1]:
            address, self._turn = _claim_one(self._addresses)
        return address

    def release(self) -> None:
        if self._turn is not None:
            self._turn.close()
            self._turn = None

    def ended(self, patience: float = 0.0) -> str:
        return ""

    def close(self) -> None:
        self.release()


def _claim_one(names: Sequence[str]) -> tuple[str, socket.socket]:
    """Waits for a free name. A claim is an abstract socket, so it ends with its process."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        while True:
            for name in names:
                try:
                    claim.bind(f"\0cobot-test-{hashlib.sha256(name.encode()).hexdigest()}")
                except OSError as error:
                    if error.errno != errno.EADDRINUSE:
                        raise
                else:
                    return name, claim
            time.sleep(0.02)
    except BaseException:
        claim.close()
        raise


class StartedServer:
    """A copy of a program for this worker alone, on a loopback port that we choose.

    ``{address}``, ``{port}`` and ``{python}`` in its words are filled in. `key` is the setting
    that holds the command.
    """

    def __init__(self, words: Sequence[str], folder: Path | None, key: str) -> None:
        self._words, self._folder, self._key = words, folder, key
        self._child: Child | None = None
        self._owned = contextlib.ExitStack()
        self._address = ""

    def take(self) -> str:
        if self._child is None or self.ended():
            self.close()
            self._start()
        return self._address

    def release(self) -> None:
        pass

    def ended(self, patience: float = 0.0) -> str:
        if self._child is not None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return describe_exit(self._child.process.wait(patience))
        return ""

    def close(self) -> None:
        self._child = None
        self._owned.close()

    def _start(self) -> None:
        # Bound but not listening: nobody else is given the port, and the server can still bind it.
        reserved = self._owned.enter_context(socket.socket())
        reserved.bind(("127.0.0.1", 0))
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port = str(reserved.getsockname()[1])
        self._address = f"tcp://127.0.0.1:{port}"
        words = list(self._words)
        for name, value in (("address", self._address), ("port", port), ("python", sys.executable)):
            words = [word.replace(f"{{{name}}}", value) for word in words]
        try:
            self._child = Child(words, cwd=self._folder, stdout=2)
        except OSError as error:
            raise CannotRunError(
                f"'{words[0]}' could not be started: {error.strerror}. Correct {self._key}."
            ) from None
        self._owned.callback(self._child.stop, GRACE, signal.SIGTERM)
