import math
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from cobot_test.analysis import score
from cobot_test.analysis.dataset import Dataset
from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space

SPANS = {"a": (0.0, 10.0), "b": (0.0, 1.0)}
CENTRES = np.array([[1, 0.1], [9, 0.1], [1, 0.9], [9, 0.9]])
ON_REQUEST = pytest.mark.skipif(
    "COBOT_TEST_SLOW" not in os.environ, reason="UMAP compiles slowly; set COBOT_TEST_SLOW=1"
)


def runs(counts):
    """A run per strategy, with that many failures about each centre, a pass and an invalid test."""
    rng, rows = np.random.default_rng(0), []
    for strategy, each in counts.items():
        points = np.repeat(CENTRES, each, axis=0)
        points += rng.uniform(-0.02, 0.02, points.shape) * (10, 1)
        rows += [(strategy, "fail", tuple(point)) for point in points]
        rows += [(strategy, "pass", (5, 0.5)), (strategy, "invalid", (math.nan, math.nan))]
    tests = pd.DataFrame(rows, columns=["strategy", "verdict", "traits"]).assign(
        run="0", payload=""
    )
    features = pd.DataFrame({"x": np.linspace(0, 1, len(rows))})
    return Dataset("d", Space({"x": Feature(min=0, max=1)}), features, tests, (), SPANS)


def test_the_score_of_crag_on_dave_2_is_the_published_one():
    assert round(score.diversity_score(0.14, 0.96, 0.91), 2) == 0.54


@pytest.mark.parametrize("embedding", ["pca", pytest.param("umap", marks=ON_REQUEST)])
def test_planted_clusters_give_the_scores_of_the_formulas(embedding):
    counts = {"even": [9, 9, 9, 9], "uneven": [12, 4, 0, 0], "one": [0, 0, 0, 5], "none": [0] * 4}
    scores = score.score_runs(runs(counts), embedding)
    assert (scores.clusters, scores.embedding) == (4, embedding)
    for name, each in counts.items():
        found, hit = scores.to_json()["strategies"][name], np.count_nonzero(each)
        cent = entropy(each, base=4) if hit else 0
        assert [found[key] for key in ("fm", "ccov", "cent", "div")] == pytest.approx(
            [hit / 25, hit / 4, cent, hit / 50 + hit / 16 + cent / 4]
        )
        assert (found["failures"], found["valid"]) == (sum(each), (sum(each) + 1) / (sum(each) + 2))


def test_the_order_of_tests_changes_no_score():
    dataset = runs({"p": [3, 1, 0, 2], "q": [0, 4, 4, 1]})
    shuffled = dataset.select(np.random.default_rng(1).permutation(len(dataset)))
    first, second = (score.score_runs(d, "pca").runs.sort_index() for d in (dataset, shuffled))
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize("failures", [0, 1, 2, 3])
def test_a_few_failures_can_be_scored(failures):
    scores = score.score_runs(runs({"p": [failures, 0, 0, 0]}))
    assert scores.means.loc["p", ["fm", "ccov"]].tolist() == ([1 / 25, 1] if failures else [0, 0])


def test_values_beyond_their_range_or_missing_fall_into_the_outer_cells():
    dataset = runs({"p": [4, 0, 0, 0]})
    traits = [(1e200, 0.1), (10, 0.1), (math.nan, 0.1), (0, 0.1), *dataset.tests["traits"][4:]]
    scores = score.score_runs(replace(dataset, tests=dataset.tests.assign(traits=traits)))
    assert scores.means.loc["p", "fm"] == 2 / 25


def test_without_umap_the_score_says_what_stood_in(monkeypatch):
    monkeypatch.setattr(score, "find_spec", lambda name: None)
    dataset = runs({"p": [5, 5, 5, 5]})
    assert "pip install '.[umap]'" in score.score_runs(dataset).notes[0]
    with pytest.raises(InputError, match="needs umap-learn"):
        score.score_runs(dataset, "umap")


def test_a_subject_without_failure_features_has_no_score():
    assert score.score_runs(replace(runs({"p": [1, 1, 1, 1]}), failure_features={})) is None
