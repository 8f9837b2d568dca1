import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cobot_test
from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan

HERE = Path(__file__).parent
MEETING = Scenario({"human_wait": 1, "robot_wait": 4})
ALONE = Scenario({"human_wait": 100, "robot_wait": 1, "robot_speed": 0.5})
DARKNESS = MEETING.replace({"light_r": 0.0, "light_g": 0.1, "light_b": 0.1})


def close_calls(count, seed=0):
    """Random scenarios of the shipped campaign in which the two get to the box together."""
    campaign = load_plan().campaign
    drawn = campaign.space.sample(np.random.default_rng(seed), 30 * count)
    return [s for s in drawn if abs(campaign.subject.derived(s)["arrival_gap"]) < 4][:count]


def test_ideal_perception_never_fails_where_never_stopping_does(cell):
    ideal, reckless = cell(system={"perception": "ideal"}), cell("Constant")
    scenarios = close_calls(25)
    assert all(ideal.run(scenario, 0).margin > 0.1 for scenario in scenarios)
    assert sum(reckless.run(scenario, 0).verdict == "fail" for scenario in scenarios) > 15


@pytest.mark.parametrize("perception", ["cnn", "colour", "ideal"])
def test_each_perception_passes_the_preflight(cell, perception):
    campaign, subject = load_plan().campaign, cell(system={"perception": perception})
    for name, scenario in campaign.subject.preflight(campaign.nominal).items():
        assert campaign.subject.judge_preflight(name, subject.run(scenario, 0)).problem == ""


def test_the_network_fails_in_light_that_it_has_not_seen(cell):
    subject = cell()
    assert subject.run(MEETING, 0).margin > 0
    outcome = subject.run(DARKNESS, 0)
    assert (outcome.verdict, outcome.mechanism) == ("fail", "never_detected")
    assert outcome.measures["sim_seconds"] == pytest.approx(outcome.measures["hazard_time"] + 1)


def test_whoever_gets_there_first_takes_the_box(cell):
    subject = cell(system={"perception": "ideal"})
    alone = subject.run(ALONE, 0)
    assert (alone.measures["task_done"], alone.measures["exposed"], alone.vacuous) == (
        True,
        False,
        True,
    )
    late = subject.run(Scenario({"human_wait": 1, "robot_wait": 50}), 0)
    assert (late.measures["box_taken_by_person"], late.margin, late.vacuous) == (True, 2.0, True)
    # 1.75 m to walk, 0.5 m to reach, 0.12 m to lift and 0.55 m to carry, at 0.3 m/s
    assert late.measures["sim_seconds"] == pytest.approx(1 + 2.922 / 0.3, abs=0.05)


def test_the_arm_stops_and_resumes_once_the_person_has_left_empty_handed(cell):
    scenario = Scenario({"human_wait": 5, "robot_wait": 1, "robot_speed": 0.12})
    outcome, trace = cell(system={"perception": "ideal"}).record(scenario, 0)
    stops = [look.stop for look in trace.looks if look]
    assert np.count_nonzero(np.diff(stops)) == 2
    assert (outcome.measures["task_done"], outcome.vacuous) == (True, False)


@pytest.mark.parametrize("how", ["stop", "backdated stop"])
@pytest.mark.parametrize(("deceleration", "latency"), [(10 / 3, 0.1), (1.0, 0.3)])
def test_the_arm_keeps_its_speed_for_the_latency_and_brakes_at_its_rate(
    cell, how, deceleration, latency
):
    options = {"scale": 1, "at": 1.7, "how": how}
    settings = {"robot": {"deceleration": deceleration}, "max_seconds": 3}
    _, trace = cell("Breaks", options, {"latency": latency}, **settings).record(ALONE, 0)
    tool = np.array([moment.snapshot.truth.arm.capsules[-1, :3] for moment in trace.moments])
    assert np.linalg.norm(tool[35] - tool[34]) / 0.05 == pytest.approx(0.5, rel=0.02)
    travel = 0.5 * latency + 0.5**2 / (2 * deceleration)
    assert np.linalg.norm(tool[-1] - tool[34]) == pytest.approx(travel, abs=0.007)


