"""A comparison of strategies, on the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cobot_test.cli.output import note, say
from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted
from cobot_test.report.text import DISCLAIMER

if TYPE_CHECKING:
    from cobot_test.analysis.comparison import Comparison, Standing
    from cobot_test.analysis.score import Scores

Paper = Annotated[
    bool,
    Option("--paper", help="The published procedure: repeats count, no scaling, eps 0.5."),
]
Features = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="The features to use.", show_default="a CSV's numeric columns"),
]
OutcomeRules = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help="A CSV's column of verdicts, flags or margins, or which rows fail, as in 'value<0.5'.",
        show_default="verdict or margin",
    ),
]


def split_names(lists: Sequence[str] | None) -> list[str]:
    """The names in a flag that may be repeated and may hold commas."""
    return [name.strip() for names in lists or () for name in names.split(",") if name.strip()]


def print_comparison(comparison: "Comparison") -> None:
    note(comparison.notes)
    say(f"Features: {', '.join(comparison.features)}")
    _print_verdicts(comparison)
    if comparison.pairs:
        _print_table(
            "Failures per run, a over b: two-sided Mann-Whitney U and Vargha-Delaney Â",
            ["a", "b", "U", "p", "p (Holm)", "Â", "effect"],
            [
                [p.a, p.b, f"{p.u:.10g}", f"{p.p:.2g}", f"{p.p_holm:.2g}", f"{p.a12:.3f}", p.effect]
                for p in comparison.pairs
            ],
            names=2,
        )
    _print_diversity(comparison)
    if comparison.scores:
        _print_scores(comparison.scores)
    _print_lime(comparison)
    say()
    for name, standing in comparison.strategies.items():
        for words in standing.diversity.notes:
            say(f"{name}: {words}", "dim")
    say(DISCLAIMER, "dim")


def _print_verdicts(comparison: "Comparison") -> None:
    standings = comparison.strategies
    verdicts = [
        verdict
        for verdict in ("fail", "false_fail", "pass", "invalid", "error")
        if verdict in ("fail", "pass") or any(s.runs[verdict].any() for s in standings.values())
    ]

    def spread(standing: "Standing", verdict: str) -> str:
        found = standing.spread(verdict)
        return f"{found.median:.10g} ({found.q1:.10g} to {found.q3:.10g})"

    _print_table(
        f"{'Tests' if comparison.paper else 'Unique scenarios'} per run: median (quartiles)",
        ["strategy", "runs", *verdicts],
        [[n, len(s.runs), *(spread(s, v) for v in verdicts)] for n, s in standings.items()],
    )


def _print_diversity(comparison: "Comparison") -> None:
    eps = next(iter(comparison.strategies.values())).diversity.projection.eps
    scaling = "unscaled" if comparison.paper else "scaled by range"
    _print_table(
        f"Failures of all runs together: features {scaling}, eps {eps:.2g}",
        ["strategy", "failures", "clusters", "noise", f"cells of {comparison.cells}", "CID"],
        [
            [name, len(d.failures), d.clusters, d.noise, standing.cells, _figure(standing.cid, 3)]
            for name, standing in comparison.strategies.items()
            for d in [standing.diversity]
        ],
    )
    say("More failing cells and a lower CID mean that more of the failing region was found.", "dim")


def _print_scores(scores: "Scores") -> None:
    _print_table(
        f"The SBFT diversity score: mean per run, with {counted(scores.clusters, 'cluster')} "
        f"after {scores.embedding.upper()}",
        ["strategy", "tests", "valid", "failures", "FM", "Ccov", "Cent", "Div"],
        [
            [
                name,
                f"{mean['tests']:.1f}",
                percent(mean["valid"]),
                f"{mean['failures']:.1f}",
                *(_figure(mean[key], 3) for key in ("fm", "ccov", "cent", "div")),
            ]
            for name, mean in scores.means.iterrows()
        ],
    )
    say(f"Failure features: {', '.join(scores.features)}", "dim")


def _print_lime(comparison: "Comparison") -> None:
    rows = []
    for name, standing in comparison.strategies.items():
        found = standing.diversity
        figures = (
            found.led.within,
            found.led.between,
            found.stability.led if found.stability else None,
            found.fidelity.balanced_accuracy if found.fidelity else None,
        )
        rows.append([name, *map(_figure, figures), next(iter(found.importance()), "-")])
    _print_table(
        "LIME: distance between rankings (LED), and its model's held-out balanced accuracy",
        ["strategy", "within", "between", "reseeded", "accuracy", "top feature"],
        rows,
    )


def _figure(value: float | None, decimals: int = 2) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _print_table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[object]], names: int = 1
) -> None:
    """The first `names` columns are set to the left. No value is cut to fit the terminal."""
    lines = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    say()
    say(title, "bold")
    for line in lines:
        cells = (
            cell.ljust(width) if i < names else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        say(f"  {'  '.join(cells)}")
