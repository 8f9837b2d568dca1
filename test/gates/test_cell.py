"""The gates on the cell, where a robot can stand still and a perception can be scored."""

from pathlib import Path

import cobot_test
from cobot_test import Outcome, Scenario, gates_api
from cobot_test.campaign.executor import Done
from cobot_test.campaign.plan import load_plan
from cobot_test.gates.ab import compare_systems
from cobot_test.gates.changes import changes_between
from cobot_test.gates.check import check_suite
from cobot_test.gates.export import export_suite
from cobot_test.gates.neighbours import neighbours
from cobot_test.gates.suite_file import load_suite

SUITE = Path(__file__).parents[2] / "examples/suite/lighting.suite.yaml"


def test_a_robot_that_never_moves_fails_the_check_even_if_idling_is_allowed(in_process):
    frozen = {"subject.system.stop.buffer": 10, "subject.max_seconds": 15, "check.neighbours": 0}
    result = cobot_test.check(SUITE, overrides={**frozen, "check.allow_idle": True})
    assert result["counts"]["excused"] == len(result["cases"])
    assert not result["passed"]
    assert "never did its task" in result["warnings"][0]


def test_recall_is_measured_against_ground_truth(in_process):
    def recall(blue):
        campaign = {
            "features": {"light_b": {"choices": [blue]}},
            "subject": {
                "kind": "cell",
                "max_seconds": 4,
                "conditions": {"human_wait": 0, "robot_wait": 0, "human_speed": 1},
                "system": {"perception": "colour"},
            },
            "search": {"strategy": "random", "budget": 1},
            "acceptance": {"min_recall": 0.9, "frames": 20},
        }
        plan, results = load_plan(campaign), cobot_test.run(campaign, f"{blue}", report=False)
        criteria = gates_api.gate(plan, results, in_process("", plan))["criteria"]
        return next((c["status"], c["value"]) for c in criteria if c["name"] == "recall")

    assert recall(0.8) == ("met", 1)
    assert recall(0.5)[0] == "missed"  # in yellowish light, the clothes are no longer blue


def test_neighbours_shift_both_starts_even_where_they_are_no_features():
    campaign = {"features": {"light_b": {"min": 0, "max": 1}}, "subject": {"kind": "cell"}}
    near = neighbours(load_plan(campaign).campaign, Scenario({"light_b": 0.5}), 0).values()
    starts = [(s.features.get("human_wait", 22), s.features.get("robot_wait", 25)) for s in near]
    assert starts == [(21.75, 25), (22.25, 25), (22, 24), (22, 26)]


def hasty(campaign, out, **subject):
    """One short test, which breaks a requirement."""
    subject = {"max_seconds": 0.2, "requirements.hasty": "eventually(delivered)", **subject}
    overrides = {f"subject.{key}": value for key, value in subject.items()}
    return cobot_test.run(
        campaign, out, strategy="random", budget=1, overrides=overrides, report=False
    )


def test_a_suite_finds_a_robot_s_package_beside_its_campaign(in_process, tmp_path):
    joints = [("0 0 0", "0 0 1"), ("0 0 0.3", "0 1 0"), ("0.5 0 0", "0 1 0")]
    shape = '<collision><geometry><sphere radius="0.05"/></geometry></collision>'
    urdf = "".join(
        f'<link name="{n + 1}">{shape}</link><joint name="j{n}" type="continuous">'
        f'<parent link="{n}"/><child link="{n + 1}"/><origin xyz="{at}"/><axis xyz="{axis}"/>'
        "</joint>"
        for n, (at, axis) in enumerate(joints)
    )
    (tmp_path / "cell/arm").mkdir(parents=True)
    (tmp_path / "cell/arm/a.urdf").write_text(
        f'<robot name="a"><link name="0"/>{urdf}<link name="tip"/><joint name="t" type="fixed">'
        '<parent link="3"/><child link="tip"/><origin xyz="0.5 0 0"/></joint></robot>'
    )
    (tmp_path / "cell/c.yaml").write_text(
        "features: {light_b: {min: 0, max: 1}}\nsubject: {kind: cell, system: {perception: ideal},"
        " robot: {file: package://arm/a.urdf, pointing: any}}"
    )
    suite = tmp_path / "test/a.suite.yaml"
    export_suite(hasty("cell/c.yaml", "out").folder, suite, None, {})
    assert load_suite(suite).plan.campaign.subject.arm.joint_names == ["j0", "j1", "j2"]


def test_a_suite_of_a_shipped_campaign_moves_and_says_what_it_does_not_judge(in_process, tmp_path):
    suite, moved = tmp_path / "a.suite.yaml", tmp_path / "far/down/a.suite.yaml"
    results = hasty("shared_workbench", "out")
    assert not export_suite(results.folder, suite, None, {})["warnings"]
    moved.parent.mkdir(parents=True)
    moved.write_text(suite.read_text().replace("hasty: eventually(", "other: eventually(not "))
    assert "scenarios" not in suite.read_text()
    [warning] = export_suite(results.folder, moved, None, {})["warnings"]
    assert "subject.requirements.hasty" in warning


def test_a_change_that_is_no_change_to_the_system_is_named():
    def changes(**subject):
        overrides = {f"subject.{key}": value for key, value in subject.items()}
        return changes_between(load_plan(), load_plan(overrides=overrides))

    assert not changes(system={"latency": 0.05}).warnings()
    assert changes(conditions={"robot_speed": 0.1}).warnings()[0].endswith("place: robot_speed.")
    assert changes(person={"height": 1.9}).warnings()[0].endswith("too: subject.person.height.")
    assert not changes(timeout=500).beyond_the_simulator()
    assert "latency" in changes(system={"latency": 0.05}).beyond_the_simulator()[0]


def test_check_says_when_slow_answers_flatter_a_pass():
    class Slow:
        def run(self, jobs):
            measures = {"task_done": True, "exposed": True, "slow_response": 0.4}
            return [Done(job, Outcome("pass", 1, measures, wall_clock=True), 0.0) for job in jobs]

    system = {"kind": "zmq", "address": "tcp://127.0.0.1:5599", "latency": 0.1}
    result = check_suite(load_suite(SUITE, overrides={"subject.system": system}), Slow())
    [warning] = result["warnings"]
    assert "latency of 0.1 s (at worst 0.4 s)" in warning


def test_a_system_is_not_safer_for_being_judged_more_leniently():
    class ByOracle:
        def __init__(self, plan):
            self.margin = 1 if plan.campaign.subject.oracle.rule == "stopping" else -1

        def run(self, jobs):
            outcome = Outcome.from_margin(self.margin, measures={"task_done": True})
            return [Done(job, outcome, 0.0) for job in jobs]

        def close(self):
            pass

    plans = tuple(
        load_plan(overrides={"subject.oracle.rule": rule, "search.budget": 8})
        for rule in ("strict", "stopping")
    )
    result = compare_systems(plans, ByOracle)
    assert (result["failures"]["only_a"], result["safer"]) == (8, None)
    assert "another definition of failure" in result["conclusion"]
