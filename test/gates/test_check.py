import json
import shutil
import textwrap
from contextlib import closing

import pytest
from junitparser import Error, Failure, JUnitXml

import cobot_test
from cobot_test import InputError, Outcome, Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.gates.export import export_suite
from cobot_test.gates.neighbours import neighbours
from cobot_test.gates.suite_file import load_suite
from cobot_test.store.database import Store
from cobot_test.workflows.causes_and_films import add_causes_and_films

pytest_plugins = ["pytester"]

SYSTEMS = """
    import time
    from cobot_test import Outcome

    def evaluate(scenario):
        return -1 if scenario["speed"] > 0.5 and scenario["wait"] == 10 else 1

    def fixed(scenario):
        return 1

    def hangs(scenario):
        time.sleep(60 * (scenario["wait"] == 10))
        return 1
"""
FEATURES = (
    "speed: {min: 0, max: 1}\nwait: {min: 8, max: 12, type: int, unit: s}\nidle: {min: 0, max: 1}"
)


@pytest.fixture
def found(function_campaign, tmp_path, in_process):
    """A result folder with failures at a wait of 10 s, and their cause."""
    path = function_campaign(SYSTEMS, FEATURES)
    results = cobot_test.run(path, tmp_path / "out", strategy="random", budget=30, report=False)
    assert results.failures
    return results


def check_with(results, call, **overrides):
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return cobot_test.check(results.folder, overrides={"subject.call": call, **overrides})


def test_it_fails_until_the_system_is_fixed(found):
    before = cobot_test.check(found.folder)
    assert not before["passed"]
    assert [case["name"] for case in before["cases"]] == [f"test-{r.id}" for r in found.failures]
    assert before["changed"] == []
    after = check_with(found, "subject:fixed")
    assert after["passed"]
    assert after["runs"] == 9 * len(found.failures)
    assert after["changed"] == ["subject.call from subject:evaluate to subject:fixed"]
    assert json.loads((found.folder / "check.json").read_text()) == after


def test_a_failure_that_only_moved_in_time_is_not_fixed(found):
    def moved(scenario):
        return -1 if scenario["wait"] == 11 else 1

    assert check_with(found, moved, check__neighbours=0)["passed"]
    [case, *_] = check_with(found, moved)["cases"]
    assert [run["variant"] for run in case["runs"] if run["status"] == "fail"] == ["wait +1"]


def test_a_system_that_does_nothing_has_fixed_nothing(found):
    def standing(scenario):
        return Outcome("pass", 2, vacuous=True)

    def early(scenario):
        return Outcome("pass", 2, {"task_done": True}, vacuous=True)

    idle = check_with(found, standing)
    assert (idle["passed"], idle["counts"]["idle"]) == (False, len(found.failures))
    assert check_with(found, standing, check__allow_idle=True)["passed"]
    assert check_with(found, early)["passed"]


def test_ruling_a_failure_out_does_not_fix_it(found):
    result = check_with(found, "subject:fixed", constraints=["wait != 10"])
    assert (result["passed"], result["counts"]["error"]) == (False, len(found.failures))
    narrowed = check_with(found, "subject:evaluate", features__speed__max=0.4)
    assert narrowed["counts"]["fail"] == len(found.failures)


def test_noise_is_met_again(campaign, in_process, tmp_path):
    def noisy(scenario, seed):
        return seed % 4 - 0.5

    results = cobot_test.run(campaign(noisy), tmp_path / "out", report=False)
    result = check_with(results, noisy, check__neighbours=0)
    assert result["runs"] == result["counts"]["fail"] == len(results.failures) > 0


def test_a_system_that_has_learnt_the_saved_values_is_not_fixed(campaign, in_process):
    def brake(scenario):
        return 0.8 - scenario["speed"]

    results = cobot_test.run(campaign(brake), "out", report=False)
    speeds = [row.scenario.features["speed"] for row in results.failures]
    for tolerance in (0, 0.002):

        def learnt(scenario, tolerance=tolerance):
            known = any(abs(scenario["speed"] - speed) <= tolerance for speed in speeds)
            return 1 if known else brake(scenario)

        assert check_with(results, learnt, check__neighbours=0)["counts"]["pass"] == len(speeds)
        assert check_with(results, learnt)["counts"]["fail"] == len(speeds)


