"""A ZeroMQ request socket that cannot wait for ever."""

import math
import time
from collections.abc import Sequence

import zmq

from cobot_test.processes.servers import Server

GLANCE = 0.1  # s between looks at the server's process


class NoReplyError(Exception):
    """No reply will come. `timed_out` says that only the clock tells us so."""

    def __init__(self, what: str, timed_out: bool = False) -> None:
        super().__init__(what)
        self.timed_out = timed_out


class RequestSocket:
    """Takes over a REQ socket. After a ``NoReplyError`` it can only be closed."""

    def __init__(self, socket: zmq.Socket, server: Server) -> None:
        self._socket, self._server = socket, server
        socket.linger = 0
        self._hangups = socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self._poller = zmq.Poller()
        for watched in (socket, self._hangups):
            self._poller.register(watched, zmq.POLLIN)
        self.waiting = False

    def send(self, frames: Sequence[bytes]) -> None:
        try:
            self._socket.send_multipart(frames, zmq.NOBLOCK)
        except zmq.Again:  # ZeroMQ has given up on a peer that is no REP socket
            raise NoReplyError("closed the connection") from None
        self.waiting = True

    def poll(self, seconds: float = 0.0) -> list[bytes] | None:
        """The reply, or None if it has not come within this time."""
        ready = dict(self._poller.poll(math.ceil(1000 * seconds)))
        if self._socket not in ready:
            if not ready and not self._server.ended():
                return None
            if not self._socket.poll(round(1000 * GLANCE)):  # its last words may be on their way
                raise NoReplyError(self._server.ended(patience=1.0) or "closed the connection")
        self.waiting = False
        return self._socket.recv_multipart()

    def receive(self, seconds: float, since: float | None = None) -> list[bytes]:
        """Waits until `seconds` after `since` on the monotonic clock, which is now by default."""
        deadline = (time.monotonic() if since is None else since) + seconds
        while (left := deadline - time.monotonic()) > 0:
            if (reply := self.poll(min(left, GLANCE))) is not None:
                return reply
        raise NoReplyError(f"gave no answer in {seconds:g} s of wall time", timed_out=True)

    def close(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._hangups.close(0)
            self._socket.close()
