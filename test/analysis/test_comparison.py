import json
from pathlib import Path

import pandas as pd
import pytest

from cobot_test.analysis import diversity
from cobot_test.analysis.comparison import compare
from cobot_test.analysis.runs import load_runs
from cobot_test.core.errors import InputError

PUBLISHED = Path(__file__).resolve().parents[3] / "shared/data/published-runs.csv"


@pytest.fixture(autouse=True)
def few_explanations(monkeypatch):
    monkeypatch.setattr(diversity, "MAX_EXPLAINED", 2)


@pytest.fixture
def write(tmp_path):
    def to_file(name, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return to_file


def test_columns_of_two_files_match_whatever_their_letter_case(write):
    files = [write("a.csv", speed=[1], margin=[1]), write("b.csv", SPEED=[2], MARGIN=[-1])]
    assert load_runs(files).features.to_dict("list") == {"speed": [1, 2]}


def test_cells_and_cid_worked_out_by_hand(write):
    # Over the shared range 0 to 30, the pooled failures are at 0, 0.1, 1/3 and 1.
    narrow = write("narrow.csv", x=[0, 3, 20], verdict=["fail", "fail", "pass"])
    wide = write("wide.csv", x=[0, 10, 30], verdict="fail")
    idle = write("idle.csv", x=[5], verdict="pass")
    found = json.loads(
        json.dumps(compare(load_runs([narrow, wide, idle])).to_json(), allow_nan=False)
    )
    strategies = found["strategies"]
    assert [s["cells"] for s in strategies.values()] == [1, 3, 0]
    assert found["cells"] == 3
    assert strategies["narrow"]["cid"] == pytest.approx((0 + 0 + (1 / 3 - 0.1) + 0.9) / 4)
    assert strategies["wide"]["cid"] == pytest.approx(0.1 / 4)
    assert strategies["idle"]["cid"] is None
    assert "from 1 to 3 tests" in found["notes"][0]
    assert "fewer than 4 runs" in found["notes"][1]


def test_repeats_count_once_in_each_run_unless_as_published(write):
    path = write(
        "ga.csv",
        run=[0] * 6 + [1] * 6 + [2] * 6,
        x=[1] * 6 + [1, 1.01, 1.02, 1.03, 1.04, 9] + [9] * 6,
        margin=[-1] * 11 + [1] * 7,
    )
    default, paper = (compare(load_runs([path]), paper=p).strategies["ga"] for p in (False, True))
    assert (list(default.runs["fail"]), len(default.diversity.failures)) == ([1, 5, 0], 5)
    assert (list(paper.runs["fail"]), len(paper.diversity.failures)) == ([6, 5, 0], 11)
    assert list(default.runs["clusters"]) == [0, 1, 0]
    assert list(paper.runs["clusters"]) == [1, 1, 0]
    assert list(default.runs["cells"]) == [1, 1, 0]


def test_each_strategy_gets_its_own_clusters(write):
    def near(*centres):
        return [centre + i / 1000 for centre in centres for i in range(6)]

    paths = [
        write("one.csv", x=near(1), verdict="fail"),
        write("three.csv", x=near(0, 0.5, 1), verdict="fail"),
    ]
    found = compare(load_runs(paths)).strategies
    assert [standing.diversity.sizes for standing in found.values()] == [[6], [6, 6, 6]]


def test_files_share_strategies_but_not_runs(write):
    first = write("monday.csv", strategy="GA", run=0, x=[1, 2], verdict="pass")
    second = write("tuesday.csv", strategy="ga", run=0, x=[1, 2], verdict="pass")
    found = compare(load_runs([first, second, first])).to_json()
    assert {name: (s["runs"], s["tests"]) for name, s in found["strategies"].items()} == {
        "GA": (2, 4)
    }


def test_sources_must_share_their_features(write, tmp_path):
    paths = [write("a.csv", x=[1], y=1, margin=1), write("b.csv", x=[1], margin=1)]
    with pytest.raises(InputError, match="has the feature 'y'"):
        load_runs(paths)
    assert len(load_runs(paths, ["x"])) == 2
    with pytest.raises(InputError, match=r"holds no campaign\.db"):
        load_runs([tmp_path])
    with pytest.raises(InputError, match="does not exist"):
        load_runs([tmp_path / "c.csv"])


@pytest.mark.skipif(not PUBLISHED.exists(), reason="the published runs are not part of the project")
def test_the_published_runs_give_the_reference_figures():
    dataset = load_runs([PUBLISHED])
    dataset = dataset.select(dataset.tests["strategy"].isin(["GA", "RS"]).to_numpy())
    found = compare(dataset, paper=True).to_json()
    keys = ("median_fails", "failures", "clusters", "noise")
    assert [found["strategies"]["GA"][key] for key in keys] == [93, 1617, 28, 187]
    assert [found["strategies"]["RS"][key] for key in keys] == [11, 224, 0, 224]
    [pair] = found["pairs"]
    assert (pair["a"], pair["u"], round(pair["a12"], 3)) == ("GA", 367.5, 0.919)
