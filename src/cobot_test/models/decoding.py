"""From a model's outputs to the probability of a person in each cell of a grid over the frame."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.core.errors import SettingError, suggest
from cobot_test.models.resizing import Placement
from cobot_test.models.settings import ModelOutput

Grid = NDArray[np.float32]
Outputs = Sequence[NDArray[Any]]
CELL = 4  # pixels of the frame on a side of one cell, where the model sets no grid
SLACK = 0.01  # by which rounding or quantisation may take a probability out of 0..1


class Sighting(NamedTuple):
    """One person as a model reports them, in the frame's pixels from its top left corner.

    Attributes:
        box: left, top, right and bottom.
        mask: as large as the frame, if the model gives masks or a grid.
        keypoints: shape (n, 3): x, y and a score, if the model gives them.
    """

    box: tuple[float, float, float, float]
    score: float
    mask: NDArray[np.bool_] | None = None
    keypoints: Array | None = None


class Decoder:
    """`channels_first` is the input's layout, which a grid has too unless it is declared."""

    def __init__(self, names: Sequence[str], declared: ModelOutput, channels_first: bool) -> None:
        self.declared = declared
        if declared.tensor is None and len(names) > 1:
            raise refusal(
                "tensor", f"the model has the outputs {list(names)}. Name one, or a model_preset."
            )
        self.tensor = position(names, declared, "tensor") or 0
        self.channels_first = {"auto": channels_first, "channels_first": True}.get(
            declared.layout, False
        )

    def grid(self, outputs: Outputs, placement: Placement) -> Grid:
        grid = self._from_grid(outputs[self.tensor])
        return grid if placement.scaled == placement.whole else placement.unpadded(grid)

    def people(self, outputs: Outputs, placement: Placement, threshold: float) -> list[Sighting]:
        """One for each connected patch of the grid."""
        return patches_of(self.grid(outputs, placement), threshold, placement.frame)

    def person(self, classes: int) -> int:
        """The person's place among this many classes."""
        person = self.declared.person
        if person is None and classes > 1:
            remedy = "Give the person's number, from 0, or correct the layout."
            raise refusal("person", f"the model's output has {classes} classes. {remedy}")
        if (person or 0) >= classes:
            raise refusal("person", f"the output has classes 0 to {classes - 1}. Give one.")
        return person or 0

    def _from_grid(self, output: NDArray[Any]) -> Grid:
        meaning = self.declared.meaning
        if output.ndim not in (3, 4) or len(output) != 1:
            raise misfit(output, "a grid, [1, rows, columns] with or without an axis of classes")
        values = output[0].astype(np.float32, copy=False)
        if values.ndim == 2:
            values = values[..., None]
        elif self.channels_first:
            values = values.transpose(1, 2, 0)
        if meaning == "labels":
            if values.shape[2] != 1:
                raise misfit(output, "one label in each cell")
            return self.is_person(values[..., 0])
        person = self.person(values.shape[2])
        if meaning == "probabilities":
            return np.ascontiguousarray(values[..., person])
        probabilities = sigmoid(values) if values.shape[2] == 1 else softmax(values)
        return np.ascontiguousarray(probabilities[..., person])

    def is_person(self, labels: NDArray[Any]) -> Grid:
        if self.declared.person is None:
            raise refusal("person", "the model gives classes. Give the person's number.")
        return np.where(np.isnan(labels), np.nan, np.rint(labels) == self.declared.person).astype(
            np.float32
        )


def patches_of(grid: Grid, threshold: float, frame: tuple[int, int]) -> list[Sighting]:
    """The connected patches of a grid over a frame of this width and height, the best first."""
    if np.isnan(grid).any():  # it would pass for "nobody there"
        raise ValueError("the model's output is not a number")
    count, patches = cv2.connectedComponents((grid > threshold).astype(np.uint8))
    enlarged = cv2.resize(patches, frame, interpolation=cv2.INTER_NEAREST)
    people = []
    for patch in range(1, count):
        left, top, width, height = cv2.boundingRect((mask := enlarged == patch).view(np.uint8))
        if width:
            score = float(grid[patches == patch].max())
            people.append(Sighting((left, top, left + width, top + height), score, mask))
    return sorted(people, key=lambda person: -person.score)


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def check_probabilities(grid: Grid) -> None:
    if grid.min() < -SLACK or grid.max() > 1 + SLACK:
        raise refusal(
            "meaning",
            f"the model gave values from {grid.min():.3g} to {grid.max():.3g}, which are no "
            "probabilities. Say what they are, such as 'logits'.",
        )


def refusal(key: str, message: str) -> SettingError:
    return SettingError(("system", "model_output", key), message)


def misfit(output: NDArray[Any], wanted: str) -> SettingError:
    remedy = "Correct the meaning, the layout or the tensor."
    return refusal("meaning", f"the output's shape {list(output.shape)} is not {wanted}. {remedy}")


def position(names: Sequence[str], declared: ModelOutput, key: str) -> int | None:
    chosen = getattr(declared, key)
    if isinstance(chosen, str):
        if chosen not in names:
            raise refusal(key, f"the model has no output '{chosen}'. {suggest(chosen, names)}")
        return names.index(chosen)
    if chosen is not None and chosen >= len(names):
        raise refusal(key, f"the model has outputs 0 to {len(names) - 1}. Give one of those.")
    return chosen
