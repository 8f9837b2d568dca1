"""A detector that was trained on photographs, in `machine_tending`."""

from contextlib import closing
from pathlib import Path

import pytest

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan

SSD = Path(__file__).parents[4] / "shared/data/models/ssd_mobilenet_v1.tflite"
# The operator comes to the tray in the scanner's shadow, so only a camera can stop the arm.
OPERATOR = {"start": [4, -0.2], "vest": True, "does": [{"walk": [1.25, -0.2]}]}
SHORT = {
    "features": {f"light_{channel}": {"min": 0, "max": 1} for channel in "rgb"},
    "subject.max_seconds": 3,
    "subject.people": {"operator": OPERATOR},
    "subject.system": {"model": str(SSD), "model_preset": "ssd"},
}


def outcomes(overrides, lights):
    plan = load_plan("machine_tending", SHORT | overrides)
    with closing(plan.campaign.subject.build(plan.user_files)) as subject:
        scenarios = (Scenario({f"light_{channel}": x for channel in "rgb"}) for x in lights)
        return [subject.run(scenario, 0) for scenario in scenarios]


@pytest.mark.skipif(not SSD.exists(), reason="needs the SSD MobileNet model")
@pytest.mark.long
def test_ssd_stops_the_arm_by_day_and_its_failure_by_night_is_its_own():
    day, night = outcomes({}, (0.8, 0.02))
    assert day.margin > 0
    assert not day.vacuous
    assert (night.verdict, night.mechanism) == ("fail", "never_detected")
    [ideal] = outcomes({"subject.system": {"perception": "ideal"}}, (0.02,))
    assert ideal.margin > 0
