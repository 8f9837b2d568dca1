"""``cobot-test install``."""

import os
from typing import Annotated

from typer import Argument, Option

from cobot_test.cli import options, output
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.settings import fold

QUESTION = "Set up"


def install(
    what: Annotated[str, Argument(metavar="gazebo", help="The simulator to install.")],
    force: Annotated[
        bool, Option("--force", help="Install it afresh, even if a Gazebo is found.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Install Gazebo from conda-forge unless there is one, and check that it draws."""
    if fold(what) != "gazebo":
        raise InputError(
            f"'{what}' cannot be installed by this command. Run: cobot-test install gazebo"
        )
    with output.working("Run the same command to begin again."):
        from cobot_test.world.paper_scene import Scene
        from cobot_test.world.simulators.gazebo import installation
        from cobot_test.world.simulators.gazebo.simulator import GazeboSimulator

        if force and os.environ.get(installation.VARIABLE):
            raise InputError(
                f"{installation.VARIABLE} names a Gazebo of your own, so a new one would not be "
                "used. Unset it, or leave out --force."
            )
        try:
            python, needed = installation.find_python(), force
        except CannotRunError:
            if os.environ.get(installation.VARIABLE):
                raise
            needed = True
        if needed:
            python = installation.install()
        GazeboSimulator(Scene(), 0.05).close()
    if as_json:
        output.print_json({"python": str(python), "installed": needed})
        return
    output.say(f"Gazebo {'is installed' if needed else 'was there already'}, and draws: {python}")
    output.say("Use it with: cobot-test run --set subject.simulator=gazebo --out DIR")
