import csv
import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test.analysis.blindspots import in_order
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.execution.executor import execute
from cobot_test.subjects.sight import Sight, Survey, over_postures, worst
from cobot_test.workflows.blindspots import map_blind_spots

CELL = Path(__file__).with_name("screened_cell.yaml")
COARSE = Survey(spacing=0.5, beyond=1, moments=2, postures=("stand", "crouch"), seconds=0.6)
BEHIND_CABINET, IN_SWEEP, BEHIND_SCANNER = (0.0, -1.0), (1.0, 0.0), (-0.5, 0.5)


class InProcess:
    """An executor that is quick to start. It is interrupted after `most` jobs."""

    def __init__(self, plan, most=None):
        self.subject, self.most, self.count = plan.campaign.subject.build(plan.user_files), most, 0

    def run(self, jobs):
        for job in jobs:
            if self.count == self.most:
                raise KeyboardInterrupt
            self.count += 1
            yield execute(self.subject, job)

    def close(self):
        self.subject.close()


def guard(name, **options):
    return {"subject.system": {"kind": "python", "call": f"guards:{name}", "options": options}}


def mapped(folder, overrides, budget=20, executor=None, campaign=CELL, survey=COARSE):
    plan = load_plan(campaign, overrides)
    with closing(executor or InProcess(plan)) as opened:
        given = plan, plan.campaign.nominal, survey, budget, folder
        summary = map_blind_spots(*given, lambda: opened, lambda progress: None)
    with (folder / "blindspots.csv").open() as table:
        rows = list(csv.DictReader(table))
    return summary, {((float(r["x"]), float(r["y"])), r["posture"]): r["state"] for r in rows}


def sight_of(overrides=None, survey=COARSE):
    campaign = load_plan(CELL, overrides).campaign
    return campaign.subject.sight_map(campaign.nominal, survey)


def at(sight, place):
    return sight.places.tolist().index(list(place))


def test_a_cabinet_hides_someone_who_crouches_and_a_door_hides_for_part_of_the_cycle():
    sight = sight_of()
    states = worst(sight.states, 2)
    assert states[at(sight, BEHIND_CABINET)].tolist() == [Sight.IN_VIEW, Sight.HIDDEN]
    assert states[at(sight, (-1.5, 0.5))].tolist() == [Sight.HIDDEN_AT_TIMES] * 2
    assert states[at(sight, (0.0, -0.5))].tolist() == [Sight.NO_ROOM] * 2
    assert sight.near[at(sight, IN_SWEEP), 0]
    assert not sight.near[at(sight, (2.5, 0.0))].any()


def test_an_unknown_posture_is_refused():
    with pytest.raises(InputError, match="'crouch'"):
        sight_of(survey=Survey(postures=("crouched",)))


def test_a_camera_above_the_cabinet_scores_better():
    above = {"subject.sensors.eye.position": [0, -0.5, 4]}
    assert sight_of(above).unseen < sight_of().unseen / 2


def test_the_inside_of_a_housing_is_not_examined_and_that_of_a_fence_is():
    def walls(*more):
        sides = [([x, -1, 1], [0.05, 1.2, 2]) for x in (0.9, 2.1)]
        sides += [([1.5, y, 1], [1.2, 0.05, 2]) for y in (-0.4, -1.6)]
        boxes = enumerate([*sides, *more])
        sight = sight_of(
            {f"subject.fixtures.w{n}": {"centre": c, "size": s} for n, (c, s) in boxes}
        )
        return sight.states[at(sight, (1.5, -1.0)), 0, 0]

    assert walls() == Sight.HIDDEN
    assert walls(([1.5, -1, 2], [1.2, 1.2, 0.05])) == Sight.NO_ROOM


def test_each_case_in_view_is_tried_once_and_the_near_ones_first():
    sight = sight_of()
    cases = in_order(sight, True)
    assert sorted(cases) == list(map(tuple, np.argwhere(sight.states == Sight.IN_VIEW)))
    near = np.argwhere(sight.near & (sight.states == Sight.IN_VIEW).any(axis=2))
    assert sorted(case[:2] for case in cases[: len(near)]) == list(map(tuple, near))


@given(st.lists(st.sampled_from(Sight), min_size=1, max_size=6))
def test_states_taken_together_look_no_better_than_they_are(states):
    states = np.array([states], np.int8)
    for [together] in (worst(states, 1), over_postures(states)):
        assert together >= min(states.max(), Sight.HIDDEN_AT_TIMES) - (
            states.max() == Sight.IN_VIEW
        )
        assert (together == Sight.NOTICED) == (states.max() == Sight.NOTICED)


