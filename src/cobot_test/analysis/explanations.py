"""LIME explanations of failures, and how far they can be trusted."""

from dataclasses import dataclass

import numpy as np
from lime.discretize import QuartileDiscretizer
from lime.lime_tabular import LimeTabularExplainer
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_predict

from cobot_test.analysis.dataset import Dataset
from cobot_test.analysis.led import ranking_distances

TREES = 40
FOLDS = 4
MAX_TRAINING_TESTS = 10_000  # of each kind, failing and not
NEIGHBOURS = 1000
STABILITY_SAMPLE = 25


@dataclass(frozen=True)
class Explanation:
    """LIME's weight for each feature of one failure, largest in size first.

    A weight above 0 means that the feature's value speaks for failing. `fit` is the R² of LIME's
    linear model on the forest that it imitates.
    """

    weights: dict[str, float]
    fit: float

    @property
    def ranking(self) -> tuple[str, ...]:
        return tuple(self.weights)


@dataclass(frozen=True)
class Fidelity:
    """How well the forest that LIME explains tells failures on tests that it has not seen.

    Both scores are 0.5 for guessing. `held_out` is ``runs`` or ``tests``.
    """

    balanced_accuracy: float
    auc: float
    held_out: str


@dataclass(frozen=True)
class Stability:
    """How `failures` rankings change when forest and LIME both get another seed.

    `led` is the mean distance between a failure's two rankings, to set beside LED. `same_top` is
    the share that keep their first feature.
    """

    led: float
    same_top: float
    failures: int


class _Quartiles(QuartileDiscretizer):
    """LIME's bins are closed above, so a quartile at a feature's largest value divides nothing.

    A switch that is mostly on would fall into one bin and get no weight, whatever it decides.
    """

    def bins(self, data: NDArray[np.float64], labels: object) -> list[NDArray[np.float64]]:
        bins = []
        for column, edges in zip(self.to_discretize, super().bins(data, labels), strict=True):
            values = np.unique(data[:, column])
            bins.append(np.where(edges < values[-1], edges, values[:-1].max(initial=values[0])))
        return bins


class Explainer:
    """A random forest that tells failing scenarios from other judged ones, and LIME on it."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        unique = dataset.unique()
        rng = np.random.default_rng(seed)
        kinds = (unique.failed, unique.judged & ~unique.failed)
        rows = [rng.permutation(np.flatnonzero(kind))[:MAX_TRAINING_TESTS] for kind in kinds]
        self._tests = unique.select(np.sort(np.concatenate(rows)))
        # By name, so that the order of columns changes no ranking.
        self._names = [n for n in sorted(dataset.space) if len(set(self._tests.numbers(n))) > 1]
        self._seed = seed

    @property
    def obstacle(self) -> str:
        """Why nothing can be explained; empty if it can."""
        if self._tests.failed.all():
            return "every judged scenario failed, so nothing sets a failure apart"
        return "" if self._names else "no feature varies"

    def explain(self, failures: Dataset, attempt: int = 0) -> list[Explanation]:
        """Each `attempt` has a forest and neighbours of its own."""
        seed = int(np.random.SeedSequence([self._seed, attempt]).generate_state(1)[0])
        training = self._matrix(self._tests)
        forest = _forest(seed).fit(training, self._tests.failed)
        space = self._tests.space
        choices = [i for i, name in enumerate(self._names) if space[name].choices]
        draws = np.random.RandomState(seed)
        lime = LimeTabularExplainer(
            training,
            categorical_features=choices,
            discretizer=_Quartiles(training, choices, self._names, random_state=draws),
            feature_selection="none",
            random_state=draws,
        )
        explanations = []
        for point in self._matrix(failures):
            found = lime.explain_instance(point, forest.predict_proba, num_samples=NEIGHBOURS)
            weights = {self._names[i]: float(weight) for i, weight in found.local_exp[1]}
            explanations.append(Explanation(weights, float(found.score)))
        return explanations

    def stability(self, failures: Dataset, explanations: list[Explanation]) -> Stability:
        rng = np.random.default_rng(self._seed)
        rows = rng.permutation(len(failures))[:STABILITY_SAMPLE]
        before = [explanations[row].ranking for row in rows]
        after = [e.ranking for e in self.explain(failures.select(rows), attempt=1)]
        same_top = np.mean([a[0] == b[0] for a, b in zip(before, after, strict=True)])
        return Stability(float(ranking_distances(before, after).mean()), float(same_top), len(rows))

    def fidelity(self) -> Fidelity | None:
        """By cross-validation; None with too few tests of either kind.

        A search makes near copies of its tests, so whole runs are held out where there are enough.
        """
        failed = self._tests.failed
        if min(failed.sum(), (~failed).sum()) < FOLDS:
            return None
        points = self._matrix(self._tests)
        runs = self._tests.tests.groupby(["strategy", "run"]).ngroup().to_numpy()
        held_out, folds = "runs", []
        if min(len(set(runs[failed])), len(set(runs[~failed]))) >= FOLDS:
            folds = list(StratifiedGroupKFold(FOLDS).split(points, failed, runs))
        if not folds or any(len(set(failed[train])) < 2 for train, _ in folds):
            splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=self._seed % 2**32)
            held_out, folds = "tests", list(splitter.split(points, failed))
        chance = cross_val_predict(
            _forest(self._seed % 2**32), points, failed, cv=folds, method="predict_proba"
        )[:, 1]
        accuracy = balanced_accuracy_score(failed, chance >= 0.5)
        return Fidelity(float(accuracy), float(roc_auc_score(failed, chance)), held_out)

    def _matrix(self, tests: Dataset) -> NDArray[np.float64]:
        return np.column_stack(
            [tests.numbers(n) if tests.space[n].choices else tests.scaled(n) for n in self._names]
        )


def _forest(seed: int) -> RandomForestClassifier:
    # Leaves that hold one test each would ignore the weight given to rare failures.
    return RandomForestClassifier(
        TREES, min_weight_fraction_leaf=0.01, class_weight="balanced", random_state=seed
    )