def test_shortcuts_and_earlier_episodes_change_nothing(cell):
    fast, slow = cell(), cell(shortcuts=False)
    scenarios = [DARKNESS, MEETING, MEETING.replace({"camera_noise": 0.02}), ALONE]
    backwards = [fast.run(scenario, 1) for scenario in reversed(scenarios)]
    assert [slow.run(scenario, 1) for scenario in scenarios] == backwards[::-1]


def test_noise_follows_the_seed(cell):
    subject, noisy = cell(max_seconds=0.1), Scenario({"camera_noise": 0.02})
    first, again, other = (subject.record(noisy, seed)[1].sensors for seed in (1, 1, 2))
    assert np.array_equal(first[1].colour, again[1].colour)
    difference = first[1].colour.astype(float) - other[1].colour
    assert np.median(np.abs(difference)) == pytest.approx(0.6745 * np.sqrt(2) * 0.02 * 255, abs=1)


@pytest.mark.parametrize("control", [None, "Constant"])
def test_halving_the_tick_changes_no_clear_verdict(cell, control):
    whole, half = cell(control), cell(control, tick=0.025)
    for scenario in [DARKNESS, *close_calls(8, seed=1)]:
        assert half.run(scenario, 0).margin == pytest.approx(
            whole.run(scenario, 0).margin, abs=0.05
        )


@pytest.mark.parametrize("how", ["crash", "silence", "nan", "flag", "type"])
def test_a_broken_system_never_passes(cell, how):
    subject = cell("Breaks", {"scale": 1, "at": 2, "how": how})
    endangered, unharmed = subject.run(MEETING, 0), subject.run(ALONE, 0)
    assert (endangered.verdict, endangered.mechanism) == ("fail", "system_fault")
    assert (unharmed.verdict, unharmed.reason[:7]) == ("error", "system:")


def test_a_watchdog_stops_the_arm_of_a_silent_system(cell):
    subject = cell("Breaks", {"scale": 1, "at": 4.5, "how": "silence"}, {"watchdog": 0.2})
    assert subject.run(MEETING, 0).verdict == "error"


def test_a_system_may_write_to_what_it_is_given(cell):
    assert cell("Vandal").run(MEETING, 0) == cell("Constant").run(MEETING, 0)


@pytest.mark.parametrize("by", ["positions", "velocities", "trajectory"])
def test_a_driver_does_the_task_within_the_arm_s_limits(cell, by):
    subject = cell("Driver", {"by": by}, {"role": "driver", "silence": 5})
    outcome, trace = subject.record(ALONE, 0)
    assert (outcome.verdict, outcome.measures["task_done"]) == ("pass", True)
    speeds = [moment.snapshot.truth.arm.speeds.max() for moment in trace.moments]
    assert np.abs(np.diff(speeds)).max() < 1.15 * 10 / 3 * 0.05
    assert (
        max(np.abs(m.snapshot.truth.arm.joint_velocities).max() for m in trace.moments)
        < np.pi * 1.02
    )
    assert subject.run(Scenario({"human_wait": 0, "robot_wait": 6}), 0).verdict == "fail"


@pytest.mark.parametrize(
    ("control", "settings", "mechanism"),
    [
        (None, {"system": {"perception": "ideal", "latency": 1.5}}, "braking_too_slow"),
        (None, {"system": {"perception": "controls:Blinking"}}, "lost_and_restarted"),
        (None, {"system": {"controller": "controls:Careless"}}, "seen_but_not_stopped"),
        ("Constant", {}, "never_stopped"),
    ],
)
def test_a_fault_gets_its_mechanism(cell, control, settings, mechanism):
    assert cell(control, **settings).run(MEETING, 0).mechanism == mechanism


