"""The SBFT competition's diversity score, for any subject that names failure features."""

import logging
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cobot_test.analysis.dataset import Dataset
from cobot_test.core.arrays import Array
from cobot_test.core.errors import InputError

Embedding = Literal["umap", "pca"]

BINS = 5
MAX_CLUSTERS = 30
NEIGHBOURS = 15  # UMAP's own default; with no more failures than this it has nothing to go on
MAX_FITTED = 4000  # further failures join the cluster of the nearest of these
MISSING = -0.25  # where a feature that a failure lacks lies, with its range as 0..1
INSTALL = "In the project's folder, run: pip install '.[umap]'"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Scores:
    """`runs` has a row per strategy and run: ``tests``, ``valid``, ``failures`` and the scores."""

    features: Mapping[str, tuple[float, float]]
    embedding: Embedding
    clusters: int
    runs: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def means(self) -> pd.DataFrame:
        return self.runs.groupby(level="strategy", sort=False).mean()

    def to_json(self) -> dict[str, Any]:
        return {
            "features": {name: list(span) for name, span in self.features.items()},
            "bins": BINS,
            "embedding": self.embedding,
            "clusters": self.clusters,
            "strategies": {
                name: {**means, "runs": self.runs.loc[name].to_dict("records")}
                for name, means in self.means.to_dict("index").items()
            },
        }


def diversity_score(fm: float, ccov: float, cent: float) -> float:
    return 0.5 * fm + 0.25 * ccov + 0.25 * cent


def map_coverage(scaled: Array) -> float:
    """FM: the share of the map's cells that hold a failure. Outer bins have no outer edge."""
    cells = np.clip(np.floor(scaled * BINS + 1e-9), 0, BINS - 1)
    return len(np.unique(cells, axis=0)) / BINS ** scaled.shape[1]


def cluster_spread(labels: NDArray[np.intp], clusters: int) -> tuple[float, float]:
    """Ccov, the share of the clusters that are hit, and Cent, their normalised entropy."""
    if not len(labels):
        return 0.0, 0.0
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    entropy = float(np.sum(shares * np.log(1 / shares)))
    return len(shares) / clusters, entropy / math.log(clusters) if clusters > 1 else 0.0


def check_embedding(embedding: str | None) -> None:
    if embedding == "umap" and find_spec("umap") is None:
        raise InputError(f"--embedding umap needs umap-learn. {INSTALL}")


def score_runs(
    dataset: Dataset, embedding: Embedding | None = None, seed: int = 0
) -> Scores | None:
    """Scores each run's unique failures, or gives None if the subject names no failure features.

    By default the embedding is UMAP's if that is installed.
    """
    if not dataset.failure_features:
        return None
    check_embedding(embedding)
    tests = dataset.tests.iloc[dataset.unique_rows_by_run]
    failures = tests[tests["verdict"] == "fail"]
    low, high = np.transpose(list(dataset.failure_features.values()))
    values = np.array(failures["traits"].tolist(), dtype=float).reshape(-1, len(low))
    scaled = np.clip((values - low) / np.where(high > low, high - low, 1), -1, 2)
    # Sorted and without repeats, so that the order of the sources changes no score.
    points, rows = np.unique(np.nan_to_num(scaled, nan=MISSING), axis=0, return_inverse=True)
    notes = []
    if embedding is None and len(points) > NEIGHBOURS and find_spec("umap") is None:
        notes.append(f"The diversity score uses PCA, since UMAP is not installed. {INSTALL}")
    usable = len(points) > NEIGHBOURS and find_spec("umap") is not None
    used: Embedding = "umap" if usable and embedding != "pca" else "pca"
    labels = _cluster(points, used, seed)
    clusters = len(np.unique(labels))
    of_run = failures.groupby(["strategy", "run"], sort=False).indices
    table = {}
    for key, run in dataset.tests.groupby(["strategy", "run"], sort=False):
        own = rows.ravel()[of_run.get(key, [])]
        fm, (ccov, cent) = map_coverage(points[own]), cluster_spread(labels[own], clusters)
        table[key] = {
            "tests": len(run),
            "valid": float((run["verdict"] != "invalid").mean()),
            "failures": len(own),
            "fm": fm,
            "ccov": ccov,
            "cent": cent,
            "div": diversity_score(fm, ccov, cent),
        }
    runs = pd.DataFrame.from_dict(table, orient="index").rename_axis(["strategy", "run"])
    return Scores(dataset.failure_features, used, clusters, runs, tuple(notes))


def _cluster(points: Array, embedding: Embedding, seed: int) -> NDArray[np.intp]:
    """k-means in two dimensions, with the number of clusters that has the best silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances, pairwise_distances_argmin, silhouette_score

    fitted = points
    if len(points) > MAX_FITTED:
        fitted = points[np.random.default_rng(seed).permutation(len(points))[:MAX_FITTED]]
    best, labels = -math.inf, np.zeros(len(fitted), np.intp)
    if len(fitted) < 3:  # no silhouette exists
        return np.arange(len(points))
    plane = _embed(fitted, embedding, seed % 2**32)
    distances = pairwise_distances(plane)
    most = min(MAX_CLUSTERS, len(plane) - 1, len(np.unique(plane.round(9), axis=0)))
    for count in range(2, most + 1):
        found = KMeans(count, n_init=3, random_state=seed % 2**32).fit_predict(plane)
        if (quality := silhouette_score(distances, found, metric="precomputed")) > best:
            best, labels = quality, found
    return labels if fitted is points else labels[pairwise_distances_argmin(points, fitted)]


def _embed(points: Array, embedding: Embedding, seed: int) -> Array:
    if embedding == "pca":
        centred = points - points.mean(axis=0)
        return centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    from sklearn.metrics import pairwise_distances

    log.info("Starting UMAP, which first compiles for a while; 'compare --embedding pca' is quick.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a seed means one thread, and that it has no inverse
        from umap import UMAP

        # Given distances, it compiles no search for neighbours.
        reducer = UMAP(NEIGHBOURS, metric="precomputed", random_state=seed, n_jobs=1)
        return reducer.fit_transform(pairwise_distances(points)).astype(float)
