"""Starts the guard. To use it, write `launch: guard.launch.py` in place of `command`."""

from pathlib import Path

from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description():
    script = str(Path(__file__).with_name("guard.py"))
    guard = Node(executable="python3", arguments=[script], parameters=[{"use_sim_time": True}])
    return LaunchDescription([guard])
