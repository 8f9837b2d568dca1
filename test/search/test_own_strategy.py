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


def run_proposing(body, folder):
    (folder / "proposer.py").write_text(
        "from cobot_test import Scenario\n"
        "class Mine:\n"
        "    def __init__(self, space, rng): self.rng = rng\n"
        "    def observe(self, trials): pass\n"
        f"    def propose(self): {body}\n"
    )
    (folder / "c.yaml").write_text(
        "features: {n: {min: 1, max: 9, type: int}}\n"
        "subject: {kind: function, call: 'builtins:len'}\n"
        "search: {strategy: 'proposer:Mine', budget: 3}\n"
    )
    return cobot_test.run(folder / "c.yaml", folder / "out", workers=1, report=False)


def test_it_may_propose_numpy_s_numbers(tmp_path):
    results = run_proposing("yield Scenario({'n': self.rng.integers(4, 5)})", tmp_path)
    assert results.table.n.tolist() == [4, 4, 4]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "returned None"),
        ("return Scenario({'n': 1})", "returned a Scenario"),
        ("yield 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_proposal_that_is_no_batch_is_not_taken_for_the_end(tmp_path, body, message):
    with pytest.raises(cobot_test.InputError, match=f"'proposer:Mine' broke: .*{message}"):
        run_proposing(body, tmp_path)
