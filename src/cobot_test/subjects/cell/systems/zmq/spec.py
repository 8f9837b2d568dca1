"""The ``subject.system`` section for a server that speaks our ZeroMQ protocol."""

from typing import Self

from pydantic import Field, model_validator

from cobot_test.core.command import hash_files, named_files, script_of, with_full_paths
from cobot_test.core.errors import InputError, SettingError
from cobot_test.core.origin import Origin
from cobot_test.core.servers import Addresses, RunningServers, Server, ServerCommand, StartedServer
from cobot_test.core.settings import BadKeyError, Positive
from cobot_test.subjects.cell.systems.pacing import PacedSpec
from cobot_test.subjects.cell.systems.system import System


class ZmqSpec(PacedSpec):
    """A program in any language. `docs/zmq.md` describes each key, and the protocol."""

    kind: str = "zmq"
    command: ServerCommand | None = None
    address: Addresses = ()
    version: str = Field("", coerce_numbers_to_str=True)
    start_timeout: Positive = 60.0
    answer_timeout: Positive = 10.0

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if bool(self.command) == bool(self.address):
            raise BadKeyError(
                ("command",),
                "give exactly one of 'command', which starts the server, and 'address', where "
                "it runs already.",
            )
        return self

    def verify(self, origin: Origin) -> None:
        try:
            if self.command and (script := script_of(self.command)):
                origin.find(script)
            self.fingerprint(origin)
        except InputError as error:
            raise SettingError(("system", "command"), str(error)) from None

    def fingerprint(self, origin: Origin) -> dict[str, str]:
        return hash_files(named_files(self.command or (), origin))

    def max_workers(self) -> int | None:
        return len(self.address) or None

    def build(self, origin: Origin, shortcuts: bool) -> System:
        from cobot_test.subjects.cell.systems.zmq.client import ZmqSystem

        server: Server = RunningServers(self.address)
        if self.command:
            words = with_full_paths(self.command, origin)
            server = StartedServer(words, origin.folders[0], "subject.system.command")
        return ZmqSystem(self, server)
