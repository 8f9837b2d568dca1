"""``cobot-test analyze``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cobot_test.cli import options, output
from cobot_test.cli.comparison import Features, OutcomeRules, Paper, split_names
from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted
from cobot_test.report import text

QUESTION = "Explain"


def analyze(
    source: Annotated[
        Path, Argument(metavar="DIR|CSV", help="A result folder, zipped or not, or any tool's CSV.")
    ],
    budget: Annotated[
        int | None,
        Option(
            min=0,
            help="Simulations for causes. With 0, none of the campaign's code is run.",
            show_default="causes.budget, or 0 unless you ran the folder in this place",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="The report's file or folder.",
            show_default="DIR/report.html, or NAME.report.html for a CSV",
        ),
    ] = None,
    paper: Paper = False,
    features: Features = None,
    outcome: OutcomeRules = None,
    seed: Annotated[int, Option(min=0, help="The seed of LIME and of sampling.")] = 0,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Reduce failures to causes, cluster and explain them, and write the report."""
    names = split_names(features)
    with output.working("Finished experiments are kept; run the same command to go on."):
        from cobot_test.workflows import analyze as api

        analysis = api.analyze(
            source,
            out,
            budget=budget,
            paper=paper,
            features=names,
            outcome=outcome or (),
            seed=seed,
            workers=workers,
        )
    if as_json:
        output.print_json(analysis)
        return
    imported = analysis["subject"] is None
    folder = None if imported else source.parent if source.name == "campaign.db" else source
    output.print_findings(analysis, folder)
    if analysis["worst"]:
        if not analysis["causes"]:
            output.say(text.why_no_causes(folder))
        _print_diversity(analysis["diversity"])
    output.say(f"Report: {analysis['report']}")
    output.say(text.DISCLAIMER, "dim")


def _print_diversity(found: Mapping[str, Any]) -> None:
    lime, led = found["lime"], found["led"]
    output.say(
        f"Clusters: {found['clusters']}, with {found['noise']:,} of "
        f"{counted(found['failures'], 'failure')} as noise (eps {found['eps']:.2g})"
    )
    if lime["explained"]:
        output.say(f"LIME ranks first: {', '.join(list(lime['importance'])[:3])}")
    if fidelity := lime["fidelity"]:
        accuracy, held_out = fidelity["balanced_accuracy"], fidelity["held_out"]
        output.say(f"  Its model's balanced accuracy on held-out {held_out}: {accuracy:.2f}")
    if stability := lime["stability"]:
        output.say(
            f"  With another seed, {percent(stability['same_top'], 0)} of rankings keep their "
            f"first feature, and they move by an LED of {stability['led']:.2f}"
        )
    if known := [f"{value:.2f} {where}" for where, value in led.items() if value is not None]:
        output.say(f"LED: {' and '.join(known)} clusters")
    output.note(found["notes"])
