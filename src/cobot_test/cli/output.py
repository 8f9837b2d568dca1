"""What commands print. Results go to standard output, all else to standard error."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import typer
from rich.console import Console

from cobot_test.report import text

STYLES = {"fail": "bold red", "false_fail": "yellow", "pass": "green", "error": "magenta"}


def say(line: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    """Prints text as it is: nothing in it is markup, and nothing is wrapped."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print("".join(c if c.isprintable() else " " for c in line), style=style)


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


@contextmanager
def working(resume: str = "") -> Iterator[None]:
    """The long part of a command: stray prints go to standard error, and Ctrl-C gives 130."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        say(f"Interrupted. {resume}".strip(), stderr=True)
        raise typer.Exit(130) from None


def show_features(features: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {text.show_value(value)}" for name, value in features.items())


def print_summary(summary: Mapping[str, Any], folder: Path) -> None:
    for warning in summary["warnings"]:
        say(f"Warning: {warning}", "bold yellow")
    say(f"{summary['name']}: {text.finding(summary)}", "bold")
    say(
        f"{summary['tests']} tests, strategy {summary['strategy']} on the {summary['objective']}, "
        f"seed {summary['seed']}"
    )
    for verdict, count, meaning in text.verdict_lines(summary):
        say(f"  {verdict:<10} {count:>5}  {meaning}", STYLES.get(verdict))
    if summary["counts"]:
        say("; ".join(f"{name}: {n}" for name, n in summary["counts"].items()).capitalize())
    if summary["oracle"]:
        say(f"Oracle: {summary['oracle']}")
    if worst := summary["worst"]:
        say(f"Worst: test {worst['id']}, margin {text.show_value(worst['margin'])}")
        say(f"  {show_features(worst['features'])}")
        say(f"  {text.replay_command(folder, worst['id'])}")
    report = folder / "report.html"
    say(f"Report: {report}" if report.exists() else f"Results: {folder / 'results.csv'}")
    say(text.DISCLAIMER, "dim")
