"""What can be set about a retraining. Each key is also a flag."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, ValidationError, field_validator

from cobot_test.core.errors import InputError, suggest
from cobot_test.core.settings import Count, Positive, Settings, Share, Whole, first_problem, fold

SELECTIONS = ("failures", "deepknowledge", "adversarial", "random")
NEED_THE_MODEL = ("deepknowledge", "adversarial")


class RetrainSettings(Settings):
    """docs/retrain.md gives the meaning of each."""

    select: tuple[str, ...] = ("failures", "random")
    frames: Count = 1500
    ordinary: Annotated[Whole, Field(ge=0)] = 750
    epochs: Annotated[Count, Field(le=1000)] = 15
    rate: Annotated[Positive, Field(le=1)] = 0.005
    epsilon: Annotated[Positive, Field(le=1)] = 0.03
    hold_out: Annotated[Share, Field(le=0.9)] = 0.25
    fresh: Annotated[Whole, Field(ge=0, le=100_000)] = 400
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] = 0

    @field_validator("select", mode="before")
    @classmethod
    def _spell_selections(cls, given: Any) -> tuple[str, ...]:
        texts = given if isinstance(given, list | tuple) else [given]
        words = [word for text in texts for word in re.findall(r"[^\s,;]+", str(text))] or [""]
        names = {fold(word).replace("_", ""): word for word in words}
        for name, word in names.items():
            if name not in (*SELECTIONS, "all"):
                raise ValueError(f"'{word}' is not known. {suggest(name, (*SELECTIONS, 'all'))}")
        return tuple(name for name in SELECTIONS if name in names or "all" in names)


def check_settings(given: Mapping[str, Any]) -> RetrainSettings:
    """None stands for the default."""
    try:
        return RetrainSettings(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        problem = first_problem(error)
        raise InputError(f"--{str(problem.key[0]).replace('_', '-')}: {problem.message}") from None