def test_a_saved_error_is_run_again(campaign, in_process, tmp_path):
    def breaks(scenario):
        return 1 / (scenario["speed"] < 0.8)

    results = cobot_test.run(campaign(breaks), tmp_path / "out", report=False)
    assert not results.failures
    assert (
        check_with(results, breaks)["counts"]["error"] == results.summary["verdicts"]["error"] > 0
    )
    assert check_with(results, lambda scenario: 1)["passed"]


def test_payloads_reach_the_system_from_a_folder_and_from_a_suite(
    function_campaign, in_process, tmp_path
):
    path = function_campaign("def evaluate(scenario, payload): return 1 - len(payload['road'])")
    payload = {"road": [[0, 1e-7], [0.1, 2]], "word": "no", "number": "1e3"}
    listed = [{"x": 0.5, "payload": payload}, {"x": 0.5, "payload": {"road": []}}]
    overrides = {"search.strategy": "list", "search.settings.list.scenarios": listed}
    results = cobot_test.run(path, tmp_path / "out", overrides=overrides, report=False)
    export_suite(results.folder, tmp_path / "a.suite.yaml", None, {})
    assert load_suite(tmp_path / "a.suite.yaml").cases[0].scenario == results.failures[0].scenario
    for source in (results.folder, tmp_path / "a.suite.yaml"):
        [case] = cobot_test.check(source)["cases"]
        assert [run["status"] for run in case["runs"]] == ["fail"] * 9


def test_neighbours_keep_to_times_ranges_and_constraints(campaign):
    def near(wait, **sections):
        plan = load_plan(campaign(min, **sections))
        found = neighbours(plan.campaign, Scenario({"speed": 0.5, "wait": wait}), 0)
        assert all(0 <= moved.features["wait"] <= 20 for moved in found.values())
        return list(found)[:4]

    assert near(10) == ["wait -1", "wait +1", "wait -2", "wait +2"]
    assert near(0, constraints=["wait != 2"])[:3] == ["wait +1", "wait +3", "wait +4"]
    assert near(0, check={"steps": {"speed": 0.4}}) == ["speed -0.4", "speed +0.4"]


def test_junit_shows_a_timed_out_scenario_as_an_error(found, cli, tmp_path):
    suite = tmp_path / "one.suite.yaml"
    suite.write_text(
        "suite: 1\ncampaign: campaign.yaml\ncases: [{name: slow, features: {wait: 10}}]"
    )
    flags = ["--set", "subject.call=subject:hangs", "--set", "subject.timeout=1", "--workers", 1]
    cli("check", suite, *flags, "--neighbours", 0, "--junit", "junit.xml", status=1)
    document = JUnitXml.fromfile(str(tmp_path / "junit.xml"))
    [[case]] = document
    assert (document.tests, document.errors, document.failures) == (1, 1, 0)
    assert isinstance(case.result[0], Error)
    assert "timed out after 1 s" in case.result[0].message


def test_junit_holds_any_text_and_never_an_earlier_pass(found, tmp_path):
    def odd(scenario):
        return Outcome("fail", -1, mechanism="<a>\x00\x1b]]>&")

    junit = tmp_path / "junit.xml"
    cobot_test.check(found.folder, overrides={"subject.call": odd}, junit=junit)
    [cases] = JUnitXml.fromfile(str(junit))
    assert cases.tests == cases.failures == 9 * len(found.failures)
    [result] = next(iter(cases)).result
    assert isinstance(result, Failure)
    assert result.message.endswith(r"<a>\x00\x1b]]>&")
    with pytest.raises(InputError, match="unknown key"):
        cobot_test.check(found.folder, overrides={"subject.typo": 1}, junit=junit)
    assert JUnitXml.fromfile(str(junit)).errors == 1
    for other in (found.folder / "campaign.db", found.folder):
        with pytest.raises(InputError, match="no JUnit file"):
            cobot_test.check(found.folder, junit=other)


