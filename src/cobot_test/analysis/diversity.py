"""How diverse failures are: their clusters, their LIME explanations, and LED."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cobot_test.analysis.clusters import MIN_SAMPLES, NOISE, Projection, cluster, project
from cobot_test.analysis.dataset import Dataset
from cobot_test.analysis.explanations import Explainer, Explanation, Fidelity, Stability
from cobot_test.analysis.led import Led, led

MAX_EXPLAINED = 200
# Below this the forest is too near to guessing for its explanations to mean much.
TRUSTED_ACCURACY = 0.7


@dataclass(frozen=True, eq=False)
class Diversity:
    """What `diversity` found.

    Attributes:
        failures: the failures that were clustered. The next three follow its order.
        labels: each one's cluster, from 0 for the largest; -1 for noise.
        projection: `plane` has each one's 2-D coordinates; `eps` is DBSCAN's radius.
        explanations: by position in `failures`; a sample if there are over `MAX_EXPLAINED`.
        notes: what was sampled, left out or should be doubted, as sentences.
    """

    paper: bool
    failures: Dataset
    labels: NDArray[np.intp] = field(repr=False)
    projection: Projection = field(repr=False)
    explanations: dict[int, Explanation] = field(repr=False)
    fidelity: Fidelity | None
    stability: Stability | None
    led: Led
    notes: tuple[str, ...]

    @property
    def clusters(self) -> int:
        return int(self.labels.max(initial=NOISE)) + 1

    @property
    def noise(self) -> int:
        return int((self.labels == NOISE).sum())

    @property
    def sizes(self) -> list[int]:
        return np.bincount(self.labels[self.labels != NOISE]).tolist()

    def importance(self, label: int | None = None) -> dict[str, float]:
        """The mean size of each feature's weight, largest first, in one cluster or in all."""
        weights = [
            explanation.weights
            for row, explanation in self.explanations.items()
            if label is None or self.labels[row] == label
        ]
        means = pd.DataFrame(weights).abs().mean().sort_values(ascending=False, kind="stable")
        return {str(name): float(mean) for name, mean in means.items()}

    def to_json(self, *, points: bool = True) -> dict[str, Any]:
        """Without `points`, its size does not grow with the number of failures."""
        fits = [explanation.fit for explanation in self.explanations.values()]
        content = {
            "paper": self.paper,
            "failures": len(self.failures),
            "clusters": self.clusters,
            "noise": self.noise,
            "sizes": self.sizes,
            "eps": self.projection.eps,
            "components": self.projection.points.shape[1],
            "lime": {
                "explained": len(self.explanations),
                "importance": self.importance(),
                "local_fit": float(np.median(fits)) if fits else None,
                "fidelity": self.fidelity and asdict(self.fidelity),
                "stability": self.stability and asdict(self.stability),
            },
            "led": self.led.to_json(),
            "notes": list(self.notes),
        }
        return {**content, "points": self._points()} if points else content

    def _points(self) -> list[dict[str, Any]]:
        rankings = {row: list(found.ranking) for row, found in self.explanations.items()}
        plane = self.projection.plane.round(6).tolist()
        columns = zip(self.failures.tests["id"].tolist(), self.labels.tolist(), plane, strict=True)
        return [
            {"id": id_, "cluster": label, "x": x, "y": y, "ranking": rankings.get(row)}
            for row, (id_, label, (x, y)) in enumerate(columns)
        ]


def diversity(dataset: Dataset, *, paper: bool = False, seed: int = 0) -> Diversity:
    """Clusters and explains a dataset's failures.

    By default a scenario counts once, features are scaled by their ranges, and eps comes from the
    data. With `paper`, every failing test counts, features keep their units, and eps is 0.5.
    """
    failures = failures_of(dataset, paper=paper)
    projection = project(failures, paper=paper, seed=seed)
    return diversity_in(projection, dataset, failures, paper=paper, seed=seed)


def failures_of(dataset: Dataset, *, paper: bool) -> Dataset:
    return dataset.select(dataset.failed) if paper else dataset.failures()


def diversity_in(
    projection: Projection, dataset: Dataset, failures: Dataset, *, paper: bool, seed: int
) -> Diversity:
    """As `diversity`, for failures that are projected already."""
    labels, clustered = cluster(projection.points, projection.eps, seed)
    notes = _cluster_notes(int(dataset.failed.sum()), labels, clustered)
    explanations: dict[int, Explanation] = {}
    fidelity = stability = None
    if len(failures):
        explainer = Explainer(dataset, seed)
        if explainer.obstacle:
            notes.append(f"LIME was not run: {explainer.obstacle}.")
        else:
            rows = _to_explain(labels, seed)
            sample = failures.select(rows)
            found = explainer.explain(sample)
            explanations = dict(zip(rows.tolist(), found, strict=True))
            fidelity, stability = explainer.fidelity(), explainer.stability(sample, found)
            notes += _lime_notes(len(rows), len(failures), fidelity)
    distances = led(
        [found.ranking for found in explanations.values()], labels[list(explanations)].tolist()
    )
    return Diversity(
        paper, failures, labels, projection, explanations, fidelity, stability, distances, (*notes,)
    )


def _to_explain(labels: NDArray[np.intp], seed: int) -> NDArray[np.intp]:
    """Random failures. Each cluster, largest first, gets the two that its LED needs."""
    order = np.random.default_rng(seed).permutation(len(labels))
    shuffled = pd.Series(labels[order])
    needed = (shuffled.groupby(shuffled).cumcount() < 2) & (shuffled != NOISE)
    turn = shuffled.where(needed, len(labels)).to_numpy()
    return np.sort(order[np.argsort(turn, kind="stable")[:MAX_EXPLAINED]])


def _cluster_notes(failing_tests: int, labels: NDArray[np.intp], clustered: int) -> list[str]:
    failures = len(labels)
    notes = []
    if failures < failing_tests:
        scenarios = "one scenario" if failures == 1 else f"{failures:,} different scenarios"
        notes.append(f"The {failing_tests:,} failing tests are {scenarios}; repeats count once.")
    if 0 < failures < MIN_SAMPLES:
        notes.append(f"A cluster needs {MIN_SAMPLES} failures, so there can be none.")
    elif failures and (labels == NOISE).all():
        notes.append("The failures are too scattered to form a cluster; all count as noise.")
    if clustered < failures:
        notes.append(
            f"DBSCAN ran on a sample of {clustered:,} of the {failures:,} failures. The others "
            "joined the nearest cluster within eps, so a small cluster may be counted as noise."
        )
    return notes


def _lime_notes(explained: int, failures: int, fidelity: Fidelity | None) -> list[str]:
    notes = []
    if explained < failures:
        notes.append(f"LIME explains a sample of {explained} of the {failures:,} failures.")
    if fidelity is None:
        notes.append("There are too few tests to check LIME's model. Do not rely on its rankings.")
    elif fidelity.balanced_accuracy < TRUSTED_ACCURACY:
        notes.append(
            f"LIME's model has a balanced accuracy of {fidelity.balanced_accuracy:.2f} on held-out "
            f"{fidelity.held_out}, where guessing has 0.5. Do not rely on its rankings."
        )
    return notes
