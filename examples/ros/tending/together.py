"""Runs the scripts that it is given, each with the ROS arguments, where `ros2 launch` is absent."""

import subprocess
import sys
from contextlib import suppress
from itertools import takewhile

import rclpy


def spin(kind):
    rclpy.init()
    try:
        rclpy.spin(kind())
    except BaseException:
        if rclpy.ok():  # Ctrl-C shows as one of several errors
            raise


if __name__ == "__main__":
    scripts = list(takewhile(lambda word: word != "--ros-args", sys.argv[1:]))
    arguments = sys.argv[1 + len(scripts) :]
    for node in [subprocess.Popen([sys.executable, script, *arguments]) for script in scripts]:
        with suppress(KeyboardInterrupt):
            node.wait()
        node.wait()
