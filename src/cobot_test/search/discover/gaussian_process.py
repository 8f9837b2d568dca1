"""A Gaussian process that learns how much each input matters."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from cobot_test.core.arrays import Array
from cobot_test.search.discover.cube import squared_distances
from cobot_test.search.discover.descent import descend

# The prior on each rate is a gamma distribution, which expects most inputs not to matter.
PRIOR_SHAPE, PRIOR_RATE = 0.1, 0.2
RATES = (0.03, 40.0)
# With more noise allowed, a lone near miss would be explained away.
NOISES = (1e-4, 0.05)
# Each fit starts no rate below this, so an input that was written off gets another chance.
REVIVED = 0.1


def matern(a: Array, b: Array, precision: type = np.float32) -> tuple[Array, Array]:
    """The Matérn 5/2 kernel, and how fast it falls with half the squared distance.

    It begins as 1 - distance² / 2. Only a fit needs double precision.
    """
    kernel: Array = squared_distances(a, b).astype(precision, copy=False)
    fall = np.sqrt(3 * kernel)
    decay = np.exp(-fall)
    fall += 1
    fall *= decay
    kernel *= decay
    kernel += fall
    return kernel, fall


class GaussianProcess:
    """Regression about the likeliest constant.

    `scales` holds the `rates`, which are inverse length scales, and last the noise as a share of
    the variance.
    """

    def __init__(self, inputs: Array, values: Array, scales: Array) -> None:
        self.rates, self._noise = scales[:-1], float(scales[-1])
        self._scaled = inputs * self.rates
        kernel, self._fall = matern(self._scaled, self._scaled, float)
        np.fill_diagonal(kernel, 1 + self._noise)
        self._factor = factor = lapack.dpotrf(kernel.T, lower=True, overwrite_a=True)[0]
        ones = blas.dtrsv(factor, np.ones(len(values)), lower=True)
        whitened = blas.dtrsv(factor, values, lower=True)
        self._constant = float(ones @ whitened / (ones @ ones))
        whitened -= self._constant * ones
        self._weights = blas.dtrsv(factor, whitened, lower=True, trans=True)
        self._variance = float(whitened @ whitened) / len(values) + 1e-12

    @cached_property
    def _root(self) -> Array:
        """Its square is the kernel's inverse."""
        return lapack.dtrtri(self._factor, lower=True)[0]

    @cached_property
    def relevance(self) -> Array:
        """1 for each input that matters about as much as the leading one, and less for others."""
        return np.minimum(self.rates / (0.2 * self.rates.max()), 1) ** 2

    @property
    def evidence(self) -> float:
        """The log of the marginal likelihood, less a constant and a price on each rate."""
        fit = -np.log(np.diag(self._factor) * self._variance**0.5).sum()
        return float(fit - PRIOR_RATE * self.rates.sum())

    def mean(self, inputs: Array) -> Array:
        return self._constant + matern(inputs * self.rates, self._scaled)[0] @ self._weights

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of an observation."""
        kernel = matern(inputs * self.rates, self._scaled)[0]
        mean = self._constant + kernel @ self._weights
        known = blas.strmm(1.0, self._root, kernel.T, lower=True, overwrite_b=True)
        left = np.maximum(1 - np.einsum("ij,ij->j", known, known), 0) + self._noise
        return mean, np.sqrt(self._variance * left)

    def errors(self) -> Array:
        """Each training value less its prediction from all the others."""
        return self._weights / (self._root**2).sum(axis=0)

    def gradient(self) -> Array:
        """Of the negative log posterior, by the logs of the scales."""
        scaled, weights = self._scaled, self._weights
        excess = np.outer(weights, weights / self._variance) - self._root.T @ self._root
        pull = excess * self._fall
        by_rate = pull.sum(axis=1) @ scaled**2 - (scaled * (pull @ scaled)).sum(axis=0)
        by_rate += PRIOR_RATE * self.rates - PRIOR_SHAPE
        return np.append(by_rate, -0.5 * self._noise * np.trace(excess))


def fit_scales(inputs: Array, values: Array, start: Array | None, steps: int = 0) -> Array:
    """Moves the scales up their posterior: by default 3 steps, or 20 if there is no `start`."""
    size, steps = inputs.shape[1], steps or (20 if start is None else 3)
    if start is None:
        start = np.append(np.full(size, 3 / size**0.5), 0.01)
    low, high = (np.log([*[rate] * size, noise]) for rate, noise in zip(RATES, NOISES, strict=True))
    logs = np.log(np.append(np.maximum(start[:-1], REVIVED), start[-1]))

    def gradient(logs: Array) -> Array:
        return GaussianProcess(inputs, values, np.exp(logs)).gradient()

    return np.exp(descend(gradient, np.clip(logs, low, high), (low, high), steps, 0.4))


def likeliest(inputs: Array, values: Array, options: Iterable[Array]) -> Array:
    """Those of several scales that explain the values best."""
    return max(options, key=lambda scales: GaussianProcess(inputs, values, scales).evidence)
