"""A Ray driver in a process of its own, which joins a cluster or starts a private one.

Ray reads from the environment, once, whether to keep to loopback and which token to ask for. A
fresh process has the settings that we give it, whatever the user's program has imported.
"""

import logging
import os
import secrets
import site
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cobot_test.core.errors import CannotRunError, CobotTestError, InputError, describe
from cobot_test.execution.executor import Done, Job
from cobot_test.execution.pool import available_cores
from cobot_test.execution.ray_worker import Bundle, ScratchFolder
from cobot_test.processes.children import start_module

CONNECT_SECONDS = 10.0
CLOSE_SECONDS = 20.0
# Jobs and outcomes are small; the store only has to hold one bundle, and is filled on demand.
OBJECT_STORE_BYTES = 600 * 2**20
LOOPBACK = ("127.0.0.1", "::1", "localhost")
# The first is how Ray keeps to loopback on Windows and macOS; it works the same on Linux.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
# No metrics, and no idle workers: an actor with an environment of its own cannot use them.
LEAN = {
    "RAY_enable_worker_prestart": "false",
    "RAY_prestart_worker_first_driver": "false",
    "RAY_enable_metrics_collection": "false",
    "RAY_worker_niceness": "0",  # as in the local pool, so that timeouts mean the same
    "RAY_agent_register_timeout_ms": "120000",
}
_NEXT_JOB, _FINISHED = "next job", "finished"


class RayDriver:
    """The executor's end of that process, which starts with the first job."""

    def __init__(self, bundle: Bundle, workers: int | None, address: str | None) -> None:
        self._bundle, self._workers = bundle, workers
        self._address = (address or os.environ.get("RAY_ADDRESS") or "local").strip()
        self._held = ExitStack()
        self._connection: Connection | None = None

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        source = iter(jobs)
        if (first := next(source, None)) is None:
            return
        connection, message = self._connection or self._start(), None
        try:
            _send(connection, first)
            while (message := _receive(connection)) != _FINISHED:
                if message == _NEXT_JOB:
                    _send(connection, next(source, None))
                else:
                    yield message
        finally:
            if message != _FINISHED:  # its actors still hold jobs
                self._stop()

    def close(self) -> None:
        if self._connection is not None:
            _send(self._connection, None)
            self._connection.poll(CLOSE_SECONDS)
        self._stop()

    def _start(self) -> Connection:
        environment = dict(os.environ)
        if self._address == "local":
            environment |= _private(self._held.enter_context(closing(ScratchFolder())).path)
        elif self._address != "auto" and _reach(self._address) in LOOPBACK:
            environment |= LOOPBACK_ONLY
        child, self._connection = start_module(__name__, environment)
        self._held.enter_context(self._connection)
        self._held.callback(child.stop)
        _send(self._connection, sys.path)
        _send(self._connection, (self._bundle, self._workers, self._address, str(Path.home())))
        return self._connection

    def _stop(self) -> None:
        self._connection = None
        self._held.close()


def _private(folder: Path) -> dict[str, str]:
    """The environment of a cluster that listens on loopback, asks for a token and calls nobody."""
    # Unless its home holds a cluster's description, a head asks the cloud providers' metadata
    # addresses where it runs, even with usage statistics off.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    places = {"HOME": str(folder), "RAY_TMPDIR": str(folder), "PYTHONUSERBASE": site.getuserbase()}
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    return LOOPBACK_ONLY | LEAN | places | token


def _reach(address: str) -> str:
    """The address's host, once it has answered. Ray itself would keep trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"Ray address: found '{address}'. Write HOST:PORT, or 'auto'.")
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise CannotRunError(
            f"no Ray cluster answers at {address}: {getattr(error, 'strerror', None) or error}. "
            "Check the address, and that the head node is running."
        ) from None
    return host


def _send(connection: Connection, message: object) -> None:
    with suppress(OSError):  # a process that has died shows when it is read
        connection.send(message)


def _receive(connection: Connection) -> Any:
    try:
        message = connection.recv()
    except (EOFError, ConnectionError):
        raise CannotRunError(
            "the connection to Ray was lost. What was recorded is kept; run the same command again."
        ) from None
    if isinstance(message, CobotTestError):
        raise message
    return message


def _connect(address: str, cpus: int, home: str) -> None:
    import ray

    private: dict[str, Any] = {
        "num_cpus": cpus,
        "resources": {"TPU": 0},  # Ray would ask Google's metadata server about any that it found
        "object_store_memory": OBJECT_STORE_BYTES,
        "include_dashboard": False,
        "runtime_env": {"env_vars": {"HOME": home}},
    }
    try:
        ray.init(address, logging_level=logging.ERROR, **(private if address == "local" else {}))
    except Exception as error:
        if address == "local":
            raise CannotRunError(
                f"a local Ray cluster could not be started: {describe(error)}. "
                "Mend that, or leave out --executor ray."
            ) from error
        raise CannotRunError(
            f"the Ray cluster at {address} could not be joined: {describe(error)}. Run this on "
            "one of its nodes, with its versions of Python and Ray, and its token if it has one."
        ) from error


def serve(connection: Connection) -> None:
    """A job begins a run, during which it asks for the others. None ends the process."""
    from cobot_test.execution.ray_executor import RayExecutor

    def next_job() -> Job | None:
        connection.send(_NEXT_JOB)
        return connection.recv()

    sys.path[:] = connection.recv()
    bundle, workers, address, home = connection.recv()
    try:
        _connect(address, workers or available_cores(), home)
        with closing(RayExecutor(bundle, workers)) as executor:
            while (first := connection.recv()) is not None:
                for done in executor.run(chain([first], iter(next_job, None))):
                    connection.send(done)
                connection.send(_FINISHED)
        connection.send(_FINISHED)
    except CobotTestError as error:
        connection.send(error)
