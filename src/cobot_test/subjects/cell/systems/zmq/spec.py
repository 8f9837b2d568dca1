"""The ``subject.system`` section for a server that speaks our ZeroMQ protocol."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from cobot_test.core.command import Words, hash_files, named_files, script_of, with_full_paths
from cobot_test.core.errors import InputError, SettingError
from cobot_test.core.origin import Origin
from cobot_test.core.servers import RunningServers, Server, StartedServer, check_listens
from cobot_test.core.settings import BadKeyError, Positive
from cobot_test.subjects.cell.systems.pacing import PacedSpec
from cobot_test.subjects.cell.systems.system import System


def _full_address(given: str) -> str:
    scheme, separator, place = given.strip().rpartition("://")
    scheme = scheme.lower() if separator else "tcp"
    tcp = re.fullmatch(r"[A-Za-z0-9][\w.-]*:(\d{1,5})", place, re.ASCII)
    if scheme == "tcp" and tcp and 0 < int(tcp[1]) < 2**16:
        return f"tcp://{place.lower()}"
    if scheme == "ipc" and re.fullmatch(r"[/@][^\0]+", place) and len(place.encode()) < 108:
        return f"ipc://{place}"
    raise ValueError(
        f"'{given}' is no address to connect to. Write one such as tcp://127.0.0.1:5555 or "
        "ipc:///tmp/guard."
    )


class ZmqSpec(PacedSpec):
    """A program in any language. `docs/zmq.md` describes each key, and the protocol."""

    kind: str = "zmq"
    command: Annotated[Words | None, AfterValidator(check_listens)] = None
    address: tuple[Annotated[str, AfterValidator(_full_address)], ...] = ()
    version: str = Field("", coerce_numbers_to_str=True)
    start_timeout: Positive = 60.0
    answer_timeout: Positive = 10.0

    @field_validator("address", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return given if isinstance(given, list | tuple) else [str(given)]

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
        return len(set(self.address)) or None

    def build(self, origin: Origin, shortcuts: bool) -> System:
        from cobot_test.subjects.cell.systems.zmq.client import ZmqSystem

        server: Server = RunningServers(self.address)
        if self.command:
            words = with_full_paths(self.command, origin)
            server = StartedServer(words, origin.folders[0], "subject.system.command")
        return ZmqSystem(self, server)
