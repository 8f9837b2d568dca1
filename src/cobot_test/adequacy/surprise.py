"""Distance-based surprise adequacy: how near an input is to another class, as training saw them.

An input's trace is the activations of one layer. With `a` the nearest training trace of the class
that the model answers, and `b` the training trace of any other class that is nearest to `a`, the
surprise is |input − a| / |a − b|.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from cobot_test.adequacy.activations import Activations
from cobot_test.adequacy.share import Share
from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError, suggest

MEANING = "sections of the range of surprise that some input falls in"
UPPER = 2.0
AT_ONCE = 2**22  # distances


def surprise(tests: Activations, training: Activations, layer: str | None = None) -> Array | None:
    """Each input's surprise in a layer, by default the last hidden one.

    It is infinite for a class that the model never answered in training. There is none if the
    model gave all training inputs one class.
    """
    layers = training.layers
    if layer is not None and layer not in layers:
        raise InputError(f"the model has no hidden layer '{layer}'. {suggest(layer, layers)}")
    columns = layers[layer or next(reversed(layers))]
    classes = np.unique(training.classes)
    if len(classes) < 2:
        return None
    traces, known = tests.values[:, columns], training.values[:, columns]
    values = np.full(len(tests), np.inf)
    for answer in np.intersect1d(classes, tests.classes):
        rows = tests.classes == answer
        # Sorted by np.unique, so that a tie for the nearest falls alike in every row order.
        same = np.unique(known[training.classes == answer], axis=0)
        nearest, within = _nearest(traces[rows], same)
        used, which = np.unique(nearest, return_inverse=True)
        across = _nearest(same[used], known[training.classes != answer])[1][which]
        values[rows] = np.divide(within, across, np.full(len(within), np.inf), where=across > 0)
    return values


def surprise_coverage(values: Array, sections: int = 1000, upper: float = UPPER) -> Share:
    """The equal sections of (0, upper] that hold some input's surprise."""
    inside = values[(values > 0) & (values <= upper)]
    return Share(len(np.unique(np.ceil(inside / upper * sections))), sections)


def _nearest(points: NDArray[np.float32], among: NDArray[np.float32]) -> tuple[NDArray, Array]:
    index, distance = np.empty(len(points), int), np.empty(len(points))
    step, others = max(1, AT_ONCE // len(among)), among.astype(float)
    for start in range(0, len(points), step):
        rows = slice(start, start + step)
        table = cdist(points[rows], others)
        index[rows], distance[rows] = table.argmin(axis=1), table.min(axis=1)
    return index, distance