def test_a_suite_holds_each_cause_moves_with_its_code_and_grows(
    found, in_process, tmp_path, monkeypatch
):
    plan = found.plan()
    with closing(Store(found.folder, write=True)) as store:
        [cause] = add_causes_and_films(store, plan, in_process("", plan)).summary["causes"]
    suite = tmp_path / "project" / "test" / "stop.suite.yaml"
    export_suite(found.folder, suite, None, {})
    assert str(tmp_path) not in suite.read_text()
    [shrunk, worst] = load_suite(suite).cases
    assert shrunk.scenario.features == {"speed": 0.5, "wait": 10, "idle": 0.5, **cause["minimal"]}
    assert "wait" in worst.depends_on
    assert worst.scenario in {row.scenario for row in found.failures}

    suite.write_text(suite.read_text().replace("cases:", "# mine\ncases:"))
    assert export_suite(found.folder, suite, None, {})["added"] == 0
    other = cobot_test.run("campaign.yaml", "other", strategy="sobol", budget=30, report=False)
    added = export_suite(other.folder, suite, None, {})["added"]
    assert (len(load_suite(suite).cases), added) == (2 + added, min(3, len(other.failures)))
    assert "# mine" in suite.read_text()

    copy = tmp_path / "elsewhere" / "copy"
    shutil.copytree(tmp_path / "project", copy / "project")
    (copy / "subject.py").write_text("def evaluate(scenario): return 1")
    monkeypatch.chdir(copy.parent)
    assert not cobot_test.check(suite)["passed"]
    assert cobot_test.check(copy / suite.relative_to(tmp_path))["passed"]


def test_pytest_runs_a_suite_that_follows_its_campaign(found, pytester, tmp_path):
    suite = pytester.path / "stop.suite.yaml"
    cases = export_suite(found.folder, suite, str(tmp_path / "campaign.yaml"), {})["cases"]
    run = pytester.inline_run(suite, "-p", "cobot_test.pytest_plugin")
    run.assertoutcome(failed=cases)
    assert "as saved: fail, margin -1" in run.getfailures()[0].longreprtext
    fixed = ["--cobot-set", "subject.call=subject:fixed"]
    pytester.inline_run(suite, "-p", "cobot_test.pytest_plugin", *fixed).assertoutcome(passed=cases)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("features: {}", "is no suite"),
        ("suite: 2\ncampaign: campaign.yaml\ncases: [{name: a}]", ":1: suite: .*Upgrade"),
        ("suite: 1\ncampaign: campaign.yaml\ncases: []", ":3: cases: there are none"),
        ("suite: 1\ncampaign: gone.yaml\ncases: [{name: a}]", ":2: campaign: there is no file"),
        ("suite: 1\ncampaign:\n  subject: 3\n  features: 4\ncases: [{name: a}]", ":4: features"),
        ("suite: 1\ncampaign: campaign.yaml\ncases:\n- name: a\n- name: a", ":5: .*is taken"),
        (
            "suite: 1\ncampaign: campaign.yaml\ncases:\n- {name: a, features: {sped: 1}}",
            ":4: cases.0: .*Did you mean 'speed'",
        ),
        (
            "suite: 1\ncampaign: campaign.yaml\ncases:\n- {name: a, features: {wait: 9.5}}",
            ":4: cases.0: wait is 9.5",
        ),
    ],
)
def test_a_bad_suite_is_refused_at_its_line(function_campaign, tmp_path, text, message):
    function_campaign(SYSTEMS, FEATURES)
    (tmp_path / "bad.suite.yaml").write_text(textwrap.dedent(text))
    with pytest.raises(InputError, match=message):
        load_suite(tmp_path / "bad.suite.yaml")


def test_a_bad_override_leaves_no_earlier_pass(cli, tmp_path):
    (tmp_path / "check.xml").write_text("<testsuites/>")
    cli("check", "out", "--junit", "check.xml", "--set", "nonsense", status=2)
    assert JUnitXml.fromfile(str(tmp_path / "check.xml")).errors == 1


def test_a_failure_that_only_a_relation_met_is_checked(campaign, in_process, tmp_path):
    (tmp_path / "full.py").write_text("def evaluate(s): return -1 if s['speed'] == 1 else 1")
    relations = {"speed does not matter": {"change": {"speed": 1}}}
    results = cobot_test.run(campaign("full:evaluate", 5, relations=relations), "out", report=False)
    assert not results.failures
    assert cobot_test.check("out")["counts"]["fail"] == 5  # each with its own test's seed
    assert export_suite(results.folder, tmp_path / "a.suite.yaml", None, {})["added"] == 3
