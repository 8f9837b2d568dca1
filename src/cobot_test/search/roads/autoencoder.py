"""A variational autoencoder with one hidden layer on each side.

It is written in NumPy because it is trained anew for each campaign's features, in less time than
TensorFlow takes to import.
"""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.search.discover.descent import descend

STEPS, BATCH, RATE = 800, 48, 0.02
NOISE = 0.25  # the decoder's standard deviation, in units of the data's


class Autoencoder:
    """Kingma and Welling's, with a standard normal prior and a normal decoder."""

    def __init__(self, size: int, latent: int, rng: np.random.Generator) -> None:
        hidden = max(32, 2 * size)
        self.latent = latent
        # Each layer's last row is its bias.
        pairs = (size, hidden), (hidden, 2 * latent), (latent, hidden), (hidden, size)
        self._shapes = [(inputs + 1, outputs) for inputs, outputs in pairs]
        starts = [rng.normal(0, 0.5 / np.sqrt(shape[0]), shape).ravel() for shape in self._shapes]
        self.weights = np.concatenate(starts)
        self._mean, self._spread = np.zeros(size), np.ones(size)

    def fit(self, data: Array, rng: np.random.Generator) -> None:
        self._mean, self._spread = data.mean(axis=0), data.std(axis=0)
        scaled = (data - self._mean) / np.maximum(self._spread, 1e-9)

        def gradient(weights: Array) -> Array:
            batch = scaled[rng.integers(len(scaled), size=BATCH)]
            return self.loss(weights, batch, rng.normal(size=(BATCH, self.latent)))[1]

        self.weights = descend(gradient, self.weights, (-np.inf, np.inf), STEPS, RATE)

    def encode(self, data: Array) -> Array:
        """The mean of a point's place in the latent space."""
        first, second, *_ = self._layers(self.weights)
        scaled = (data - self._mean) / np.maximum(self._spread, 1e-9)
        return _apply(second, np.tanh(_apply(first, scaled)))[: self.latent]

    def decode(self, latent: Array) -> Array:
        *_, third, fourth = self._layers(self.weights)
        return self._mean + self._spread * _apply(fourth, np.tanh(_apply(third, latent)))

    def loss(self, weights: Array, batch: Array, draws: Array) -> tuple[float, Array]:
        """The negative evidence lower bound per row, but for a constant, and its gradient."""
        first, second, third, fourth = self._layers(weights)
        inner = np.tanh(_apply(first, batch))
        coded = _apply(second, inner)
        mean, log_std = coded[:, : self.latent], coded[:, self.latent :]
        std = np.exp(np.minimum(log_std, 10))
        latent = mean + std * draws
        outer = np.tanh(_apply(third, latent))
        error = _apply(fourth, outer) - batch
        loss = np.sum(error**2) / (2 * NOISE**2) + np.sum((mean**2 + std**2) / 2 - log_std)

        by_output = error / NOISE**2
        by_outer = by_output @ fourth[:-1].T * (1 - outer**2)
        by_latent = by_outer @ third[:-1].T
        by_coded = np.hstack([by_latent + mean, by_latent * draws * std + std**2 - 1])
        by_inner = by_coded @ second[:-1].T * (1 - inner**2)
        pairs = (batch, by_inner), (inner, by_coded), (latent, by_outer), (outer, by_output)
        slopes = [part for given, by in pairs for part in ((given.T @ by).ravel(), by.sum(axis=0))]
        return float(loss) / len(batch), np.concatenate(slopes) / len(batch)

    def _layers(self, weights: Array) -> list[Array]:
        layers, start = [], 0
        for rows, columns in self._shapes:
            layers.append(weights[start : start + rows * columns].reshape(rows, columns))
            start += rows * columns
        return layers


def _apply(layer: Array, inputs: Array) -> Array:
    return inputs @ layer[:-1] + layer[-1]