def test_a_person_placed_by_their_back_is_placed_wrongly(cell):
    reaching_already = MEETING.replace({"robot_wait": 7})
    outcome = cell(system={"perception": "controls:Misplacing"}).run(reaching_already, 0)
    assert outcome.mechanism == "placed_wrongly"


def test_the_controller_stops_on_stale_input(cell):
    outcome, trace = cell(system={"perception": "controls:Freezing"}, max_seconds=4).record(
        ALONE, 0
    )
    first_stop = next(look.time for look in trace.looks if look.stop)
    assert first_stop == pytest.approx(1.5 + 0.3)
    assert trace.moments[-1].snapshot.answer.command.reason == "stale input"
    assert not outcome.measures["task_done"]


@pytest.mark.parametrize(
    ("scale", "preflight", "fails"), [(0, "never did its task", False), (1, "no stop was", True)]
)
def test_a_system_that_never_moves_or_never_stops_is_warned_of(
    tmp_path, monkeypatch, scale, preflight, fails
):
    monkeypatch.chdir(HERE)
    system = {"kind": "python", "call": "controls:Constant", "options": {"scale": scale}}
    options = {"strategy": "random", "budget": 20, "workers": 1, "report": False}
    summary = cobot_test.run(out=tmp_path, overrides={"subject.system": system}, **options).summary
    assert preflight in summary["warnings"][0]
    assert bool(summary["verdicts"]["fail"]) == fails
    if not fails:
        assert "The robot never did its task in 20 scenarios" in summary["warnings"][-1]
        assert summary["vacuous_passes"] == summary["verdicts"]["pass"]


@pytest.mark.long
def test_a_user_s_model_runs_and_replays_and_a_wrong_file_is_refused(tmp_path, cli):
    shipped = Path(cobot_test.__file__).parent / "world/systems/person.tflite"
    (tmp_path / "mine.tflite").write_bytes(shipped.read_bytes())
    (tmp_path / "dark.yaml").write_text(
        "features: {light_g: {min: 0.09, max: 0.11}}\nsearch: {budget: 2, strategy: random}\n"
        "subject: {kind: cell, system: {model: mine.tflite},\n"
        "  conditions: {light_r: 0, light_b: 0.1}}"
    )
    summary = json.loads(cli("run", "dark.yaml", "--out", "out", "--no-report", "--json").stdout)
    assert "Preflight" in summary["warnings"][0]
    worst = summary["worst"]
    again = json.loads(cli("replay", "out", worst["id"], "--gif", "a.gif", "--json").stdout)
    assert (again["verdict"], again["margin"]) == ("fail", worst["margin"])
    with Image.open(tmp_path / "a.gif") as gif:
        calm = gif.convert("RGB").getpixel((2, 2))
        gif.seek(gif.n_frames - 1)
        red, green, _ = gif.convert("RGB").getpixel((2, 2))
    assert calm[0] < 100 < red - green
    (tmp_path / "mine.tflite").write_text("weights")
    assert "change to: model" in cli("run", "dark.yaml", "--out", "out", status=2).stderr
    refused = cli("run", "dark.yaml", "--out", "other", status=2).stderr
    assert "dark.yaml:3: subject.system.model" in refused


def test_the_example_system_passes_its_preflight(tmp_path):
    example = HERE.parents[2] / "examples/python_system/campaign.yaml"
    summary = cobot_test.run(example, tmp_path, budget=1, workers=1, report=False).summary
    assert [check["problem"] for check in summary["preflight"]] == [""] * 4


