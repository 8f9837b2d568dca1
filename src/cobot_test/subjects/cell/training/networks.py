"""The reference networks, and how they are fitted. Needs TensorFlow.

Each is a chain of float convolutions, which attacks and retraining can read back from TFLite.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Colour
from cobot_test.models.decoding import CELL
from cobot_test.models.keras_model import import_keras
from cobot_test.subjects.cell.labels import person_cells
from cobot_test.subjects.cell.training.examples import Examples

WIDEST = 320  # pixels on the longer side of the input; larger frames are reduced
PATCH = 12  # cells on a side of the patches that are trained on
PATCHES = 3  # from each frame in an epoch, of which all but one are taken round a person
BATCH = 32


def fit_to_race(examples: Examples, seed: int, epochs: int) -> Any:
    """A Keras model from RGB in 0..1 to the probability that each cell shows a person."""
    keras = import_keras()
    keras.utils.set_random_seed(seed)
    conv = keras.layers.Conv2D
    network = keras.Sequential(
        [
            keras.Input(examples.frames.shape[1:]),
            conv(8, 2, strides=2, activation="relu", kernel_initializer="he_normal"),
            conv(16, 2, strides=2, activation="relu", kernel_initializer="he_normal"),
            conv(8, 3, padding="same", activation="relu", kernel_initializer="he_normal"),
            conv(16, 3, padding="same", activation="relu", kernel_initializer="he_normal"),
            conv(1, 1, activation="sigmoid", bias_initializer=keras.initializers.Constant(-3.0)),
        ]
    )
    batch = 16
    rate = keras.optimizers.schedules.CosineDecay(0.01, epochs * len(examples.frames) // batch + 1)
    network.compile(keras.optimizers.Adam(rate), "binary_crossentropy")
    inputs = examples.frames.astype(np.float32) / 255
    targets = examples.masks()[..., None].astype(np.float32)
    network.fit(inputs, targets, batch_size=batch, epochs=epochs, verbose=0)
    return network


def input_size(width: int, height: int) -> tuple[int, int]:
    """That of the network for a camera of this size: a whole number of cells."""
    scale = min(WIDEST / max(width, height), 1.0)
    cell = _cell(round(max(width, height) * scale))
    across, down = (max(round(side * scale / cell), 1) * cell for side in (width, height))
    return across, down


def _cell(longest: int) -> int:
    return 2 * CELL if longest > 192 else CELL


def fit_to_workplace(examples: Examples, seed: int, epochs: int) -> Any:
    """As `fit_to_race`, for frames of an `input_size`.

    People fill about a hundredth of such a frame, so it learns far sooner from patches.
    """
    keras = import_keras()
    keras.utils.set_random_seed(seed)
    cell = _cell(max(examples.frames.shape[1:3]))
    network = _layers(keras, (None, None, 3), cell)
    steps = epochs * len(examples.frames) * PATCHES // BATCH + 1
    rate = keras.optimizers.schedules.CosineDecay(0.01, steps)
    network.compile(keras.optimizers.Adam(rate), "binary_crossentropy")
    batches = _patches(examples, cell, np.random.default_rng([seed, 2]))
    network.fit(batches, steps_per_epoch=steps, shuffle=False, verbose=0)
    whole = _layers(keras, examples.frames.shape[1:], cell)
    whole.set_weights(network.get_weights())
    return whole


def _layers(keras: Any, shape: tuple[int | None, ...], cell: int) -> Any:
    layers = [keras.Input(shape)]
    steps = (16, cell // 2, cell // 2), (32, 2, 2), (16, 1, 1), *[(16, 3, 1)] * 3
    for filters, side, stride in steps:
        layers += [
            keras.layers.Conv2D(filters, side, stride, "same", use_bias=False),
            keras.layers.BatchNormalization(momentum=0.9),  # TFLite folds it into the convolution
            keras.layers.ReLU(),
        ]
    rare = keras.initializers.Constant(-3.0)
    last = keras.layers.Conv2D(1, 1, activation="sigmoid", bias_initializer=rare)
    return keras.Sequential([*layers, last])


def _patches(
    examples: Examples, cell: int, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Batches without end."""
    size = np.array(examples.frames.shape[1:3])
    sides = np.minimum(size, PATCH * cell)
    grid, people = tuple(sides // cell), [np.argwhere(pixels) for pixels in examples.pixels]
    while True:
        colours: list[Colour] = []
        marks = []
        for count, index in enumerate(rng.integers(len(people), size=BATCH)):
            middle = rng.integers(size)
            if count % PATCHES and len(people[index]):
                middle = rng.choice(people[index]) + rng.integers(sides) - sides // 2
            top, left = np.clip(middle - sides // 2, 0, size - sides)
            part = index, slice(top, top + sides[0]), slice(left, left + sides[1])
            colours.append(examples.frames[part])
            marks.append(person_cells(examples.pixels[part], grid))
        yield (
            np.array(colours, np.float32) / np.float32(255),
            np.array(marks, np.float32)[..., None],
        )
