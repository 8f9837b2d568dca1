from importlib.util import find_spec
from pathlib import Path

import pytest

GUARD = Path(__file__).parents[1] / "examples" / "ros" / "guard.yaml"


@pytest.mark.skipif(find_spec("rclpy") is not None, reason="ROS is installed")
@pytest.mark.parametrize("argument", ["--ros", GUARD], ids=["graph", "stack"])
def test_without_ros_the_remedy_is_named(cli, argument):
    assert "Source ROS 2" in cli("run", argument, "--workers=1", status=3).stderr
