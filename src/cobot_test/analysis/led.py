"""Local explanation diversity (LED): how much rankings of features differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.analysis.clusters import NOISE

Ranking = Sequence[str]


@dataclass(frozen=True)
class Led:
    """The LED of each cluster with two explained failures, and of each pair of clusters."""

    by_cluster: dict[int, float]
    by_pair: dict[tuple[int, int], float]

    @property
    def within(self) -> float | None:
        return _median(list(self.by_cluster.values()))

    @property
    def between(self) -> float | None:
        return _median(list(self.by_pair.values()))

    def to_json(self) -> dict[str, Any]:
        return {"within": self.within, "between": self.between}


def ranking_distances(first: Sequence[Ranking], second: Sequence[Ranking]) -> NDArray[np.float64]:
    """Yujian and Bo's normalised Levenshtein distance between rankings, pair by pair.

    For `d` edits between two rankings of `n` features it is ``2d / (2n + d)``: 2/3 at most.
    """
    if not first:
        return np.empty(0)
    codes = {name: code for code, name in enumerate(first[0])}
    a, b = (np.array([[codes[name] for name in r] for r in side]) for side in (first, second))
    steps = np.arange(len(codes) + 1)
    # Wagner and Fischer's table, one row at a time for all pairs at once.
    row = np.tile(steps, (len(a), 1))
    for i in range(len(codes)):
        best = np.minimum(row[:, :-1] + (a[:, [i]] != b), row[:, 1:] + 1)
        best = np.column_stack([row[:, 0] + 1, best])
        row = np.minimum.accumulate(best - steps, axis=1) + steps
    edits = row[:, -1]
    return 2 * edits / (2 * len(codes) + edits)


def led(rankings: Sequence[Ranking], clusters: Sequence[int]) -> Led:
    """Mean distances over all pairs of two different failures. Noise is in no cluster."""
    members = sorted((c, i) for i, c in enumerate(clusters) if c != NOISE)
    pairs = list(combinations(members, 2))
    distances = ranking_distances(
        [rankings[i] for (_, i), _ in pairs], [rankings[j] for _, (_, j) in pairs]
    )
    grouped: dict[tuple[int, int], list[float]] = {}
    for ((one, _), (other, _)), distance in zip(pairs, distances, strict=True):
        grouped.setdefault((one, other), []).append(distance)
    means = {key: float(np.mean(values)) for key, values in sorted(grouped.items())}
    return Led(
        {one: mean for (one, other), mean in means.items() if one == other},
        {(one, other): mean for (one, other), mean in means.items() if one != other},
    )


def _median(values: list[float]) -> float | None:
    return float(np.median(values)) if values else None
