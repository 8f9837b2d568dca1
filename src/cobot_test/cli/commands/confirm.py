"""``cobot-test confirm``."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cobot_test.cli import options, output
from cobot_test.cli.progress import show_progress
from cobot_test.core.errors import InputError
from cobot_test.formats.percent import percent
from cobot_test.report import gate_text, text

if TYPE_CHECKING:
    from cobot_test.workflows.confirm import Confirmed

QUESTION = "Explain"
SHOWN = 20  # tests of each kind; --json gives all
HEADINGS = {
    "now_fails": "Passed before, and fail here",
    "overturned": "Failed before, and not here",
    "undecided": "Reached no verdict here; the same command tries errors again",
}


def confirm(
    folder: options.Folder,
    simulator: Annotated[
        str, Option(metavar="NAME", help="The simulator to run them in.")
    ] = "gazebo",
    limit: Annotated[
        int | None, Option(help="Run a random sample of this many failures.", show_default="all")
    ] = None,
    passes: Annotated[
        int, Option(help="Also run this many of the passes that came closest to failing.")
    ] = 0,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Run a campaign's failures again in another simulator, and report which hold."""
    for flag, count in (("--limit", limit), ("--passes", passes)):
        if count is not None and count < 0:
            raise InputError(f"{flag}: found {count}. Use 0 or more.")
    with output.working("Run the same command to go on."), show_progress() as on_progress:
        from cobot_test.execution.executors import open_executor
        from cobot_test.workflows import confirm as workflow

        overrides = options.overrides(assignments)
        opener = partial(open_executor, executor, workers=workers, ray_address=ray_address)
        report = workflow.confirm(folder, simulator, overrides, limit, passes, opener, on_progress)
    if as_json:
        output.print_json(report)
    else:
        _print(report)


def _print(report: "Confirmed") -> None:
    output.warn(report["warnings"])
    name, simulator = report["name"], report["simulator"]
    if decided := report["upheld"] + report["overturned"]:
        share = f"{report['upheld']} of {decided} failures ({percent(report['share_upheld'], 0)})"
        output.say(f"{name}: {simulator} upholds {share}.", "bold")
    else:
        output.say(f"{name}: no failure was judged in {simulator}.", "bold")
    output.say(f"Failures that the campaign found in {report['found_in']}: {report['failures']}")
    if passes := report["now_fails"] + report["still_passes"]:
        output.say(f"Of the closest passes, {report['now_fails']} of {passes} fail in {simulator}.")
    for result, heading in HEADINGS.items():
        if tests := [test for test in report["tests"] if test["result"] == result]:
            output.say(f"{heading}:")
        for test in tests[:SHOWN]:
            before, after = map(gate_text.outcome, (test["recorded"], test["again"]))
            output.say(f"  test {test['id']}: {before} -> {after}")
        if len(tests) > SHOWN:
            output.say(f"  and {len(tests) - SHOWN} more; --json gives all")
    if report["file"]:
        output.say(f"Outcomes: {report['file']}")
    output.say(text.DISCLAIMER, "dim")