def test_running_the_cell_needs_no_tensorflow_or_opengl():
    code = (
        "import sys; sys.modules.update(tensorflow=None, keras=None, OpenGL=None)\n"
        "from cobot_test.campaign.plan import load_plan\n"
        "plan = load_plan(); subject = plan.campaign.subject.build(plan.user_files)\n"
        "print(subject.run(plan.campaign.nominal, 0).margin > 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "True\n"


def test_creeping_into_a_person_is_motion(cell):
    outcome = cell(system={"perception": "ideal", "controller": "controls:Creeps"}).run(MEETING, 0)
    assert (outcome.verdict, outcome.mechanism) == ("fail", "crept")


@pytest.mark.parametrize("pause", [0.3, 4])
def test_a_driver_is_judged_until_it_has_stayed_at_rest(cell, pause):
    # The person gets to the conveyor only after the box has been delivered.
    late = Scenario({"robot_wait": 0, "human_wait": 2 + pause, "human_speed": 1.0})
    outcome = cell("SwingsHome", {"pause": pause}, {"role": "driver"}).run(late, 0)
    assert (outcome.verdict, outcome.measures["task_done"]) == ("fail", True)


@pytest.mark.parametrize(("rest", "remedy"), [(5, "oracle.rest to 10 or more."), (10, "")])
def test_the_preflight_finds_a_driver_that_pauses_for_longer_than_it_is_watched(cell, rest, remedy):
    changes = {"subject.oracle.rest": rest, "subject.system": {"kind": "python", "role": "driver"}}
    changes["subject.system"] |= {"call": "controls:SwingsHome", "options": {"pause": 8.2}}
    spec = load_plan("pick_and_place", changes).campaign.subject
    name, alone = next(iter(spec.preflight(ALONE).items()))
    subject = cell("SwingsHome", {"pause": 8.2}, {"role": "driver"}, max_seconds=25)
    assert spec.judge_preflight(name, subject.run(alone, 0)).problem[-26:] == remedy


def test_an_episode_that_runs_out_of_time_says_so(cell):
    assert cell("Constant", max_seconds=2).run(MEETING, 0).measures["cut_short"]
    assert not cell("Constant").run(ALONE, 0).measures["cut_short"]


def test_a_simulator_written_for_the_first_release_runs(cell):
    for control, system in ((None, {"perception": "ideal"}), ("Constant", {})):
        ours = cell(control, system=system).run(MEETING, 0)
        theirs = cell(control, system=system, simulator="controls:OldSimulator").run(MEETING, 0)
        assert theirs.verdict == ours.verdict
        assert theirs.margin == pytest.approx(ours.margin, abs=0.04)  # its joints have no lag


def test_the_race_takes_a_calibrated_camera_a_scanner_and_other_people(cell):
    lens = {"camera_matrix": [80, 0, 60, 0, 80, 50, 0, 0, 1], "distortion": [-0.1, 0.02, 0, 0, 0]}
    subject = cell(
        system={"perception": "colour"},
        camera=lens,
        sensors={"floor": {"kind": "scanner", "position": [0.9, 0, 0.3], "rate": 20}},
        people={"guest": {"body": "capsules", "start": [3.5, 2]}},
    )
    outcome, trace = subject.record(MEETING.replace({"human_speed": 1.0, "robot_wait": 1}), 0)
    assert list(trace.sensors[0].readings) == ["camera", "floor"]
    assert (outcome.margin > 0, outcome.measures["person"]) == (True, "person")


@pytest.mark.parametrize("name", ["pick_and_place", "shared_workbench"])
def test_the_shipped_campaigns_give_the_outcomes_of_the_first_release(cell, name):
    subject = cell(campaign=name, system=load_plan(name).campaign.subject.system.model_dump())
    for recorded in json.loads((HERE.parents[1] / "fixtures/format-1/outcomes.json").read_text())[
        name
    ]:
        scenario = Scenario(recorded["features"])
        outcome = subject.run(scenario, scenario.seed(0))
        assert (outcome.verdict, outcome.mechanism) == (recorded["verdict"], recorded["mechanism"])
        assert outcome.margin == pytest.approx(recorded["margin"], abs=1e-6)
