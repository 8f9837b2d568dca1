import json
import socket
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import stand_in
from simulator_contract import BOX, SCENE, TICK, SimulatorContract, start_with
from typer.testing import CliRunner

import cobot_test
from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.cli.app import app
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.execution.executor import Job, execute
from cobot_test.subjects.cell.selfcheck import check_simulator
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.simulators.adapter import SceneAdapter
from cobot_test.world.simulators.coppelia.simulator import CoppeliaSimulator
from cobot_test.world.simulators.scene_simulator import Actuation

MEETING = Scenario({"human_wait": 1, "robot_wait": 1, "human_speed": 1.6, "robot_speed": 0.3})
SMALL = {"width": 32, "height": 24}
SMALL_SCENE = replace(SCENE, camera=Camera(**SMALL))


@pytest.fixture(scope="module")
def build(serve):
    return lambda scene: CoppeliaSimulator(scene, TICK, address=(serve().address,), timeout=60)


class TestCoppelia(SimulatorContract):
    pass


@pytest.fixture
def coppelia(cell):
    def build(control="Constant", **settings):
        simulators = {"coppelia": {"timeout": 60, **settings}}
        return cell(
            control, simulator="coppelia", simulators=simulators, camera=SMALL, max_seconds=3
        )

    return build


def test_margins_agree_with_mujoco_and_the_users_tab_is_left_alone(serve, cell, coppelia):
    server = serve()
    theirs = server.sim.tabs[0]
    content = dict(theirs.objects)
    server.sim.setStepping(True)  # as a killed run leaves it
    server.sim.startSimulation()
    expected = cell("Constant", max_seconds=3).run(MEETING, 0)
    outcome = coppelia(address=server.address).run(MEETING, 0)
    assert outcome.verdict == expected.verdict == "fail"
    assert outcome.margin == pytest.approx(expected.margin, abs=0.02)
    assert (server.sim.tabs, theirs.objects, server.sim.state) == ([theirs], content, 0)


def test_a_joint_turns_past_half_a_circle(build):
    with closing(build(SMALL_SCENE)) as simulator:
        start, _ = simulator.reset(start_with()._replace(joint_positions=np.full(6, 3.1)))
        state, _ = simulator.step(Actuation(np.full(6, 2.0), start.person, BOX), False)
    assert state.joint_positions == pytest.approx(3.2)


def test_a_paused_simulation_gives_no_verdict(serve, coppelia):
    server = serve()
    server.sim.on_step = lambda: server.sim.time > 0.5 and setattr(server.sim, "state", 8)
    outcome = execute(coppelia(address=server.address), Job(0, MEETING, 0)).outcome
    assert (outcome.verdict, "paused or stopped" in outcome.reason) == ("error", True)


def test_a_tab_that_the_user_has_turned_to_is_not_closed(serve):
    server = serve()
    with closing(CoppeliaSimulator(SMALL_SCENE, TICK, address=(server.address,))) as simulator:
        simulator.reset(start_with())
        server.sim.tabs.reverse()
    assert len(server.sim.tabs) == 2


@pytest.mark.parametrize(
    ("how", "words"), [("die", "killed by signal 9"), ("stall", "no answer in 3 s")]
)
def test_one_that_we_started_costs_one_scenario_and_leaves_no_process(
    coppelia, tmp_path, how, words
):
    pids = tmp_path / "pids"
    command = [sys.executable, stand_in.__file__, "{port}", str(pids), how]
    subject = coppelia(command=command, timeout=3 if how == "stall" else 60)
    first, second = (execute(subject, Job(0, MEETING, 0)).outcome for _ in range(2))
    assert (first.verdict, second.verdict) == ("error", "fail")
    assert words in first.reason
    subject.close()
    assert [Path("/proc", pid).exists() for pid in pids.read_text().split()] == [False, False]


