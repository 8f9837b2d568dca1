"""Finding and installing Gazebo, with stand-ins for it and for conda. test/gazebo has the real."""

import os
import re

import pytest

from cobot_test.core.errors import CannotRunError
from cobot_test.world.simulators import availability
from cobot_test.world.simulators.gazebo import installation
from cobot_test.world.simulators.gazebo.simulator import GazeboSimulator


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch):
    """A machine with no Gazebo and no conda; gives a way to put a shell script on its PATH."""
    for name in (installation.VARIABLE, "MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    if availability.gazebo().usable:
        pytest.skip("this Python has Gazebo's bindings")

    def write(name, text):
        (tmp_path / name).write_text(f"#!/bin/sh\nPATH={os.defpath}\n{text}\n")
        (tmp_path / name).chmod(0o755)
        return tmp_path / name

    return write


def test_a_campaign_without_gazebo_says_how_to_get_it(cli):
    done = cli("run", "--set=subject.simulator=Gazebo", "--out=out", "--workers=1", status=3)
    assert "was not found. Run: cobot-test install gazebo" in done.stderr


def test_an_installation_counts_only_once_it_has_finished(script):
    make = 'mkdir -p "$5/bin"; cp /bin/true "$5/bin/python"; echo "$@" > "$5/asked"'
    script("micromamba", f"{make}; exit 7")
    with pytest.raises(CannotRunError, match="micromamba exited with status 7"):
        installation.install()
    assert availability.gazebo()[::2] == (False, "Run: cobot-test install gazebo")
    script("micromamba", make)
    python = installation.install()
    assert python == installation.find_python()
    assert "--override-channels --channel conda-forge" in (python.parents[1] / "asked").read_text()


def test_a_named_gazebo_that_is_none_is_not_passed_over(script, monkeypatch):
    monkeypatch.setenv(installation.VARIABLE, str(script("python", "exit 1")))
    with pytest.raises(CannotRunError, match="COBOT_TEST_GAZEBO names"):
        installation.find_python()


@pytest.mark.parametrize(
    ("then", "limit", "complaint"),
    [
        (
            "echo 'ImportError: half' >&2; exit 1",
            60,
            "status 1 as it started (it said: ImportError",
        ),
        ("exec sleep 600", 0.3, "did not start in 0.3 s. Raise subject.simulators.gazebo.start_t"),
        ("echo 'Failed to load system plugin'; exec sleep 600", 60, "lacks a part"),
    ],
)
def test_a_gazebo_that_does_not_start_is_given_up(script, monkeypatch, then, limit, complaint):
    python = script("python", f'[ "$1" = -c ] && exit 0\n{then}')
    monkeypatch.setenv(installation.VARIABLE, str(python))
    with pytest.raises(CannotRunError, match=re.escape(complaint)):
        GazeboSimulator.try_out(limit)
