"""Connecting to a Ray cluster: the caller's, one at an address, or a private one made here."""

import logging
import os
import secrets
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants
from ray._private.authentication_test_utils import reset_auth_token_state

from cobot_test.core.errors import CannotRunError, InputError, describe
from cobot_test.execution.ray_node import LOOPBACK_ONLY, LocalNode

CONNECT_SECONDS = 10.0
LOOPBACK = ("127.0.0.1", "::1", "localhost")


@contextmanager
def connected(address: str | None, cpus: int) -> Iterator[None]:
    """Holds a connection. `cpus` is the size of the cluster, if one has to be made."""
    if ray.is_initialized():
        if address is not None:
            raise InputError(
                f"Ray address: '{address}' was given, but this program is already connected to a "
                "cluster. Leave the address out, or call ray.shutdown() first."
            )
        yield
        return
    address = (address or os.environ.get("RAY_ADDRESS") or "local").strip()
    with ExitStack() as stack:
        if address == "local":
            stack.enter_context(_private_token())
            node = LocalNode(cpus)
            stack.callback(node.close)
            address = node.address
        if address != "auto" and _reach(address) in LOOPBACK:
            # Ray would swap a loopback address for the one that routes to a public DNS server.
            stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
            stack.enter_context(_environment(LOOPBACK_ONLY))
        stack.callback(ray.shutdown)
        _connect(address)
        yield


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


def _connect(address: str) -> None:
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR)
    except Exception as error:
        raise CannotRunError(
            f"the Ray cluster at {address} could not be joined: {describe(error)}. Run this on "
            "one of its nodes, with its versions of Python and Ray, and its token if it has one."
        ) from error
    finally:
        if on_terminate is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray puts its own in place


@contextmanager
def _private_token() -> Iterator[None]:
    """Without a token, any user of this machine could run code through the cluster."""
    try:
        with _environment({"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}):
            reset_auth_token_state()
            yield
    finally:
        reset_auth_token_state()


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
