"""The report's sections for the commands that follow a campaign."""

import re

import pytest

import cobot_test
from cobot_test import Outcome
from cobot_test.campaign.plan import load_plan
from cobot_test.workflows.acceptance import gate as run_gate
from cobot_test.workflows.report import refresh_report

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
    cobot_test.analyze("out", budget=0, paper=True)
    plan, same = load_plan(content), {"subject.call": hostile}
    run_gate(plan, results, in_process("", plan))
    cobot_test.check("out", overrides=same)
    cobot_test.ab("out", overrides=same, b_overrides={"subject.call": lambda scenario: 1})
    return results


def sections(page):
    return re.findall(r'<section id="later-(\w+)">', page)


def test_each_command_adds_its_section_and_users_text_stays_text(results):
    page = (results.folder / "report.html").read_text()
    assert sections(page) == ["coverage", "gate", "relations", "risk", "ab", "check"]
    body = page.partition("<main>")[2].partition("</main>")[0]
    assert "<script>" not in body
    assert "&lt;script&gt;" in body
    assert "The gate failed" in body.partition("</header>")[0]
    assert "unscaled features, as published" in body  # as the last analysis asked


def redrawn(results):
    (results.folder / "report.html").touch()
    refresh_report(results)
    return (results.folder / "report.html").read_text()


def test_a_result_about_other_tests_or_criteria_is_not_shown(results, content):
    stricter = cobot_test.run(content, "out", overrides={"acceptance.sample": 9}, report=False)
    assert "gate" not in sections(redrawn(stricter))
    longer = cobot_test.run(content, "out", budget=41, report=False)
    assert sections(redrawn(longer)) == ["relations"]


def test_a_damaged_result_costs_only_its_own_section(results):
    path = results.folder / "check.json"
    whole = path.read_text()
    for text in ("[", "[]", *(whole.replace(key, '"lost"') for key in ('"passed"', '"cases"'))):
        path.write_text(text)
        page = redrawn(results)
        assert sections(page) == ["coverage", "gate", "relations", "risk", "ab"]
        assert "check.json is damaged" in page
