"""Kills, full disks, damaged and moved folders, and folders from other people."""

import json
import logging
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

import cobot_test
from cobot_test import InputError
from cobot_test.analysis.runs import load_runs
from cobot_test.campaign.plan import load_plan
from cobot_test.store import archive
from cobot_test.store.database import Store
from cobot_test.store.folder import open_for_run
from cobot_test.workflows import run as api

pytestmark = pytest.mark.long

SUBJECT = """\
from pathlib import Path
Path(__file__).with_name("imported").touch()
def evaluate(s): return s["x"] - 0.3
"""
CAMPAIGN = """\
features: {x: {min: 0, max: 1}}
subject: {kind: function, call: "lost_subject:evaluate"}
search: {strategy: random, budget: 12}
"""
QUICK = {"workers": 1, "report": False}
COMMAND = [sys.executable, "-m", "cobot_test"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    (project / "lost_subject.py").write_text(SUBJECT)
    (project / "c.yaml").write_text(CAMPAIGN)
    results = api.run(project / "c.yaml", project / "out", **QUICK)
    (project / "imported").unlink()
    return results


@pytest.fixture
def out(original, tmp_path, monkeypatch):
    """The result folder in a copy of the whole project."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(original.folder.parent, tmp_path / "copy") / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "campaign.db")) as db:
        db.executescript(statement)


def as_if_killed(folder, target):
    """A copy whose last test is in the log alone."""
    last = api.load(folder).rows[-1]
    sql(folder, f"DELETE FROM tests WHERE id = {last.id}")
    with closing(Store(folder, write=True)) as store:
        store.put(last)
        return shutil.copytree(folder, target, ignore=shutil.ignore_patterns("*-shm"))


def zipped(folder, path):
    return Path(shutil.make_archive(str(path), "zip", folder.parent, folder.name))


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
def test_kills_at_random_moments_lose_nothing():
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    flags = ["--function=3", "--report=0", "--cell=0", "--interrupts=0", "--workers=1"]
    flags += ["--run=0", "--tune=0", "--blindspots=0"]
    done = subprocess.run([sys.executable, script, *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["kills"] == 3


def test_a_full_disk_keeps_what_was_recorded(out):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    flags = ["--out", out, "--budget", "200", "--workers", "1"]
    command = [*COMMAND, "run", out.parent / "c.yaml", *flags]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "Check the free space" in done.stderr.splitlines()[-1]
    assert 12 < len(api.load(out).rows) < 200
    table = api.run(out.parent / "c.yaml", out, budget=200, **QUICK).table
    assert table.id.tolist() == list(range(200))
    assert (table.margin == table.x - 0.3).all()


def test_a_read_only_folder_is_read_with_its_log_and_refused_for_a_run(out, tmp_path):
    # Root writes anywhere, until it gives up the capability.
    mortal = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if mortal and (not shutil.which("setpriv") or subprocess.run([*mortal, "true"]).returncode):
        pytest.skip("root cannot give up its rights here")
    folder = as_if_killed(out, tmp_path / "frozen")
    before = contents(folder)
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    code = "import cobot_test.cli.app as c; import cobot_test as t; "
    code += "print(len(t.load('frozen').rows)); c.main()"
    command = [*mortal, sys.executable, "-c", code, "run", "copy/c.yaml", "--out", "frozen"]
    done = subprocess.run(command, capture_output=True, text=True)
    folder.chmod(0o755)
    assert (done.returncode, done.stdout) == (2, "12\n")
    assert "your permissions" in done.stderr.splitlines()[-1]
    assert contents(folder) == before


@pytest.mark.parametrize("keep", [0, 1, 50, 4096, 10_000, -4096, -1])
def test_a_truncated_database_is_refused_and_nothing_is_touched(out, keep):
    database = out / "campaign.db"
    database.write_bytes(database.read_bytes()[:keep])
    before = contents(out)
    for use in (
        api.load,
        cobot_test.analyze,
        lambda out: api.run(out.parent / "c.yaml", out, **QUICK),
    ):
        with pytest.raises(InputError, match=r"campaign\.db is damaged.*Restore it"):
            use(out)
    assert contents(out) == before


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "has format 2.*Upgrade cobot-test"),
        ("PRAGMA user_version = 0", "another program's"),
        ("DROP TABLE tests; CREATE VIEW tests AS SELECT 1", "another program's"),
        ("ALTER TABLE tests DROP COLUMN seconds", "damaged"),
        ("DELETE FROM meta WHERE key = 'hashes'", "damaged .*'hashes' is missing"),
        ("UPDATE meta SET value = '[]' WHERE key = 'campaign'", "damaged"),
        ("UPDATE tests SET outcome = '{}' WHERE id = 3", "damaged"),
        ("UPDATE tests SET outcome = json_set(outcome, '$.measures', 1)", "damaged"),
        ("""UPDATE tests SET scenario = '{"features": {}}' WHERE id = 3""", "damaged .test 3"),
    ],
)
def test_a_database_that_we_cannot_read_is_left_alone(out, statement, message):
    sql(out, statement)
    before = contents(out)
    with pytest.raises(InputError, match=message):
        api.run(out.parent / "c.yaml", out, **QUICK)
    assert contents(out) == before


def test_other_files_in_the_folder_survive_a_run(out):
    theirs = {"notes.txt": b"mine", ".download.partial": b"mine too"}
    for name, content in {**theirs, f".cobot-test-{'0' * 16}.partial": b"ours"}.items():
        (out / name).write_bytes(content)
    api.run(out.parent / "c.yaml", out, **QUICK)
    assert {name: c for name, c in contents(out).items() if len(c) < 10} == theirs


def test_bags_of_no_campaign_are_not_overwritten(tmp_path):
    (tmp_path / "bags").mkdir()
    with pytest.raises(InputError, match="bags belongs to no campaign"):
        api.run(out=tmp_path, overrides={"subject.record_failures": True})


def test_a_setting_that_the_folder_lacks_is_a_change_unless_it_is_the_default(out):
    sql(out, "UPDATE meta SET value = json_remove(value, '$.subject.deterministic')"
        " WHERE key = 'campaign'")  # fmt: skip
    with pytest.raises(InputError, match="deterministic is not set there and False here"):
        api.run(out.parent / "c.yaml", out, overrides={"subject.deterministic": False})
    with open_for_run(out, load_plan(out.parent / "c.yaml")) as store:
        assert len(store.rows()) == 12


@pytest.mark.parametrize(("nominal", "causes"), [(None, {"a": 1}), (0.9, {})])
def test_stored_causes_and_the_preflight_do_not_outlive_their_nominal_scenario(
    out, nominal, causes
):
    sql(out, """INSERT INTO meta VALUES ('causes', '{"a": 1}')""")
    plan = load_plan(out.parent / "c.yaml", {"features.x.nominal": nominal})
    with open_for_run(out, plan) as store:
        assert store.meta()["causes"] == causes
        assert ("preflight" in store.meta()) == (nominal is None)


def test_a_resume_says_what_it_keeps_and_forgets_why_the_last_run_ended(out, caplog):
    caplog.set_level(logging.INFO, "cobot_test")
    sql(out, """UPDATE meta SET value = '{"numpy": "0.1"}' WHERE key = 'versions'""")
    sql(out, """UPDATE meta SET value = '"the time limit was reached"' WHERE key = 'ended'""")
    with open_for_run(out, load_plan(out.parent / "c.yaml", {"search.budget": 20})):
        pass
    assert "12 recorded tests are kept" in caplog.text
    assert "changed: numpy 0.1 to" in caplog.text
    assert "the run was interrupted" in api.load(out).summary["warnings"][0]


def test_code_that_is_edited_during_a_run_reaches_no_later_worker(function_campaign, tmp_path):
    campaign = function_campaign(
        """
        import os, pathlib
        def evaluate(s):
            pathlib.Path(__file__).write_text("def evaluate(s): return 1")
            os._exit(1)
        """
    )
    with pytest.raises(InputError, match="module subject has changed during the run"):
        api.run(campaign, tmp_path / "edited", strategy="random", **QUICK)
    assert not api.load(tmp_path / "edited").rows


def test_a_folder_that_moved_with_its_campaign_uses_the_code_beside_that(out):
    assert api.load(out).plan().user_files.locate("lost_subject:evaluate").parent == out.parent


def test_zipped_folders_are_read_with_their_logs(original, out, tmp_path):
    one = zipped(as_if_killed(out, tmp_path / "study" / "killed"), tmp_path / "one run")
    assert api.load(one).table.equals(original.table)
    shutil.copytree(out, tmp_path / "study" / "whole")
    both = zipped(tmp_path / "study", tmp_path / "both")
    assert len(load_runs([both])) == 24
    assert api.load(both / "study" / "whole").table.equals(original.table)
    with pytest.raises(InputError, match=r"2 result folders. Name one, as .*zip/study/killed"):
        api.load(both)
    with pytest.raises(InputError, match="Unzip it"):
        api.run(out.parent / "c.yaml", one)


def test_a_bad_zip_is_refused(out, tmp_path, monkeypatch):
    path = zipped(out, tmp_path / "run")
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        api.load(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cannot be unzipped"):
        api.load(path)
    with zipfile.ZipFile(path, "w") as opened:
        opened.write(out / "campaign.db", "../campaign.db")
    with pytest.raises(InputError, match=r"holds no campaign\.db"):
        api.load(path)


def test_a_folder_from_elsewhere_is_analysed_without_its_code(original, out, tmp_path, caplog):
    caplog.set_level(logging.INFO, "cobot_test")
    for source, report in ((out, out / "report.html"), (zipped(out, "a"), "a.report.html")):
        analysis = cobot_test.analyze(source)
        assert (analysis["verdicts"], analysis["causes"]) == (original.summary["verdicts"], [])
        assert analysis["report"] == str(report)
    assert "nothing is simulated unless you give --budget" in caplog.text
    assert not [*out.parent.glob("imported"), *original.folder.parent.glob("imported")]
    assert cobot_test.analyze(out, budget=10, workers=1)["experiments"]["simulations"]
    assert f"imports module lost_subject, looking first in {out.parent}" in caplog.text
    assert (out.parent / "imported").exists()


def test_only_this_user_s_unchanged_folder_is_their_own(out, tmp_path, monkeypatch):
    assert not api.load(out).is_own
    assert api.run(out.parent / "c.yaml", out, **QUICK).is_own
    with monkeypatch.context() as another_user:
        another_user.setenv("XDG_STATE_HOME", str(tmp_path / "theirs"))
        assert not api.load(out).is_own
    sql(out, "UPDATE meta SET value = replace(value, 'lost_subject', 'x') WHERE key = 'campaign'")
    assert not api.load(out).is_own


def test_what_is_imported_is_told_from_the_settings_before_they_are_checked(out, caplog):
    caplog.set_level(logging.INFO, "cobot_test")
    changes = {"subject.call": "other:f", "subject.system": {"command": ["./go", "a b"]}}
    with pytest.raises(InputError):
        api.load(out).plan(changes)
    assert "imports module other and starts `./go 'a b'`" in caplog.text
