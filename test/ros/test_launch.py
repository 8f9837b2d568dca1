"""The launch files, under launch_testing. Only an official ROS has that."""

import json
import tempfile
import unittest
from pathlib import Path

import pytest

import cobot_test

# The folder `launch/` imports as a namespace package, so `launch` itself proves nothing.
for needed in ("launch_ros", "launch_testing", "cobot_test.msg"):
    pytest.importorskip(needed, reason=f"{needed} cannot be imported; it needs an official ROS 2")

import launch_testing  # noqa: E402
from ament_index_python import get_package_share_path  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402

from launch import LaunchDescription  # noqa: E402

CAMPAIGN = {
    "features": {"human_speed": {"min": 0.8, "max": 1.0}},
    "subject": {"kind": "cell", "conditions": {"human_wait": 0, "robot_wait": 1}},
    "causes": {"budget": 0},
}


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    campaign, out = Path(folder.name, "campaign.yaml"), Path(folder.name, "out")
    campaign.write_text(json.dumps(CAMPAIGN))
    included = IncludeLaunchDescription(
        str(get_package_share_path("cobot_test") / "launch" / "campaign.launch.py"),
        launch_arguments=[("campaign", str(campaign)), ("out", str(out)), ("budget", "3")],
    )
    description = LaunchDescription([included, launch_testing.actions.ReadyToTest()])
    return description, {"out": out, "folder": folder}


class TestWhileItRuns(unittest.TestCase):
    def test_the_generator_reports_progress(self, proc_output):
        proc_output.assertWaitFor("3/3 tests", timeout=600, stream="stdout")

    def test_then_the_analysis_ends_by_itself(self, proc_info):
        proc_info.assertWaitForShutdown(process="analysis", timeout=600)


@launch_testing.post_shutdown_test()
class TestAfterItHasEnded(unittest.TestCase):
    def test_six_nodes_ended_well(self, proc_info):
        assert len(proc_info.processes()) == 6
        launch_testing.asserts.assertExitCodes(proc_info)

    def test_the_folder_is_complete(self, out):
        assert [row.outcome.verdict.judged for row in cobot_test.load(out).rows] == [True] * 3
        assert (out / "report.html").is_file()
