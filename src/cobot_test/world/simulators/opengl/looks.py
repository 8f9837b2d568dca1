"""What the OpenGL camera is told to draw, and the images for it."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import Field, model_validator

from cobot_test.core.arrays import Colour
from cobot_test.core.errors import InputError, describe
from cobot_test.core.settings import Number, Settings

LARGEST_SIDE = 1024  # pixels; a larger texture is scaled down


class Texture(Settings):
    """One copy of the image is `width` (m) wide, and copies tile each face."""

    file: Path
    width: Annotated[Number, Field(ge=0.001, le=1000)] = 1.0

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given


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