def test_one_that_ends_for_good_stops_the_run_and_loses_nothing(serve, tmp_path):
    server = serve()
    start = server.sim.startSimulation
    episodes = iter(range(100))
    server.sim.startSimulation = lambda: server.ended.set() if next(episodes) == 5 else start()
    subject = {
        "kind": "cell",
        "simulator": "coppelia",
        "simulators": {"coppelia": {"address": server.address, "timeout": 60}},
        "system": {"perception": "ideal"},
        "camera": SMALL,
        "max_seconds": 1,
    }
    features = {"human_speed": {"min": 0.2, "max": 1.6}}
    (tmp_path / "c.yaml").write_text(json.dumps({"features": features, "subject": subject}))
    with pytest.raises(CannotRunError, match=f"CoppeliaSim at {server.address} closed the conn"):
        cobot_test.run(tmp_path / "c.yaml", out=tmp_path / "out", budget=5, strategy="random")
    assert len(cobot_test.load(tmp_path / "out").table) == 1  # after four of the preflight


def test_an_absent_one_is_named_with_the_remedy(coppelia):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(CannotRunError, match=r"no answer in 0\.2 s of wall time\. Start it"):
            coppelia(address=f"127.0.0.1:{unused.getsockname()[1]}", timeout=0.2)
    with pytest.raises(CannotRunError, match=r"exited with status 1\. Check .*command"):
        coppelia(command="false {port}")


@pytest.mark.parametrize(
    ("facts", "words"),
    [({"productVersionNb": 4060018}, "too old"), ({"headlessMode": 2}, "with -h")],
)
def test_one_that_cannot_do_the_job_is_refused(serve, coppelia, facts, words):
    server = serve()
    server.sim.app |= facts
    with pytest.raises(CannotRunError, match=words):
        coppelia(address=server.address)


def test_a_lens_that_it_would_narrow_is_refused(build):
    simulator = build(replace(SCENE, camera=Camera(fov=130)))
    with closing(simulator), pytest.raises(InputError, match="would span 141°"):
        simulator.reset(start_with())


@pytest.mark.parametrize(
    ("settings", "workers"),
    [
        ({}, 1),
        ({"Address": ["localhost:1", "127.0.0.1:1", "a:2"]}, 2),
        ({"command": "a {port}"}, None),
    ],
)
def test_there_is_a_worker_for_each_address(settings, workers):
    overrides = {"subject.simulator": "coppelia", "subject.simulators.coppelia": settings}
    assert load_plan("pick_and_place", overrides).campaign.subject.max_workers() == workers


def test_the_selfcheck_command_passes_a_sound_simulator(serve, tmp_path):
    settings = [
        f"subject.simulators.coppelia={{address: '{serve().address}', timeout: 60}}",
        "subject.camera={width: 64, height: 48}",
    ]
    flags = ["--picture", str(tmp_path / "a.png"), "--json", *(f"--set={s}" for s in settings)]
    done = CliRunner().invoke(app, ["selfcheck", "--simulator", "coppelia", *flags])
    assert done.exit_code == 0, done.output
    assert [check["passed"] for check in json.loads(done.stdout)["checks"]] == [True] * 8
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def upside_down(call):
    def changed(*arguments):
        data, (width, height) = call(*arguments)
        return np.frombuffer(data, np.uint8).reshape(height, -1)[::-1].tobytes(), [width, height]

    return changed


@pytest.mark.parametrize(
    ("name", "change", "noticed"),
    [
        ("getVisionSensorImg", upside_down, "the clothes"),
        ("getVisionSensorDepth", upside_down, "what moves"),
        ("setColorProperty", lambda call: lambda *given: None, "red light"),
        ("setObjectParent", lambda call: lambda h, p, keep: call(h, p, False), "what moves"),
    ],
)
def test_the_selfcheck_notices_an_api_that_differs_from_the_manual(serve, name, change, noticed):
    server, scene = serve(), replace(SCENE, camera=Camera(width=64, height=48))
    setattr(server.sim, name, change(getattr(server.sim, name)))
    with closing(CoppeliaSimulator(scene, TICK, address=(server.address,), timeout=60)) as built:
        checks = check_simulator(SceneAdapter(lambda *_: built, scene, TICK), scene, TICK).checks
    assert any(check.name.startswith(noticed) and not check.passed for check in checks)
