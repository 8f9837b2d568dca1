"""The process in which Gazebo runs, with a time limit on every answer."""

import json
import os
import re
import socket
import struct
import tempfile
import time
import uuid
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from cobot_test.core.errors import CannotRunError
from cobot_test.processes.children import Child, describe_exit
from cobot_test.world.simulators.gazebo.installation import INSTALL, MESA, environment_of

SERVER = Path(__file__).with_name("server.py")
ISOLATE = Path(__file__).with_name("isolate.py")
SETTINGS = "subject.simulators.gazebo"
# Gazebo logs these and runs on without the part, so a start that has said one is given up.
_NO_PLUGIN = r"Error while loading the library|Failed to load (system )?plugin"
_NO_OPENGL = r"OpenGL|rendering window|render-engine|libE?GL\.so"


class Process:
    """After any failed request it has ended, with all that it started."""

    def __init__(self, python: Path) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        ours, theirs = socket.socketpair()
        server = [str(python), "-P", "-u", str(SERVER), str(theirs.fileno())]
        with theirs:
            self.child = Child(
                [str(python), "-I", "-S", str(ISOLATE), *server],
                pass_fds=[theirs.fileno()],
                stdout=self._log,
                stderr=self._log,
                env=_environment(python),
            )
        self._socket, self._connection = ours, Connection(os.dup(ours.fileno()))

    @property
    def running(self) -> bool:
        return self.child.process.poll() is None

    def load(self, files: dict[str, bytes], world: dict[str, Any], timeout: float) -> None:
        """Returns once the world in `files` has been stepped and drawn."""
        deadline = time.monotonic() + timeout
        with tempfile.TemporaryDirectory(prefix="cobot-test-") as folder:
            try:
                for name, content in files.items():
                    Path(folder, name).write_bytes(content)
                self._limit(timeout)
                self._send({**world, "file": str(Path(folder, "world.sdf"))})
                while not self._connection.poll(0.1):
                    if self._said(_NO_PLUGIN):
                        self._give_up("lacks a part")
                    if time.monotonic() > deadline:
                        remedy = f"Raise {SETTINGS}.start_timeout if the machine is slow."
                        self._give_up(f"did not start in {timeout:g} s", remedy)
                self._connection.recv_bytes()
            except (EOFError, ConnectionError):
                self._give_up(f"{describe_exit(self.child.stop(grace=1.0))} as it started")
            except BaseException:
                self.close()
                raise

    def ask(self, request: dict[str, Any], parts: int, timeout: float) -> list[bytes]:
        try:
            self._limit(timeout)
            self._send(request)
            return [self._connection.recv_bytes() for _ in range(parts)]
        except BlockingIOError:
            self.close()
            raise TimeoutError(
                f"Gazebo gave no answer for {timeout:g} s, and was ended. "
                f"Raise {SETTINGS}.timeout if the machine is slow"
            ) from None
        except (EOFError, OSError):
            how = f"{describe_exit(self.child.stop(grace=1.0))}{self._last_words()}"
            self.close()
            raise ConnectionError(f"Gazebo {how}") from None
        except BaseException:  # an answer that is still on its way would be taken for the next
            self.close()
            raise

    def close(self) -> None:
        self.child.stop()
        for opened in (self._connection, self._socket, self._log):
            opened.close()

    def _send(self, request: dict[str, Any]) -> None:
        self._connection.send_bytes(json.dumps(request).encode())

    def _limit(self, timeout: float) -> None:
        """On the socket itself, so that it also holds for a message that stops half way."""
        limit = struct.pack("ll", *divmod(round(timeout * 1e6), 1_000_000))
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self._socket.setsockopt(socket.SOL_SOCKET, option, limit)

    def _give_up(self, what: str, remedy: str = f"{INSTALL} --force") -> NoReturn:
        if self._said(_NO_OPENGL):
            what, remedy = f"could not draw, and {what}", f"It needs EGL. {MESA}"
        message = f"Gazebo {what}{self._last_words()}. {remedy}"
        self.close()
        raise CannotRunError(message) from None

    def _last_words(self) -> str:
        said = self._said(_NO_PLUGIN) or self._said("error|exception")[::-1]
        return f" (it said: {said[0][:300].rstrip('.')})" if said else ""

    def _said(self, pattern: str) -> list[str]:
        """The lines near the end of its output that match, without colours and time stamps."""
        end = os.fstat(self._log.fileno()).st_size
        text = os.pread(self._log.fileno(), 64_000, max(0, end - 64_000)).decode(errors="replace")
        lines = re.sub(r"\x1b\[[0-9;]*m|\([-\d]+ [:.\d]+\) ", "", text).splitlines()
        return [line.strip() for line in lines if re.search(pattern, line, re.IGNORECASE)]


def _environment(python: Path) -> dict[str, str]:
    environment = environment_of(python)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "GZ_RELAY"):  # with no display it draws through EGL
        environment.pop(name, None)
    # A partition of its own keeps it apart from every other Gazebo on this machine.
    environment |= {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"cobot-test-{uuid.uuid4().hex}"}
    environment["GZ_TRANSPORT_IMPLEMENTATION"] = "zeromq"  # Zenoh would not heed GZ_IP
    if not os.access(environment.get("HOME", ""), os.W_OK):  # Gazebo insists on a log there
        environment["HOME"] = tempfile.gettempdir()
    environment.setdefault("LP_NUM_THREADS", "0")  # Mesa's threads cost more than a small image
    return environment
