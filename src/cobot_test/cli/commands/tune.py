"""``cobot-test tune``."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from cobot_test.cli import options, output
from cobot_test.cli.progress import show_progress
from cobot_test.formats.percent import percent
from cobot_test.report import text

if TYPE_CHECKING:
    from cobot_test.tuning.result import Tried, Tuning

QUESTION = "Fix"
MOST_SHOWN = 8


def tune(
    campaign: options.Campaign,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The tuning's folder.", show_default="results/NAME-tuned"),
    ] = None,
    budget: Annotated[
        int | None,
        Option(help="Simulations in all, with the confirmation.", show_default="the campaign's"),
    ] = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    executor: options.Executor = "local",
    ray_address: options.RayAddress = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Search the campaign's design for safe settings with the most output. Exit 1 if none holds."""
    with output.working(output.RESUME), show_progress() as on_progress:
        from cobot_test.workflows.tune import tune as tune_design

        tuning = tune_design(
            campaign,
            out,
            budget=budget,
            workers=workers,
            executor=executor,
            ray_address=ray_address,
            overrides=options.overrides(assignments, seed=seed),
            on_progress=on_progress,
        )
    if as_json:
        output.print_json(tuning)
    else:
        _print(tuning)
    if tuning["recommended"] is None:
        raise Exit(1)


def _print(tuning: "Tuning") -> None:
    say, files = output.say, tuning["files"]
    output.warn(tuning["warnings"])
    say(f"{tuning['name']}: {tuning['finding']}", "bold" if tuning["recommended"] else "bold red")
    say(f"Simulations: {tuning['simulations']:,}. Known failures: {tuning['failures']:,}.")
    if (chosen := tuning["recommended"]) and (confirmation := tuning["confirmation"]):
        for key, value in chosen.items():
            say(f"  {key}: {_value(value)}", "green")
        say(confirmation["words"])
    if front := tuning["front"]:
        say("The front, from the most output down:")
        for tried in front[::-1][:MOST_SHOWN]:
            mark = "*" if tried["design"] == chosen else " "
            say(f" {mark} {_figures(tried, tuning['measure'])}: {_values(tried)}")
    elif tuning["designs"]:
        nearest = max(
            tuning["designs"], key=lambda t: (t["tests"] > 0, t["tests"], t["margin"] or 0)
        )
        say(f"The one that lasted longest: {_values(nearest)}")
        say(f"  {nearest['fault'] or 'it is expected to fail in a known scenario'}")
    say(f"Plot: {files['plot']}")
    if "campaign" in files:
        say(f"Test it further: cobot-test run {shlex.quote(files['campaign'])} --gate")
    say(text.DISCLAIMER, "dim")


def _figures(tried: "Tried", measure: str | None) -> str:
    words = [f"margin {tried['margin']:.3g}"]
    if measure and tried["output"] is not None:
        words.append(f"{tried['output']:.4g} {measure.replace('_', ' ')}")
    if tried["needless_stops"] is not None:
        words.append(f"needless stops in {percent(tried['needless_stops'], 0)}")
    return f"{', '.join(words)} ({tried['tests']:,} tests)"


def _values(tried: "Tried") -> str:
    return ", ".join(
        f"{k.removeprefix('subject.')} {_value(v)}" for k, v in tried["design"].items()
    )


def _value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
