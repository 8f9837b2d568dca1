"""The gates on the cell, where a robot can stand still and a perception can be scored."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import cobot_test
from cobot_test import Outcome, Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.execution.executor import Done
from cobot_test.gates.ab import compare_systems
from cobot_test.gates.changes import Changes, changes_between
from cobot_test.gates.check import check_suite
from cobot_test.gates.export import export_suite
from cobot_test.gates.neighbours import neighbours
from cobot_test.gates.suite_file import load_suite
from cobot_test.report.gate_text import case_finding
from cobot_test.workflows import run as api
from cobot_test.workflows.acceptance import gate as run_gate
from cobot_test.world.systems import pacing

SUITE = Path(__file__).parents[2] / "examples/suite/lighting.suite.yaml"


def test_a_robot_that_never_moves_fails_the_check_even_if_idling_is_allowed(in_process):
    frozen = {"subject.system.stop.buffer": 10, "subject.max_seconds": 15, "check.neighbours": 0}
    result = cobot_test.check(
        SUITE, overrides={**frozen, "check.allow_idle": True}, accept="max_seconds"
    )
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
        criteria = run_gate(plan, results, in_process("", plan))["criteria"]
        return next((c["status"], c["value"]) for c in criteria if c["name"] == "recall")

    assert recall(0.8) == ("met", 1)
    assert recall(0.5)[0] == "missed"  # in yellowish light, the clothes are no longer blue


def test_neighbours_shift_both_starts_even_where_they_are_no_features():
    campaign = {"features": {"light_b": {"min": 0, "max": 1}}, "subject": {"kind": "cell"}}
    near = neighbours(load_plan(campaign).campaign, Scenario({"light_b": 0.5}), 0).values()
    starts = [(s.features.get("human_wait", 22), s.features.get("robot_wait", 25)) for s in near][
        :4
    ]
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


REMOTE = {"kind": "zmq", "address": "tcp://127.0.0.1:5599", "latency": 0.1}


class Late:
    """Stands for workers on which this share of the answers came late."""

    def __init__(self, share, margin=1):
        measures = {"task_done": True, "exposed": True, "slow_response": 0.4, "slow_share": share}
        self.outcome = Outcome.from_margin(margin, measures=measures, wall_clock=True)

    def run(self, jobs):
        return [Done(job, self.outcome, 0.0) for job in jobs]

    def close(self):
        pass


def test_lockstep_counts_the_answers_that_took_longer_than_declared(monkeypatch):
    class Ponderer:
        now = 0.0

        def step(self, seconds):
            self.now += seconds

    system = Ponderer()
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: system.now))
    episode = pacing.Lockstep(pacing.PacedSpec(kind="zmq", latency=0.25), system)
    for seconds in (0.125, 0.5, 0.25, 1.0, 0.0):
        episode.step(seconds)
    assert episode.mark(Outcome("pass", 1)).measures == {"slow_response": 1.0, "slow_share": 0.4}


@pytest.mark.parametrize(
    ("share", "allowed", "passed"), [(0.1, False, True), (0.9, False, False), (0.9, True, True)]
)
def test_check_fails_a_system_that_is_slower_than_declared_as_a_rule(share, allowed, passed):
    suite = load_suite(SUITE, overrides={"subject.system": {**REMOTE, "allow_slow": allowed}})
    suite = replace(suite, changes=Changes())
    result = check_suite(suite, Late(share))
    assert result["passed"] == passed
    assert ("90% of the system's answers" in case_finding(result["cases"][0])) != passed
    [warning] = result["warnings"]
    assert "latency of 0.1 s (at worst 0.4 s)" in warning


def test_a_gate_does_not_trust_a_system_that_is_slower_than_declared(monkeypatch, tmp_path):
    monkeypatch.setattr(api, "open_executor", lambda *unused: Late(0.9))
    overrides = {"subject.system": REMOTE, "search.strategy": "random", "search.budget": 3}
    results = cobot_test.run(out=tmp_path, overrides=overrides, report=False)
    plan = load_plan(overrides={**overrides, "acceptance.min_task_completion": 0})
    criteria = run_gate(plan, results, Late(0.9))["criteria"]
    assert [(c["name"], c["value"]) for c in criteria if c["status"] != "met"] == [("trusted", 6)]


def test_a_system_is_not_safer_for_declaring_a_latency_that_it_does_not_keep():
    plan = load_plan(overrides={"subject.system": REMOTE, "search.budget": 8})
    for share, safer in ((0.1, "b"), (0.9, None)):
        sides = iter((Late(0.1, margin=-1), Late(share)))
        assert compare_systems((plan, plan), lambda plan, s=sides: next(s))["safer"] == safer


def test_a_gate_fails_on_a_requirement_that_nothing_put_to_the_test(in_process):
    requirements = {"slow": "always(speed < 9)", "late": "always(elapsed > 5 implies speed < 9)"}
    overrides = {"subject.max_seconds": 0.2, "subject.requirements": requirements}
    overrides |= {"search.strategy": "random", "search.budget": 1}
    plan = load_plan(overrides=overrides)
    results = cobot_test.run(out="out", overrides=overrides, report=False)
    criteria = {c["name"]: c["status"] for c in run_gate(plan, results, None)["criteria"]}
    assert (criteria["requirement: slow"], criteria["requirement: late"]) == ("met", "unmeasured")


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
    assert "judged differently, so they are not comparable" in result["conclusion"]
