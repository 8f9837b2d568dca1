"""``cobot-test run``."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from cobot_test.cli import gate_output, options, output
from cobot_test.cli.progress import show_progress
from cobot_test.core.errors import InputError
from cobot_test.formats.files import user_path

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
    gate: Annotated[
        bool, Option("--gate", help="Exit 1 unless the campaign's acceptance criteria are met.")
    ] = False,
    junit: gate_output.Junit = None,
    as_json: options.Json = False,
) -> None:
    """Search a campaign for failures. The same --out resumes; a larger budget extends."""
    if junit is not None and not gate:
        raise InputError("--junit holds the gate's verdict. Add --gate, or remove it.")
    if ros_domain is not None and not ros:
        raise InputError("--ros-domain means nothing without --ros. Add that, or remove it.")
    if ros and (executor.lower() != "local" or ray_address):
        raise InputError("--ros keeps to this machine. Remove it, or remove Ray's options.")
    with output.working(output.RESUME):
        from cobot_test.ros.graph import Run
        from cobot_test.workflows.run import run_and_gate

        overrides = options.overrides(assignments, strategy=strategy, budget=budget, seed=seed)
        folder = None if out is None else str(out)
        results, judged = run_and_gate(
            Run(campaign, folder, overrides, report, retry_errors, workers, domain=ros_domain),
            ros=ros,
            gate=gate,
            junit=junit and user_path(junit),
            executor=executor,
            ray_address=ray_address,
            progress=show_progress,
        )
    if as_json:
        output.print_json({**results.summary, **({"gate": judged} if judged else {})})
    else:
        output.print_summary(results.summary, results.folder)
        gate_output.print_relations(results.summary["relations"])
        if judged:
            gate_output.print_gate(judged)
    if judged and not judged["passed"]:
        raise Exit(1)
