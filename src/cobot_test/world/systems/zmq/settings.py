"""Where a ZeroMQ server is, and how long it is waited for."""

from typing import Self

from pydantic import Field, model_validator

from cobot_test.core.settings import BadKeyError, Positive
from cobot_test.processes.servers import (
    Addresses,
    ServerCommand,
)
from cobot_test.world.systems.pacing import PacedSpec


class ZmqSettings(PacedSpec):
    kind: str = "zmq"
    command: ServerCommand | None = None
    address: Addresses = ()
    version: str = Field("", coerce_numbers_to_str=True)
    teach_in: bool = False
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
