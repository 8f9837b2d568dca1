"""Labelled frames, and the conditions in which those for training are drawn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Colour
from cobot_test.models.decoding import CELL
from cobot_test.subjects.cell.labels import person_cells, resized
from cobot_test.world.people.plain_figure import CLOTHING

ORDINARY_LIGHT = (0.4, 1.0)  # each channel
WORK_CLOTHES = tuple(CLOTHING[name] for name in ("light", "white", "hi_vis"))
MAX_NOISE = 0.02


@dataclass(frozen=True, eq=False)
class Examples:
    """Frames, and for each a mask of the pixels that show a person."""

    frames: Colour
    pixels: NDArray[np.bool_]

    def masks(self, grid: tuple[int, ...] | None = None) -> NDArray[np.bool_]:
        """The cells that show a person, on a grid of (rows, columns); by default ours."""
        grid = grid or tuple(max(1, n // CELL) for n in self.frames.shape[1:3])
        return np.array([person_cells(pixels, grid) for pixels in self.pixels])

    def first(self, count: int) -> "Examples":
        return Examples(self.frames[:count], self.pixels[:count])

    def resized(self, size: tuple[int, int]) -> "Examples":
        if self.frames.shape[2:0:-1] == size:
            return self
        pairs = [resized(*pair, size) for pair in zip(self.frames, self.pixels, strict=True)]
        return Examples(*map(np.array, zip(*pairs, strict=True)))
