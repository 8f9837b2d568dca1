"""A user's strategy, named as module:Class."""

from pathlib import Path

import pytest

import cobot_test
from cobot_test.campaign.plan import load_plan

EXAMPLE = Path(__file__).parents[2] / "examples/strategy/campaign.yaml"


def test_the_example_runs_and_finds_a_failure(tmp_path):
    rows = cobot_test.run(EXAMPLE, tmp_path, workers=1, report=False).rows
    assert len(rows) == 200
    assert any(row.outcome.verdict == "fail" for row in rows)


def test_it_gets_its_settings_from_the_file_and_from_overrides():
    strategy = load_plan(EXAMPLE, {"search.settings.climb:Climb.neighbours": 3}).new_strategy()
    assert strategy.step == 0.2
    assert len(strategy.propose()) == 3


@pytest.mark.parametrize(
    ("key", "value", "message"), [("stepp", 1, "unknown key.*step"), ("step", "far", "'far'")]
)
def test_its_settings_are_checked_against_its_signature(key, value, message):
    with pytest.raises(cobot_test.InputError, match=message):
        load_plan(EXAMPLE, {f"search.settings.climb:Climb.{key}": value}).new_strategy()
