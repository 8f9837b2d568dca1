"""``cobot-test run``."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from cobot_test.cli import options, output
from cobot_test.cli.progress import show_progress
from cobot_test.core.errors import InputError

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
    ros: Annotated[
        bool, Option("--ros", help="Run the cell as six ROS 2 nodes. Changes no result.")
    ] = False,
    ros_domain: Annotated[
        int | None,
        Option(metavar="ID", help="The domain for --ros.", show_default="a private one"),
    ] = None,
    assignments: options.Set = None,
    report: Annotated[bool, Option(help="Seek causes and write report.html.")] = True,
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

        overrides = api.with_search(
            parse_overrides(assignments or ()), strategy=strategy, budget=budget, seed=seed
        )
        plan = load_plan(campaign, overrides)
        folder = api.default_folder(plan) if out is None else out.expanduser()
        if ros_domain is not None and not ros:
            raise InputError("--ros-domain means nothing without --ros. Add that, or remove it.")
        if ros and (executor.lower() != "local" or ray_address):
            raise InputError("--ros keeps to this machine. Remove it, or remove Ray's options.")
        with closing(open_executor(executor, plan, workers, ray_address)) as opened:
            if ros:
                from cobot_test.ros.graph import Run
                from cobot_test.ros.supervisor import run_graph

                asked = Run(campaign, str(folder), overrides, report, retry_errors, workers)
                with show_progress() as on_progress:
                    run_graph(asked, ros_domain, on_progress, partial(output.say, stderr=True))
                results = api.load(folder)
            else:
                with show_progress() as on_progress:
                    results = api.run_plan(
                        plan,
                        folder,
                        opened,
                        report=report,
                        retry_errors=retry_errors,
                        on_progress=on_progress,
                    )
    if as_json:
        output.print_json(results.summary)
    else:
        output.print_summary(results.summary, results.folder)
