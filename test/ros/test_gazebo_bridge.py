"""Gazebo behind the bridge node."""

import os

import pytest

from cobot_test.world.simulators import availability

pytestmark = pytest.mark.usefixtures("ros")


def test_gazebo_gives_the_same_rows_as_in_process(brief_campaign, cli, rows, tmp_path):
    usable, detail, remedy = availability.gazebo()
    if not usable:
        stop = pytest.fail if os.environ.get("COBOT_TEST_REQUIRE_SIMULATORS") else pytest.skip
        stop(f"{detail}. {remedy}")
    campaign = brief_campaign(3, simulator="gazebo")
    cli("run", campaign, "--out=here", "--workers=1", "--no-report")
    cli("run", campaign, "--out=ros", "--workers=1", "--no-report", "--ros")
    assert rows(tmp_path / "ros") == rows(tmp_path / "here")
    assert [row["reason"] for row in rows(tmp_path / "ros")] == [""] * 3
