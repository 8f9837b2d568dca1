"""People who roam: the features that they imply, where they go, their story, and exposure."""

import math
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import shapely

import cobot_test
from cobot_test.analysis.exposure import exposure_of
from cobot_test.analysis.runs import load_runs
from cobot_test.campaign.plan import load_plan
from cobot_test.cli.output import exposure_lines
from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Outcome
from cobot_test.formats.yaml_file import read_yaml
from cobot_test.store.database import Store
from cobot_test.subjects.cell.assembly import people_of
from cobot_test.subjects.cell.starts import features_of, visit_to
from cobot_test.workflows.study import plan_study, run_study
from cobot_test.world.geometry import separation

SMALL = read_yaml(Path(__file__).with_name("small_cell.yaml")).data["subject"]
ENTRANCES = [[4, 0], [0, 4]]
CURTAIN = {"kind": "curtain", "start": [3.2, -1], "end": [3.2, 1], "rate": 10}
KEY = "people.visitor.roams."
QUICK = {"workers": 1, "report": False}


def plan_of(features=None, others=(), subject=(), person=(), **roams):
    visitor = {"body": "capsules", "roams": {"entrances": ENTRANCES, **roams}, **dict(person)}
    cell = SMALL | {"people": {**dict(others), "visitor": visitor}, "max_seconds": 40, "tick": 0.1}
    cell["sensors"] = {
        "floor": {"kind": "scanner", "position": [0.2, 0, 0.3], "beams": 9, "rate": 10}
    }
    return load_plan(
        {"subject": cell | dict(subject)} | ({"features": features} if features else {})
    )


def scenario_of(plan, **roams):
    return plan.campaign.nominal.replace({KEY + key: value for key, value in roams.items()})


def script_of(plan, scenario, name="visitor"):
    return people_of(plan.campaign.subject.at(scenario))[1][name]


def box(x, y, width, depth, height=2.2):
    return {"centre": [x, y, height / 2], "size": [width, depth, height]}


def behind_a_curtain():
    fences = {"left": box(3.2, 11, 0.05, 20), "right": box(3.2, -11, 0.05, 20)}
    guarded = {"sensors": {"gate": CURTAIN}, "fixtures": SMALL["fixtures"] | fences}
    return plan_of(subject=guarded, entrances=[[5, 0]])


@pytest.fixture(scope="module")
def plan():
    return plan_of()


def test_a_campaign_needs_no_features_and_keeps_within_the_speed_of_the_zone(plan):
    names = [name.removeprefix("people.visitor.") for name in plan.campaign.space]
    roams = ("bearing", "approach", "gap", "moment", "action", "stay", "entrance")
    assert set(names) == {"speed", *(f"roams.{key}" for key in roams)}
    assert plan.campaign.space["people.visitor.speed"].max == 1.6
    slow = plan_of(subject={"zone": {"human_speed": 0.9}})
    assert slow.campaign.space["people.visitor.speed"].max == 0.9
    cell = slow.campaign.subject.at(scenario_of(slow, bearing=180.0))
    assert max(action.speed or 0 for action in cell.people["visitor"].does) == 0.9


def test_what_the_campaign_sets_or_declares_is_not_implied():
    declared = {"robot.phase": {"min": 0, "max": 1}, KEY + "gap": {"min": 0.1, "max": 0.2}}
    plan = plan_of(declared, action="crouch", person={"speed": 1.2})
    space = plan.campaign.space
    assert space[KEY + "gap"].max == 0.2
    assert not {KEY + "action", KEY + "moment", "people.visitor.speed"} & set(space)
    cell = plan.campaign.subject.at(plan.campaign.nominal.replace({"robot.phase": 0.3}))
    assert cell.phase == pytest.approx(0.3)


def test_a_stored_campaign_has_the_same_features_and_scripts(plan):
    stored, scenario = load_plan(plan.resolved()), scenario_of(plan, bearing=-100.0)
    assert stored.campaign.features == plan.campaign.features
    assert stored.campaign.subject.at(scenario).people == plan.campaign.subject.at(scenario).people


@pytest.mark.long
def test_everyone_comes_from_an_entrance_to_an_arm_that_would_endanger_them(plan):
    """By the zone's formula, at the programme's own speeds and with nothing stopping it."""
    endangered, scenarios = 0, plan.campaign.space.sample(np.random.default_rng(0), 20)
    for scenario in scenarios:
        cell = plan.campaign.subject.at(scenario)
        script, timetable = people_of(cell)[1]["visitor"], cell.plan
        entrance = ENTRANCES[scenario.features[KEY + "entrance"] - 1]
        assert math.dist(script.route[0], entrance) < 0.1
        spare = []
        for time in np.arange(0, script.duration, 0.2):
            clock = (cell.phase * timetable.cycle_seconds + time) % timetable.cycle_seconds
            if speed := np.interp(clock, timetable.times, timetable.speeds):
                apart = separation(cell.site.arm_at(clock), script.pose(time).capsules)
                spare.append(apart - cell.zone.size(speed))
        endangered += min(spare) < 0
    assert endangered >= 0.9 * len(scenarios)


