"""The system contract, for a guard that is a ROS node."""

from doc_pages import ROOT
from system_contract import assert_contract

from cobot_test.campaign.plan import load_plan


def test_the_example_guard_keeps_the_contract(ros):
    patient = {"subject.system.start_timeout": 240, "subject.system.answer_timeout": 60}
    assert_contract(load_plan(ROOT / "examples/ros/guard.yaml", patient))
