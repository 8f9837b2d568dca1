"""How a person looks: the keys of ``subject.people.NAME`` that only cameras notice."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from PIL import ImageColor
from pydantic import BeforeValidator, Field, model_validator

from cobot_test.core.arrays import Array, Vector
from cobot_test.core.errors import suggest
from cobot_test.core.settings import BadKeyError, Settings, Share, fold
from cobot_test.world.values import Rgb

SKIN_TONES = ((0.96, 0.8, 0.7), (0.84, 0.62, 0.48), (0.58, 0.39, 0.27), (0.25, 0.16, 0.12))


def _from_word(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    try:
        levels = ImageColor.getrgb(fold(given).replace("_", ""))
    except ValueError:
        raise ValueError(
            f"'{given}' is no colour. Write [red, green, blue] from 0 to 1, '#rrggbb', or a CSS "
            f"name. {suggest(given, ImageColor.colormap)}"
        ) from None
    return tuple(level / 255 for level in levels[:3])


NamedRgb = Annotated[Rgb, BeforeValidator(_from_word, json_schema_input_type=Rgb | str)]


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


class Looks(Settings):
    """A colour is red, green and blue from 0 to 1, or a CSS name such as ``navy``.

    Attributes:
        body: ``capsules`` draws the shapes that are judged, and needs no data.
        mesh: the user's own mesh of a person, which is drawn in place of either body.
        skin_tone: from 0, the lightest, to 1, the darkest.
        clothes: a shirt with trousers, overalls with sleeves, or a lab coat over the shirt.
        vest: a high-visibility vest with reflective bands, worn over the clothes.
    """

    body: Literal["lifelike", "capsules"] = "lifelike"
    mesh: PersonMesh | None = None
    skin_tone: Share = 0.35
    hair: Literal["none", "short", "long"] = "short"
    hair_colour: NamedRgb = (0.16, 0.11, 0.07)
    clothes: Literal["shirt", "overalls", "lab_coat"] = "shirt"
    shirt_colour: NamedRgb = (0.25, 0.4, 0.62)
    trousers_colour: NamedRgb = (0.16, 0.18, 0.24)
    overalls_colour: NamedRgb = (0.13, 0.22, 0.45)
    lab_coat_colour: NamedRgb = (0.92, 0.92, 0.9)
    vest: bool = False
    vest_colour: NamedRgb = (0.82, 0.95, 0.1)
    gloves: bool = False
    gloves_colour: NamedRgb = (0.2, 0.35, 0.75)
    helmet: bool = False
    helmet_colour: NamedRgb = (0.95, 0.8, 0.1)

    @property
    def skin_colour(self) -> Vector:
        steps, channels = np.linspace(0, 1, len(SKIN_TONES)), np.transpose(SKIN_TONES)
        red, green, blue = (float(np.interp(self.skin_tone, steps, row)) for row in channels)
        return red, green, blue

    @property
    def unworn(self) -> dict[str, str]:
        """The colours that are nowhere on them, each with the key that would put it on."""
        worn = {key: getattr(self, key) for key in ("vest", "gloves", "helmet")}
        absent = {f"{key}_colour": key for key in worn if not worn[key]}
        hidden = {
            "shirt": ("overalls", "lab_coat"),
            "overalls": ("lab_coat", "trousers", *(() if self.mesh else ("shirt",))),
            "lab_coat": ("overalls",),
        }
        return absent | {f"{key}_colour": "clothes" for key in hidden[self.clothes]}
