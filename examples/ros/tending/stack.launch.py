"""Starts both nodes. To use it, write `launch: stack.launch.py` in place of `command`."""

from pathlib import Path

from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description():
    scripts = (Path(__file__).with_name(name) for name in ("detector.py", "separation.py"))
    return LaunchDescription([Node(executable="python3", arguments=[str(s)]) for s in scripts])
