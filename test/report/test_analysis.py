"""``analyze`` and the end of a run: what is simulated, what is stored, and what is refused."""

import json
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

import cobot_test
from cobot_test import InputError
from cobot_test.cli.app import app
from cobot_test.store.folder import locked
from cobot_test.workflows import run as api

pytestmark = pytest.mark.long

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
    api.run(campaign, tmp_path / "out", budget=20, workers=1, report=False)
    return tmp_path / "out"


@pytest.fixture
def calls(tmp_path):
    """The lines since it was last asked."""

    def take():
        lines = (tmp_path / "calls").read_text().split()
        (tmp_path / "calls").write_text("")
        return lines

    return take


@pytest.fixture
def command():
    """Runs the command line in this process, which has the libraries loaded already."""

    def run(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    return run


def test_a_run_ends_with_causes_in_the_summary(command, campaign, tmp_path):
    out = tmp_path / "out"
    done = command("run", campaign, "--out", out, "--budget", 60, "--workers", 1)
    summary = json.loads((out / "summary.json").read_text())
    [cause] = summary["causes"]
    assert cause["features"] == ["x"]
    assert cause["count"] == summary["verdicts"]["fail"]
    assert cause["precision"] >= 0.8
    assert cause["example"] == summary["worst"]["id"]
    assert cause["rule"] in done.stdout
    assert f"cobot-test replay {out} {cause['example']}" in done.stdout
    assert "from 1 cause." in (out / "report.html").read_text()
    assert summary["tests"] == len((out / "results.csv").read_text().splitlines()) - 1 == 60

    grown = api.run(campaign, out, budget=70, workers=1, report=False)
    assert grown.summary["causes"] == json.loads((out / "summary.json").read_text())["causes"] == []


def test_experiments_are_stored_apart_and_never_repeated(command, folder, calls):
    assert calls().count("call") == 20
    table = (folder / "results.csv").read_bytes()
    done = command("analyze", folder, "--budget", 50, "--json", "--workers", 1)
    assert "imports module subject" in done.stderr
    first = json.loads(done.stdout)
    assert {"rule", "features", "count", "precision", "example"} <= set(first["causes"][0])
    with closing(sqlite3.connect(folder / "campaign.db")) as db:
        [(stored,)] = db.execute("SELECT count(*) FROM experiments")
    assert calls().count("call") - 1 == stored == first["experiments"]["simulations"] <= 50
    assert (folder / "results.csv").read_bytes() == table

    assert first["causes"][0]["rule"] in command("analyze", folder).stdout
    assert calls() == []

    # As after an interruption, the experiments are there but the findings are not.
    with closing(sqlite3.connect(folder / "campaign.db")) as db, db:
        db.execute("DELETE FROM meta WHERE key = 'causes'")
    assert cobot_test.analyze(folder, budget=50) == first
    assert calls() == []


def test_with_no_budget_nothing_is_imported_even_if_the_code_is_gone(folder, tmp_path, calls):
    calls()
    (tmp_path / "subject.py").unlink()
    with pytest.raises(InputError, match="--budget 0"):
        cobot_test.analyze(folder)
    analysis = cobot_test.analyze(folder, budget=0)
    assert (analysis["causes"], analysis["experiments"], calls()) == ([], None, [])
    assert "No causes have been sought" in (folder / "report.html").read_text()


def test_changed_code_is_refused_before_it_runs(folder, tmp_path, calls):
    calls()
    (tmp_path / "subject.py").write_text(
        (tmp_path / "subject.py").read_text().replace("0.2", "0.3")
    )
    with pytest.raises(InputError, match="change to: module subject"):
        cobot_test.analyze(folder)
    assert calls() == []


def test_the_campaigns_budget_of_0_seeks_no_causes(campaign, tmp_path, calls):
    results = api.run(
        campaign, tmp_path / "out", budget=20, workers=1, overrides={"causes.budget": 0}
    )
    assert results.summary["causes"] == []
    assert calls().count("call") == 21  # the worst failure is run again, to be shown
    cobot_test.analyze(results.folder)
    assert calls() == []


def test_a_folder_in_use_can_only_be_read(folder, tmp_path):
    with locked(folder):
        with pytest.raises(InputError, match="in use"):
            cobot_test.analyze(folder)
        cobot_test.analyze(folder, tmp_path / "peek.html", budget=0)
    assert (tmp_path / "peek.html").exists()


def test_a_csv_is_reported_in_the_working_directory(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    analysis = cobot_test.analyze(folder / "results.csv", features=["X"], paper=True)
    assert analysis["report"] == "results.report.html"
    assert (tmp_path / "results.report.html").exists()
    assert analysis["verdicts"] == api.load(folder).summary["verdicts"]
    assert (analysis["diversity"]["eps"], list(analysis["worst"]["features"])) == (0.5, ["x"])
    with pytest.raises(InputError, match="nothing can be run"):
        cobot_test.analyze(folder / "results.csv", budget=10)


def test_a_misspelt_feature_costs_no_simulation(folder, calls):
    calls()
    with pytest.raises(InputError, match="has no 'z'"):
        cobot_test.analyze(folder, features=["z"])
    assert calls() == []
