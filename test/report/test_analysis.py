"""``analyze`` and the end of a run: what is simulated, what is stored, and what is refused."""

import json
import sqlite3
from contextlib import closing

import pytest

from cobot_test import InputError, api
from cobot_test.campaign.folder import locked

# It leaves a line for its import and for each call, so that a test can count them.
SUBJECT = """
    from pathlib import Path

    def note(what):
        with Path(__file__).with_name("calls").open("a") as file:
            file.write(what + "\\n")

    note("import")

    def evaluate(scenario):
        note("call")
        return scenario["x"] - 0.2
"""
FEATURES = "x: {min: 0, max: 1}\ny: {min: 0, max: 1}"


@pytest.fixture
def campaign(function_campaign):
    return function_campaign(SUBJECT, FEATURES)


@pytest.fixture
def folder(campaign, tmp_path):
    api.run(campaign, tmp_path / "out", budget=40, workers=1, report=False)
    return tmp_path / "out"


@pytest.fixture
def calls(tmp_path):
    """The lines since it was last asked."""

    def take():
        lines = (tmp_path / "calls").read_text().split()
        (tmp_path / "calls").write_text("")
        return lines

    return take


def test_a_run_ends_with_causes_in_the_summary(cli, campaign, tmp_path):
    done = cli("run", campaign, "--out", "out", "--budget", 60, "--workers", 1)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    [cause] = summary["causes"]
    assert cause["features"] == ["x"]
    assert cause["count"] == summary["verdicts"]["fail"]
    assert cause["precision"] >= 0.8
    assert cause["example"] == summary["worst"]["id"]
    assert cause["rule"] in done.stdout
    assert f"cobot-test replay out {cause['example']}" in done.stdout
    assert "from 1 cause." in (tmp_path / "out/report.html").read_text()
    assert (
        summary["tests"] == len((tmp_path / "out/results.csv").read_text().splitlines()) - 1 == 60
    )


def test_analyze_says_what_it_imports_and_prints_only_json(cli, folder):
    done = cli("analyze", folder, "--json", "--workers", 1)
    assert "imports module subject" in done.stderr
    [cause] = json.loads(done.stdout)["causes"]
    assert {"rule", "features", "count", "precision", "example"} <= set(cause)


def test_experiments_are_stored_apart_and_never_repeated(folder, calls):
    assert calls().count("call") == 40
    table = (folder / "results.csv").read_bytes()
    first = api.analyze(folder, budget=50, workers=2)
    with closing(sqlite3.connect(folder / "campaign.db")) as db:
        [(stored,)] = db.execute("SELECT count(*) FROM experiments")
    assert calls().count("call") - 1 == stored == first["experiments"]["simulations"] <= 50
    assert (folder / "results.csv").read_bytes() == table

    for budget in (None, 0, 50):
        assert api.analyze(folder, budget=budget) == first
    assert calls() == []

    api.analyze(folder, budget=20, workers=1)
    calls()
    assert api.analyze(folder, budget=50, workers=1) == first
    assert calls() == []


def test_with_no_budget_nothing_is_imported_even_if_the_code_is_gone(folder, tmp_path, calls):
    calls()
    (tmp_path / "subject.py").unlink()
    with pytest.raises(InputError, match="--budget 0"):
        api.analyze(folder)
    analysis = api.analyze(folder, budget=0)
    assert (analysis["causes"], analysis["experiments"], calls()) == ([], None, [])
    assert "No causes have been sought" in (folder / "report.html").read_text()


def test_changed_code_is_refused_before_it_runs(folder, tmp_path, calls):
    calls()
    (tmp_path / "subject.py").write_text(
        (tmp_path / "subject.py").read_text().replace("0.2", "0.3")
    )
    with pytest.raises(InputError, match="change to: module subject"):
        api.analyze(folder)
    assert calls() == []


def test_causes_are_dropped_when_the_campaign_grows(campaign, folder):
    assert api.analyze(folder, workers=1)["causes"]
    assert api.run(campaign, folder, budget=50, workers=1, report=False).summary["causes"] == []
    assert json.loads((folder / "summary.json").read_text())["causes"] == []


def test_the_campaigns_budget_of_0_seeks_no_causes(campaign, tmp_path, calls):
    results = api.run(campaign, tmp_path / "out", budget=20, overrides={"causes.budget": 0})
    assert results.summary["causes"] == []
    assert calls().count("call") == 21  # the worst failure is run again, to be shown
    api.analyze(results.folder)
    assert calls() == []


def test_a_folder_in_use_can_only_be_read(folder, tmp_path):
    with locked(folder):
        with pytest.raises(InputError, match="in use"):
            api.analyze(folder)
        api.analyze(folder, tmp_path / "peek.html", budget=0)
    assert (tmp_path / "peek.html").exists()


def test_a_csv_is_reported_in_the_working_directory(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    analysis = api.analyze(folder / "results.csv", features=["X"], paper=True)
    assert analysis["report"] == "results.report.html"
    assert (tmp_path / "results.report.html").exists()
    assert analysis["verdicts"] == api.load(folder).summary["verdicts"]
    assert (analysis["diversity"]["eps"], list(analysis["worst"]["features"])) == (0.5, ["x"])
    with pytest.raises(InputError, match="nothing can be run"):
        api.analyze(folder / "results.csv", budget=10)


def test_a_misspelt_feature_costs_no_simulation(folder, calls):
    calls()
    with pytest.raises(InputError, match="has no 'z'"):
        api.analyze(folder, features=["z"])
    assert calls() == []
