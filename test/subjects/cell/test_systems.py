"""The system contract, for each kind that needs no ROS."""

from pathlib import Path

import pytest
from system_contract import assert_contract

from cobot_test.campaign.plan import load_plan

EXAMPLES = Path(__file__).parents[3] / "examples"
SYSTEMS = {
    **{
        perception: ("pick_and_place", {"subject.system.perception": perception})
        for perception in ("cnn", "colour", "ideal")
    },
    "python": (EXAMPLES / "python_system/campaign.yaml", {}),
    "zmq": (EXAMPLES / "zmq/campaign.yaml", {}),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_it_keeps_the_contract(name):
    assert_contract(load_plan(*SYSTEMS[name]))
