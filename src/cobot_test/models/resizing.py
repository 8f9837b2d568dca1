"""Brings a frame to the size of a model's input, and the model's answers back to the frame."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cobot_test.core.arrays import Colour

Size = tuple[int, int]  # width and height
GREY = (114, 114, 114)  # the padding of every YOLO
STRIDE = 32


class Placement(NamedTuple):
    """The `frame` is scaled to `scaled`, and lies at `corner` in an input of the size `whole`."""

    frame: Size
    scaled: Size
    corner: Size
    whole: Size

    def to_frame(self, points: NDArray[Any]) -> NDArray[Any]:
        """From x and y in the input's pixels, along the last axis."""
        return ((points - self.corner) / self.scaled).clip(0, 1) * self.frame

    def unpadded(self, grid: NDArray[Any]) -> NDArray[Any]:
        """The part of a grid over the input that lies over the frame."""
        cells = np.divide(grid.shape[1::-1], self.whole)
        left, top = np.rint(cells * self.corner).astype(int)
        width, height = np.rint(cells * self.scaled).astype(int).clip(1)
        return np.ascontiguousarray(grid[top : top + height, left : left + width])


def place(frame: Size, size: Size | None, resize: str) -> Placement:
    if size is None or resize == "stretch":
        return Placement(frame, size or frame, (0, 0), size or frame)
    if resize == "shorter_side":
        scale = min(min(size) / min(frame), max(size) / max(frame))
        shorter, longer = round(scale * min(frame)), int(scale * max(frame) + 1e-6)
        scaled = (longer, shorter) if frame[0] > frame[1] else (shorter, longer)
        return Placement(frame, scaled, (0, 0), scaled)
    scale = min(size[0] / frame[0], size[1] / frame[1])
    if resize == "top_left":
        scaled = max(1, int(frame[0] * scale)), max(1, int(frame[1] * scale))
        return Placement(frame, scaled, (0, 0), size)
    scaled = max(1, round(frame[0] * scale)), max(1, round(frame[1] * scale))
    across, down = size[0] - scaled[0], size[1] - scaled[1]
    if resize == "narrow_letterbox":
        across, down = across % STRIDE, down % STRIDE
    return Placement(
        frame, scaled, (across // 2, down // 2), (scaled[0] + across, scaled[1] + down)
    )


def resized(frame: Colour, placement: Placement, interpolation: str) -> NDArray[Any]:
    _, (width, height), (left, top), whole = placement
    image: NDArray[Any] = frame
    if interpolation == "pillow":
        image = np.asarray(
            Image.fromarray(frame).resize((width, height), Image.Resampling.BILINEAR)
        )
    elif placement.frame != placement.scaled:
        # Averaging over areas enlarges as nearest-neighbour does, which no detector expects.
        shrinks = width <= frame.shape[1] and height <= frame.shape[0]
        how = cv2.INTER_AREA if interpolation == "auto" and shrinks else cv2.INTER_LINEAR
        image = cv2.resize(frame, (width, height), interpolation=how)
    if whole == placement.scaled:
        return image
    bottom, right = whole[1] - height - top, whole[0] - width - left
    return cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT, value=GREY)
