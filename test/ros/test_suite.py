"""Saved failures as a gate on a ROS stack, and under colcon in a user's own package."""

import subprocess
import sys

import pytest
from junitparser import JUnitXml

pytestmark = pytest.mark.usefixtures("ros")

PATIENT = ("start_timeout=240", "answer_timeout=60")
PACKAGE = """<package format="3">
  <name>mine</name><version>0.0.0</version><description>A user's package</description>
  <maintainer email="mine@example.org">mine</maintainer><license>Apache-2.0</license>
  <test_depend>cobot_test</test_depend><export><build_type>ament_cmake</build_type></export>
</package>
"""
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(mine)
find_package(ament_cmake REQUIRED)
if(BUILD_TESTING)
  find_package(cobot_test REQUIRED)
  cobot_test_add_suite(broken stop.suite.yaml)
  cobot_test_add_suite(fixed stop.suite.yaml SET subject.call=stop:fixed)
endif()
ament_package()
"""
# The example's guard goes by colour, and is blind in the dark. This one goes by depth.
FIX = """
def find_people(frame):
    _, depth, info = (frame[topic] for topic in CAMERA)
    metres = np.frombuffer(depth.data, np.float32).reshape(depth.height, depth.width)
    rows, columns = np.nonzero((metres > 0) & (metres < MOUNT[2] - 0.85))
    z = metres[rows, columns]
    x, y = (columns - info.k[2]) * z / info.k[0], (rows - info.k[5]) * z / info.k[4]
    points = MOUNT + np.column_stack([x, -y, -z])
    return points[np.hypot(points[:, 0], points[:, 1]) > 0.9]
"""


def test_check_fails_on_a_ros_stack_until_its_code_is_fixed(cli, examples):
    dark = "{light_r: 0, light_g: 0, light_b: 0, human_wait: 0, human_speed: 0.5, robot_wait: 3}"
    settings = [f"subject.system.{setting}" for setting in PATIENT]
    settings.append(f"search.settings.list.scenarios=[{dark}]")
    flags = [word for setting in settings for word in ("--set", setting)]
    cli("run", "guard.yaml", "--out", "out", "--strategy", "list", "--no-report", *flags)
    check = ["check", "out", "--neighbours", 1, "--workers", 1]
    assert "1 still failing." in cli(*check, status=1).stdout
    with (examples / "watch.py").open("a") as file:
        file.write(FIX)
    assert "the content of file watch.py" in cli(*check).stdout


def test_colcon_test_runs_a_suite_in_another_package(tmp_path):
    (tmp_path / "package.xml").write_text(PACKAGE)
    (tmp_path / "CMakeLists.txt").write_text(CMAKE)
    (tmp_path / "stop.py").write_text("def broken(s): return -1\ndef fixed(s): return 1\n")
    (tmp_path / "stop.suite.yaml").write_text(
        "suite: 1\ncases: [{name: fast, features: {x: 0.5}}]\ncampaign:\n"
        "  features: {x: {min: 0, max: 1}}\n  subject: {kind: function, call: 'stop:broken'}\n"
    )

    def colcon(*arguments):
        command = [sys.executable, "-m", "colcon", "--log-base", "log", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)

    built = colcon("build", "--cmake-args", f"-DPython3_EXECUTABLE={sys.executable}", "-Wno-dev")
    assert built.returncode == 0, built.stdout + built.stderr
    assert colcon("test", "--return-code-on-test-failure").returncode == 1
    results = tmp_path / "build" / "mine" / "test_results" / "mine"
    broken, fixed = (
        JUnitXml.fromfile(str(results / f"{n}.xunit.xml")) for n in ("broken", "fixed")
    )
    assert (broken.tests, broken.failures, fixed.tests, fixed.failures) == (9, 9, 9, 0)
    assert "broken.xunit.xml: 9 tests, 0 errors, 9 failures" in colcon("test-result").stdout
