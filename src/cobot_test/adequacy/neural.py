"""Structural coverage of a network's neurons: the measures of ISO/IEC TR 29119-11 and DeepGauge."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cobot_test.adequacy.activations import Activations
from cobot_test.adequacy.share import Share

MEANINGS = {
    "neuron": "neurons above 0 for some input",
    "threshold": "neurons above the threshold, with each layer's values scaled to 0..1",
    "sign_change": "neurons seen both positive and not positive",
    "value_change": "neurons whose values differ by more than the set amount",
    "sign_sign": "pairs in adjacent layers where one's sign change alone flips the other",
    "top_k": "neurons that are at some time among their layer's k most active",
    "k_multisection": "sections of the neurons' training ranges that are reached",
    "boundary": "ends of the neurons' training ranges that are passed",
    "strong_activation": "upper ends of the neurons' training ranges that are passed",
}
NEED_TRAINING = ("k_multisection", "boundary", "strong_activation")

Bits = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each neuron's lowest and highest value."""

    low: NDArray[np.float64]
    high: NDArray[np.float64]

    @classmethod
    def of(cls, activations: Activations) -> "Ranges":
        values = activations.values
        return cls(np.array(values.min(axis=0), float), np.array(values.max(axis=0), float))


def structural(
    tests: Activations, threshold: float = 0.75, change: float = 0.5, top_k: int = 3
) -> dict[str, Share]:
    """The measures that need no training data. `sign_sign` needs two hidden layers."""
    seen = Ranges.of(tests)
    above, leading = np.zeros((2, len(seen.low)), bool)
    for batch in tests.batches():
        for layer in tests.layers.values():
            values = batch[:, layer].astype(float)
            low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
            above[layer] |= (values - low > threshold * (high - low)).any(axis=0)
            # Ahead of the next in line, so that ties among silent neurons cover none of them.
            ranked = np.sort(values, axis=1)
            next_in_line = ranked[:, [-top_k - 1]] if top_k < ranked.shape[1] else -np.inf
            leading[layer] |= (values > next_in_line).any(axis=0)
    return {
        "neuron": Share.of(seen.high > 0),
        "threshold": Share.of(above),
        "sign_change": Share.of((seen.high > 0) & (seen.low <= 0)),
        "value_change": Share.of(seen.high - seen.low > change),
        **({"sign_sign": _sign_sign(tests)} if len(tests.widths) > 1 else {}),
        "top_k": Share.of(leading),
    }


def against_training(tests: Activations, trained: Ranges, sections: int = 1000) -> dict[str, Share]:
    """The measures of DeepGauge. A neuron that is constant in training has no sections."""
    seen = Ranges.of(tests)
    varied = np.flatnonzero(trained.high > trained.low)
    low, high = trained.low[varied], trained.high[varied]
    reached = np.zeros((len(varied), sections), bool)
    for batch in tests.batches():
        values = batch[:, varied]
        rows, columns = np.nonzero((values >= low) & (values <= high))
        section = (values[rows, columns] - low[columns]) * sections / (high - low)[columns]
        reached[columns, np.minimum(section.astype(int), sections - 1)] = True
    return {
        "k_multisection": Share.of(reached),
        "boundary": Share.of(np.array([seen.low < trained.low, seen.high > trained.high])),
        "strong_activation": Share.of(seen.high > trained.high),
    }


def _sign_sign(tests: Activations) -> Share:
    signs = [
        (np.concatenate([np.packbits(b[:, layer] > 0, axis=1) for b in tests.batches()]), width)
        for layer, width in zip(tests.layers.values(), tests.widths.values(), strict=True)
    ]
    covered = sum(_flips(before, after, width) for (before, width), (after, _) in pairwise(signs))
    return Share(covered, sum(a * b for a, b in pairwise(tests.widths.values())))


def _flips(before: Bits, after: Bits, width: int) -> int:
    """Counts (i, j) with two inputs whose signs differ in `before` at i alone, and in `after` at j.

    Each sign pattern is looked up with one bit cleared, which avoids comparing all pairs of inputs.
    """
    keys, pattern = np.unique(_keys(before), return_inverse=True)
    patterns = keys.view(np.uint8).reshape(len(keys), -1)
    positive, other = np.zeros((2, len(keys), after.shape[1]), np.uint8)
    np.bitwise_or.at(positive, pattern, after)
    np.bitwise_or.at(other, pattern, ~after)
    covered = 0
    for neuron in range(width):
        byte, bit = neuron // 8, np.uint8(128 >> neuron % 8)
        on = np.flatnonzero(patterns[:, byte] & bit)
        cleared = patterns[on]
        cleared[:, byte] ^= bit
        off = np.searchsorted(keys, _keys(cleared))
        found = keys[off] == _keys(cleared)
        on, off = on[found], off[found]
        flipped = positive[on] & other[off] | other[on] & positive[off]
        covered += int(np.bitwise_count(np.bitwise_or.reduce(flipped, axis=0)).sum())
    return covered


def _keys(rows: Bits) -> NDArray[np.void]:
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
