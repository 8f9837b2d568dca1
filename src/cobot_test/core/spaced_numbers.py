"""Numbers as URDF and SDF files write them."""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError


def spaced_numbers(text: str, count: int, shown: str) -> Array:
    """`shown` is how a refusal quotes the text."""
    try:
        values = np.array([float(word) for word in text.split()])
    except ValueError:
        values = np.empty(0)
    if len(values) != count or not (np.abs(values) < 1e100).all():
        wanted = "a number" if count == 1 else f"{count} numbers with spaces between them"
        raise InputError(f"found {shown}. Write {wanted}, using decimal points.")
    return values
