"""``cobot-test blindspots``."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from cobot_test.cli import options, output
from cobot_test.cli.progress import show_progress
from cobot_test.core.errors import InputError
from cobot_test.report import text

QUESTION = "Find"


def blindspots(
    campaign: options.Campaign = "machine_tending",
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder. It may be a run's.", show_default="results/NAME"),
    ] = None,
    budget: Annotated[
        int | None,
        Option(min=0, help="Tries of the system; 0 maps the geometry alone.", show_default="2000"),
    ] = None,
    spacing: Annotated[float, Option(metavar="M", help="Between places.")] = 0.25,
    beyond: Annotated[
        float, Option(metavar="M", help="How far to map past the protective distance.")
    ] = 1.5,
    moments: Annotated[int, Option(help="The most moments of the robot's cycle.")] = 8,
    posture: Annotated[
        list[str] | None,
        Option(help="stand, bend, crouch, kneel, crawl or lie.", show_default="all"),
    ] = None,
    person: Annotated[
        str | None, Option(help="Whose body and clothes to use.", show_default="the first")
    ] = None,
    seconds: Annotated[float, Option(help="The system's time to notice the person.")] = 1.5,
    at: options.At = None,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Map where a person would go unseen. The same --out resumes; a larger budget extends."""
    with output.working(output.RESUME), show_progress() as on_progress:
        from pydantic import ValidationError

        from cobot_test.campaign.plan import load_plan
        from cobot_test.core.settings import first_problem, fold
        from cobot_test.execution.executors import open_executor
        from cobot_test.report.blindspots import PICTURES, TABLE, lines
        from cobot_test.store.folder import folder_for
        from cobot_test.subjects.sight import Survey
        from cobot_test.workflows.blindspots import map_blind_spots
        from cobot_test.workflows.preview import chosen_scenario

        postures = tuple(fold(name) for names in posture or () for name in names.split(","))
        try:
            survey = Survey(
                spacing=spacing,
                beyond=beyond,
                moments=moments,
                postures=postures,
                person=person,
                seconds=seconds,
            )
        except ValidationError as error:
            raise InputError(f"--{first_problem(error)}") from None
        plan = load_plan(campaign, options.overrides(assignments))
        scenario, folder = chosen_scenario(plan, at or ()), folder_for(plan, out)
        opener = partial(open_executor, executor, plan, workers, ray_address)
        summary = map_blind_spots(plan, scenario, survey, budget, folder, opener, on_progress)
    if as_json:
        output.print_json(summary)
        return
    output.warn(summary["warnings"])
    output.say(f"{summary['name']}: {summary['finding']}", "bold")
    for line in lines(summary):
        output.say(line)
    output.say(f"Maps: {', '.join(str(folder / name) for name in PICTURES.values())}")
    output.say(f"Table: {folder / TABLE}")
    output.say(text.DISCLAIMER, "dim")
