import numpy as np
import pytest

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError


@pytest.mark.parametrize("mode", ["srms", "ssm", "pfl"])
def test_with_ideal_perception_no_mode_fails_its_own_oracle(cell, mode):
    campaign = load_plan("shared_workbench").campaign
    drawn = campaign.space.sample(np.random.default_rng(0), 200)
    scenarios = [s for s in drawn if abs(campaign.subject.derived(s)["arrival_gap"]) < 0.6][:10]
    system = {"perception": "ideal", "mode": mode, "stop": {"top_speed": 0.9}}
    ideal = cell(campaign="shared_workbench", system=system)
    reckless = cell("Constant", campaign="shared_workbench", system={"mode": mode})
    assert all(ideal.run(scenario, 0).margin > 0 for scenario in scenarios)
    assert sum(reckless.run(scenario, 0).verdict == "fail" for scenario in scenarios) >= 5


def test_ssm_slows_down_before_it_stops(cell):
    scenario = Scenario({"human_wait": 0, "robot_wait": 3, "robot_speed": 0.2})
    _, trace = cell(system={"perception": "ideal", "mode": "ssm"}).record(scenario, 0)
    scales = [m.snapshot.answer.command.scale for m in trace.moments[1:]]
    until_stop = scales[: scales.index(0.0)]
    assert until_stop[0] == 1
    assert until_stop[-1] < 0.1
    assert sum(0 < scale < 1 for scale in until_stop) > 10


def test_pfl_works_on_within_the_zone_of_a_slow_person(cell):
    scenario = Scenario({"human_wait": 0, "human_speed": 0.15, "robot_wait": 11})
    stop = {"buffer": 0.05}
    system = {"perception": "ideal", "mode": "pfl", "stop": stop}
    outcome, trace = cell(system=system, zone={"human_speed": 0.15}).record(scenario, 0)
    moving = [m.reading for m in trace.moments if m.reading.speed > 0.05]
    assert outcome.margin > 0
    assert min(reading.separation for reading in moving) < 0.1


def test_the_stopping_rule_is_refused_where_there_is_no_zone():
    with pytest.raises(InputError, match="'pfl' has no zone"):
        load_plan(overrides={"subject.system.mode": "pfl", "subject.oracle.rule": "stopping"})
