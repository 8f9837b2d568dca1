"""What happened in a test, as an outcome's log keeps it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

LOG_FORMAT = 1


class Turn(NamedTuple):
    """`level` and `fault` are of the reading towards the robot's target, if there was one."""

    robot: int
    action: str
    partner: int | None = None
    level: float | None = None
    fault: str = ""


@dataclass(frozen=True)
class Story:
    """`trace` has the steps within the net; `departure` is the index of the first other turn."""

    turns: Sequence[Turn]
    trace: Sequence[str]
    departure: int | None

    def to_log(self) -> str:
        return json.dumps({"format": LOG_FORMAT, **vars(self)}, separators=(",", ":"))

    @classmethod
    def from_log(cls, log: str) -> "Story":
        content = json.loads(log)
        turns = [Turn(*turn) for turn in content["turns"]]
        return cls(turns, content["trace"], content["departure"])
