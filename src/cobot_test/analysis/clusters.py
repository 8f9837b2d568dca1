"""Clusters of failures: PCA, then DBSCAN."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import DBSCAN
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from cobot_test.analysis.dataset import Dataset

NOISE = -1
VARIANCE_KEPT = 0.95
MIN_SAMPLES = 5
PAPER_EPS = 0.5
# Failures within a twentieth of a range are neighbours, however tightly a search has packed them.
SMALLEST_EPS = 0.05
# At the knee itself, the thin edge of a cluster breaks off as noise or as a cluster of its own.
PAST_THE_KNEE = 1.5
# DBSCAN holds every pair of neighbours in memory. Past either limit it runs on a sample.
MAX_POINTS = 20_000
MAX_NEIGHBOUR_PAIRS = 40_000_000

Points = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Projection:
    """Failures on their leading principal components, and the distance that makes neighbours.

    `plane` has the first two components, however many are kept in `points`; `variance` has the
    share of each of the two.
    """

    points: Points
    plane: Points
    variance: tuple[float, float]
    eps: float


def positions(dataset: Dataset, *, paper: bool = False) -> Points:
    """Each test as a point. Unless `paper`, a whole range is 1 long, as is a change of choice."""
    blocks = []
    for name in sorted(dataset.space):
        choices = dataset.space[name].choices
        if choices is not None:
            blocks.append(np.equal.outer(dataset.numbers(name), range(len(choices))) / math.sqrt(2))
        else:
            blocks.append((dataset.numbers(name) if paper else dataset.scaled(name))[:, None])
    return np.hstack(blocks)


def project(failures: Dataset, *, paper: bool = False, seed: int = 0) -> Projection:
    points = positions(failures, paper=paper)
    if len(points) == 0 or not np.ptp(points, axis=0).any():
        origin = np.zeros((len(points), 2))
        return Projection(origin[:, :1], origin, (0.0, 0.0), PAPER_EPS if paper else SMALLEST_EPS)
    pca = PCA(svd_solver="full")
    scores = pca.fit_transform(points)
    shares = pca.explained_variance_ratio_
    last = np.searchsorted(np.cumsum(shares), VARIANCE_KEPT + 1e-9)
    # Components of equal variance have no order, so all of them stay.
    kept = scores[:, shares >= shares[last] * (1 - 1e-6)]
    varying = sum(bool(np.ptp(failures.numbers(name))) for name in failures.space)
    eps = PAPER_EPS if paper else _choose_eps(sample_of(kept, MAX_POINTS, seed), varying)
    first, second = np.append(shares, 0.0)[:2].tolist()
    return Projection(kept, np.pad(scores, ((0, 0), (0, 1)))[:, :2], (first, second), eps)


def cluster(points: Points, eps: float, seed: int = 0) -> tuple[NDArray[np.intp], int]:
    """Each point's cluster, from 0 for the largest, or NOISE; and how many points DBSCAN saw.

    A point outside the sample joins the nearest core point within `eps`, as a border point does.
    """
    if len(points) == 0:
        return np.empty(0, dtype=np.intp), 0
    sample = sample_of(points, MAX_POINTS, seed)
    probes = sample_of(sample, 200, seed)
    pairs = _index(sample).radius_neighbors_graph(probes, eps).nnz * len(sample) / len(probes)
    sample = sample_of(sample, int(len(sample) * math.sqrt(MAX_NEIGHBOUR_PAIRS / pairs)), seed)
    found = DBSCAN(eps=eps, min_samples=MIN_SAMPLES).fit(sample)
    labels, cores = found.labels_, found.core_sample_indices_
    if len(sample) < len(points):
        labels = np.full(len(points), NOISE)
        if len(cores):
            distance, nearest = _index(sample[cores]).kneighbors(points, 1)
            labels = np.where(distance[:, 0] <= eps, found.labels_[cores][nearest[:, 0]], NOISE)
    by_size = np.argsort(-np.bincount(labels[labels != NOISE]), kind="stable")
    return np.append(np.argsort(by_size), NOISE)[labels], len(sample)


def _choose_eps(points: Points, varying: int) -> float:
    """A little past the knee of the sorted distances that give a point `MIN_SAMPLES` points.

    It is at most half the typical distance between two random scenarios, so that a few
    scattered failures do not pass for a cluster.
    """
    if len(points) < MIN_SAMPLES:
        return SMALLEST_EPS
    reach = np.sort(_index(points).kneighbors(points, MIN_SAMPLES)[0][:, -1])
    below_chord = np.round(np.linspace(reach[0], reach[-1], len(reach)) - reach, 7)
    knee = reach[::-1][np.argmax(below_chord[::-1])]
    largest = math.sqrt(varying / 6) / 2
    # On a grid, points can lie exactly this far apart; rounding must not decide about them.
    return float(np.clip(PAST_THE_KNEE * knee, SMALLEST_EPS, largest)) + 1e-6


def _index(points: Points) -> NearestNeighbors:
    return NearestNeighbors().fit(points)


def sample_of(points: Points, count: int, seed: int) -> Points:
    if len(points) <= count:
        return points
    return points[np.sort(np.random.default_rng(seed).choice(len(points), count, replace=False))]
