"""The official client, which would wait for ever, with a time limit on every call."""

import time
from collections.abc import Sequence
from typing import Any

from coppeliasim_zmqremoteapi_client import RemoteAPIClient

from cobot_test.core.errors import CannotRunError
from cobot_test.processes.servers import Server
from cobot_test.processes.zmq_socket import NoReplyError, RequestSocket


class _Wire:
    """In the place of the client's socket. One call may take many exchanges, under one limit."""

    def __init__(self, line: RequestSocket) -> None:
        self.line = line
        self.limit = self.since = 0.0

    def send(self, data: bytes) -> None:
        self.line.send([data])

    def recv(self) -> bytes:
        return self.line.receive(self.limit, self.since)[0]

    def close(self) -> None:
        self.line.close()


class Client(RemoteAPIClient):
    """A call raises ``NoReplyError`` if no answer comes in `limit` seconds.

    While `usable` is false, a call is unanswered, and the client can only be closed.
    """

    socket: Any

    def __init__(self, server: Server, address: str, limit: float) -> None:
        host, _, port = address.removeprefix("tcp://").rpartition(":")
        super().__init__(host, int(port), verbose=0)
        self.socket = _Wire(RequestSocket(self.socket, server))
        self.address, self.limit, self.usable = address, limit, True

    def call(self, func: str, args: Sequence[Any]) -> Any:
        self.socket.limit, self.socket.since = self.limit, time.monotonic()
        self.usable = False
        try:
            result = super().call(func, args)
        except NoReplyError:
            raise
        except Exception as error:  # noqa: BLE001 - the client has no error types of its own
            if type(error) is not Exception:
                raise NoReplyError(
                    "answered as no CoppeliaSim of version 4.8 or newer does"
                ) from None
            self.usable = True
            said = " ".join(str(error).replace("_=NL=_", " ").replace("_=TB=_", " ").split())
            raise CannotRunError(
                f"CoppeliaSim refused {func}: {said[:300].rstrip('.')}. Its log may say more."
            ) from None
        self.usable = True
        return result

    def close(self) -> None:
        self.socket.close()
        self.context.term()
