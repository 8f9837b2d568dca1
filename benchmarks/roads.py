"""The table of docs/roads.md: every generator against both drivers, with the diversity score.

    python benchmarks/roads.py OUT [--budget 200] [--runs 6] [--drivers map camera]

The same OUT resumes or extends. The figures are those that `cobot-test compare OUT/DRIVER` prints.
"""

import argparse
from pathlib import Path

from scipy.stats import mannwhitneyu

from cobot_test.analysis.runs import load_runs
from cobot_test.analysis.score import Scores, score_runs
from cobot_test.workflows.study import plan_study, run_study

STRATEGIES = ("discover", "angles", "shapes", "vae", "random")


def print_rows(driver: str, scores: Scores) -> None:
    ours = scores.runs.loc["discover", "div"]
    for name in STRATEGIES:
        mean, divs = scores.means.loc[name], scores.runs.loc[name, "div"]
        p = "" if name == "discover" else f"{mannwhitneyu(ours, divs).pvalue:.3f}"
        print(
            f"| `{driver}` | `{name}` | {mean['tests']:.0f} | {mean['valid']:.1%} | "
            f"{mean['failures']:.1f} | {mean['fm']:.3f} | {mean['ccov']:.2f} | {mean['cent']:.2f} "
            f"| {mean['div']:.3f} ± {divs.std():.3f} | {p} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--budget", type=int, default=200)
    parser.add_argument("--runs", type=int, default=6)
    parser.add_argument("--drivers", nargs="+", default=["map", "camera"])
    parser.add_argument("--embedding", choices=["umap", "pca"], default="umap")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    print("| Driver | Generator | Tests | Valid | Failures | FM | Ccov | Cent | Div | p |")
    print("|---" * 10 + "|")
    notes = []
    for driver in given.drivers:
        overrides = {"subject.driver": driver, "search.budget": given.budget}
        planned = plan_study("lane_keeping", STRATEGIES, given.runs, overrides)
        run_study(planned, given.out / driver, workers=given.workers)
        scores = score_runs(load_runs([given.out / driver]), given.embedding)
        print_rows(driver, scores)
        notes.append(f"{driver}: {scores.clusters} clusters after {scores.embedding}")
    print(*notes, sep="\n")


if __name__ == "__main__":
    main()