def make_older(folder):
    """Takes from a folder the key that an older release did not have."""
    with closing(Store(folder, write=True)) as store:
        stored = store.meta()["campaign"]
        del stored["subject"]["people"]["visitor"]["roams"]["approach"]
        store.set_meta({"campaign": stored})


@pytest.fixture(scope="module")
def older_study(tmp_path_factory):
    """One run of one test, from before `approach` existed."""
    out = tmp_path_factory.mktemp("study")
    [run] = plan_study(plan_of(approach="near").written, ["random"], 1, {"search.budget": 1})
    run_study([run], out, workers=1)
    make_older(out / run.folder)
    return out


def test_a_folder_from_before_a_feature_was_implied_resumes_without_it(plan, older_study, tmp_path):
    first = cobot_test.load(shutil.copytree(older_study / "random/run-000", tmp_path / "run"))
    assert KEY + "approach" not in first.plan().campaign.space
    for budget in (1, 2):  # the first resume stores the settings anew
        settings = {"budget": budget, "seed": first.summary["seed"], "strategy": "random"}
        resumed = cobot_test.run(plan.written, first.folder, **settings, **QUICK)
    assert resumed.rows[:1] == first.rows
    assert resumed.rows[1].scenario.features.keys() == first.space.keys()
    assert any(KEY + "approach could vary" in words for words in resumed.summary["warnings"])


def test_the_new_runs_of_an_older_study_can_be_compared_with_it(plan, older_study, tmp_path):
    runs = plan_study(plan.written, ["random"], 2, {"search.budget": 1})
    run_study(runs, shutil.copytree(older_study, tmp_path / "study"), workers=1)
    assert len(load_runs([tmp_path / "study" / run.folder for run in runs])) == 2


def test_an_older_folder_can_be_compared_with_its_campaign_file(plan, older_study, tmp_path):
    folder = shutil.copytree(older_study / "random/run-000", tmp_path / "run")
    result = cobot_test.ab(folder, plan.written, workers=1)
    assert (result["scenarios"], result["changed"]) == (1, [])
    assert KEY + "approach could vary" in result["warnings"][-1]


def test_a_folder_does_not_stand_for_a_choice_that_has_since_been_set_free(plan, tmp_path):
    cobot_test.run(plan_of(action="linger").written, tmp_path, budget=1, **QUICK)
    with pytest.raises(InputError, match="holds a different campaign"):
        cobot_test.run(plan.written, tmp_path, budget=1, **QUICK)


def test_a_run_says_that_people_had_no_time_to_arrive(tmp_path):
    brief = plan_of(subject={"max_seconds": 1}).written
    summary = cobot_test.run(brief, tmp_path, budget=2, strategy="random", **QUICK).summary
    assert any(each.startswith("2 of 2 scenarios were cut short") for each in summary["warnings"])


def test_a_start_keeps_its_direction_in_a_range_of_bearings_beyond_180_degrees():
    plan = plan_of({KEY + "bearing": {"min": 0, "max": 360}})
    spec, space = plan.campaign.subject, plan.campaign.space
    start = features_of(spec, space, visit_to(spec, (0, -1), "crouch", 0))
    assert start[KEY + "bearing"] == pytest.approx(270)


@pytest.mark.parametrize("bearing", [-170.0, -80.0, 30.0])
def test_from_afar_they_come_straight_in_at_their_pace_without_a_pause(plan, bearing):
    scenario = scenario_of(plan, bearing=bearing, approach="far", gap=0.0)
    script = script_of(plan, scenario.replace({"people.visitor.speed": 1.6}))
    way = np.array([script.pose(t).capsules[0, :2] for t in np.arange(0, script.duration, 0.1)])
    away = np.hypot(*way.T)
    away = away[: away.argmin()]
    closing = -np.diff(away)[(away[1:] < 3) & (away[1:] > 1.7)] / 0.1
    assert closing.min() > 1.4


