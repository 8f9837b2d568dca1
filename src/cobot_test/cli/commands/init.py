"""``cobot-test init``."""

import os
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cobot_test.cli import options, output
from cobot_test.core.errors import InputError, suggest
from cobot_test.core.settings import fold
from cobot_test.formats.files import replace_file, user_path

QUESTION = "Set up"
TEMPLATES = Path(__file__).parents[1] / "templates"
MODULES = {
    "cell": [],
    "python": ["my_guard.py"],
    "programme": ["my_guard.py"],
    "function": ["my_subject.py"],
}
SCHEMA = "campaign.schema.json"


def init(
    path: Annotated[
        Path, Argument(help="The new campaign file, or a folder for campaign.yaml.")
    ] = Path(),
    kind: Annotated[
        str,
        Option(
            metavar="|".join(MODULES),
            help="Test the shipped system in the race for a box, your own class there, your class "
            "in a cell with a programme, or any function.",
        ),
    ] = "cell",
    schema: Annotated[
        bool, Option("--schema", help="Add the JSON Schema, for completion in your editor.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Write a commented campaign that runs as it is. It replaces no file."""
    if fold(kind) not in MODULES:
        raise InputError(f"--kind: '{kind}' is not known. {suggest(kind, MODULES)}")
    kind, path = fold(kind), user_path(path)
    campaign = path if path.suffix.lower() in (".yaml", ".yml") else path / "campaign.yaml"
    for_editors = f"# yaml-language-server: $schema={SCHEMA}\n".encode() if schema else b""
    files = {campaign.with_name(name): (TEMPLATES / name).read_bytes() for name in MODULES[kind]}
    files[campaign] = for_editors + (TEMPLATES / f"{kind}.yaml").read_bytes()
    for file in reversed(files):
        if os.path.lexists(file):
            raise InputError(f"{file} exists already. Move it, or name another folder.")
    with output.working():
        if schema and not os.path.lexists(campaign.with_name(SCHEMA)):
            from cobot_test.workflows.schema import schema_text

            files = {campaign.with_name(SCHEMA): schema_text().encode(), **files}
        for file, content in files.items():
            replace_file(file, content)
    written = [str(file) for file in reversed(files)]
    if as_json:
        output.print_json({"campaign": str(campaign), "written": written})
        return
    output.say(f"Wrote {', '.join(written)}. Next:", "bold")
    for command in ("run",) if kind == "function" else ("preview", "run"):
        output.say(f"  cobot-test {command} {shlex.quote(str(campaign))}")
