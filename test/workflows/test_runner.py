import csv
import json
import math

import pytest

import cobot_test
from cobot_test import CannotRunError, InputError, Outcome

FEATURES = {"x": {"min": 0, "max": 1}, "n": {"min": 1, "max": 3, "type": "int"}}


def run(call, out, features=FEATURES, subject=(), **options):
    campaign = {
        "features": features,
        "subject": {"kind": "function", "call": call, **dict(subject)},
    }
    options = {"strategy": "random", "budget": 20, "workers": 1, "report": False, **options}
    return cobot_test.run(campaign, out, **options)


def test_exactly_the_budget_is_recorded_whatever_the_population(tmp_path):
    population = {"search.settings.ga.population": 20}
    results = run(lambda s: s["x"] - 0.2, tmp_path, strategy="ga", budget=50, overrides=population)
    table = cobot_test.load(tmp_path).table
    assert table.id.tolist() == list(range(50))
    assert list(table.columns[:5]) == ["id", "x", "n", "verdict", "margin"]
    assert (table.margin == table.x - 0.2).all()
    assert ((table.verdict == "fail") == (table.x < 0.2)).all()
    assert json.loads((tmp_path / "summary.json").read_text()) == results.summary


def test_a_larger_budget_extends_and_a_smaller_one_loses_nothing(tmp_path):
    def margin(scenario):
        return scenario["x"]

    whole = run(margin, tmp_path / "whole", strategy="es", budget=70).table
    run(margin, tmp_path / "parts", strategy="es", budget=30)
    assert run(margin, tmp_path / "parts", strategy="es", budget=70).table.equals(whole)
    assert run(margin, tmp_path / "parts", strategy="es", budget=10).table.equals(whole)


@pytest.mark.parametrize(("deterministic", "calls"), [(True, 3), (False, 20)])
def test_a_repeat_uses_budget_and_runs_only_if_it_could_differ(tmp_path, deterministic, calls):
    def margin(scenario):
        with (tmp_path / "calls").open("a") as file:
            file.write("x")
        return scenario["n"] - 2

    subject = {"deterministic": deterministic}
    results = run(margin, tmp_path / "out", {"n": FEATURES["n"]}, subject, workers=2)
    assert len((tmp_path / "calls").read_text()) == calls
    assert (results.summary["unique"], results.summary["verdicts"]["fail"]) == (3, 1)
    repeats = results.table.dropna(subset="duplicate_of")
    assert results.table.n[repeats.duplicate_of].tolist() == repeats.n.tolist()
    assert len(repeats) == 17


def test_whatever_a_scenario_does_it_becomes_an_error_row_and_the_campaign_goes_on(tmp_path):
    def margin(scenario):
        import os
        import sys
        import time

        return {
            "fine": lambda: 1.0,
            "raise": lambda: 1 / 0,
            "exit": lambda: sys.exit(0),
            "hang": lambda: time.sleep(600),
            "kill": lambda: os.kill(os.getpid(), 9),
            "nan": lambda: math.nan,
            "none": lambda: None,
            "flag": lambda: False,
        }[scenario["how"]]()

    expected = {
        "raise": "ZeroDivisionError",
        "exit": "SystemExit",
        "hang": "timed out after 2 s",
        "kill": "killed by signal 9",
        "nan": "returned nan",
        "none": "returned None",
        "flag": "returned a bool",
    }
    features = {"how": {"choices": ["fine", *expected]}}
    results = run(margin, tmp_path, features, {"timeout": 2}, budget=60, workers=2)
    rows = results.table.drop_duplicates("how").set_index("how")
    assert rows.verdict.to_dict() == {"fine": "pass", **dict.fromkeys(expected, "error")}
    assert all(reason in rows.reason[how] for how, reason in expected.items())
    assert rows.margin.drop("fine").isna().all()
    assert rows.index[rows.wall_clock].tolist() == ["hang"]
    assert "7 of 8 scenarios ended in an error" in results.summary["warnings"][0]


def test_if_nothing_can_run_it_stops_early_and_starts_afresh_once_mended(tmp_path):
    with pytest.raises(CannotRunError, match="KeyError: 'y'"):
        run(lambda s: s["y"], tmp_path, budget=400)
    assert len(cobot_test.load(tmp_path).table) < 10
    assert set(run(lambda s: s["x"], tmp_path).table.verdict) == {"pass"}


def test_a_system_that_goes_down_stops_the_run_and_does_not_use_up_its_budget(tmp_path):
    calls = iter(range(5))
    with pytest.raises(CannotRunError, match=r"last 2\d scenarios.*StopIteration.*--retry-errors"):
        run(lambda s: next(calls), tmp_path, budget=400)
    verdicts = cobot_test.load(tmp_path).summary["verdicts"]
    assert verdicts["pass"] == 5
    assert 20 <= verdicts["error"] <= 21