def test_the_first_starts_are_fast_close_and_long_and_go_all_round(plan):
    campaign = plan.campaign
    starts = campaign.subject.starts(campaign.space, campaign.nominal, plan.user_files)
    assert all(campaign.space[key].holds(value) for each in starts for key, value in each.items())
    hardest = {
        "people.visitor.speed": 1.6,
        KEY + "gap": 0,
        KEY + "stay": 8,
        KEY + "approach": "far",
    }
    assert starts[0].items() >= hardest.items()
    assert {round(each[KEY + "bearing"] / 90) % 4 for each in starts} == {0, 1, 2, 3}
    assert {each[KEY + "action"] for each in starts} >= {"crouch", "crawl", "reach", "turn_back"}


@pytest.mark.parametrize("approach", ["near", "far"])
@pytest.mark.parametrize("bearing", [-170.0, -80.0, 100.0])
def test_they_come_near_only_on_the_side_that_was_chosen(plan, bearing, approach):
    scenario = scenario_of(plan, bearing=bearing, approach=approach)
    route = shapely.LineString(script_of(plan, scenario).route)
    near = shapely.get_coordinates(route & shapely.Point(0, 0).buffer(1.5))
    off = (np.degrees(np.arctan2(near[:, 1], near[:, 0])) - bearing + 180) % 360 - 180
    assert np.abs(off).max() < 30


def test_nobody_sets_foot_in_what_is_off_limits():
    plan = plan_of(off_limits=[[[0.5, -3], [2, 0.6]], [[-3, 1], [-0.4, 0.3], [-0.4, 3]]])
    areas = shapely.box(0.5, -3, 2, 0.6) | shapely.Polygon([(-3, 1), (-0.4, 0.3), (-0.4, 3)])
    for scenario in plan.campaign.space.sample(np.random.default_rng(1), 8):
        assert not shapely.LineString(script_of(plan, scenario).route).intersects(areas)


def test_nobody_is_sent_behind_a_wall_where_the_oracle_would_measure_through_it():
    fixtures = SMALL["fixtures"] | {"wall": box(-0.45, 0, 0.05, 3)}
    plan = plan_of(subject={"fixtures": fixtures})
    cell = plan.campaign.subject.at(scenario_of(plan, bearing=180.0))
    assert cell.outings["visitor"].place[0] > -0.45


@pytest.mark.parametrize("approach", ["near", "far"])
def test_a_crawler_gets_down_before_a_light_curtain(approach):
    plan = behind_a_curtain()
    script = script_of(plan, scenario_of(plan, action="crawl", approach=approach))
    times = np.arange(0, script.duration, 0.1)
    crossing = next(time for time in times if script.pose(time).capsules[:, 0].min() < 3.2)
    assert script.doing(crossing) == "crawling"


def test_someone_who_halts_stands_just_behind_a_light_curtain_and_clear_of_it():
    plan = behind_a_curtain()
    script = script_of(plan, scenario_of(plan, approach="halting", stay=4.0))
    bodies = (script.pose(time).capsules for time in np.arange(0, script.duration, 0.1))
    fronts = np.array([(body[:, [0, 3]] + body[:, 6:]).max() for body in bodies])
    assert ((fronts > 2.8) & (fronts < 3.2)).sum() >= 25


def test_moving_a_scanner_changes_nobodys_way(plan):
    moved = plan_of(subject={"sensors": {"floor": {"kind": "scanner", "position": [-2, 1, 0.3]}}})
    scenario = scenario_of(plan, bearing=130.0, action="hide")
    assert moved.campaign.subject.at(scenario).people == plan.campaign.subject.at(scenario).people


@pytest.mark.long
def test_a_station_is_worked_at_and_a_follower_stays_behind():
    worker = {
        "body": "capsules",
        "roams": {"entrances": [4, 0], "stations": {"tray": [0.6, 0.5, 1]}},
    }
    plan = plan_of(others={"worker": worker})
    scenario = scenario_of(plan, action="follow").replace({"people.worker.roams.action": "work"})
    worker, follower = (script_of(plan, scenario, name) for name in ("worker", "visitor"))
    reaching = [t for t in np.arange(0, worker.duration, 0.1) if worker.doing(t) == "reaching"]
    tray = np.array([[0.6, 0.5, 1, 0.6, 0.5, 1, 0]])
    assert min(separation(worker.pose(t).capsules, tray) for t in reaching) < 0.07
    ahead, behind = (each.pose(reaching[-1]).capsules[0, :2] for each in (worker, follower))
    assert 0.3 < math.dist(ahead, behind) < 1
    assert follower.duration > worker.duration
    assert plan.campaign.subject.story(scenario).endswith(
        "works at 'tray'; 'visitor' comes in close behind 'worker', and stays when they have gone."
    )


