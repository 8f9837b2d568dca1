"""Passes that would rest on one draw of chance, on old code, or on a misread value."""

import random
import sqlite3
from contextlib import closing

import pytest

import cobot_test
from cobot_test import InputError, Outcome
from cobot_test.campaign.lone_values import undrawn_warnings
from cobot_test.campaign.plan import load_plan
from cobot_test.core.scenario import Scenario
from cobot_test.execution.pool import ProcessPool
from cobot_test.workflows.acceptance import gate
from cobot_test.workflows.replay import replay

QUICK = {"strategy": "random", "workers": 1, "report": False}


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "campaign.db")) as db:
        db.executescript(statement)


def test_repeats_of_a_subject_of_chance_have_seeds_of_their_own(tmp_path):
    subject = {"kind": "function", "call": lambda s: random.random() - 0.2, "deterministic": False}
    campaign = {"features": {"coat": {"choices": ["blue", "dark"]}}, "subject": subject}
    cobot_test.run(campaign, tmp_path, budget=150, **QUICK)
    results = cobot_test.run(campaign, tmp_path, budget=400, **QUICK)
    assert results.table.margin.is_unique
    assert 56 <= (results.table.verdict == "fail").sum() <= 104  # 80, give or take 3 deviations
    failed = (results.table.verdict == "fail").sum()
    assert results.summary["warnings"][0].startswith(f"{failed} of 400 runs failed")
    plan = load_plan(campaign, {"acceptance.max_failures": 5})
    assert not gate(plan, results, executor=None)["passed"]
    rows = cobot_test.load(tmp_path).rows
    assert all(row.outcome.margin == random.Random(row.seed(0)).random() - 0.2 for row in rows)
    assert rows[0].seed(0) == rows[0].scenario.seed(0)
    with closing(ProcessPool(load_plan(campaign), 1)) as pool:
        assert replay(pool, rows[-1], 0).matches
    sql(tmp_path, "DROP TABLE repeats")  # as in the first release, whose repeats shared a seed
    assert cobot_test.load(tmp_path).rows[-1].seed(0) == rows[-1].scenario.seed(0)


@pytest.mark.parametrize(
    "margin",
    [
        "importlib.import_module('bra' + 'kes').MARGIN",
        "runpy.run_path(HERE + '/brakes.py')['MARGIN']",
    ],
)
def test_code_that_no_import_statement_names_is_hashed_too(function_campaign, tmp_path, margin):
    campaign = function_campaign(
        f"import importlib, runpy\nHERE = {str(tmp_path)!r}\ndef evaluate(s): return {margin}"
    )
    (tmp_path / "brakes.py").write_text("MARGIN = +1")
    for _ in range(2):
        results = cobot_test.run(campaign, tmp_path / "out", budget=2, **QUICK)
    assert list(results.meta["imported"]) == ["brakes.py"]
    (tmp_path / "brakes.py").write_text("MARGIN = -1")
    with pytest.raises(InputError, match=r"before a change to: brakes\.py"):
        cobot_test.run(campaign, tmp_path / "out", budget=2, **QUICK)


def test_code_that_the_subject_writes_for_itself_is_no_input(function_campaign, tmp_path):
    campaign = function_campaign(
        """
        import pathlib, runpy
        def evaluate(s):
            script = pathlib.Path(__file__).with_name("generated.py")
            script.write_text(f"MARGIN = {s['x']}")
            return runpy.run_path(str(script))["MARGIN"]
        """
    )
    results = cobot_test.run(campaign, tmp_path / "out", budget=3, **QUICK)
    assert (len(results.rows), results.meta.get("imported")) == (3, None)


def test_a_flag_that_is_text_is_refused_also_in_a_stored_test(tmp_path):
    def run(flag):
        subject = {"kind": "function", "call": lambda s: Outcome("pass", 1, {"task_done": flag})}
        campaign = {"features": {"x": {"min": 0, "max": 1}}, "subject": subject}
        cobot_test.run(campaign, tmp_path, budget=2, **QUICK)

    with pytest.raises(InputError, match="'task_done' as the text 'false'"):
        run("false")
    run(False)
    sql(tmp_path, "UPDATE tests SET outcome = json_set(outcome, '$.measures.task_done', 'no')")
    with pytest.raises(InputError, match="'task_done' as the text 'no'"):
        run(False)
    with pytest.raises(ValueError, match="'vacuous' is the text"):
        Outcome.from_margin(1, vacuous="false")


def with_constraint(constraint):
    real = {"min": 0, "max": 2}
    features = {"delay": real, "lag": real, "n": {**real, "type": "int"}}
    subject = {"kind": "function", "call": lambda s: 1}
    return {"features": features, "constraints": [constraint], "subject": subject}


@pytest.mark.parametrize(
    ("constraint", "values"),
    [
        ("delay == 0 or delay >= 1", ["delay = 0"]),
        ("not 0 < delay < 1", ["delay = 0"]),
        ("delay * (delay - 1) >= 0", ["delay = 0"]),
        ("delay in [0.25, 0.5] or delay >= 1", ["delay = 0.25", "delay = 0.5"]),
        ("1000 * delay == 500 or delay >= 1", ["delay = 0.5"]),
        ("n > 0 or delay == 0", ["delay = 0"]),
        ("delay == lag or n > 0", ["delay = lag", "lag = delay"]),
        ("n == 0 or delay >= 1", []),
        ("delay != 0.5 and delay <= lag", []),
    ],
)
def test_a_value_that_is_allowed_only_on_its_own_is_named(constraint, values):
    warnings = undrawn_warnings(load_plan(with_constraint(constraint)).campaign, [])
    assert sorted(w.removeprefix("No test had ").partition(". The")[0] for w in warnings) == values


def test_the_summary_warns_of_such_a_value_unless_a_test_had_it(tmp_path):
    campaign = with_constraint("delay == 0 or delay >= 1")
    warnings = cobot_test.run(campaign, tmp_path, budget=4, **QUICK).summary["warnings"]
    assert any("No test had delay = 0." in warning for warning in warnings)
    tested = [Scenario({"delay": 0.0, "lag": 1.0, "n": 1})]
    assert not undrawn_warnings(load_plan(campaign).campaign, tested)
