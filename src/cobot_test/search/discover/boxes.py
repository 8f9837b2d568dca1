"""Boxes that estimate the extent of a failure region which the margin does not slope towards.

Where the margin drops in a step, there is no slope to fit, and only the verdicts are known. Each
box starts round one failure and is cut, mostly along few inputs, until it holds no pass. A point
inside most boxes is likely to fail, and the inputs along which they were cut are those that matter.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cobot_test.core.arrays import Array

BOXES = 12
MAX_CUTS = 14
MAX_INSIDE = 60
MAX_OUTSIDE = 400
# A cut gains the log of the share of passes that it removes, and these terms beside it.
KEEP = 1.5  # times the log of the share of failures that it keeps
REUSE = 0.2  # for a side that is already cut
NOISE = 0.2  # times a random number, so that the boxes differ


@dataclass(frozen=True)
class Boxes:
    """Upper limits, a row for each box, on the inputs and then on their negatives."""

    limits: Array
    relevance: Array

    def share(self, inputs: Array) -> Array:
        """The share of the boxes that hold each input."""
        sides = _sides(inputs)
        cut = np.isfinite(self.limits)
        held = [
            (sides[:, used] <= limits[used]).all(axis=1)
            for limits, used in zip(self.limits, cut, strict=True)
        ]
        return np.mean(held, axis=0)


def enclose(anchor: Array, inside: Array, outside: Array, rng: np.random.Generator) -> Boxes:
    """Boxes that hold `anchor`, many of `inside` and none of `outside`."""
    inside = np.vstack([anchor, _closest(anchor, inside, MAX_INSIDE)])
    wanted, unwanted = _sides(inside), _sides(_closest(anchor, outside, MAX_OUTSIDE))
    limits = np.array([_cut(wanted, unwanted, rng) for _ in range(BOXES)])
    # Of the passes that a box shuts out, the share that each side would shut out alone.
    alone = (unwanted[:, None] > limits).sum(axis=0) / max(len(unwanted), 1)
    effect = alone.reshape(BOXES, 2, -1).sum(axis=1).mean(axis=0)
    return Boxes(limits, np.minimum(effect / (0.5 * effect.max() + 1e-9), 1))


def _sides(inputs: Array) -> Array:
    return np.hstack([inputs, -inputs])


def _closest(anchor: Array, inputs: Array, count: int) -> Array:
    return inputs[np.argsort(((inputs - anchor) ** 2).sum(axis=1), kind="stable")[:count]]


def _cut(wanted: Array, unwanted: Array, rng: np.random.Generator) -> Array:
    """One box, which always keeps the first of `wanted`."""
    limits = np.full(wanted.shape[1], np.inf)
    sides = np.arange(len(limits))
    for _ in range(MAX_CUTS):
        if not len(unwanted):
            break
        # Each side may be cut just beyond all the wanted tests, or beyond one drawn at random.
        drawn = np.maximum(wanted[rng.integers(len(wanted), size=len(sides)), sides], wanted[0])
        edges = np.array([wanted.max(axis=0), drawn])[:, None]
        kept: NDArray[np.int_] = (wanted <= edges).sum(axis=1)
        left = (unwanted <= edges).sum(axis=1)
        gain = np.log((len(unwanted) + 1) / (left + 1)) + KEEP * np.log(kept / len(wanted))
        gain += NOISE * rng.gumbel(size=gain.shape) + REUSE * np.isfinite(limits)
        if (left == len(unwanted)).all():
            break
        gain[left == len(unwanted)] = -np.inf
        option, side = np.unravel_index(gain.argmax(), gain.shape)
        edge, values = edges[option, 0, side], unwanted[:, side]
        limits[side] = edge + rng.random() * (values[values > edge].min() - edge)
        wanted, unwanted = wanted[wanted[:, side] <= edge], unwanted[values <= edge]
    return limits
