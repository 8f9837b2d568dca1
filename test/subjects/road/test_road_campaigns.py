import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import cobot_test
from cobot_test.analysis.runs import load_runs
from cobot_test.analysis.score import score_runs
from cobot_test.campaign.plan import load_plan
from cobot_test.cli.app import app
from cobot_test.core.errors import InputError
from cobot_test.execution.executor import execute
from cobot_test.subjects.road.competition.records import Record
from cobot_test.workflows.run import run_plan

pytestmark = pytest.mark.long

EXAMPLES = Path(__file__).parents[3] / "examples/lane_keeping"
LABELLED = Path(__file__).with_name("labelled_roads.json")
WET = {"subject.driver": "map", "subject.grip": 0.6, "search.strategy": "random"}


class Here:
    """Runs jobs in this process, which spares a worker's start."""

    def __init__(self, plan):
        self.subject = plan.campaign.subject.build(plan.user_files)

    def run(self, jobs):
        return (execute(self.subject, job) for job in jobs)


def run(out, campaign, budget, overrides=None, report=False):
    plan = load_plan(campaign, {**(overrides or {}), "search.budget": budget})
    return run_plan(plan, out, Here(plan), report=report)


def roads(*arguments):
    result = CliRunner().invoke(
        app, ["roads", *map(str, arguments), "--json"], catch_exceptions=False
    )
    return json.loads(result.stdout)


def outcomes(results):
    return [(row.outcome.verdict, row.outcome.margin) for row in results.rows]


def with_generator(tmp_path, body, budget=5, **settings):
    (tmp_path / "mine.py").write_text(
        "import os, time\nfrom code_pipeline.tests_generation import RoadTestFactory as F\n"
        "class G:\n def __init__(self, executor, map_size): self.e = executor\n"
        " def go(self, *points): return self.e.execute_test(F.create_road_test(list(points)))\n"
        f" def start(self):\n{body}\n"
    )
    campaign = tmp_path / "campaign.yaml"
    campaign.write_text((EXAMPLES / "competition.yaml").read_text())
    overrides = {"search.settings.competition": {"call": "mine:G", **settings}}
    return run(tmp_path / "out", campaign, budget, overrides)


@pytest.fixture(scope="module")
def wet(tmp_path_factory):
    return run(tmp_path_factory.mktemp("wet"), "lane_keeping", 24, WET)


def test_a_campaign_gets_causes_pictures_and_a_replay(tmp_path, cli):
    results = run(tmp_path / "out", "lane_keeping", 12, {**WET, "causes.budget": 12}, report=True)
    cause = results.summary["causes"][0]
    assert cause["mechanism"].startswith("skidded")
    assert (cause["part"], cause["change"]) == ("stop logic", "slowing down for the bend")
    page = (results.folder / "report.html").read_text()
    assert re.search(r'<img alt="Test \d+" src="data:image/png', page)
    assert f'<img alt="The drive, in test {cause["example"]}"' in page
    replayed = cli("replay", "out", cause["example"], "--gif", "drive.gif", "--json")
    assert json.loads(replayed.stdout)["matches"]
    with Image.open(tmp_path / "drive.gif") as film:
        assert film.n_frames > 10


def test_the_preflight_warns_of_a_driver_that_fails_a_gentle_road(tmp_path, wet):
    dark = run(tmp_path, "lane_keeping", 1, {"subject.light": 0, "search.strategy": "random"})
    assert "gentle road" in dark.summary["warnings"][0]
    assert not wet.summary["warnings"]


def test_a_driver_and_a_simulator_of_ones_own_plug_in(tmp_path):
    results = run(tmp_path, EXAMPLES / "own_parts.yaml", 10, {"search.strategy": "sobol"})
    assert set(results.table["verdict"]) == {"pass", "fail"}
    assert not results.summary["warnings"]
    assert "module own_parts" in results.summary["hashes"]


def test_exported_tests_run_again_to_the_same_outcomes(tmp_path, wet):
    assert roads("export", wet.folder, "--out", tmp_path / "tests")["tests"] == 24
    failure = wet.failures[0]
    test = json.loads((tmp_path / f"tests/test.{failure.id + 1:04}.json").read_text())
    assert (test["is_valid"], test["validation_message"], test["test_outcome"]) == (
        True,
        "",
        "FAIL",
    )
    assert test["description"].startswith("Car drove out of the lane ")
    *before, last = (Record(*record) for record in test["execution_data"])
    assert last.is_oob
    assert max(r.oob_percentage for r in before) <= 0.85 < last.oob_percentage
    assert test["interpolated_points"][0] == test["road_points"][0]
    with pytest.raises(InputError, match="holds test files already"):
        roads("export", wet.folder, "--out", tmp_path / "tests")

    roads("import", tmp_path / "tests", "--out", tmp_path / "list.json")
    listed = {"search.strategy": "list", "search.settings.list.file": str(tmp_path / "list.json")}
    again = run(
        tmp_path / "again", "lane_keeping", 24, {**WET, **listed, "causes.budget": 15}, True
    )
    assert outcomes(again) == outcomes(wet)
    cause = again.summary["causes"][0]
    worst = again.row(again.summary["worst"]["id"]).scenario.payload
    assert len(cause["payload"]["road_points"]) < len(worst["road_points"])


