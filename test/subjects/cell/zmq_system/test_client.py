import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import zmq

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.cell import Order, Sensors
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.processes.servers import RunningServers
from cobot_test.subjects.cell.assembly import installation_of
from cobot_test.world.systems.zmq.protocol import Reply

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[3] / "examples" / "zmq" / "campaign.yaml"
MEETING = Scenario({"human_wait": 1, "robot_wait": 1, "human_speed": 1.0})
DARKNESS = MEETING.replace({"light_r": 0.0, "light_g": 0.1, "light_b": 0.1})
ALONE = Scenario({"human_wait": 100, "robot_wait": 1, "robot_speed": 0.5})


def answer(system, cell, frames, episode):
    """The server's side of docs/zmq.md: the system learns of a frame from the wire alone."""
    request = json.loads(frames[0])
    if request["type"] == "reset":
        system.reset(installation_of(cell, request["seed"]))
        return {"episode": request["episode"]}
    size = cell.camera.height, cell.camera.width
    order = request["order"] and Order(**{k: np.array(v) for k, v in request["order"].items()})
    sensors = Sensors(
        request["stamp"],
        np.frombuffer(frames[1], np.uint8).reshape(*size, 3),
        np.frombuffer(frames[2], "<f4").reshape(size),
        np.array(request["joint_positions"]),
        np.array(request["joint_velocities"]),
        order,
    )
    reply = {"episode": episode}
    if command := system.step(sensors):
        reply |= {key: value for key, value in vars(command).items() if key in Reply.model_fields}
        reply["detections"] = command.detections and command.detections.capsules
    return reply


@contextmanager
def served(settings):
    """The address of a thread that serves the system which these settings run in process."""
    plan = load_plan("pick_and_place", {"subject.system": settings})
    cell = plan.campaign.subject
    system, done = cell.system.build(plan.user_files, False), threading.Event()

    def serve():
        reply = {"episode": None}
        while not done.is_set():
            if server.poll(20):
                reply = answer(system, cell, server.recv_multipart(), reply["episode"])
                server.send_json(reply, default=lambda array: array.tolist())

    with zmq.Context() as context, context.socket(zmq.REP) as server:
        port = server.bind_to_random_port("tcp://127.0.0.1")
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"localhost:{port}"
        finally:
            done.set()
            thread.join()


def timeless(outcome):
    """Without what says that this machine was slow."""
    measures = {key: value for key, value in outcome.measures.items() if "slow_" not in key}
    return replace(outcome, measures=measures, wall_clock=False)


def test_the_reference_system_gives_the_same_outcomes_over_the_wire(cell):
    scenarios = [MEETING, DARKNESS, MEETING.replace({"camera_noise": 0.02})]
    expected = [cell().run(scenario, 3) for scenario in scenarios]
    with served({}) as address:  # its first answer may have to be compiled
        remote = cell(system={"kind": "zmq", "address": address, "answer_timeout": 120})
        assert [timeless(remote.run(scenario, 3)) for scenario in scenarios] == expected
    assert {outcome.verdict == "fail" for outcome in expected} == {True, False}


@pytest.mark.parametrize("by", ["velocities", "trajectory"])
def test_a_driver_gives_the_same_outcome_over_the_wire(cell, by):
    common = {"role": "driver", "silence": 5}
    own = {"kind": "python", "call": "controls:Driver", "options": {"by": by}, **common}
    expected = cell(system=own).run(ALONE, 0)
    with served(own) as address:
        remote = cell(system={"kind": "zmq", "address": address, **common})
        assert timeless(remote.run(ALONE, 0)) == expected
    assert expected.measures["task_done"]


def test_the_example_stops_for_a_person_and_lets_the_arm_work():
    plan = load_plan(EXAMPLE)
    subject = plan.campaign.subject.build(plan.user_files)
    try:
        assert subject.run(ALONE, 0).measures["task_done"]
        outcome = subject.run(MEETING, 0)
        assert outcome.measures["exposed"]
        assert outcome.margin > 0
    finally:
        subject.close()


