"""A Gazebo that dies, stalls or cannot draw, and a campaign that is killed beside it."""

import os
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

import pytest
from simulator_contract import BOX, RATES, SCENE, TICK, AsScene, start_with

import cobot_test
from cobot_test.core.errors import CannotRunError
from cobot_test.processes.children import Child
from cobot_test.world.simulators.gazebo.simulator import GazeboSimulator
from cobot_test.world.simulators.scene_simulator import Actuation


@pytest.fixture
def started(monkeypatch):
    """Gives the living processes that this test has started, however deep, with their commands."""
    mark = f"STARTED_BY_{uuid.uuid4().hex}"
    monkeypatch.setenv(mark, "1")

    def living():
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark.encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_text()
        return found

    return living


def until(condition, patience=300):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def test_a_death_or_a_stall_ends_the_episode_and_the_next_one_is_whole(started):
    with closing(AsScene(GazeboSimulator(timeout=5), SCENE, TICK)) as simulator:
        for sign, error, words in (
            (signal.SIGKILL, ConnectionError, "Gazebo was killed by signal 9"),
            (signal.SIGSTOP, TimeoutError, "Gazebo gave no answer for 5 s"),
        ):
            start, _ = simulator.reset(start_with())
            moving = Actuation(RATES, start.person, BOX)
            assert simulator.step(moving, True)[0].joint_velocities == pytest.approx(RATES)
            gazebo = simulator.inner.process.child.process
            gazebo.send_signal(sign)
            if sign == signal.SIGKILL:
                gazebo.wait()  # on a busy machine, dying can take longer than the timeout
            with pytest.raises(error, match=words):
                simulator.step(moving, True)
            assert not started()


def test_a_campaign_outlives_its_gazebo_and_its_gazebo_does_not_outlive_it(
    brisk_campaign, started, cli, tmp_path
):
    def rows():
        with suppress(cobot_test.InputError):
            return cobot_test.load(tmp_path / "out").rows
        return []

    def gazebos():
        return [pid for pid, command in started().items() if "gazebo/server.py" in command]

    settings = {"simulator": "gazebo", "simulators": {"gazebo": {"timeout": 5}}}
    campaign = brisk_campaign(6, "ideal", max_seconds=3, **settings)
    run = ["run", str(campaign), "--out=out", "--workers=1", "--no-report"]
    child = Child(
        [sys.executable, "-m", "cobot_test", *run], cwd=tmp_path, stderr=subprocess.DEVNULL
    )
    try:
        until(rows)
        os.kill(gazebos()[0], signal.SIGSTOP)
        until(lambda: any(row.outcome.reason for row in rows()[:-1]))  # and one more after it
        assert gazebos()
        child.process.kill()
        until(lambda: len(started()) == 1, 30)  # the guardian of this test's own child
    finally:
        child.stop()
    assert not started()
    before = rows()
    [stalled] = [row.outcome for row in before if row.outcome.reason]
    assert (stalled.verdict, stalled.wall_clock) == ("error", True)
    assert "Gazebo gave no answer for 5 s" in stalled.reason
    cli(*run, "--retry-errors", "--set=subject.simulators.gazebo.timeout=60")
    after = rows()
    assert [row.outcome.verdict.judged for row in after] == [True] * 6
    assert all(row in after for row in before if row.outcome.verdict.judged)
    assert not started()


def test_gazebo_has_no_interface_but_loopback():
    probe = ["unshare", "--map-root-user", "--net", "true"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this kernel gives no network namespace")
    with closing(AsScene(GazeboSimulator(), SCENE, TICK)) as simulator:
        simulator.reset(start_with())
        process = Path("/proc", str(simulator.inner.process.child.process.pid))
        assert (process / "ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        assert f":{10317:04X} " in (process / "net/udp").read_text()  # discovery is in there


def test_without_a_driver_to_draw_with_it_names_the_packages(started, monkeypatch, tmp_path):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", str(tmp_path / "no such driver.json"))
    with pytest.raises(CannotRunError, match=r"could not draw.*libegl-mesa0"):
        GazeboSimulator.try_out()
    assert not started()
