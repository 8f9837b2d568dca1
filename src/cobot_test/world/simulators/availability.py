"""Whether this machine can run Gazebo and MuJoCo's OpenGL camera. Neither check raises."""

import os
import subprocess
import sys
from typing import NamedTuple

from cobot_test.core.errors import CannotRunError
from cobot_test.world.simulators.gazebo import installation

_DRAW = "import mujoco; mujoco.Renderer(mujoco.MjModel.from_xml_string('<mujoco/>'), 8, 8).close()"


class Availability(NamedTuple):
    """`detail` says what was found. If it is not `usable`, `remedy` says what to do."""

    usable: bool
    detail: str
    remedy: str = ""


def gazebo() -> Availability:
    try:
        python = installation.find_python()
    except CannotRunError as error:
        detail, _, remedy = str(error).rpartition(". ")
        return Availability(False, detail, remedy)
    return Availability(True, f"run by {python}")


def opengl() -> Availability:
    """Opens a context in another process, since a broken driver may crash the one that tries."""
    backend = os.environ.get("MUJOCO_GL") or "egl"
    command, environment = [sys.executable, "-c", _DRAW], {**os.environ, "MUJOCO_GL": backend}
    try:
        done = subprocess.run(command, env=environment, cwd="/", capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return Availability(False, f"{backend} did not answer in 60 s", installation.MESA)
    if done.returncode:
        return Availability(False, f"no OpenGL context through {backend}", installation.MESA)
    return Availability(True, f"through {backend}")
