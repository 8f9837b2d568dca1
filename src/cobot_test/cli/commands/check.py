"""``cobot-test check``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cobot_test.cli import gate_output, options, output
from cobot_test.cli.progress import show_progress
from cobot_test.formats.files import user_path

QUESTION = "Fix"


def check(
    source: Annotated[
        Path, Argument(metavar="DIR|SUITE", help="A result folder, or a suite file.")
    ],
    assignments: options.Set = None,
    campaign: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Check the system that this campaign describes.",
            show_default="the saved campaign",
        ),
    ] = None,
    neighbours: Annotated[
        int | None,
        Option(help="Close scenarios to run with each failure.", show_default="check.neighbours"),
    ] = None,
    accept: gate_output.Accept = None,
    junit: gate_output.Junit = None,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    as_json: options.Json = False,
) -> None:
    """Run the saved failures against the present system. Exits 1 unless all are fixed."""
    with output.working(), show_progress() as on_progress:
        from cobot_test.report.junit import reporting_errors
        from cobot_test.workflows import gates as gates_api

        with reporting_errors(junit and user_path(junit), "check"):
            overrides = options.overrides(assignments)
        if neighbours is not None:
            overrides["check.neighbours"] = neighbours
        result = gates_api.check(
            source,
            campaign=campaign,
            overrides=overrides,
            accept=accept or (),
            junit=junit,
            workers=workers,
            executor=executor,
            ray_address=ray_address,
            on_progress=on_progress,
        )
    if as_json:
        output.print_json(result)
    else:
        gate_output.print_check(result)
    raise Exit(0 if result["passed"] else 1)
