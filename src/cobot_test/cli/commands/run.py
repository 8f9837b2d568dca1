"""``cobot-test run``."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from cobot_test.cli import options, output
from cobot_test.cli.progress import show_progress

QUESTION = "Find"


def run(
    campaign: options.Campaign = "pick_and_place",
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The result folder.", show_default="results/NAME"),
    ] = None,
    strategy: Annotated[
        str | None, Option(help="The search strategy.", show_default="the campaign's")
    ] = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    assignments: options.Set = None,
    report: Annotated[bool, Option(help="Write report.html.")] = True,
    retry_errors: Annotated[
        bool, Option("--retry-errors", help="Run the recorded errors again first.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Search a campaign for failures. The same --out resumes; a larger budget extends."""
    with output.working("What was recorded is kept; run the same command to resume."):
        from cobot_test import api
        from cobot_test.campaign.executors import open_executor
        from cobot_test.campaign.plan import load_plan, parse_overrides

        overrides = parse_overrides(assignments or ())
        plan = load_plan(
            campaign, api.with_search(overrides, strategy=strategy, budget=budget, seed=seed)
        )
        with (
            closing(open_executor(executor, plan, workers, ray_address)) as opened,
            show_progress() as on_progress,
        ):
            results = api.run_plan(
                plan,
                api.default_folder(plan) if out is None else out.expanduser(),
                opened,
                report=report,
                retry_errors=retry_errors,
                on_progress=on_progress,
            )
    if as_json:
        output.print_json(results.summary)
    else:
        output.print_summary(results.summary, results.folder)
