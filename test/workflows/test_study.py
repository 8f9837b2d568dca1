import json
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

import cobot_test
from cobot_test.analysis.runs import load_runs
from cobot_test.cli.app import app
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.subjects.function import FunctionSpec
from cobot_test.workflows.study import plan_study, run_study

pytestmark = pytest.mark.long

THRESHOLD = "def evaluate(s): return s['x'] - 0.3"
BUDGET = {"search.budget": 12}


def tables(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.glob("*/*/results.csv")}


def test_a_study_ends_in_the_comparison_of_its_runs(function_campaign, tmp_path, monkeypatch):
    def cli(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    arguments = ("--strategies", "random,SA", "--runs", 2, "--budget", 12, "--workers", 1)
    done = cli("study", function_campaign(THRESHOLD), *arguments, "--out", "s", "--json")
    found = json.loads(done.stdout)
    assert found == json.loads((tmp_path / "s/comparison.json").read_text())
    for name in ("random", "sa"):
        runs = [cobot_test.load(tmp_path / f"s/{name}/run-00{i}").table for i in (0, 1)]
        fails = [run["x"][run["x"] < 0.3].nunique() for run in runs]
        assert found["strategies"][name]["fails"] == fails
        assert found["strategies"][name]["median_fails"] == sum(fails) / 2
    [pair] = found["pairs"]
    text = cli("compare", "s").stdout
    assert ["random", "sa", f"{pair['u']:g}"] in [line.split()[:3] for line in text.splitlines()]


def test_workers_and_interruption_change_no_row(function_campaign, tmp_path):
    runs = plan_study(function_campaign(THRESHOLD), ["ga", "sa"], 2, BUDGET)
    run_study(runs, tmp_path / "whole", workers=1)

    def interrupt(progress):
        if progress.done == 17:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(runs, tmp_path / "cut", workers=1, on_progress=interrupt)
    assert len(load_runs([tmp_path / "cut"])) == 17
    seen = []
    run_study(runs, tmp_path / "cut", workers=2, on_progress=seen.append)
    assert (seen[0].done, seen[-1].done, seen[-1].budget) == (17, 48, 48)
    assert tables(tmp_path / "cut") == tables(tmp_path / "whole")
    first_tests = {table.splitlines()[1] for table in tables(tmp_path / "whole").values()}
    assert len(first_tests) == 4


def test_serial_runs_go_side_by_side_on_workers_that_stay(function_campaign, tmp_path):
    campaign = function_campaign(
        f"""
        import os, pathlib, time
        PIDS = pathlib.Path({str(tmp_path)!r})
        def evaluate(s):
            (PIDS / f"{{os.getpid()}}.pid").touch()
            while len(list(PIDS.glob("*.pid"))) < 2:  # passes only if another is running too
                time.sleep(0.01)
            return 1.0
        """,
        subject="timeout: 60",
    )
    run_study(plan_study(campaign, ["sa"], 4, {"search.budget": 2}), tmp_path / "s", workers=2)
    assert len(list(tmp_path.glob("*.pid"))) == 2
    assert load_runs([tmp_path / "s"]).counts()["pass"] == 8


def test_runs_share_no_more_workers_than_the_subject_allows(
    function_campaign, tmp_path, monkeypatch
):
    campaign = function_campaign("import os\ndef evaluate(s): return os.getpid()")
    monkeypatch.setattr(FunctionSpec, "max_workers", lambda self: 1)
    run_study(plan_study(campaign, ["random"], 2, BUDGET), tmp_path / "s", workers=2)
    assert load_runs([tmp_path / "s"]).tests["margin"].nunique() == 1


def test_an_edit_during_a_study_does_not_label_the_old_code_s_results(function_campaign, tmp_path):
    runs = plan_study(function_campaign(THRESHOLD), ["random"], 2, BUDGET)

    def edit(progress):
        if progress.done == 5:
            function_campaign("def evaluate(s): return -1")

    with pytest.raises(InputError, match="module subject has changed during the run"):
        run_study(runs, tmp_path / "s", workers=1, on_progress=edit)
    assert list(tables(tmp_path / "s")) == ["random/run-000/results.csv"]


def test_a_later_seed_continues_the_same_study(function_campaign):
    campaign = function_campaign(THRESHOLD)

    def seeds(strategies, runs, first):
        planned = plan_study(campaign, strategies, runs, {"search.seed": first})
        return {run.folder: run.plan.campaign.search.seed for run in planned}

    assert seeds(["sa"], 2, 3).items() <= seeds(["ga", "sa"], 5, 0).items()


def test_runs_set_up_differently_are_not_pooled(function_campaign, tmp_path):
    campaign = function_campaign(THRESHOLD)
    for folder, population in (("a", 4), ("b", 6), ("c", 6)):
        overrides = {**BUDGET, "search.settings.ga.population": population}
        run_study(plan_study(campaign, ["ga"], 1, overrides), tmp_path / "all" / folder)
    dataset = load_runs([tmp_path / "all"])
    assert dataset.tests.groupby("strategy")["run"].nunique().to_dict() == {
        "ga (settings.population=4)": 1,
        "ga (settings.population=6)": 2,
    }
    assert "not independent" in dataset.notes[0]


def test_a_broken_subject_ends_the_study(function_campaign, tmp_path):
    runs = plan_study(function_campaign("def evaluate(s): 1 / 0"), ["random"], 5, BUDGET)
    with pytest.raises(CannotRunError, match="ZeroDivisionError"):
        run_study(runs, tmp_path / "s", workers=1)
    assert len(list(tmp_path.glob("s/random/*"))) == 1


@pytest.mark.parametrize(
    ("strategies", "runs", "message"),
    [(["ga", "randon"], 2, "Did you mean 'random'"), ([], 2, "is empty"), (["ga"], 0, "--runs")],
)
def test_a_wrong_study_is_refused_before_it_starts(function_campaign, strategies, runs, message):
    with pytest.raises(InputError, match=message):
        plan_study(function_campaign(THRESHOLD), strategies, runs)


def test_ctrl_c_does_not_wait_for_a_test_that_hangs(function_campaign, tmp_path):
    started = tmp_path / "started"
    campaign = function_campaign(
        f"import time\ndef evaluate(s):\n    open({str(started)!r}, 'w')\n    time.sleep(999)",
        subject="timeout: 999",
    )
    command = [sys.executable, "-m", "cobot_test", "study", campaign, "--workers", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as study:
        while not started.exists() and study.poll() is None:
            time.sleep(0.05)
        study.send_signal(signal.SIGTERM)
        assert study.wait(120) == 130
        assert "resume" in study.stderr.read()  # it ends once the worker is gone too
