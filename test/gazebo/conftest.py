"""These tests run real Gazebo, and fail without it. ``make test-gazebo`` installs it first."""

import json

import pytest

pytest.register_assert_rewrite("simulator_contract")


@pytest.fixture
def brisk_campaign(tmp_path):
    """Writes a campaign in which both set off soon and move fast, since each tick is drawn."""

    def write(budget, perception, light=None, **subject):
        content = {
            "features": {
                **{f"light_{c}": light or {"min": 0.4, "max": 1.0} for c in "rgb"},
                "human_speed": {"min": 0.5, "max": 1.0},
                "robot_speed": {"min": 0.25, "max": 0.5},
                "human_wait": {"min": 0, "max": 3},
                "robot_wait": {"min": 0, "max": 2},
            },
            "subject": {"kind": "cell", "system": {"perception": perception}, **subject},
            "search": {"strategy": "random", "budget": budget},
        }
        path = tmp_path / "brisk.yaml"
        path.write_text(json.dumps(content))
        return path

    return write
