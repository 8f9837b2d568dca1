"""Features cut into bins, for combinatorial testing."""

from collections.abc import Iterable, Sequence

import numpy as np

from cobot_test.core.features import Feature, Space
from cobot_test.core.scenario import Scenario, Value
from cobot_test.search.covering_array import Rows

BINS = 4
MAX_BINS = 1000
MAX_T = 6
MAX_COMBINATIONS = 2_000_000
_INSET = 1e-3  # of a bin; values keep this far from its edges, where rounding changes the bin
_NARROWEST = 1e-8  # of its bounds; a narrower range has too few floats to be cut


class Grid:
    """A choice has a bin for each value. A range has `bins` equal ones, or one for each integer.

    Attributes:
        names: the features with more than one bin, which are the columns of every row.
        levels: their numbers of bins.
    """

    def __init__(self, space: Space, bins: int = BINS) -> None:
        self._space = space
        counts = {name: _count(feature, bins) for name, feature in space.items()}
        self.names = [name for name, count in counts.items() if count > 1]
        self.levels = [counts[name] for name in self.names]

    def locate(self, scenarios: Iterable[Scenario]) -> Rows:
        """The bins of each scenario."""
        cut = list(zip(self.names, self.levels, strict=True))
        rows = [[_bin(self._space[n], k, s.features[n]) for n, k in cut] for s in scenarios]
        return np.array(rows, np.int64).reshape(len(rows), len(cut))

    def draw(self, row: Sequence[int] | Rows, rng: np.random.Generator) -> Scenario:
        """A random scenario within the bins of a row."""
        values = {name: feature.decode(0.5) for name, feature in self._space.items()}
        for name, count, level in zip(self.names, self.levels, row, strict=True):
            feature = self._space[name]
            if feature.type == "int":
                values[name] = int(rng.integers(*_integers(feature, count, level), endpoint=True))
            else:
                values[name] = feature.decode((level + rng.uniform(_INSET, 1 - _INSET)) / count)
        return Scenario(values)

    def label(self, column: int, level: int) -> str:
        feature, count = self._space[self.names[column]], self.levels[column]
        if feature.choices is not None:
            return str(feature.choices[level])
        if feature.type == "int":
            first, last = _integers(feature, count, level)
            return str(first) if first == last else f"{first} to {last}"
        edges = [float(feature.decode(step / count)) for step in (level, level + 1)]
        digits = 3 + max(0, int(np.log10(max(map(abs, edges)) / (edges[1] - edges[0]))))
        low, high = (float(f"{edge:.{digits}g}") for edge in edges)
        return f"{low:.15g} to {high:.15g}"


def _count(feature: Feature, bins: int) -> int:
    if feature.choices is not None:
        return len(feature.choices)
    low, high = feature.bounds
    if feature.levels is not None:
        return min(bins, feature.levels)
    return bins if high - low > _NARROWEST * max(abs(low), abs(high), 1e-300) else 1


def _bin(feature: Feature, count: int, value: Value) -> int:
    if feature.type == "int" and feature.levels:
        return (int(value) - int(feature.bounds[0])) * count // feature.levels
    return min(int(feature.encode(value) * count), count - 1)


def _integers(feature: Feature, count: int, level: int) -> tuple[int, int]:
    """The first and the last of a bin."""
    low, size = int(feature.bounds[0]), feature.levels or 1
    first, following = (low - (-int(step) * size // count) for step in (level, level + 1))
    return first, following - 1
