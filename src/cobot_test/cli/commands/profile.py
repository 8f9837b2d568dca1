"""``cobot-test profile``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cobot_test.cli import options, output
from cobot_test.formats.files import user_path

QUESTION = "Measure"


def profile(
    images: Annotated[
        str, Argument(metavar="IMAGES", help="A folder of images, or RGB bytes in a .npy file.")
    ],
    model: Annotated[
        Path, Option("--model", metavar="MODEL", help="The model that was trained on them.")
    ],
    as_json: options.Json = False,
) -> None:
    """Describe a model's training data, so that a frame's distance from it can be measured."""
    with output.working():
        from cobot_test.perception.profiles import write_profile

        path, used, found = write_profile(images, user_path(model))
    if as_json:
        output.print_json({"profile": str(path), "images": found, "used": used})
    else:
        output.say(f"Profile of {used} of {found} images: {path}")
