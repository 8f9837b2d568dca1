"""Kinds of value that the world's settings share."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field

from cobot_test.core.settings import Number, Positive, Share

Length = Annotated[Number, Field(ge=-100, le=100)]
Extent = Annotated[Positive, Field(le=200)]
Point = tuple[Length, Length, Length]
Spot = tuple[Length, Length]
Rgb = tuple[Share, Share, Share]


def hex_colour(levels: Iterable[float]) -> str:
    """As in ``#ff8000``, from red, green and blue between 0 and 1."""
    return "#" + bytes(round(255 * level) for level in levels).hex()


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d][\w -]*", name):
        raise ValueError(f"'{name}' cannot be part of a key. Use letters, digits and underscores.")
    return name


Name = Annotated[str, AfterValidator(_check_name)]
