"""From a detector's rows of boxes to the people that it reports."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cobot_test.models.decoding import (
    CELL,
    SLACK,
    Decoder,
    Grid,
    Outputs,
    Sighting,
    misfit,
    position,
    refusal,
    sigmoid,
    softmax,
)
from cobot_test.models.metadata import Anchors
from cobot_test.models.resizing import Placement, Size
from cobot_test.models.settings import ModelOutput

PADDING = -1  # the score of an unused row, in outputs of a fixed length
LOWEST, LOWEST_MASK = 0.001, 0.01  # scores below which nothing is marked on a grid
MOST_BOXES = 3000  # the best, which are compared with each other
STRIDES = ((8, 16, 32), (8, 16, 32, 64))


def yolo_cells(size: Size, strides: Sequence[int]) -> NDArray[np.float32]:
    """The column, row and stride of each cell that a YOLO answers for, in its order."""
    levels = [(np.indices((size[1] // s, size[0] // s)).reshape(2, -1), s) for s in strides]
    return np.vstack([np.c_[at[::-1].T, np.full(at.shape[1], s)] for at, s in levels], dtype="f4")


class BoxDecoder(Decoder):
    """A row is a box, its scores, and then its keypoints or the weights of its mask."""

    def __init__(
        self,
        names: Sequence[str],
        declared: ModelOutput,
        channels_first: bool,
        anchors: Anchors | None = None,
    ) -> None:
        super().__init__(names, declared, False)
        self._scores, self._classes, self._count, self._masks = (
            position(names, declared, key) for key in ("scores", "classes", "count", "masks")
        )
        self._masks_first, self._anchors = channels_first, anchors
        self._cells: dict[tuple[Size, int], NDArray[np.float32]] = {}
        if declared.anchors == "metadata" and anchors is None:
            raise refusal("anchors", "the model's file lists none. Remove this key.")

    def grid(self, outputs: Outputs, placement: Placement) -> Grid:
        """Each cell takes the best score of the boxes or masks that reach into it."""
        size = max(1, placement.frame[0] // CELL), max(1, placement.frame[1] // CELL)
        grid = np.zeros(size[::-1], np.float32)
        lowest = LOWEST if self._masks is None else LOWEST_MASK
        people = self.people(outputs, placement, lowest)
        boxes = np.reshape([person.box for person in people], (-1, 2, 2))
        cells = (boxes / placement.frame * size).round(4)
        starts, ends = np.floor(cells[:, 0]).astype(int), np.ceil(cells[:, 1]).astype(int)
        for person, (left, top), (right, bottom) in zip(people, starts, ends, strict=True):
            if person.mask is None:
                box = grid[top:bottom, left:right]
                np.maximum(box, person.score, out=box)
            else:
                shares = cv2.resize(person.mask.astype("f4"), size, interpolation=cv2.INTER_AREA)
                grid[shares > 0] = grid[shares > 0].clip(person.score)
        return grid

    def people(self, outputs: Outputs, placement: Placement, threshold: float) -> list[Sighting]:
        patterns = self._patterns(outputs)
        points, numbers = self.declared.keypoints or (0, 0)
        rows = self._joined(outputs)
        if self._count is not None:  # the rows beyond it are left over from earlier frames
            rows = rows[: max(0, int(outputs[self._count].item()))]
        end = rows.shape[1] - points * numbers - len(patterns)
        scores, human = self._row_scores(rows[:, 4 : max(end, 4)], outputs[self.tensor])
        corners = self._corners(rows[:, :4], placement.whole)
        if not (np.isfinite(corners).all() and np.isfinite(scores).all()):
            raise ValueError("the model's output is not a number")
        people = []
        rivals = scores if self.declared.across_classes else scores * human
        for row in (row for row in self._kept(corners, rivals, threshold) if human[row]):
            box = placement.to_frame(corners[row].reshape(2, 2)).ravel()
            person = Sighting(tuple(box.tolist()), float(scores[row]))
            if points:
                listed = rows[row, end : end + points * numbers].reshape(points, numbers)
                person = person._replace(keypoints=self._keypoints(listed, placement))
            if len(patterns):
                logits = np.tensordot(rows[row, -len(patterns) :], patterns, 1)
                person = person._replace(mask=_mask(logits, corners[row], placement))
            people.append(person)
        return people

    def _patterns(self, outputs: Outputs) -> NDArray[Any]:
        if self._masks is None:
            return np.empty((0, 1, 1))
        if (patterns := outputs[self._masks]).ndim != 4:
            raise refusal("masks", f"the shape {list(patterns.shape)} is no stack of masks.")
        return patterns[0] if self._masks_first else patterns[0].transpose(2, 0, 1)

    def _joined(self, outputs: Outputs) -> NDArray[np.float32]:
        rows = self._rows(outputs[self.tensor])
        if self._scores is None:
            return rows
        others = [outputs[i] for i in (self._scores, self._classes) if i is not None]
        by_class = self.declared.meaning == "class_boxes"
        columns = [self._rows(other) if by_class else other.ravel() for other in others]
        if rows.shape[1] != 4 or any(len(column) != len(rows) for column in columns):
            raise misfit(outputs[self.tensor], "rows of 4 coordinates, as many as there are scores")
        return np.column_stack([rows, *columns])

    def _rows(self, output: NDArray[Any]) -> NDArray[np.float32]:
        if output.ndim != 2 and (output.ndim != 3 or len(output) != 1):
            raise misfit(output, "rows of boxes")
        rows = (output if output.ndim == 2 else output[0]).astype(np.float32, copy=False)
        return rows.T if self.channels_first else rows

    def _row_scores(
        self, columns: NDArray[Any], output: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """Each row's score, and whether it is that of a person."""
        declared = self.declared
        if declared.meaning == "boxes":
            if columns.shape[1] not in (1, 2):
                raise misfit(output, "rows of 4 coordinates, a score and perhaps a class")
            scores = self._activated(columns[:, :1])[:, 0]
            scores = scores * self.is_person(columns[:, 1]) if columns.shape[1] > 1 else scores
            return scores, np.ones(len(scores), bool)
        classes = columns[:, 1:] if declared.objectness else columns
        if not classes.shape[1]:
            raise misfit(output, "rows of 4 coordinates and a score for each class")
        person = self.person(classes.shape[1])
        chosen = np.full(len(classes), person)
        if declared.best_class or declared.across_classes:
            chosen = (classes[:, :-1] if declared.activation == "softmax" else classes).argmax(
                axis=1
            )
        at = np.arange(len(classes)), chosen
        scores = (
            softmax(classes)[at]
            if declared.activation == "softmax"
            else self._activated(classes[at])
        )
        if declared.objectness:
            scores = scores * self._activated(columns[:, 0])
        return scores, chosen == person

    def _activated(self, scores: NDArray[Any]) -> NDArray[Any]:
        if self.declared.activation:
            return sigmoid(scores)
        # Logits on an empty frame are all negative, and would pass for "nobody there".
        if ((scores < -SLACK) & (scores != PADDING)).any():
            raise refusal(
                "activation",
                f"the boxes' scores go down to {scores.min():.3g}, so they are no probabilities. "
                "For logits, write sigmoid or softmax.",
            )
        return scores

    def _corners(self, boxes: NDArray[Any], size: Size) -> NDArray[Any]:
        """Left, top, right and bottom, in the input's pixels."""
        if self.declared.anchors:
            boxes = self._from_anchors(boxes, size)
        first, second = boxes[:, :2], boxes[:, 2:]
        if self.declared.coordinates == "yxyx":
            boxes = boxes[:, [1, 0, 3, 2]]
        elif self.declared.coordinates == "xywh":
            boxes = np.hstack([first, first + second])
        elif self.declared.coordinates == "cxcywh":
            boxes = np.hstack([first - second / 2, first + second / 2])
        return boxes * (size * 2 if self.declared.units == "shares" else (1, 1, 1, 1))

    def _from_anchors(self, offsets: NDArray[Any], size: Size) -> NDArray[Any]:
        """Centres and sizes."""
        if self._anchors and self.declared.anchors == "metadata":
            anchors, scales, exponential, _ = self._anchors
            if len(anchors) != len(offsets):
                raise refusal("anchors", f"the file lists {len(anchors)} for {len(offsets)} boxes.")
            offsets = offsets[:, [1, 0, 3, 2]] / scales
            sizes = np.exp(offsets[:, 2:].clip(max=20)) if exponential else offsets[:, 2:]
            return np.c_[anchors[:, :2] + offsets[:, :2] * anchors[:, 2:], sizes * anchors[:, 2:]]
        if (size, len(offsets)) not in self._cells:
            self._cells = {(size, len(c)): c for c in (yolo_cells(size, s) for s in STRIDES)}
        if (cells := self._cells.get((size, len(offsets)))) is None:
            raise refusal(
                "anchors",
                f"{len(offsets)} boxes do not fit YOLOX's grids for {size[0]}×{size[1]} pixels. "
                "Export the model with --decode_in_inference.",
            )
        sizes = np.exp(offsets[:, 2:].clip(max=20))
        return np.c_[offsets[:, :2] + cells[:, :2], sizes] * cells[:, 2:]

    def _kept(self, corners: NDArray[Any], scores: NDArray[Any], threshold: float) -> list[int]:
        """The best first."""
        rows = np.flatnonzero(scores > threshold)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        if self.declared.overlap is None or not len(rows):
            return rows.tolist()
        rows = rows[:MOST_BOXES]
        boxes = np.c_[corners[rows, :2], corners[rows, 2:] - corners[rows, :2]]
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores[rows].tolist(), 0.0, self.declared.overlap)
        return rows[np.ravel(kept)].tolist()

    def _keypoints(self, listed: NDArray[Any], placement: Placement) -> NDArray[Any]:
        places = listed[:, :2]
        if not np.isfinite(listed).all():
            raise ValueError("the model's output is not a number")
        if self.declared.units == "shares" and places.max() < 4:  # some exports scale only boxes
            places = places * placement.whole
        scores = listed[:, 2] if listed.shape[1] > 2 else np.ones(len(listed))
        return np.c_[placement.to_frame(places), scores]


def _mask(logits: NDArray[Any], corners: NDArray[Any], placement: Placement) -> NDArray[np.bool_]:
    if not np.isfinite(logits).all():
        raise ValueError("the model's output is not a number")
    left, top, right, bottom = np.ceil(corners).clip(0, placement.whole * 2).astype(int)
    mask = np.zeros(placement.whole[::-1], np.uint8)
    inside = slice(top, bottom), slice(left, right)
    mask[inside] = cv2.resize(logits.astype(np.float32), placement.whole)[inside] > 0
    return cv2.resize(placement.unpadded(mask), placement.frame).astype(bool)
