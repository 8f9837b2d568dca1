"""What the OpenGL camera is told to draw, and the images for it."""

from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from PIL import Image
from pydantic import Field, model_validator

from cobot_test.core.arrays import Array, Colour
from cobot_test.core.errors import InputError, describe
from cobot_test.core.settings import BadKeyError, Number, Settings

LARGEST_SIDE = 1024  # pixels; a larger texture is scaled down


class Texture(Settings):
    """One copy of the image is `width` (m) wide, and copies tile each face."""

    file: Path
    width: Annotated[Number, Field(ge=0.001, le=1000)] = 1.0

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given


class PersonMesh(Settings):
    """A standing person. `up` and `forward` are the file's axes; the defaults are glTF's."""

    file: Path
    up: Annotated[str, Field(pattern=r"^[-+]?[xyzXYZ]$")] = "y"
    forward: Annotated[str, Field(pattern=r"^[-+]?[xyzXYZ]$")] = "z"

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if _unit(self.up) @ _unit(self.forward):
            raise BadKeyError(
                ("forward",), f"'{self.forward}' lies along 'up'. Name the way the person faces."
            )
        return self

    @property
    def axes(self) -> Array:
        """The person's forward, left and up in the file, as columns."""
        forward, up = _unit(self.forward), _unit(self.up)
        return np.column_stack([forward, np.cross(up, forward), up])


def _unit(axis: str) -> Array:
    return np.eye(3)["xyz".index(axis[-1].lower())] * (-1 if axis[0] == "-" else 1)


def read_image(path: Path) -> Colour:
    try:
        with Image.open(path) as image:
            return to_texels(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path} cannot be read as an image: {describe(error)}. Save it as PNG or JPEG."
        ) from None


def to_texels(image: Image.Image) -> Colour:
    if image.mode.startswith("I;16"):  # a plain conversion would clip it to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    rgb = image.convert("RGB")
    rgb.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    return np.asarray(rgb)
