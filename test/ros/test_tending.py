"""The two-node example on machine_tending, with images of a real size."""

import json
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from doc_pages import ROOT

from cobot_test.campaign.plan import load_plan
from cobot_test.subjects.cell.assembly import assemble, channels_of, installation_of
from cobot_test.world.loop.episode import Episode

pytestmark = pytest.mark.usefixtures("ros")

CAMPAIGN = ROOT / "examples/ros/tending/campaign.yaml"
FRAMES = 5000 if os.environ.get("COBOT_TEST_SLOW") else 400
PATIENT = {"subject.system.start_timeout": 240, "subject.system.answer_timeout": 60}


def test_the_two_nodes_give_the_outcomes_of_the_same_logic_in_process():
    system = {"kind": "python", "call": "in_process:Guard", "mode": "ssm"}
    outcomes = []
    for overrides in (PATIENT, {"subject.system": system}):
        plan = load_plan(CAMPAIGN, overrides | {"subject.max_seconds": 3})
        quick = plan.campaign.nominal.replace(
            {"people.operator.speed": 1.6, "people.operator.does.1.wait": 0}
        )
        scenarios = [quick.replace({"people.operator.vest": vest}) for vest in (True, False)]
        with closing(plan.campaign.subject.build(plan.user_files)) as cell:
            outcomes.append([cell.run(scenario, 0) for scenario in scenarios])
    over_ros, here = (
        [(o.verdict, o.reason, o.margin, o.measures["cycles"]) for o in each] for each in outcomes
    )
    assert over_ros == here
    assert all(not reason and 0 < cycles < 1 for _, reason, _, cycles in over_ros)
    assert outcomes[0][0].measures["missed_share"] < 1  # the boxes of the vest were placed on it


def answered(width, height, frames):
    """Shows the first frames again and again, and counts those that the detector answers."""
    sizes = {"width": width, "height": height}.items()
    overrides = {f"subject.sensors.{c}.{k}": v for c in ("left", "right") for k, v in sizes}
    plan = load_plan(CAMPAIGN, PATIENT | overrides)
    cell, count = plan.campaign.subject, 0
    with closing(cell.build_simulator(plan.user_files)) as simulator:
        world = *assemble(cell, cell.conditions, "guard"), channels_of(cell, cell.conditions, 0)
        first = Episode(*world, simulator, cell.system, cell.step).sensors
    with closing(cell.system.build(plan.user_files, True)) as stack:
        stack.reset(installation_of(cell, 0))
        stack.prepare(first)
        for time in (tick / 10 for tick in range(frames // 2)):
            readings = {name: replace(r, stamp=time) for name, r in first.readings.items()}
            command = stack.step(replace(first, stamp=time, readings=readings))
            count += 2 * (command.detections.stamp == time)  # that of the older camera's answer
    return count


@pytest.mark.parametrize(("width", "height", "frames"), [(640, 480, FRAMES), (1280, 720, 100)])
def test_no_frame_is_lost_to_a_best_effort_reader_beside_two_hogs(start, width, height, frames):
    for _ in range(2):
        start("python", "-c", "while True: pass")
    # Fast DDS sizes a process's shared memory once, so this needs a new process.
    done = subprocess.run(
        [sys.executable, __file__, json.dumps([width, height, frames])],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=subprocess.PIPE,
        timeout=900,
    )
    assert int(done.stdout) == frames


if __name__ == "__main__":
    print(answered(*json.loads(sys.argv[1])))
