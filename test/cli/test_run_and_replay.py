import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import cobot_test
from cobot_test.search.strategy import STRATEGIES

pytestmark = pytest.mark.long

FEATURES = """
x: {min: 0, max: 1}
n: {min: 1, max: 9, type: int}
c: {choices: [a, b, c]}
"""
# While the file "hold" exists, each worker hangs on its 14th scenario and says who it is.
SUBJECT = """
    import os, time

    calls = 0

    def evaluate(s):
        global calls
        calls += 1
        print("noise on standard output")
        if calls == 14 and os.path.exists("hold"):
            open(f"held-{os.getpid()}", "w").close()
            time.sleep(600)
        return s["x"] + s["n"] / 9 + (s["c"] != "b") - 0.8
"""


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@contextmanager
def held_run(folder, *arguments):
    """A run that is stuck part-way. Afterwards none of its workers may be left."""
    (folder / "hold").touch()
    command = [sys.executable, "-m", "cobot_test", "run", *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: any(folder.glob("held-*")) or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.kill()
    (folder / "hold").unlink()
    for path in folder.glob("held-*"):
        wait_for(lambda path=path: not alive(int(path.name[5:])))


# These need a subject or a file of their own, and are tested with it.
SPECIAL = {"list", "petri", "competition", "angles", "shapes", "vae"}


@pytest.mark.parametrize("strategy", sorted(STRATEGIES.built_in.keys() - SPECIAL))
def test_neither_workers_nor_a_kill_change_a_row(strategy, function_campaign, tmp_path):
    path = function_campaign(SUBJECT, FEATURES)
    options = {"strategy": strategy, "budget": 90, "report": False}
    cobot_test.run(path, tmp_path / "whole", workers=1, **options)
    flags = ["--strategy", strategy, "--budget", 90, "--workers", 2]
    with held_run(tmp_path, path, "--out", "killed", *flags) as process:
        process.kill()
    assert 10 <= len(cobot_test.load(tmp_path / "killed").table) < 90
    cobot_test.run(path, tmp_path / "killed", workers=2, **options)
    whole, resumed = (tmp_path / name / "results.csv" for name in ("whole", "killed"))
    assert resumed.read_bytes() == whole.read_bytes()


def test_a_folder_in_use_is_refused_and_ctrl_c_says_how_to_resume(function_campaign, tmp_path, cli):
    arguments = [function_campaign(SUBJECT, FEATURES), "--out", "out", "--strategy", "random"]
    with held_run(tmp_path, *arguments, "--workers", 1) as process:
        assert "in use by another run" in cli("run", *arguments, status=2).stderr
        os.kill(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
        assert "run the same command to resume" in process.stderr.read()
    assert len((tmp_path / "out" / "results.csv").read_text().splitlines()) == 1 + 13


def test_json_is_all_that_reaches_standard_output(function_campaign, cli):
    flags = ["--out", "out", "--strategy", "random", "--budget", 30, "--no-report"]
    done = cli("run", function_campaign(SUBJECT, FEATURES), *flags, "--json")
    summary = json.loads(done.stdout)
    assert "30/30 tests" in done.stderr
    assert "\x1b" not in done.stderr
    again = json.loads(cli("replay", "out", summary["worst"]["id"], "--json").stdout)
    assert (again["verdict"], again["margin"]) == ("fail", summary["worst"]["margin"])
    assert again["matches"]
    assert "Use an id from 0 to 29" in cli("replay", "out", 30, status=2).stderr
    assert "no recording" in cli("replay", "out", 0, "--gif", "a.gif", status=2).stderr


def test_replay_says_what_has_changed(function_campaign, cli):
    path = function_campaign("def evaluate(s): return -1")
    cli("run", path, "--out", "out", "--strategy", "random", "--budget", 1, "--no-report")
    function_campaign("def evaluate(s): return 10.0")
    said = cli("replay", "out", 0).stdout
    assert "Not as recorded: fail" in said
    assert "Changed since the campaign ran: module subject" in said
    function_campaign("def evaluate(s): raise OSError('no licence')")
    assert "no licence" in cli("replay", "out", 0, status=3).stdout
    refused = cli("replay", "out", 0, "--set", "features.x.max=5", status=2)
    assert "runs the recorded scenario" in refused.stderr


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("import no_such_simulator", 3, "No module named 'no_such_simulator'"),
        ("import os; os._exit(7)", 3, "exited with status 7"),
        ("def evaluate(s): raise OSError('no licence')", 3, "no licence"),
        ("def evalute(s): return 1", 2, "Did you mean 'evalute'"),
        ("def evaluate(s) return 1", 2, "not valid Python"),
    ],
)
def test_a_subject_that_cannot_run_gives_one_message(code, status, message, function_campaign, cli):
    done = cli("run", function_campaign(code), "--strategy", "random", status=status)
    assert message in done.stderr.splitlines()[-1]


def test_help_imports_nothing_heavy():
    code = "import sys, cobot_test.cli.app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pandas", "pydantic", "mujoco"} & set(loaded.stdout.split())


def test_every_public_name_exists():
    assert all(getattr(cobot_test, name) is not None for name in cobot_test.__all__)
