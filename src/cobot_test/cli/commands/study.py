"""``cobot-test study``."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from cobot_test.cli import options, output
from cobot_test.cli.comparison import Paper, print_comparison, split_names
from cobot_test.cli.progress import show_progress
from cobot_test.core.errors import InputError
from cobot_test.formats.files import replace_file, user_path

QUESTION = "Explain"
PAPER_STRATEGIES = ("random", "ga", "es", "sa")
COMPARISON = "comparison.json"


def study(
    campaign: options.Campaign = "pick_and_place",
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The study's folder.", show_default="results/NAME-study"),
    ] = None,
    strategies: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="What to compare.", show_default=",".join(PAPER_STRATEGIES)),
    ] = None,
    runs: Annotated[int, Option(help="Repetitions of each strategy.")] = 20,
    budget: Annotated[
        int | None, Option(help="Tests in each run.", show_default="the campaign's")
    ] = None,
    seed: Annotated[
        int | None,
        Option(help="The number of the first repetition.", show_default="the campaign's seed"),
    ] = None,
    workers: options.Workers = None,
    assignments: options.Set = None,
    paper: Paper = False,
    retry_errors: Annotated[
        bool, Option("--retry-errors", help="Run the recorded errors again first.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Run several strategies many times each, then compare them. The same --out resumes."""
    with output.working(output.RESUME):
        from cobot_test.analysis.comparison import compare
        from cobot_test.analysis.runs import load_runs
        from cobot_test.store.database import DATABASE
        from cobot_test.store.folder import folder_for, locked
        from cobot_test.workflows.study import plan_study, run_study

        overrides = options.overrides(assignments, budget=budget, seed=seed)
        planned = plan_study(campaign, split_names(strategies or PAPER_STRATEGIES), runs, overrides)
        out = user_path(out) if out else Path(f"{folder_for(planned[0].plan, None)}-study")
        with locked(out):
            if (out / DATABASE).exists():
                raise InputError(f"{out} holds a single run. Choose another --out for a study.")
            with show_progress() as on_progress:
                run_study(
                    planned,
                    out,
                    workers=workers,
                    retry_errors=retry_errors,
                    on_progress=on_progress,
                )
            found = compare(load_runs([out / run.folder for run in planned]), paper=paper)
            replace_file(out / COMPARISON, json.dumps(found.to_json(), indent=2) + "\n")
    if as_json:
        output.print_json(found.to_json())
    else:
        print_comparison(found)
        output.say(f"Results: {out / COMPARISON}")
