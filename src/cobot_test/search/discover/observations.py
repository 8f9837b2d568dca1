"""The tests so far, as the arrays from which the models learn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array
from cobot_test.search.discover.gaussian_process import squared_distances
from cobot_test.search.discover.inputs import ModelInputs

# The first passes set the margin's unit: later ones are drawn towards failure.
CALIBRATION = 64


@dataclass(frozen=True)
class Observations:
    """A row for each judged test, and in `unjudged` for each error or invalid scenario."""

    points: Array
    inputs: Array
    levels: Array
    mechanisms: NDArray[np.int_]
    unjudged: Array

    @property
    def failed(self) -> NDArray[np.bool_]:
        return self.levels < 0

    def runnable(self, inputs: Array, metric: Array) -> Array:
        """Near 1 among judged tests, and near 0 among errors and invalid scenarios."""
        if not len(self.unjudged):
            return np.ones(len(inputs))
        good, bad = (nearest(inputs, known, metric) ** 6 for known in (self.inputs, self.unjudged))
        return (bad + 1e-30) / (good + bad + 1e-30)


def nearest(inputs: Array, known: Array, metric: Array) -> Array:
    """The distance from each input to the nearest known one, with columns weighed by `metric`."""
    return np.sqrt(squared_distances(inputs * metric, known * metric).min(axis=1, initial=1e3))


def levels_of(margins: Sequence[float]) -> Array:
    """Margins without their unit and their long tails. The sign is kept."""
    values = np.clip(margins, -1e150, 1e150)
    sizes = values[values > 0] if (values > 0).any() else -values[values < 0]
    unit = max(float(np.median(sizes[:CALIBRATION])), 1e-150) if sizes.size else 1.0
    levels = np.clip(np.arcsinh(values / unit), -1, 3)
    return np.where(values < 0, np.minimum(levels, -1e-9), levels)


def gather(
    seen: ModelInputs, points: Array, levels: Array, mechanisms: Sequence[str], unjudged: Array
) -> Observations:
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(name, len(numbers)) for name in mechanisms])
    return Observations(points, seen.of(points), levels, codes, seen.of(unjudged))