def test_a_system_that_ignores_its_camera_misses_people_whom_only_that_sees(tmp_path):
    summary, states = mapped(tmp_path, guard("Scanning"), 40)
    assert states[IN_SWEEP, "stand"] in ("noticed", "partly_tried")
    assert states[BEHIND_SCANNER, "stand"] == "missed"
    assert states[(1.5, 2.0), "stand"] == "in_view"
    assert "can go unseen" in summary["finding"]
    words = " ".join(spot["words"] for spot in summary["spots"])
    assert "'cabinet' hides them from 'eye'" in words
    assert "outside the sweep of 'floor'" in words
    assert json.loads((tmp_path / "blindspots.json").read_text()) == summary


@pytest.mark.long
@pytest.mark.parametrize(
    ("system", "in_sweep", "behind", "warning"),
    [
        (guard("Scanning", shows=False), {"noticed", "partly_tried"}, "missed", "by its stops"),
        (guard("Scanning", shows=False, stops=False), {"missed"}, "missed", "by its stops"),
        (guard("Scanning", stops=False), {"noticed", "partly_tried"}, "missed", "stop logic"),
        (guard("Stuck"), {"in_view"}, "in_view", "did not move"),
        (guard("Fragile"), {"error"}, "missed", "a person"),
    ],
)
def test_a_system_is_credited_only_with_what_it_shows(tmp_path, system, in_sweep, behind, warning):
    summary, states = mapped(tmp_path, system, 50)
    assert states[IN_SWEEP, "stand"] in in_sweep
    assert states[BEHIND_SCANNER, "stand"] == behind
    assert warning in " ".join(summary["warnings"])


@pytest.mark.long
def test_an_interrupted_map_resumes_but_not_with_another_cell(tmp_path):
    plan, system = load_plan(CELL, guard("Scanning")), guard("Scanning")
    with pytest.raises(KeyboardInterrupt):
        mapped(tmp_path / "cut", system, executor=InProcess(plan, 9))
    rest = InProcess(plan)
    assert mapped(tmp_path / "cut", system, executor=rest) == mapped(tmp_path / "whole", system)
    assert rest.count == 2 + 20 - 9
    assert mapped(tmp_path / "cut", system, 0)[0]["tried"] == 20
    with pytest.raises(InputError, match=r"sensors\.eye\.fov is 65"):
        mapped(tmp_path / "cut", system | {"subject.sensors.eye.fov": 50})


@pytest.mark.long
def test_the_race_is_mapped_with_its_own_figure(tmp_path):
    def within(perception):
        overrides, survey = {"subject.system.perception": perception}, Survey(spacing=0.6)
        return mapped(tmp_path / perception, overrides, 60, None, "pick_and_place", survey)[0][
            "within"
        ]

    assert within("ideal")["missed"] == within("none")["noticed"] == 0
    assert within("ideal")["noticed"] > 0 < within("none")["missed"]


@pytest.mark.long
def test_the_command_maps_the_geometry_even_if_the_system_dies(cli, tmp_path):
    given = "blindspots", CELL, "--spacing=1", "--moments=1", "--workers=1"
    summary = json.loads(cli(*given, "--budget=2", "--json").stdout)
    assert summary["tried"] == 2
    assert "Raise --budget" in summary["warnings"][0]
    assert all((tmp_path / "results/screened_cell" / name).is_file() for name in summary["files"])
    assert "--spacing" in cli(*given, "--spacing=0", status=2).stderr
    dying = "--set", "subject.system={kind: python, call: 'guards:Dying'}", "--out=dying"
    assert "geometry alone" in cli(*given, *dying, status=3).stderr


def test_a_search_starts_by_sending_someone_to_crouch_behind_the_cabinet():
    roaming = {"body": "capsules", "roams": {"entrances": [[3.4, 0]]}}
    plan = load_plan(CELL, {"subject.people.operator": roaming, "search.strategy": "discover"})
    first = plan.new_strategy().propose()[1]  # the very first comes head-on
    cell = plan.campaign.subject.at(first)
    assert first.features["people.operator.roams.action"] in ("crouch", "crawl")
    x, y = cell.outings["operator"].place
    assert abs(x) < 0.8
    assert -1.3 < y < -0.65