def test_a_place_posture_and_phase_become_a_scenario_that_meets_them(plan):
    spec, place, phase = plan.campaign.subject, (-0.2, -0.75), 0.2
    values = features_of(spec, plan.campaign.space, visit_to(spec, place, "crouch", phase))
    cell = spec.at(plan.campaign.nominal.replace(values))
    script, then = people_of(cell)[1]["visitor"], cell.outings["visitor"].arrives
    assert script.doing(then) == "crouching"
    assert math.dist(script.pose(then).capsules[0, :2], place) < 0.3
    assert (cell.phase + then / cell.plan.cycle_seconds) % 1 == pytest.approx(phase)


def test_a_story_tells_only_what_departs_from_the_usual(plan):
    story = plan.campaign.subject.story
    assert story(plan.campaign.nominal) == (
        "'visitor' walks up to the robot's +x side, and pauses, 0.2 m from the arm."
    )
    odd = scenario_of(plan, bearing=-90.0, action="crawl", stay=5.0, entrance=2, moment=0.3)
    for words in ("at (0, 4)", "crawls up to the robot's -y side", "during step", "for 5.0 s"):
        assert words in story(odd)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"entrances": []}, "entrances: give a list of the places"),
        ({"entrances": [[4, 0], [0, 0]]}, r"entrances.1: \[0.0, 0.0\] is inside or under pedestal"),
        ({"off_limits": [[1, 0], [2, 3]]}, "this is no area"),
        ({"off_limits": [[[-3, -3], [3, 3]]]}, "no way leads from this entrance to the arm"),
        ({"off_limits": [[[3, -3], [6, 3]]]}, "off limits"),
        ({"action": "work"}, "nowhere to work"),
        ({"entrance": 3}, "Use a number from 1 to 2"),
        ({"person": {"does": [1]}}, "does: the search chooses this"),
        ({"subject": {"robot": {}}}, "Add robot.programme"),
    ],
)
def test_bad_roaming_is_refused_with_its_place(keys, message):
    with pytest.raises(InputError, match=message):
        plan_of(**keys)


def test_exposure_counts_what_each_test_met_and_where_a_hazard_began(plan):
    crouch = scenario_of(plan, bearing=-90.0, action="crouch", stay=2.0)
    behind = scenario_of(plan, bearing=180.0, gap=0.0).replace({"people.visitor.speed": 1.6})
    late = plan_of(subject={"system": {"perception": "ideal", "latency": 2}})
    outcomes = []
    for each, scenario in ((plan, crouch), (late, behind)):
        with closing(each.campaign.subject.build(each.user_files)) as subject:
            outcomes.append(subject.run(scenario, 0))
    idle = Outcome("pass", 1.0, {"met_from": "the +y side"}, vacuous=True)
    aspects = exposure_of(plan.campaign.subject, [*outcomes, idle])
    bins = {b["label"]: (b["tests"], b["failures"]) for each in aspects for b in each["bins"]}
    assert [bins[side] for side in ("+x", "+y", "-x", "-y")] == [(0, 0), (0, 0), (1, 1), (1, 0)]
    assert [bins[key] for key in ("upright", "crouching", "crawling")] == [(2, 1), (1, 0), (0, 0)]
    assert bins["over 1.3 m/s"] == (1, 1)
    assert bins["up to 0.8 m/s"] == (0, 0)
    assert "  side     -x: 1 (1 failed); -y: 1. Not tested: +x, +y" in exposure_lines(aspects)


def test_exposure_leaves_out_what_an_earlier_release_did_not_measure(plan):
    old = Outcome("fail", -1.0, {"met_from": "the +y side", "met_in_steps": "2"})
    aspects = exposure_of(plan.campaign.subject, [old])
    assert [aspect["name"] for aspect in aspects] == ["side", "stretch of the programme"]
    assert aspects[0]["bins"][1] == {"label": "+y", "tests": 1, "failures": 1}


@pytest.mark.long
@pytest.mark.parametrize("mode", ["srms", "ssm", "pfl"])
def test_ideal_perception_never_fails_and_nearly_every_test_exposes_it(mode):
    plan = plan_of(subject={"system": {"perception": "ideal", "mode": mode}})
    scenarios = plan.campaign.space.sample(np.random.default_rng(list(mode.encode())), 12)
    with closing(plan.campaign.subject.build(plan.user_files)) as subject:
        outcomes = [subject.run(scenario, 0) for scenario in scenarios]
    assert all(outcome.margin >= 0 for outcome in outcomes)
    assert sum(outcome.vacuous for outcome in outcomes) <= 1
