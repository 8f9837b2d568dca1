"""Runs each collaborative mode against its own oracle, on the same random scenarios.

    python benchmarks/modes.py [--tests N] [--out DIR]

Exits 1 if a reference controller fails with ideal perception.
"""

import argparse
import os
import sys
from itertools import product
from pathlib import Path

from verdicts import CONSTANT, CONTROLS

import cobot_test

SYSTEMS = {
    "ideal": {"subject.system.perception": "ideal"},
    "cnn": {},
    "never slows": {"subject.system": CONSTANT},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--campaign", default="shared_workbench")
    parser.add_argument("--tests", type=int, default=300)
    parser.add_argument("--out", type=Path, default=Path("results/modes"))
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    out = arguments.out.resolve() / arguments.campaign
    os.chdir(CONTROLS)
    print("| System | Mode | fail | Least margin | Task done |\n|---|---|---|---|---|")
    wrong = 0
    for (name, overrides), mode in product(SYSTEMS.items(), ("srms", "ssm", "pfl")):
        table = cobot_test.run(
            arguments.campaign,
            out=out / f"{name} {mode}",
            strategy="random",
            budget=arguments.tests,
            workers=arguments.workers,
            overrides={**overrides, "subject.system.mode": mode},
            report=False,
        ).table
        failed = (table.verdict == "fail").sum()
        figures = f"{failed} | {table.margin.min():.2f} | {table.task_done.mean():.0%}"
        print(f"| {name} | {mode} | {figures} |", flush=True)
        wrong += (failed if name == "ideal" else 0) + table.margin.isna().sum()
    sys.exit("Ideal perception failed, or a scenario has no verdict." if wrong else 0)


if __name__ == "__main__":
    main()
