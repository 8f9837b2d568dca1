import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cobot_test import InputError
from cobot_test.cli import nets
from cobot_test.cli.app import app
from cobot_test.petri import graph

EXAMPLES = Path(__file__).parents[2] / "examples" / "forklifts"
TWO = ("--missions", "1:5,5:1")


@pytest.fixture
def petri(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        done = CliRunner().invoke(app, ["petri", *arguments], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


def test_explore_gives_the_counts(cli):
    found = json.loads(cli("petri", "explore", "forklifts", *TWO, "--segments", 5, "--json").stdout)
    assert [found[k] for k in ("states", "events", "state_pairs", "event_pairs")] == [
        33,
        18,
        48,
        56,
    ]
    assert nets.MAX_STATES == graph.MAX_STATES


def test_a_written_suite_passes_its_gate_and_a_part_of_it_does_not(petri):
    gate = ("coverage", "forklifts", "suite.json", *TWO, "--require", "event-pairs")
    assert "cover 56 of 56 event pairs" in petri("generate", *TWO)
    assert petri(*gate, "--json")["criteria"]["event_pairs"]["met"]
    part = petri("generate", *TWO, "--tests", "2", "--json")
    assert part["front"][-1] == {"tests": 2, "covered": part["covered"]}
    assert petri(*gate, "--json", status=1)["criteria"]["event_pairs"]["covered"] == part["covered"]
    assert "Missing from event_pairs" in petri(*gate, status=1)


def test_text_traces_count_as_far_as_they_keep_to_the_net(petri):
    text = "\ufeff# two runs\r\nstart(robot=1), start\r\n\r\nstart(robot=1) finish start\r\n"
    Path("runs.txt").write_bytes(text.encode())
    found = petri("coverage", "forklifts", "runs.txt", *TWO, "--json")
    assert (found["traces"], found["criteria"]["states"]["covered"]) == (2, 3)
    [departure] = found["departures"]
    assert departure.startswith("runs.txt, line 4, step 2: 'finish' cannot happen here")


def test_a_users_net_with_cycles(petri):
    shutil.copy(EXAMPLES / "charging.py", ".")
    net = ("charging:charging_net", "--option", "robots=1", "--option", "capacity=3")
    found = petri("explore", *net, "--json")
    assert (found["states"], found["cyclic"], found["event_sequences"]) == (5, True, None)
    assert petri("generate", *net, "--json")["tests"] == 1
    petri("coverage", *net, "suite.json", "--require", "event_pairs")
    with pytest.raises(InputError, match=r"--missions: .* has no such parameter"):
        petri("explore", *net, *TWO)
    petri("draw", *net, "--out", "net.dot")
    assert "dock (priority 1)" in Path("net.dot").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("explore forklift", "Did you mean 'forklifts'"),
        ("explore --missions 1:9", "--missions: 1:9 leaves the lane"),
        ("explore --missions one", "--missions: found 'one'. Write START:TARGET"),
        ("explore --segments 0", "--segments: found 0"),
        ("explore --option retry=2", "--option retry: unknown key. Did you mean 'retries'"),
        ("explore --option retries=-1", "--option retries: found -1"),
        ("explore --max-states 5", "over 5 states"),
        ("explore --missions 1:2 --max-length 0", "the length bound is 0"),
        ("explore gone.yaml", "neither a file nor a shipped campaign"),
        ("generate --criterion pairs", "--criterion: 'pairs' is no criterion"),
        ("generate --coverage 90", "--coverage: found 90"),
        ("generate --generator nsga2 --criterion state_sequences", "nothing to trade"),
        ("draw --out net.gif", "End it in .dot"),
        ("coverage forklifts", "no traces are given"),
        ("coverage forklifts gone.txt", "gone.txt cannot be read"),
    ],
)
def test_bad_input_gets_one_message(petri, arguments, message):
    with pytest.raises(InputError, match=message):
        petri(*arguments.split())
