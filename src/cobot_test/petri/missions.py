"""The lane's segments and the robots' missions, which the net and the simulation share."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from cobot_test.core.settings import BadKeyError, Settings, Whole

MAX_ROBOTS = 10
MAX_SEGMENTS = 30
_MISSION = r"(\d{1,9})\s*(?::|->|→|-|>)\s*(\d{1,9})"


class Layout(Settings):
    """`missions` holds each robot's start and target. Robots and segments count from 1."""

    missions: tuple[tuple[Whole, Whole], ...] = ((1, 5), (4, 1), (5, 2))
    segments: Annotated[Whole, Field(ge=1, le=MAX_SEGMENTS)] = 5

    @field_validator("missions", mode="before")
    @classmethod
    def _read_missions(cls, missions: Any) -> Any:
        if isinstance(missions, list | tuple) and all(isinstance(m, str) for m in missions):
            missions = ",".join(missions)
        if isinstance(missions, list | tuple) and all(_is_pair(m) for m in missions):
            return missions
        if not isinstance(missions, str) or re.sub(_MISSION, " ", missions).strip(" \t,;"):
            found = repr(missions)[:80]
            raise ValueError(f"found {found}. Write START:TARGET for each robot, as in 1:5,5:1.")
        return re.findall(_MISSION, missions)

    @model_validator(mode="after")
    def _check_missions(self) -> Self:
        key = ("missions",)
        if not 1 <= len(self.missions) <= MAX_ROBOTS:
            raise BadKeyError(key, f"found {len(self.missions)} missions. Give 1 to {MAX_ROBOTS}.")
        starts = [start for start, _ in self.missions]
        for start, target in self.missions:
            if not (1 <= start <= self.segments and 1 <= target <= self.segments):
                remedy = f"Use segments 1 to {self.segments}, or a longer lane."
                raise BadKeyError(key, f"{start}:{target} leaves the lane. {remedy}")
            if starts.count(start) > 1:
                raise BadKeyError(key, f"two robots start in segment {start}. Move one.")
        return self


def _is_pair(mission: Any) -> bool:
    return isinstance(mission, list | tuple) and len(mission) == 2
