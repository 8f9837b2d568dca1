"""What can be set about a coverage measurement. Each key is also a flag."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator

from cobot_test.core.errors import InputError, suggest
from cobot_test.core.settings import (
    Count,
    NonNegative,
    Number,
    Positive,
    Settings,
    Share,
    Whole,
    first_problem,
    fold,
)
from cobot_test.models.attacks import MAX_STEPS, METHODS, STEPS
from cobot_test.search.covering_grid import BINS, MAX_BINS, MAX_T

MAX_Z = 20
FRAMES = 1000
FOR_CAMPAIGNS = ("t", "bins", "frames", "training_frames")
FOR_MODELS = ("range",)


class CoverageSettings(Settings):
    """docs/coverage.md gives the meaning of each."""

    t: Annotated[Count, Field(le=MAX_T)] = 2
    bins: Annotated[Whole, Field(ge=2, le=MAX_BINS)] = BINS
    frames: Annotated[Whole, Field(ge=0)] = FRAMES
    training_frames: Count = 3000
    seed: Annotated[Whole, Field(ge=0)] = 0

    range: tuple[Number, Number] = (0.0, 1.0)
    batch_size: Annotated[Count, Field(le=4096)] = 64
    pooling: Literal["mean", "max"] = "mean"
    threshold: Share = 0.75
    change: NonNegative = 0.5
    top_k: Count = 3
    sections: Annotated[Count, Field(le=10_000)] = 1000
    layer: str | None = None
    max_surprise: Positive = 2.0

    z: Annotated[Count, Field(le=MAX_Z)] = 5
    support: Literal["bins", "classes"] = "bins"
    contest: Literal["auto", "network", "layer", "standardised"] = "auto"
    min_inputs: Count = 5

    attack: tuple[str, ...] = ()
    epsilon: Share = 0.03
    steps: Annotated[Count, Field(le=MAX_STEPS)] = STEPS

    @field_validator("attack", mode="before")
    @classmethod
    def _spell_attacks(cls, given: Any) -> tuple[str, ...]:
        texts = given if isinstance(given, list | tuple) else [given]
        names = [fold(word) for text in texts for word in _words(str(text))]
        for name in names:
            if name not in (*METHODS, "all"):
                raise ValueError(f"'{name}' is not known. {suggest(name, (*METHODS, 'all'))}")
        return tuple(name for name in METHODS if name in names or "all" in names)

    @field_validator("range", mode="before")
    @classmethod
    def _split_range(cls, given: Any) -> Any:
        ends = _words(given.strip("[]() ")) if isinstance(given, str) else given
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise ValueError(f"found {given!r}. Write black and white, such as 0,255.")
        return ends

    @field_validator("range")
    @classmethod
    def _check_range(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if ends[0] >= ends[1]:
            raise ValueError("it must rise. Write black and then white, such as -1,1.")
        return ends


def check_settings(
    given: Mapping[str, Any], unused: tuple[str, ...], what: str
) -> CoverageSettings:
    """None stands for the default. The `unused` keys mean nothing for `what`, and are refused."""
    try:
        settings = CoverageSettings(**{k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        problem = first_problem(error)
        raise InputError(f"{flag(str(problem.key[0]))}: {problem.message}") from None
    for key in unused:
        if key in settings.model_fields_set:
            raise InputError(f"{flag(key)} means nothing for {what}. Leave it out.")
    return settings


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)
