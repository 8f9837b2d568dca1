"""The report's sections for the commands that follow a campaign."""

import re

import pytest

import cobot_test
from cobot_test import Outcome
from cobot_test.campaign.plan import load_plan
from cobot_test.report.sections import later_parts, refresh_report
from cobot_test.workflows import gates as gates_api

HOSTILE = "<script><!--/sections-->"


def hostile(scenario):
    return Outcome.from_margin(0.7 - scenario["speed"], mechanism=HOSTILE)


@pytest.fixture
def content(campaign):
    acceptance = {"max_failure_probability": 0.1, "min_coverage": {"2_way": 0.5}}
    return campaign(hostile, acceptance=acceptance, relations={HOSTILE: {"change": {"speed": 1}}})


@pytest.fixture
def results(content, in_process):
    """A folder whose page was written before any later command ran."""
    results = cobot_test.run(content, "out", report=False)
    page = "top" + "between".join(map(str, later_parts(None).values())) + "bottom"
    (results.folder / "report.html").write_text(page)
    plan, same = load_plan(content), {"subject.call": hostile}
    gates_api.gate(plan, results, in_process("", plan))
    cobot_test.check("out", overrides=same)
    cobot_test.ab("out", overrides=same, b_overrides={"subject.call": lambda scenario: 1})
    return results


def sections(page):
    return re.findall(r'<section id="later-(\w+)">', page)


def test_each_command_adds_its_section_and_users_text_stays_text(results):
    page = (results.folder / "report.html").read_text()
    assert sections(page) == ["coverage", "gate", "relations", "risk", "ab", "check"]
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "The gate failed" in page.partition("<!--/verdicts-->")[0]
    assert re.sub(r"<!--(\w+)-->.*?<!--/\1-->", " ", page, flags=re.DOTALL).split() == [
        "top",
        *["between"] * 2,
        "bottom",
    ]


def test_a_result_about_other_tests_or_criteria_is_not_shown(results, content):
    stricter = cobot_test.run(content, "out", overrides={"acceptance.sample": 9}, report=False)
    assert "gate" not in sections(later_parts(stricter)["sections"])
    longer = cobot_test.run(content, "out", budget=41, report=False)
    assert sections(later_parts(longer)["sections"]) == ["relations"]


@pytest.mark.parametrize("damage", ["[", "[]", '"passed"', '"cases"'])
def test_a_damaged_result_costs_only_its_own_section(results, damage):
    path = results.folder / "check.json"
    path.write_text(path.read_text().replace(damage, '"lost"') if '"' in damage else damage)
    refresh_report(results)
    page = (results.folder / "report.html").read_text()
    assert sections(page) == ["coverage", "gate", "relations", "risk", "ab"]
    assert "check.json is damaged" in page