def test_a_search_that_starts_in_a_broken_region_is_not_given_up(tmp_path):
    options = {
        "strategy": "sa",
        "budget": 40,
        "overrides": {"search.settings.sa.mutation_index": 500},
    }
    table = run(lambda s: 1 / (s["x"] < 0.3), tmp_path, **options).table
    assert set(table.verdict[:10]) == {"error"}
    assert len(table) == 40


def test_retried_errors_get_verdicts_and_the_campaign_still_extends(tmp_path):
    def margin(scenario):
        return scenario["x"] / (scenario["n"] != 2 or (tmp_path / "mended").exists())

    before = run(margin, tmp_path / "out", strategy="es", budget=50).table
    assert "error" in set(before.verdict)
    (tmp_path / "mended").touch()
    run(margin, tmp_path / "out", strategy="es", budget=50, retry_errors=True)
    after = run(margin, tmp_path / "out", strategy="es", budget=80).table
    assert set(after.verdict) == {"pass"}
    assert after.x[:50].equals(before.x)


def test_a_time_limit_ends_the_run_with_no_gap_and_says_so(tmp_path):
    def margin(scenario):
        import time

        time.sleep(0.05)
        return 1.0

    results = run(margin, tmp_path, budget=100_000, workers=2, overrides={"search.time_limit": 1})
    assert results.table.id.tolist() == list(range(len(results.table)))
    assert "the time limit was reached" in results.summary["warnings"][0]


def test_a_search_can_minimise_a_measure(tmp_path):
    def outcome(scenario):
        return Outcome.from_margin(1 - scenario["x"], measures={"fitness": scenario["x"]})

    options = {"strategy": "es", "budget": 200}
    on_fitness = run(outcome, tmp_path / "a", overrides={"search.objective": "fitness"}, **options)
    on_margin = run(outcome, tmp_path / "b", **options)
    assert on_fitness.table.x[-20:].median() < 0.2 < 0.8 < on_margin.table.x[-20:].median()
    with pytest.raises(InputError, match="Did you mean 'fitness'"):
        run(outcome, tmp_path / "c", overrides={"search.objective": "fitnes"})


def test_a_failure_that_lacks_the_objective_is_recorded(tmp_path):
    def outcome(scenario):
        return -1 if scenario["x"] < 0.2 else Outcome.from_margin(1, measures={"time": 3})

    table = run(outcome, tmp_path, overrides={"search.objective": "time"}).table
    assert len(table) == 20
    assert 0 < (table.verdict == "fail").sum() == (table.x < 0.2).sum()


def test_the_worst_failure_may_be_a_repeat(tmp_path):
    margins = iter([-1, -3, -2])
    features, subject = {"c": {"choices": ["a"]}}, {"deterministic": False}
    worst = run(lambda s: next(margins), tmp_path, features, subject, budget=3).summary["worst"]
    assert (worst["id"], worst["margin"]) == (1, -3)


def test_global_random_numbers_do_not_depend_on_the_worker(tmp_path):
    def margin(scenario):
        import random

        return random.random()

    one, two = (run(margin, tmp_path / str(n), workers=n).table for n in (1, 2))
    assert one.equals(two)
    assert one.margin.is_unique


def test_a_different_campaign_or_changed_code_is_refused(function_campaign, tmp_path):
    (tmp_path / "limits.py").write_text("LIMIT = 0.5")
    path = function_campaign("from limits import LIMIT\ndef evaluate(s): return s['x'] - LIMIT")
    options = {"strategy": "random", "budget": 5, "workers": 1, "report": False}
    before = cobot_test.run(path, tmp_path / "out", **options).table
    with pytest.raises(InputError, match=r"search\.seed is 0 there and 1 here"):
        cobot_test.run(path, tmp_path / "out", seed=1, **options)
    (tmp_path / "limits.py").write_text("LIMIT = 0.25")
    with pytest.raises(InputError, match="change to: module limits"):
        cobot_test.run(path, tmp_path / "out", **options)
    assert cobot_test.load(tmp_path / "out").table.equals(before)


@pytest.mark.parametrize("name", ["results.csv", "campaign.db"])
def test_someone_else_s_files_are_left_alone(tmp_path, name):
    (tmp_path / name).write_text("precious " * 100)
    with pytest.raises(InputError, match=name):
        run(lambda s: 1.0, tmp_path)
    assert (tmp_path / name).read_text() == "precious " * 100


def test_text_cannot_act_as_a_formula_in_the_csv(tmp_path):
    run(lambda s: -1.0, tmp_path, {"=cmd": {"choices": ["@SUM(A1)"]}}, budget=1)
    with (tmp_path / "results.csv").open(newline="") as file:
        header, row = csv.reader(file)
    assert (header[1], row[1], row[3]) == ("'=cmd", "'@SUM(A1)", "-1.0")
