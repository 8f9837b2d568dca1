"""From a model's outputs to the probability of a person in each cell of a grid over the frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.errors import SettingError, suggest
from cobot_test.models.settings import ModelOutput

Grid = NDArray[np.float32]
CELL = 4  # pixels of the frame on a side of one cell, where the model sets no grid
SLACK = 0.01  # by which rounding or quantisation may take a probability out of 0..1
PADDING = -1  # the score of an unused row, in outputs of a fixed length


class Decoder:
    """`channels_first` is the input's layout, which a grid has too unless it is declared."""

    def __init__(self, names: Sequence[str], declared: ModelOutput, channels_first: bool) -> None:
        self.declared = declared
        if declared.tensor is None and len(names) > 1:
            raise _refusal("tensor", f"the model has the outputs {list(names)}. Name one of them.")
        self.tensor = _position(names, declared, "tensor") or 0
        self._scores = _position(names, declared, "scores")
        self._classes = _position(names, declared, "classes")
        inherited = channels_first and not declared.boxed
        self.channels_first = {"auto": inherited, "channels_first": True}.get(
            declared.layout, False
        )

    def __call__(
        self, outputs: Sequence[NDArray[Any]], given: tuple[int, ...], frame: tuple[int, ...]
    ) -> Grid:
        """`given` and `frame` are the heights and widths of the model's input and of the frame."""
        if not self.declared.boxed:
            return self._from_grid(outputs[self.tensor])
        boxes, scores = self._person_boxes(outputs)
        corners = _corners(boxes, self.declared.coordinates)
        if self.declared.units == "pixels":
            corners = corners / np.tile(given[::-1], 2)
        if not (np.isfinite(corners).all() and np.isfinite(scores).all()):
            raise ValueError("the model's output is not a number")
        return _paint(corners, scores, (max(1, frame[0] // CELL), max(1, frame[1] // CELL)))

    def person(self, classes: int) -> int:
        """The person's place among this many classes."""
        person = self.declared.person
        if person is None and classes > 1:
            remedy = "Give the person's number, from 0, or correct the layout."
            raise _refusal("person", f"the model's output has {classes} classes. {remedy}")
        if (person or 0) >= classes:
            raise _refusal("person", f"the output has classes 0 to {classes - 1}. Give one.")
        return person or 0

    def _from_grid(self, output: NDArray[Any]) -> Grid:
        meaning = self.declared.meaning
        if output.ndim not in (3, 4) or len(output) != 1:
            raise _misfit(output, "a grid, [1, rows, columns] with or without an axis of classes")
        values = output[0].astype(np.float32, copy=False)
        if values.ndim == 2:
            values = values[..., None]
        elif self.channels_first:
            values = values.transpose(1, 2, 0)
        if meaning == "labels":
            if values.shape[2] != 1:
                raise _misfit(output, "one label in each cell")
            return self._is_person(values[..., 0])
        person = self.person(values.shape[2])
        if meaning == "probabilities":
            return np.ascontiguousarray(values[..., person])
        probabilities = _sigmoid(values) if values.shape[2] == 1 else _softmax(values)
        return np.ascontiguousarray(probabilities[..., person])

    def _is_person(self, labels: NDArray[Any]) -> Grid:
        if self.declared.person is None:
            raise _refusal("person", "the model gives classes. Give the person's number.")
        return np.where(np.isnan(labels), np.nan, np.rint(labels) == self.declared.person).astype(
            np.float32
        )

    def _person_boxes(self, outputs: Sequence[NDArray[Any]]) -> tuple[NDArray[Any], NDArray[Any]]:
        output, by_class = outputs[self.tensor], self.declared.meaning == "class_boxes"
        rows = self._rows(output)
        if self._scores is not None:
            others = [outputs[i] for i in (self._scores, self._classes) if i is not None]
            columns = [self._rows(other) if by_class else other.ravel() for other in others]
            if rows.shape[1] != 4 or any(len(column) != len(rows) for column in columns):
                raise _misfit(output, "rows of 4 coordinates, as many as there are scores")
            rows = np.column_stack([rows, *columns])
        if by_class:
            if rows.shape[1] < 5:
                raise _misfit(output, "rows of 4 coordinates and a score for each class")
            return rows[:, :4], self._scored(rows[:, 4:], self.person(rows.shape[1] - 4))
        if rows.shape[1] not in (5, 6):
            raise _misfit(output, "rows of 4 coordinates, a score and perhaps a class")
        scores = self._scored(rows[:, 4:5], 0)
        return rows[:, :4], scores * (self._is_person(rows[:, 5]) if rows.shape[1] > 5 else 1)

    def _rows(self, output: NDArray[Any]) -> NDArray[np.float32]:
        if output.ndim != 2 and (output.ndim != 3 or len(output) != 1):
            raise _misfit(output, "rows of boxes")
        rows = (output if output.ndim == 2 else output[0]).astype(np.float32)
        return rows.T if self.channels_first else rows

    def _scored(self, by_class: NDArray[Any], person: int) -> NDArray[Any]:
        scores = by_class[:, person]
        if activation := self.declared.activation:
            return _softmax(by_class)[:, person] if activation == "softmax" else _sigmoid(scores)
        # Logits on an empty frame are all negative, and would pass for "nobody there".
        if ((scores < -SLACK) & (scores != PADDING)).any():
            raise _refusal(
                "activation",
                f"the boxes' scores go down to {scores.min():.3g}, so they are no probabilities. "
                "For logits, write sigmoid or softmax.",
            )
        return scores


def _sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return (1 + np.tanh(logits / 2)) / 2


def _softmax(logits: NDArray[Any]) -> NDArray[Any]:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def check_probabilities(grid: Grid) -> None:
    if grid.min() < -SLACK or grid.max() > 1 + SLACK:
        raise _refusal(
            "meaning",
            f"the model gave values from {grid.min():.3g} to {grid.max():.3g}, which are no "
            "probabilities. Say what they are, such as 'logits'.",
        )


def _refusal(key: str, message: str) -> SettingError:
    return SettingError(("system", "model_output", key), message)


def _misfit(output: NDArray[Any], wanted: str) -> SettingError:
    remedy = "Correct the meaning, the layout or the tensor."
    return _refusal("meaning", f"the output's shape {list(output.shape)} is not {wanted}. {remedy}")


def _position(names: Sequence[str], declared: ModelOutput, key: str) -> int | None:
    chosen = getattr(declared, key)
    if isinstance(chosen, str):
        if chosen not in names:
            raise _refusal(key, f"the model has no output '{chosen}'. {suggest(chosen, names)}")
        return names.index(chosen)
    if chosen is not None and chosen >= len(names):
        raise _refusal(key, f"the model has outputs 0 to {len(names) - 1}. Give one of those.")
    return chosen


def _corners(boxes: NDArray[Any], order: str | None) -> NDArray[Any]:
    """Left, top, right and bottom."""
    first, second = boxes[:, :2], boxes[:, 2:]
    if order == "yxyx":
        return boxes[:, [1, 0, 3, 2]]
    if order == "xywh":
        return np.hstack([first, first + second])
    if order == "cxcywh":
        return np.hstack([first - second / 2, first + second / 2])
    return boxes


def _paint(corners: NDArray[Any], scores: NDArray[Any], shape: tuple[int, int]) -> Grid:
    """Each cell takes the best score of the boxes that reach into it, so none need suppressing."""
    grid = np.zeros(shape, np.float32)
    likely = scores > 1e-3
    cells = (np.clip(corners[likely], 0, 1) * np.tile(shape[::-1], 2)).round(4)
    starts, ends = np.floor(cells[:, :2]).astype(int), np.ceil(cells[:, 2:]).astype(int)
    for (left, top), (right, bottom), score in zip(starts, ends, scores[likely], strict=True):
        box = grid[top:bottom, left:right]
        np.maximum(box, score, out=box)
    return grid
