import re
from contextlib import closing

import pytest

from cobot_test.campaign.plan import load_plan
from cobot_test.core.outcome import Outcome
from cobot_test.ros import own_messages as own
from cobot_test.ros.readings import listing
from cobot_test.subjects.cell.assembly import monitor_of
from cobot_test.subjects.cell.settings import CellSettings

STAMP = {"sec": 0, "nanosec": 0}
HEADER = {"stamp": STAMP, "frame_id": "world"}


@pytest.fixture(scope="module")
def trace():
    plan = load_plan("pick_and_place", {"subject.system.perception": "colour"})
    dark = {"light_r": 0.0, "light_g": 0.0, "light_b": 0.0, "human_wait": 0, "robot_wait": 4}
    with closing(plan.campaign.subject.build(plan.user_files)) as cell:
        return cell.record(plan.campaign.nominal.replace(dark), 0)[1]


def test_a_monitor_that_sees_only_messages_gives_the_same_outcome(trace):
    scenario = own.read_scenario(own.scenario(1, STAMP, trace.scenario, 0))
    cell = CellSettings()
    monitor = monitor_of(cell, cell.conditions_of(scenario), "guard")
    for snapshot, reading in trace.moments:
        zone = own.safety_zone(HEADER, snapshot, reading.sizes)
        monitor.observe(own.read_snapshot(zone, own.ground_truth(HEADER, snapshot)))
    assert trace.outcome.verdict == "fail"
    assert monitor.outcome() == trace.outcome


def test_outcomes_survive_the_round_trip(trace):
    for outcome in (trace.outcome, Outcome.error("system", "died", wall_clock=True)):
        assert own.read_outcome(own.verdict(HEADER, 1, outcome)) == outcome


def test_dicts_have_exactly_the_fields_of_their_definitions(trace):
    snapshot, reading = trace.moments[-1]
    made = {
        own.EPISODE: own.scenario(1, STAMP, trace.scenario, 0),
        own.GROUND_TRUTH: own.ground_truth(HEADER, snapshot),
        own.SAFETY_ZONE: own.safety_zone(HEADER, snapshot, reading.sizes),
        own.DETECTIONS: own.detections(HEADER, None),
        own.WORLD: own.world(HEADER, snapshot),
        own.READINGS: listing(HEADER, 0.0, {}),
        own.VERDICT: own.verdict(HEADER, 1, trace.outcome),
    }
    for topic, name in own.TYPES.items():
        declared = re.findall(r"^[\w/\[\]]+ (\w+)", own.definitions()[name], re.MULTILINE)
        assert list(made[topic]) == declared
