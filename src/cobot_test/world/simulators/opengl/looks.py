"""What the OpenGL camera is told to draw."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, model_validator

from cobot_test.core.settings import Number, Settings


class Texture(Settings):
    """One copy of the image is `width` (m) wide, and copies tile each face."""

    file: Path
    width: Annotated[Number, Field(ge=0.001, le=1000)] = 1.0

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given
