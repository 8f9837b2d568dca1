"""Stands in the closed loop for a server at the other end of a ZeroMQ socket."""

import contextlib
import secrets

import numpy as np
import zmq

from cobot_test.core.errors import CannotRunError
from cobot_test.processes.servers import Server
from cobot_test.processes.zmq_socket import NoReplyError, RequestSocket
from cobot_test.world.signals import Command, Sensors
from cobot_test.world.systems.system import Installation, SystemFaultError
from cobot_test.world.systems.zmq import protocol
from cobot_test.world.systems.zmq.protocol import Reply, ReplyError
from cobot_test.world.systems.zmq.settings import ZmqSettings

# ZeroMQ hangs up on more than this, before it takes the memory. Less is refused by name.
HANG_UP_BYTES = 16 * protocol.MAX_REPLY


class ZmqSystem:
    """Each episode has a connection of its own, so no late reply can reach the next one."""

    def __init__(self, spec: ZmqSettings, server: Server) -> None:
        self._spec, self._server = spec, server
        self._context = zmq.Context()
        self._line: RequestSocket | None = None
        self._proven = False
        self._asked_at = 0.0

    def reset(self, installation: Installation) -> None:
        self.release()
        self._installation = installation
        rest = np.zeros(len(installation.joint_names))
        installation.arm.motion(rest, rest)  # loading compiled code is not the server's time
        try:
            reply = self._begin()
        except CannotRunError:
            if not (self._proven and self._spec.command):
                raise
            reply = self._begin()  # if a new copy fails too, that error is shown
        if reply.error is not None:
            self._drop()
            raise SystemFaultError(f"the server {protocol.reported(reply)}")
        if self._spec.version and reply.version not in (None, self._spec.version):
            raise CannotRunError(
                f"the server is version {reply.version!r}, and subject.system.version says "
                f"'{self._spec.version}'. Start the right one, or correct that."
            )
        self._proven = True
        self._asked_at = 0.0

    def step(self, sensors: Sensors) -> Command | None:
        assert self._line is not None
        try:
            if self._spec.pacing == "lockstep":
                self._ask(self._line, sensors)
                return self._obey(self._line.receive(self._spec.answer_timeout))
            # A reply acts at the frame after it came. Frames pass unseen while the server is busy.
            frames = self._line.poll() if self._line.waiting else None
            command = None if frames is None else self._obey(frames)
            if not self._line.waiting:
                self._ask(self._line, sensors)
            return command
        except (NoReplyError, ReplyError) as error:
            self._drop()
            timed_out = isinstance(error, NoReplyError) and error.timed_out
            raise SystemFaultError(f"the server {error}", wall_clock=timed_out) from None

    def release(self) -> None:
        """Ends the episode, and lets another worker have the server."""
        line, self._line = self._line, None
        if line is not None:
            with contextlib.closing(line):
                try:
                    if line.waiting:  # the next reset must not overtake this frame
                        line.receive(self._spec.answer_timeout)
                except NoReplyError:
                    self._server.close()
        self._server.release()

    def close(self) -> None:
        self._drop()
        self._context.term()

    def _begin(self) -> Reply:
        address = self._server.take()
        self._episode = secrets.token_hex(8)
        socket = self._context.socket(zmq.REQ)
        socket.maxmsgsize = HANG_UP_BYTES
        self._line = line = RequestSocket(socket, self._server)
        spec = self._spec
        try:
            socket.connect(address)
            line.send(
                protocol.reset_request(
                    self._installation, self._episode, spec.role, spec.mode, spec.teach_in
                )
            )
            return protocol.read_reply(line.receive(spec.start_timeout), self._episode)
        except (NoReplyError, ReplyError, zmq.ZMQError) as error:
            self._drop()
            remedy = "Check it against docs/zmq.md."
            if not isinstance(error, ReplyError):
                remedy = "Check that it runs and binds a REP socket there"
                slow = isinstance(error, NoReplyError) and error.timed_out
                remedy += ", or raise subject.system.start_timeout." if slow else "."
            raise CannotRunError(
                f"asked to reset, the system's server at {address} {error}".rstrip(".")
                + f". {remedy}"
            ) from None

    def _ask(self, line: RequestSocket, sensors: Sensors) -> None:
        self._asked_at = sensors.stamp
        line.send(protocol.step_request(sensors, self._installation))

    def _obey(self, frames: list[bytes]) -> Command | None:
        reply = protocol.read_reply(frames, self._episode)
        if reply.error is not None:
            raise ReplyError(protocol.reported(reply))
        joints = len(self._installation.joint_names)
        return protocol.command_of(reply, self._asked_at, self._spec.role, joints)

    def _drop(self) -> None:
        """After a fault the server's state is unknown, so one that we started is started anew."""
        line, self._line = self._line, None
        if line is not None:
            line.close()
        self._server.close()