def test_a_folder_of_roads_is_read_whatever_its_files_are_called(tmp_path):
    road = '{"road_points": [[20, 20], [60, 30], [100, 60]]}'
    for name in ("0-test.json", "1-test.JSON", "test.0001.json"):
        (tmp_path / name).write_text(road)
    (tmp_path / "settings.json").write_text('{"map_size": 200}')
    said = " ".join(CliRunner().invoke(app, ["roads", "validate", str(tmp_path)]).output.split())
    assert "Valid: 3 of 3" in said
    assert "left out: settings.json" in said


def test_the_features_of_a_road_of_points_describe_its_bend(tmp_path):
    """Two straights of 40 m, joined by a left half circle whose radius is 25 m."""
    angles = np.linspace(0, np.pi, 13)
    bend = np.column_stack([100 + 25 * np.sin(angles), 75 - 25 * np.cos(angles)]).tolist()
    points = [*([x, 50] for x in range(60, 100, 8)), *bend, *([x, 100] for x in range(92, 59, -8))]
    listed = {"search.settings.list.scenarios": [{"payload": {"road_points": points}}]}
    [row] = run(tmp_path, "lane_keeping", 1, {**WET, "search.strategy": "list", **listed}).rows
    features = row.scenario.features
    curves = [features[f"curve_{n}"] for n in (1, 3, 4, 6)]
    assert curves == pytest.approx([0, 1 / 25, 1 / 25, 0], abs=0.008)
    assert features["length_1"] == pytest.approx((80 + 25 * np.pi) / 6, abs=0.5)


def test_a_folder_is_scored_without_its_code(wet):
    scores = score_runs(load_runs([wet.folder]), "pca")
    assert list(scores.features)[:2] == ["direction_coverage", "max_curvature"]
    [row] = scores.runs.to_dict("records")
    assert (row["tests"], row["failures"], row["ccov"]) == (24, len(wet.failures), 1)


def test_validate_takes_a_list_or_one_road(tmp_path):
    labelled = json.loads(LABELLED.read_text())
    assert roads("validate", LABELLED) == [{k: r[k] for k in ("valid", "reason")} for r in labelled]
    for text in ('\ufeff{"Road_Points": [[300, 300], [400, 300]]}', "[[300, 300], [400, 300]]"):
        (tmp_path / "one.json").write_text(text)
        assert roads("validate", tmp_path / "one.json") == [
            {"valid": False, "reason": "outside_map"}
        ]
    assert roads("validate", tmp_path / "one.json", "--map-size", 500)[0]["valid"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"road_points": []}, {"road_points": [[1, NaN]]}]', r"road 2: point 1 is \[1, nan\]"),
        ('{"points": []}', "there is no list of points"),
        ('{"road_points": [[1, 2, 3]]}', r"Write it as \[x, y\]"),
        ('{"road_points": [[1, 2]', "not valid JSON"),
    ],
)
def test_validate_names_what_is_no_road(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=message):
        roads("validate", tmp_path / "bad.json")


def test_a_competition_generator_resumes_as_if_it_had_run_through(tmp_path):
    campaign = EXAMPLES / "competition.yaml"
    first = run(tmp_path, campaign, 4)
    longer = run(tmp_path, campaign, 12)  # refused, if it proposed anything else this time
    assert longer.rows[:4] == first.rows
    assert len({row.scenario for row in longer.rows if row.outcome.verdict.judged}) == 12


def test_a_generator_hears_each_outcome_until_its_time_is_up(tmp_path):
    body = """
        assert self.go((9, 9), (9, 20)) == ("INVALID", "The road is not long enough.", [])
        outcome, description, data = self.go((50, 50), (150, 50))
        assert (outcome, data[3].pos[1], data[3].oob_distance) == ("PASS", 48, 2)
        assert self.e.get_remaining_time() == {"time-budget": 11 - data[-1].timer}
        while True:
            self.go((50, 60), (150, 60))"""
    results = with_generator(tmp_path, body, time_budget=12)
    assert list(results.table["verdict"]) == ["invalid", "pass", "pass"]


@pytest.mark.parametrize(
    ("ending", "message"), [("1 / 0", r"ZeroDivisionError.*mine\.py"), ("os._exit(7)", "status 7")]
)
def test_a_generator_that_breaks_is_named_and_its_tests_are_kept(tmp_path, ending, message):
    with pytest.raises(InputError, match=message):
        with_generator(tmp_path, f"  self.go((50, 50), (150, 50)); {ending}")
    assert len(cobot_test.load(tmp_path / "out").rows) == 1


def test_a_generator_that_hangs_is_ended(tmp_path):
    with pytest.raises(InputError, match=r"gave no road in 0\.1 s"):
        with_generator(tmp_path, "  time.sleep(600)", timeout=0.1)
