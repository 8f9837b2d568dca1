"""``cobot-test suite``."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from cobot_test.cli import gate_output, options, output
from cobot_test.formats.files import user_path
from cobot_test.formats.words import counted

QUESTION = "Fix"


def suite(
    folder: options.Folder,
    out: Annotated[
        Path, Option(metavar="FILE", help="The suite to write or add to, as NAME.suite.yaml.")
    ],
    campaign: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="The campaign file whose system the suite is to follow.",
            show_default="a copy of the saved campaign",
        ),
    ] = None,
    assignments: options.Set = None,
    accept: gate_output.Accept = None,
    as_json: options.Json = False,
) -> None:
    """Keep examples of each cause in a small file, for check, pytest and colcon test."""
    with output.working():
        from cobot_test.gates.export import export_suite

        overrides = options.overrides(assignments)
        result = export_suite(user_path(folder), user_path(out), campaign, overrides, accept or ())
    if as_json:
        output.print_json(result)
        return
    output.warn(result["warnings"])
    if result["changed"]:
        output.say(f"From the folder's campaign to the suite's: {'; '.join(result['changed'])}")
    output.say(
        f"{out}: {counted(result['cases'], 'case')}, of which {result['added']} new.", "bold"
    )
    if not result["shrunk"]:
        command = shlex.join(["cobot-test", "analyze", str(folder)])
        output.say(f"Note: these are the worst failures. For each cause, first run: {command}")
    output.say(f"Commit it, and run: {shlex.join(['cobot-test', 'check', str(out)])}")
