import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from cobot_test.analysis import clusters
from cobot_test.analysis import diversity as module
from cobot_test.analysis.clusters import cluster, project
from cobot_test.analysis.dataset import Dataset
from cobot_test.analysis.diversity import diversity


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "tests.csv"

    def read(table, features=()):
        pd.DataFrame(table).to_csv(path, index=False)
        return Dataset.load(path, features)

    return read


def blobs(sizes=(30, 20, 10)):
    rng = np.random.default_rng(0)
    centres = np.repeat([[0.1, 0.1, 0.5], [0.9, 0.2, 0.5], [0.5, 0.9, 0.1]], sizes, axis=0)
    failing = pd.DataFrame(centres + rng.uniform(-0.05, 0.05, centres.shape), columns=[*"xyz"])
    passing = pd.DataFrame(rng.random((100, 3)), columns=[*"xyz"])
    return pd.concat([failing.assign(verdict="fail"), passing.assign(verdict="pass")])


def labels(dataset, paper=False):
    projection = project(dataset.failures(), paper=paper)
    return list(cluster(projection.points, projection.eps)[0])


def test_planted_clusters_are_found_largest_first(load):
    assert labels(load(blobs((10, 30, 20)))) == [2] * 10 + [0] * 30 + [1] * 20


@settings(max_examples=20)
@given(
    st.integers(0, 99),
    st.permutations("xyz"),
    st.sampled_from([1000, 1e-6, 3.6, -2.54]),
    st.sampled_from([1, 2, 12]),
)
def test_units_and_column_order_change_no_cluster(load, seed, order, factor, decimals):
    rng = np.random.default_rng(seed)
    points = rng.random((6, 3))[rng.integers(6, size=80)] + rng.normal(0, 0.06, (80, 3))
    table = pd.DataFrame(points.round(decimals), columns=[*"xyz"]).assign(verdict="fail")
    other = table.assign(x=(table["x"] + 273.15) * factor)[["verdict", *order]]
    assert labels(load(other.rename(columns={"x": "zz"}))) == labels(load(table))


def test_the_published_procedure_depends_on_units(load):
    table = blobs()
    assert max(labels(load(table), paper=True)) == 2
    assert max(labels(load(table.assign(x=table["x"] / 100, y=table["y"] / 100)), paper=True)) == 0


def test_a_few_scattered_failures_are_no_cluster(load):
    corners = {"x": [0, 0, 1, 1, 0.5, 0.5], "y": [0, 1, 0, 1, 0.5, 0], "verdict": "fail"}
    assert labels(load(corners)) == [-1] * 6


def test_choices_have_no_order(load):
    table = {"coat": [*"abc"], "verdict": "fail"}
    a, b, c = clusters.positions(load(table, ["coat"]))
    assert [np.linalg.norm(a - b), np.linalg.norm(a - c)] == pytest.approx([1, 1])


@pytest.mark.parametrize(("limit", "value"), [("MAX_POINTS", 150), ("MAX_NEIGHBOUR_PAIRS", 8000)])
def test_a_sample_finds_the_same_clusters(load, monkeypatch, limit, value):
    monkeypatch.setattr(clusters, limit, value)
    points = project(load(blobs((300, 200, 100))).failures()).points
    found, seen = cluster(points, 0.15)
    assert seen <= 150
    assert adjusted_rand_score(np.repeat([0, 1, 2], (300, 200, 100)), found) == 1


@pytest.fixture(scope="module")
def two_causes():
    """Darkness fails, and so does speed. `idle` does nothing, and `fixed` never changes."""
    table = pd.DataFrame(np.random.default_rng(1).random((400, 3)), columns=["light", "v", "idle"])
    margin = np.minimum(table["light"] - 0.2, 0.8 - table["v"])
    return table.assign(fixed=7, margin=margin)


def test_lime_names_each_failures_own_cause(load, two_causes, monkeypatch):
    monkeypatch.setattr(module, "MAX_EXPLAINED", 30)
    found = diversity(load(two_causes))
    assert len(found.explanations) == 30
    assert f"sample of 30 of the {(two_causes['margin'] < 0).sum()}" in found.notes[0]
    for row, explanation in found.explanations.items():
        light, speed = found.failures.features.loc[row, ["light", "v"]]
        assert explanation.ranking[-1] == "idle"
        if light < 0.2 and speed < 0.7:
            assert explanation.ranking[0] == "light"
            assert explanation.weights["light"] > 0
        elif speed > 0.8 and light > 0.3:
            assert explanation.ranking[0] == "v"
    assert found.fidelity.balanced_accuracy > 0.95
    assert found.stability.same_top > 0.75


def test_explanations_follow_from_the_seed_alone(load, two_causes, monkeypatch):
    monkeypatch.setattr(module, "MAX_EXPLAINED", 3)
    first = diversity(load(two_causes), seed=1)
    assert diversity(load(two_causes.iloc[:, ::-1]), seed=1).explanations == first.explanations
    assert diversity(load(two_causes), seed=2).explanations != first.explanations


def test_a_model_that_only_guesses_is_called_out(load, two_causes, monkeypatch):
    monkeypatch.setattr(module, "MAX_EXPLAINED", 3)
    shuffled = np.random.default_rng(2).permutation(two_causes["margin"])
    found = diversity(load(two_causes.assign(margin=shuffled)))
    assert found.fidelity.auc == pytest.approx(0.5, abs=0.12)
    assert "Do not rely" in found.notes[-1]


def test_near_copies_within_a_run_do_not_flatter_the_model(load, monkeypatch):
    monkeypatch.setattr(module, "MAX_EXPLAINED", 3)
    rng = np.random.default_rng(3)
    run = np.repeat(range(40), 10)
    points = rng.random((40, 2))[run] + rng.normal(0, 1e-4, (400, 2))
    table = pd.DataFrame(points, columns=[*"xy"]).assign(margin=run % 2 - 0.5)
    assert diversity(load(table)).fidelity.balanced_accuracy > 0.9
    honest = diversity(load(table.assign(run=run))).fidelity
    assert honest.held_out == "runs"
    assert honest.balanced_accuracy < 0.7


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize(
    ("x", "margin", "default", "published", "note"),
    [
        (range(9), [1] * 9, (0, 0, 0), (0, 0, 0), ""),
        (range(9), [-1] + [1] * 8, (1, 0, 1), (1, 0, 1), "too few tests"),
        ([0] * 6 + [1, 2], [-1] * 6 + [1, 1], (1, 0, 1), (6, 1, 0), "too few tests"),
        ([0] * 6, [-1] * 6, (1, 0, 1), (6, 1, 0), "every judged scenario failed"),
        ([0], [-1], (1, 0, 1), (1, 0, 1), "A cluster needs 5"),
    ],
    ids=["none", "one", "identical", "only identical", "one row"],
)
def test_degenerate_failures(load, paper, x, margin, default, published, note):
    found = diversity(load({"x": x, "fixed": 1, "margin": margin}), paper=paper)
    content = json.loads(json.dumps(found.to_json(), allow_nan=False))
    counts = (content["failures"], content["clusters"], content["noise"])
    assert counts == (published if paper else default)
    assert len(content["points"]) == content["failures"]
    assert note in " ".join(content["notes"])
