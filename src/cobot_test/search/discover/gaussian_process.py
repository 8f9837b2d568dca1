"""A Gaussian process that learns how much each input matters."""

from typing import Self

import numpy as np
from scipy.linalg import lapack

from cobot_test.core.arrays import Array
from cobot_test.search.discover.descent import descend

# The prior's pull of each inverse length scale towards 0.
SPARSITY = 0.5


def squared_distances(a: Array, b: Array) -> Array:
    squares = a @ (-2 * b.T)
    squares += (a**2).sum(axis=1)[:, None]
    squares += (b**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def _matern(a: Array, b: Array) -> tuple[Array, Array]:
    """The Matérn 3/2 kernel, and its exponential factor."""
    distances = np.sqrt(squared_distances(a, b))
    decay = np.exp(-distances)
    return (1 + distances) * decay, decay


def _invert(kernel: Array, noise: float) -> Array:
    factor, _ = lapack.dpotrf(kernel + noise * np.eye(len(kernel)), lower=True)
    root, _ = lapack.dtrtri(factor, lower=True)
    return root.T @ root


class GaussianProcess:
    """Zero-mean regression. `rates` are inverse length scales; `noise` is a share of variance."""

    def __init__(self, inputs: Array, values: Array, rates: Array, noise: float = 0.01) -> None:
        self.inputs, self.values = inputs, values
        self.rates = rates
        self.noise = noise
        self._scaled = inputs * rates
        self._inverse = _invert(_matern(self._scaled, self._scaled)[0], noise)
        self._weights = self._inverse @ values
        self._variance = float(values @ self._weights) / len(values) + 1e-12

    @classmethod
    def fit(cls, inputs: Array, values: Array, rates: Array, noise: float, steps: int) -> Self:
        """Moves `rates` and `noise` some steps up the marginal likelihood."""

        def gradient(logs: Array) -> Array:
            rates, noise = np.exp(logs[:-1]), np.exp(logs[-1])
            scaled = inputs * rates
            kernel, decay = _matern(scaled, scaled)
            inverse = _invert(kernel, noise)
            weights = inverse @ values
            excess = np.outer(weights, weights * len(values) / (values @ weights + 1e-12)) - inverse
            pull = excess * decay
            by_rate = pull.sum(axis=1) @ scaled**2 - (scaled * (pull @ scaled)).sum(axis=0)
            return np.append(by_rate + SPARSITY * rates, -0.5 * noise * np.trace(excess))

        low = np.log(np.append(np.full(len(rates), 0.03), 1e-4))
        high = np.log(np.append(np.full(len(rates), 40.0), 1.0))
        start = np.clip(np.log(np.append(rates + 1e-9, noise)), low, high)
        fitted = np.exp(descend(gradient, start, (low, high), steps, 0.4))
        return cls(inputs, values, fitted[:-1], float(fitted[-1]))

    def mean(self, inputs: Array) -> Array:
        return _matern(inputs * self.rates, self._scaled)[0] @ self._weights

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of an observation."""
        kernel = _matern(inputs * self.rates, self._scaled)[0]
        left = np.maximum(1 - ((kernel @ self._inverse) * kernel).sum(axis=1), 0) + self.noise
        return kernel @ self._weights, np.sqrt(self._variance * left)

    def errors(self) -> Array:
        """Each training value less its prediction from all the others."""
        return self._weights / np.diag(self._inverse)
