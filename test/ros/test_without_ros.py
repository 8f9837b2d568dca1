"""Settings, translation and domains. None of these needs ROS."""

import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.outcome import Outcome
from cobot_test.ros import domain, graph
from cobot_test.ros.overrun import OverrunError, cut_off_after
from cobot_test.ros.spec import RosSpec


def plan_with(examples, name="guard", **system):
    overrides = {f"subject.system.{key}": value for key, value in system.items()}
    return load_plan(examples / f"{name}.yaml", overrides)


@pytest.mark.parametrize("name", ["guard", "driver", "perception"])
def test_a_stored_stack_reads_back_as_it_was(examples, name):
    spec = plan_with(examples, name).campaign.subject.system
    assert RosSpec.model_validate(spec.model_dump(mode="json")) == spec
    assert spec.role == ("driver" if name == "driver" else "guard")


@pytest.mark.parametrize(
    ("system", "words"),
    [
        ({"answer": {"topic": "/a", "type": "Bool"}}, "answer.stop_when: a Bool needs"),
        ({"answer": {"topic": "/a", "type": "std_msgs/msg/Float64"}}, "answer.range: a Float64"),
        ({"answer": {"topic": "/a", "type": "float32", "range": [1, 1]}}, "ends are equal"),
        ({"answer": {"topic": "/a", "type": "Twist"}}, "no type of answer"),
        ({"answer.topic": "a b"}, "no ROS name"),
        ({"answer.topic": "/joint_states"}, "is also answer.topic"),
        ({"role": "driver"}, "a driver does not answer with Bool"),
        ({"launch": "guard.py"}, "exactly one of"),
        ({"command": "python3 'guard.py"}, "no closing quotation"),
        ({"command": "python3 gaurd.py"}, "no file 'gaurd.py'"),
        ({"reset": "never"}, "Write 'restart'"),
        ({"perception": "sonar"}, "not a known perception"),
    ],
)
def test_bad_settings_are_refused_with_their_key(examples, system, words):
    with pytest.raises(InputError, match=words):
        plan_with(examples, **system)


def test_a_change_to_a_module_that_the_stack_imports_changes_the_fingerprint(examples):
    before = plan_with(examples).fingerprint()
    (examples / "watch.py").write_text("KEEP_OUT = 0")
    after = plan_with(examples).fingerprint()
    assert [name for name in before if before[name] != after[name]] == ["file watch.py"]


def test_a_launch_file_and_its_files_are_found_beside_the_campaign(examples):
    plan = plan_with(examples, command=None, launch="guard.py params:=driver.yaml n:=1.5")
    assert plan.campaign.subject.system.program(plan.user_files) == [
        *("ros2", "launch", str(examples / "guard.py")),
        *(f"params:={examples / 'driver.yaml'}", "n:=1.5"),
    ]


def test_real_time_adds_no_latency_unless_one_is_declared_and_never_repeats_exactly():
    given = {"command": "x", "answer": {"topic": "a", "type": "PoseArray"}, "Pacing": "Realtime"}
    assert (RosSpec(**given).latency, RosSpec(**given, latency=0.2).latency) == (0.0, 0.2)
    assert not RosSpec(**given).repeatable()


def test_slow_answers_and_failures_that_do_not_recur_are_warned_of(examples):
    spec = plan_with(examples).campaign.subject.system
    slow = Outcome.from_margin(1, measures={"slow_response": 0.25})
    rare = Outcome.from_margin(-1, measures={"repeats": 3, "recurred": 1})
    assert spec.warnings([Outcome.from_margin(1, measures={"slow_response": None})]) == []
    first, second = spec.warnings([slow, rare])
    assert "1 of 2 scenarios" in first
    assert "1 of 3 repeats" in second


def test_code_that_hangs_is_cut_off_though_it_catches_every_error():
    with pytest.raises(OverrunError), cut_off_after(0.01), suppress(Exception):
        time.sleep(5)
    with cut_off_after(0.2):
        pass
    time.sleep(0.25)  # a timer that was left running would end this process


def test_a_domain_is_held_until_it_is_closed():
    with closing(domain.Domain()) as held, pytest.raises(CannotRunError, match="another run"):
        domain.Domain(held.id)
    domain.Domain(held.id).close()


def test_the_users_domain_and_one_with_a_participant_are_never_chosen(monkeypatch):
    with closing(domain.Domain()) as a, closing(domain.Domain()) as b:
        monkeypatch.setattr(domain, "PRIVATE_IDS", (a.id, b.id))
    monkeypatch.setenv("ROS_DOMAIN_ID", str(a.id))
    with socket.socket(type=socket.SOCK_DGRAM) as participant:
        participant.bind(("127.0.0.1", 7410 + 250 * b.id))  # the RTPS standard's formula
        with pytest.raises(CannotRunError, match="in use"):
            domain.Domain()


def test_a_confined_environment_names_no_other_machine():
    given = {"ROS_STATIC_PEERS": "x", "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "HOME": "/h"}
    expected = {"ROS_DOMAIN_ID": "70", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "HOME": "/h"}
    assert domain.confined(given, 70) == expected | {"SKIP_DEFAULT_XML": "1"}


def test_launch_arguments_become_the_overrides_of_the_command_line():
    defaults = {name: default for name, (default, _) in graph.ARGUMENTS.items()}
    run = graph.Run.from_arguments(defaults | {"seed": "0", "strategy": "ga"})
    assert run == graph.Run("pick_and_place", None, {"search.strategy": "ga", "search.seed": 0})
    with pytest.raises(InputError, match="budget: found 'many'"):
        graph.Run.from_arguments(defaults | {"budget": "many"})


def test_the_description_of_the_graph_needs_only_the_standard_library():
    root = str(Path(graph.__file__).parents[2])
    code = f"import sys; sys.path.append({root!r}); import cobot_test.ros.graph"
    subprocess.run([sys.executable, "-I", "-S", "-c", code], check=True)


def test_only_the_cell_has_a_graph(cli, function_campaign):
    campaign = function_campaign("def evaluate(scenario): return 1.0")
    assert "only the cell" in cli("run", campaign, "--ros", status=2).stderr