@pytest.fixture
def unruly(cell, tmp_path):
    def build(scale, how, **system):
        command = [
            "{python}",
            HERE / "unruly_server.py",
            "{address}",
            scale,
            how,
            tmp_path / "pids",
        ]
        system = {"kind": "zmq", "command": list(map(str, command)), **system}
        return cell(system=system, max_seconds=5)

    return build


def survivors(pids):
    def running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + 20
    while (left := list(filter(running, pids.read_text().split()))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return left


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("die", "was killed by signal 9"),
        ("stall", "gave no answer in 2 s of wall time"),
        ("report", "reported an error: no GPU"),
        ("babble", "not JSON"),
        ("split", "2 frames"),
        ("flood", "closed the connection"),
    ],
)
def test_a_server_that_breaks_never_passes_and_is_started_anew(unruly, tmp_path, how, words):
    subject = unruly(0, how, answer_timeout=2 if how == "stall" else 60)
    outcome = subject.run(MEETING, 0)
    assert outcome.verdict == "error"
    assert words in outcome.reason
    assert outcome.wall_clock or how != "stall"
    assert not survivors(tmp_path / "pids")
    assert subject.run(MEETING, 0).margin > 0
    subject.close()
    assert not survivors(tmp_path / "pids")


def test_a_server_that_dies_while_the_arm_moves_fails(unruly):
    assert unruly(1, "die").run(MEETING, 0).verdict == "fail"


def test_a_server_that_answers_without_commands_is_silent(unruly):
    outcome = unruly(0, "idle").run(MEETING, 0)
    assert (outcome.verdict, "no answer for 1 s" in outcome.reason) == ("error", True)


def test_in_real_time_a_stalled_server_is_silent_and_the_clock_runs_on(unruly, cell, tmp_path):
    subject = unruly(0, "stall", pacing="realtime", max_lag=60, answer_timeout=0.1, silence=0.5)
    outcome = subject.run(MEETING, 0)
    assert (outcome.verdict, outcome.wall_clock) == ("error", True)
    assert "no answer for 0.5 s" in outcome.reason
    assert not survivors(tmp_path / "pids")


def test_the_wrong_version_is_refused(unruly):
    with pytest.raises(CannotRunError, match="is version '7'"):
        unruly(0, "never", version=6).run(MEETING, 0)


def test_a_server_that_is_absent_or_cannot_start_ends_the_run(cell):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        absent = {"address": f"127.0.0.1:{unused.getsockname()[1]}", "start_timeout": 0.2}
        for system, words in [
            (absent, "no answer in 0.2 s of wall time. Check that it runs"),
            ({"command": "no-such-program {port}"}, "could not be started"),
            ({"command": "false {port}"}, "exited with status 1"),
        ]:
            with pytest.raises(CannotRunError, match=words):
                cell(system={"kind": "zmq", **system}).run(MEETING, 0)


@pytest.mark.parametrize(
    ("system", "words"),
    [
        ({}, "exactly one of"),
        ({"command": "guard {port}", "address": "ipc:///tmp/guard"}, "exactly one of"),
        ({"command": "guard"}, "where to listen"),
        ({"command": "{python} missing.py {port}"}, "missing.py"),
        ({"address": "tcp://*:5555"}, "no address to connect to"),
        ({"address": 5555}, "no address to connect to"),
        ({"address": "host:70000"}, "no address to connect to"),
    ],
)
def test_bad_settings_are_refused_before_anything_runs(system, words):
    with pytest.raises(InputError, match=words):
        load_plan("pick_and_place", {"subject.system": {"kind": "zmq", **system}})


def test_workers_take_turns_at_a_server(tmp_path):
    first, second = (RunningServers([f"ipc://{tmp_path}/server"]) for _ in range(2))
    first.take()
    waiting = threading.Thread(target=second.take)
    waiting.start()
    waiting.join(0.2)
    assert waiting.is_alive()
    first.release()
    waiting.join(30)
    assert not waiting.is_alive()
    second.close()
