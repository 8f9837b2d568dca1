"""What commands print. Results go to standard output, all else to standard error."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import typer
from rich.console import Console

from cobot_test.formats.words import show_value
from cobot_test.processes.interrupts import raise_if_interrupted
from cobot_test.report import gate_text, text

STYLES = {"fail": "bold red", "vacuous": "dim", "error": "magenta"}
RESUME = "What was recorded is kept; run the same command to resume."


def say(line: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    """Prints text as it is: nothing in it is markup, and nothing is wrapped."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print("".join(c if c.isprintable() else " " for c in line), style=style)


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


class _Notes(logging.Handler):
    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() != self._last:  # a study reads its campaign once per strategy
            self._last = record.getMessage()
            say(self._last, stderr=True)


@contextmanager
def working(resume: str = "") -> Iterator[None]:
    """The long part of a command: stray prints go to standard error, and Ctrl-C gives 130."""
    log, notes = logging.getLogger("cobot_test"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    log.propagate = False  # a library that logs through the root would print each note again
    try:
        with redirect_stdout(sys.stderr):
            try:
                yield
            finally:
                raise_if_interrupted()
    except KeyboardInterrupt:
        say(f"Interrupted. {resume}".strip(), stderr=True)
        raise typer.Exit(130) from None
    finally:
        log.removeHandler(notes)
        log.propagate = True


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "bold yellow")


def note(notes: Iterable[str]) -> None:
    for words in notes:
        say(f"Note: {words}", "yellow")


def print_summary(summary: Mapping[str, Any], folder: Path) -> None:
    print_findings(summary, folder)
    report = folder / "report.html"
    say(f"Report: {report}" if report.exists() else f"Results: {folder / 'results.csv'}")
    say(text.DISCLAIMER, "dim")


def exposure_lines(aspects: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for number, aspect in enumerate(aspects):
        if not number:
            yield "Tests that exposed the system, by:"
        tested = [
            f"{b['label']}: {b['tests']}" + f" ({b['failures']} failed)" * bool(b["failures"])
            for b in aspect["bins"]
            if b["tests"]
        ]
        left = ", ".join(b["label"] for b in aspect["bins"] if not b["tests"])
        parts = filter(None, ["; ".join(tested), left and f"Not tested: {left}"])
        yield f"  {aspect['name'].split()[0]:<8} {'. '.join(parts)}"


def print_findings(summary: Mapping[str, Any], folder: Path | None) -> None:
    """Warnings, counts and causes. Imported tests have no folder from which to replay."""
    warn(summary["warnings"])
    say(f"{summary['name']}: {text.finding(summary)}", "bold")
    say(text.setting(summary))
    for verdict, count, word, meaning in text.verdict_lines(summary):
        say(f"{count:>7} {word:<14}  {meaning}", STYLES.get(verdict) if count else None)
    if summary["verdicts"]["fail"] and summary["seed"] is not None:
        say(text.NO_PROBABILITY)
    if summary["counts"]:
        say("; ".join(f"{name}: {n}" for name, n in summary["counts"].items()).capitalize())
    for line in exposure_lines(summary.get("exposure", [])):
        say(line)
    if summary["output"]:
        say(text.output(summary["output"]))
    if summary["oracle"]:
        say(f"Judged by: {summary['oracle']}")
    if summary["causes"]:
        say(f"Causes, worst first, from {summary['experiments']['simulations']} more simulations:")
        for number, cause in enumerate(summary["causes"], 1):
            say(f"{number:>3}. {text.headline(cause)}", "bold")
            if (severity := cause.get("severity")) and severity["level"] != "failure":
                say(f"     At worst: {severity['words']}")
            for line in text.cause_lines(cause):
                say(f"     {line}")
            if folder:
                say(f"     {text.replay_command(folder, cause.get('shown', cause['example']))}")
        note(summary["experiments"]["notes"])
    elif worst := summary["worst"]:
        margin = "" if worst["margin"] is None else f", margin {show_value(worst['margin'])}"
        say(f"{'Worst' if margin else 'First failure'}: test {worst['id']}{margin}")
        if worst.get("story"):
            say(f"  {worst['story']}")
        say(f"  {gate_text.features(worst['features'])}")
        if folder:
            say(f"  {text.replay_command(folder, worst['id'])}")
