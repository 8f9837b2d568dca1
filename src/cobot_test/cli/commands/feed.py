"""``cobot-test feed``."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from cobot_test.cli import options, output
from cobot_test.core.errors import InputError

QUESTION = "Fix"


def feed(
    folder: options.Folder,
    id_: Annotated[int, Argument(metavar="ID", help="The failing test that the bag shows.")],
    bag: Annotated[Path, Argument(metavar="BAG", help="Its rosbag2 folder.")],
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Feed a failure's recorded sensors to a changed system: would it stop in time?"""
    with output.working():
        from cobot_test.ros.feed import feed_bag
        from cobot_test.store.results import Results
        from cobot_test.subjects.cell.spec import CellSpec

        results = Results.load(folder)
        plan = results.plan(options.overrides(assignments))
        cell = plan.campaign.subject
        if not isinstance(cell, CellSpec):
            raise InputError(f"{folder} has no sensors to feed. Give a campaign on the cell.")
        with plan.source.blamed("subject"):
            fed = feed_bag(bag, cell, plan.user_files, results.row(id_).scenario)
    if as_json:
        output.print_json({**asdict(fed), "in_time": fed.in_time})
        return
    stop = "no stop was commanded" if fed.stop_at is None else f"it stops at {fed.stop_at:.2f} s"
    output.say(f"{'In time' if fed.in_time else 'Not in time'}: {stop}.", "bold")
    output.say(
        f"The hazard began at {fed.hazard_time:.2f} s, so a stop was due by {fed.deadline:.2f} s."
    )
    output.say("The arm moved as recorded. For a verdict, close the loop with replay --set.", "dim")
