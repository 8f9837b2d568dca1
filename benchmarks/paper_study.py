"""Prints the tables of docs/paper-study.md: a study of our cell beside the paper's.

    cobot-test study pick_and_place --set search.objective=fitness --paper --out DIR
    python benchmarks/paper_study.py DIR

Only repetitions that every strategy has finished are used, so the study may still be running.
"""

import sys
from collections import Counter
from pathlib import Path

import cobot_test
from cobot_test.analysis.comparison import compare
from cobot_test.analysis.runs import load_runs

NAMES = {"ga": "GA", "es": "ES", "sa": "SA", "random": "Random"}
# Adigun et al., section V-C and tables V and VI.
PAPER_FAILS = {"ga": 107.5, "es": 93, "sa": 76, "random": 31.5}
PAPER_CLUSTERS = {"ga": 54, "es": 82, "sa": 67, "random": 1}
PAPER_PAIRS = {
    ("ga", "random"): (353, "< 0.001", 0.88),
    ("es", "random"): (400, "< 0.001", 1.0),
    ("sa", "random"): (374, "< 0.001", 0.94),
    ("ga", "es"): (168, "0.394", 0.58),
    ("ga", "sa"): (142, "0.119", 0.64),
    ("es", "sa"): (251.5, "0.168", 0.63),
}


def finished_runs(study):
    def finished(folder):
        if not (folder / "campaign.db").exists():
            return False
        summary = cobot_test.load(folder).summary
        return summary["tests"] == summary["budget"]

    runs = sorted(folder.name for folder in study.glob("random/run-*"))
    runs = [run for run in runs if all(finished(study / name / run) for name in NAMES)]
    if not runs:
        sys.exit(f"{study} holds no repetition that {', '.join(NAMES)} have all finished.")
    return [study / name / run for name in NAMES for run in runs]


def show(value):
    return "–" if value is None else f"{value:.2f}"


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()


def print_rows(comparison, rows):
    standings = comparison.strategies.items()
    print_table(
        ["", *NAMES.values()],
        [[label, *(cell(name, found) for name, found in standings)] for label, cell in rows],
    )


def spread(standing, column):
    found = standing.spread(column)
    return f"{found.median:g} ({found.q1:.0f} to {found.q3:.0f})"


def mechanisms(standing):
    found = Counter(standing.diversity.failures.tests["mechanism"]).most_common()
    return ", ".join(f"`{name}` {count}" for name, count in found) or "–"


def main(study):
    dataset = load_runs(finished_runs(study))
    paper, default = compare(dataset, paper=True), compare(dataset)
    print(f"{len(paper.strategies['ga'].runs)} runs each, {len(dataset):,} tests\n")
    print_rows(
        paper,
        [
            ("Failures per run, paper", lambda name, s: PAPER_FAILS[name]),
            ("Failures per run, ours", lambda name, s: spread(s, "fail")),
            ("False failures per run, ours", lambda name, s: spread(s, "false_fail")),
            ("Passes per run, ours", lambda name, s: spread(s, "pass")),
            ("Runs with no failure, ours", lambda name, s: (s.runs["fail"] == 0).sum()),
            ("Clusters, paper (noise counts as one)", lambda name, s: PAPER_CLUSTERS[name]),
            ("Clusters, ours", lambda name, s: s.diversity.clusters),
            ("Noise, ours", lambda name, s: f"{s.diversity.noise} of {len(s.diversity.failures)}"),
            ("LED within, ours", lambda name, s: show(s.diversity.led.within)),
            ("LED between, ours", lambda name, s: show(s.diversity.led.between)),
            (
                "LED of one failure, reseeded",
                lambda name, s: show(s.diversity.stability and s.diversity.stability.led),
            ),
            (
                "Held-out accuracy of LIME's model",
                lambda name, s: show(
                    s.diversity.fidelity and s.diversity.fidelity.balanced_accuracy
                ),
            ),
        ],
    )
    ours = {(pair.a, pair.b): pair for pair in paper.pairs}
    print_table(
        ["a", "b", "Paper: U", "p", "Â", "Ours: U", "p", "p (Holm)", "Â"],
        [
            [
                *(NAMES[name] for name in names),
                *printed,
                f"{ours[names].u:g}",
                f"{ours[names].p:.2g}",
                f"{ours[names].p_holm:.2g}",
                show(ours[names].a12),
            ]
            for names, printed in PAPER_PAIRS.items()
        ],
    )
    print_rows(
        default,
        [
            ("Unique failures per run", lambda name, s: spread(s, "fail")),
            ("Unique failures in all", lambda name, s: len(s.diversity.failures)),
            ("Clusters", lambda name, s: s.diversity.clusters),
            (f"Failing cells, of {default.cells}", lambda name, s: s.cells),
            ("CID", lambda name, s: show(s.cid)),
            ("Mechanisms", lambda name, s: mechanisms(s)),
        ],
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
