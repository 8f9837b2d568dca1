"""The command line: its commands, and how errors become exit statuses."""

import importlib
import pkgutil
import signal
import sys
from typing import Annotated

import typer

from cobot_test.cli import commands
from cobot_test.core.errors import CobotTestError
from cobot_test.core.version import VERSION

QUESTIONS = ("Set up", "Find", "Explain", "Measure", "Fix")

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add_commands() -> None:
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    modules = {name: importlib.import_module(f"{commands.__name__}.{name}") for name in names}
    for question in QUESTIONS:
        for name, module in modules.items():
            if question == module.QUESTION:
                command = getattr(module, name)
                if isinstance(command, typer.Typer):  # a group, as in `petri explore`
                    app.add_typer(command, name=name, rich_help_panel=question)
                else:
                    app.command(rich_help_panel=question)(command)


_add_commands()


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cobot-test {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Search for scenarios in which a robot's perception and stop endanger a person."""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # end as for Ctrl-C
    try:
        app(prog_name="cobot-test")
    except CobotTestError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
