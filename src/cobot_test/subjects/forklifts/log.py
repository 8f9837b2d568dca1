"""The turns of a test, as they are stored in the log of its outcome."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

LOG_FORMAT = 1


class Turn(NamedTuple):
    """`level` and `fault` are of the reading towards the robot's target, if there was one."""

    robot: int
    action: str
    partner: int | None = None
    level: float | None = None
    fault: str = ""


@dataclass(frozen=True)
class TurnLog:
    """`trace` has the steps within the net; `departure` is the index of the first other turn."""

    turns: Sequence[Turn]
    trace: Sequence[str]
    departure: int | None

    def to_log(self) -> str:
        return json.dumps({"format": LOG_FORMAT, **vars(self)}, separators=(",", ":"))

    @classmethod
    def from_log(cls, log: str) -> Self:
        content = json.loads(log)
        turns = [Turn(*turn) for turn in content["turns"]]
        return cls(turns, content["trace"], content["departure"])
