"""These tests run real nodes in separate processes, each in a private domain on this machine."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples" / "ros"
PATIENCE = 600  # s; only a hang takes this long


@pytest.fixture(scope="session")
def ros():
    """Skips without ROS. Under colcon, that would hide a broken set-up, so it fails instead."""
    for module in ("rclpy", "cobot_test.msg"):
        if find_spec(module) is None:
            stop = pytest.fail if os.environ.get("COBOT_TEST_REQUIRE_ROS") else pytest.skip
            stop(f"{module} cannot be imported; 'make test-ros' sets up ROS and runs this")


@pytest.fixture
def examples(tmp_path):
    """A copy of the example stacks in the test's folder, with a stack that breaks on request."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    for stack in ("unruly.py", "mover.py"):
        shutil.copy(HERE / stack, tmp_path)
    return tmp_path


@pytest.fixture
def brief_campaign(tmp_path):
    """Writes a campaign whose episodes are short, and so dim that some fail."""

    def write(budget, system=None, **subject):
        content = {
            "features": {
                **{f"light_{channel}": {"min": 0, "max": 0.3} for channel in "rgb"},
                "human_speed": {"min": 0.7, "max": 1.0},
                "robot_speed": {"min": 0.3, "max": 0.5},
                "human_wait": {"min": 0, "max": 1, "type": "int"},
                "robot_wait": {"min": 0, "max": 3, "type": "int"},
            },
            "subject": {"kind": "cell", "max_seconds": 5, "system": system or {}, **subject},
            "search": {"strategy": "random", "budget": budget},
            "causes": {"budget": 10},
        }
        path = tmp_path / "brief.yaml"
        path.write_text(json.dumps(content))
        return path

    return write


@pytest.fixture
def start():
    """Starts a program that is ended with the test."""
    from cobot_test.processes.children import Child

    children = []

    def start(*command, **popen):
        words = [sys.executable if word == "python" else str(word) for word in command]
        children.append(Child(words, text=True, stderr=subprocess.PIPE, **popen))
        return children[-1].process

    yield start
    for child in children:
        child.stop()


@pytest.fixture
def until():
    def until(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)

    return until


@pytest.fixture
def rows():
    def rows(folder):
        with (folder / "results.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    return rows
