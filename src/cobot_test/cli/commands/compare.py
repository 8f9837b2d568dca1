"""``cobot-test compare``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from cobot_test.cli import options, output
from cobot_test.cli.comparison import Features, OutcomeRules, Paper, print_comparison, split_names

QUESTION = "Explain"


class Embedding(StrEnum):
    UMAP = "umap"
    PCA = "pca"


def compare(
    sources: Annotated[
        list[Path],
        Argument(metavar="DIR|CSV...", help="Result folders, study folders or any tool's CSVs."),
    ],
    paper: Paper = False,
    features: Features = None,
    outcome: OutcomeRules = None,
    seed: Annotated[int, Option(min=0, help="The seed of LIME, of UMAP and of sampling.")] = 0,
    embedding: Annotated[
        Embedding | None,
        Option(
            case_sensitive=False,
            help="How the diversity score reduces failures to a plane.",
            show_default="umap, if installed",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Compare strategies over their runs: failure counts, significance and diversity."""
    with output.working():
        from cobot_test.analysis import comparison, score
        from cobot_test.analysis.runs import load_runs

        dataset = load_runs(sources, split_names(features), outcome or ())
        plane = cast("score.Embedding | None", embedding and embedding.value)
        found = comparison.compare(dataset, paper=paper, seed=seed, embedding=plane)
    if as_json:
        output.print_json(found.to_json())
    else:
        print_comparison(found)
