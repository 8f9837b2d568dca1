"""How far each neuron's preferred inputs shift from one domain to another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cobot_test.adequacy.activations import Activations
from cobot_test.core.arrays import Array

# Among which neurons an input's most active one is sought. The first is the paper's.
CONTESTS = ("network", "layer", "standardised")
SUPPORTS = ("bins", "classes")


@dataclass(frozen=True)
class Shift:
    """A neuron's Hellinger distance, and how many inputs of each domain prefer the neuron."""

    column: int
    distance: float
    inputs: tuple[int, int]


def hellinger(p: NDArray[Any], q: NDArray[Any]) -> float:
    """Between two distributions, given as weights on the same support."""
    gap = np.sqrt(p / p.sum()) - np.sqrt(q / q.sum())
    return min(1.0, float(np.sqrt((gap**2).sum() / 2)))


def shifts(
    inside: Activations, outside: Activations, contest: str, support: str, bins: int, least: int
) -> list[Shift]:
    """The shift of each neuron that at least `least` inputs of either domain prefer."""
    offset, spread = standardise(inside) if contest == "standardised" else (0.0, 1.0)
    domains = [_winners(domain, contest, offset, spread) for domain in (inside, outside)]
    found = []
    for column in np.intersect1d(domains[0][0], domains[1][0]):
        # Sorted, so that the sums below are the same in every row order.
        won = [np.sort(wins[columns == column]) for columns, wins in domains]
        if min(map(len, won)) < least:
            continue
        if support == "classes":
            size = 1 + max(int(wins["class"].max()) for wins in won)
            p, q = (np.bincount(wins["class"], wins["value"], size) for wins in won)
        else:
            span = min(w["value"][0] for w in won), max(w["value"][-1] for w in won)
            p, q = (np.histogram(w["value"], bins, span, weights=w["value"])[0] for w in won)
        found.append(Shift(int(column), hellinger(p, q), (len(won[0]), len(won[1]))))
    return found


def standardise(activations: Activations) -> tuple[Array, Array]:
    """Each neuron's mean and standard deviation; infinite for one that never varies."""
    means, spreads = [], []
    for start in range(0, activations.values.shape[1], 256):
        block = np.sort(activations.values[:, start : start + 256], axis=0).astype(float)
        means.append(block.mean(axis=0))
        spreads.append(np.where(block[0] < block[-1], block.std(axis=0), np.inf))
    return np.concatenate(means), np.concatenate(spreads)


def _winners(
    domain: Activations, contest: str, offset: Array | float, spread: Array | float
) -> tuple[NDArray[np.intp], NDArray[np.void]]:
    """Every win: the neuron's column, and its value with the input's class."""
    groups = [slice(0, None)] if contest == "network" else list(domain.layers.values())
    columns, values = [], []
    for batch in domain.batches():
        strength = np.where(batch > 0, (batch - offset) / spread, -np.inf)
        best = np.column_stack([g.start + strength[:, g].argmax(axis=1) for g in groups])
        columns.append(best)
        values.append(np.take_along_axis(batch, best, axis=1))
    wins = np.empty((len(domain), len(groups)), [("value", float), ("class", np.int64)])
    wins["value"], wins["class"] = np.concatenate(values), domain.classes[:, None]
    active = wins["value"] > 0  # an input that activates nothing prefers nothing
    return np.concatenate(columns)[active], wins[active]
