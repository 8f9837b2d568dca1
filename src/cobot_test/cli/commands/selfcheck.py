"""``cobot-test selfcheck``."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from cobot_test.cli import options, output
from cobot_test.core.errors import CannotRunError, InputError

QUESTION = "Set up"


def selfcheck(
    campaign: options.Campaign = "pick_and_place",
    simulator: Annotated[
        str | None, Option(help="The simulator to check.", show_default="the campaign's")
    ] = None,
    assignments: options.Set = None,
    picture: Annotated[
        Path | None, Option(metavar="PNG", help="Save its frame beside MuJoCo's.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check that a simulator moves and draws the campaign's cell as it should."""
    with output.working():
        import cv2

        from cobot_test.campaign.plan import load_plan
        from cobot_test.formats.files import replace_file
        from cobot_test.subjects.cell.selfcheck import check_simulator
        from cobot_test.subjects.cell.spec import CellSpec

        overrides = options.overrides(assignments)
        plan = load_plan(
            campaign, overrides | ({"subject.simulator": simulator} if simulator else {})
        )
        cell = plan.campaign.subject
        if not isinstance(cell, CellSpec):
            raise InputError(f"{campaign} has no simulator. Give a campaign on the cell.")
        if cell.beyond_scene:
            raise InputError(
                f"the check rehearses the race, which has no {', '.join(cell.beyond_scene)}. "
                "Give it pick_and_place; 'preview' shows your own cell in any simulator."
            )
        with plan.source.blamed("subject"), closing(cell.build_simulator(plan.user_files)) as built:
            try:
                found = check_simulator(built, cell.scene, cell.step)
            except (OSError, RuntimeError) as error:
                raise CannotRunError(str(error)) from None
        if picture:
            large = found.picture.repeat(3, axis=0).repeat(3, axis=1)
            replace_file(picture, cv2.imencode(".png", large[..., ::-1])[1].tobytes())
    passed = all(check.passed for check in found.checks)
    if as_json:
        checks = [check._asdict() for check in found.checks]
        speed = {"ticks_per_second": found.ticks_per_second}
        output.print_json(
            {"simulator": cell.simulator, "passed": passed, "checks": checks, **speed}
        )
    else:
        for name, good, detail in found.checks:
            output.say(f"{'ok' if good else 'FAILED':<7}{name}: {detail}", None if good else "red")
        verdict = "is fit to use" if passed else "is not fit to use; --picture may show why"
        output.say(f"{cell.simulator} {verdict}.", "bold")
        output.say(f"It ran {found.ticks_per_second:.0f} ticks a second, with a frame in each.")
    raise Exit(0 if passed else 1)
