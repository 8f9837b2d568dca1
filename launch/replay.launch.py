"""Plays a failure's bag for RViz, in a private domain: a bag holds commands for the arm."""

import atexit
import os
from pathlib import Path

from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from cobot_test.core.errors import InputError
from cobot_test.formats.files import user_path
from cobot_test.ros.domain import Domain, confined
from launch import LaunchDescription

RVIZ = Path(__file__).parents[1] / "rviz" / "cell.rviz"
ARGUMENTS = {
    "bag": (None, "A folder from 'cobot-test replay DIR ID --bag PATH'."),
    "rate": ("1.0", "The speed of playback; 1 is real time."),
    "loop": ("true", "Whether to play it again and again."),
    "rviz": ("true", "Whether to start RViz."),
}


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def start(context):
    given = context.launch_configurations
    bag = user_path(given["bag"])
    if not (bag / "metadata.yaml").is_file():
        raise InputError(f"{bag} is no bag. Write one with 'cobot-test replay DIR ID --bag PATH'.")
    domain = Domain()
    atexit.register(domain.close)
    environment = confined(os.environ, domain.id)
    loop = ["--loop"] if IfCondition(LaunchConfiguration("loop")).evaluate(context) else []
    player = ExecuteProcess(  # the bag has its own /clock
        cmd=["ros2", "bag", "play", str(bag), "--rate", given["rate"], *loop],
        env=environment,
        output="screen",
        on_exit=played,
    )
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(RVIZ)],
        parameters=[{"use_sim_time": True}],
        env=environment,
        condition=IfCondition(LaunchConfiguration("rviz")),
        on_exit=Shutdown(reason="RViz was closed"),
    )
    where = f"Playing on this machine only, with ROS_DOMAIN_ID={domain.id}."
    return [LogInfo(msg=where), player, rviz]


def played(event, context):
    if event.returncode != 0 and not context.is_shutdown:
        raise RuntimeError("'ros2 bag play' failed; its output is above.")
