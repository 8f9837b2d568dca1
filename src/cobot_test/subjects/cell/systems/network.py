"""Runs a segmentation model through LiteRT."""

import os
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numba import njit
from numpy.typing import NDArray

from cobot_test.core.errors import InputError
from cobot_test.subjects.cell.signals import Colour

SHAPES = "It must take float RGB [1, height, width, 3] and give floats [1, rows, columns, 1]."


class Network:
    """A TFLite model from RGB in 0..1 to a grid of probabilities that a person is there."""

    def __init__(self, path: Path) -> None:
        try:
            self._interpreter = _load_quietly(path)
        except (ValueError, RuntimeError):
            raise InputError(f"{path} is no TFLite model. Convert your model to TFLite.") from None
        given, taken = self._interpreter.get_input_details(), self._interpreter.get_output_details()
        shapes = [[int(n) for n in tensor["shape"]] for tensor in (*given, *taken)]
        floats = all(tensor["dtype"] == np.float32 for tensor in (*given, *taken))
        fits = len(shapes) == 2 and len(shapes[0]) == 4 and len(shapes[1]) in (3, 4)
        if not (fits and floats and shapes[0][::3] == [1, 3] and shapes[1][3:] in ([], [1])):
            raise InputError(f"{path} has tensors of shapes {shapes}. {SHAPES}")
        self._size = shapes[0][2], shapes[0][1]
        self._grid = shapes[1][1], shapes[1][2]
        self._input = self._interpreter.tensor(given[0]["index"])
        self._output = self._interpreter.tensor(taken[0]["index"])

    def __call__(self, colour: Colour) -> NDArray[np.float32]:
        if colour.shape[1::-1] != self._size:
            colour = np.asarray(cv2.resize(colour, self._size, interpolation=cv2.INTER_AREA))
        _scale(colour.reshape(-1), self._input().reshape(-1))
        self._interpreter.invoke()
        return self._output().reshape(self._grid).copy()


def _load_quietly(path: Path) -> Interpreter:
    """LiteRT announces its delegate on standard error, through the progress bar."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
        interpreter.allocate_tensors()
        return interpreter
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@njit(cache=True)
def _scale(values: Colour, scaled: NDArray[np.float32]) -> None:
    for i in range(len(values)):
        scaled[i] = np.float32(values[i]) * np.float32(1 / 255)
