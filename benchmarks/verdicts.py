"""Verdicts of several systems on the same random scenarios, and what halving the tick changes.

python benchmarks/verdicts.py [--tests N] [--out DIR]
"""

import argparse
import os
import sys
from pathlib import Path

import cobot_test
from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan

CONTROLS = Path(__file__).resolve().parents[1] / "test/subjects/cell"
CONSTANT = {"kind": "python", "call": "controls:Constant"}
SYSTEMS = {
    "ideal": {"perception": "ideal"},
    "cnn": {"perception": "cnn"},
    "colour": {"perception": "colour"},
    "never stops": CONSTANT,
    "never moves": {**CONSTANT, "options": {"scale": 0}},
}
CLEAR = 0.05  # m; a margin further from zero than this must keep its sign


def changed_by_halving(system: dict, results: cobot_test.Results) -> tuple[int, int]:
    """Among the scenarios in which the person met a moving arm: how many, and how many flip."""
    plan = load_plan("pick_and_place", {"subject.system": system, "subject.tick": 0.025})
    cell, table = plan.campaign.subject.build(plan.user_files), results.table
    met = table[(table.margin < 0.6) & (table.margin.abs() > CLEAR)]
    flipped = 0
    for row in met.to_dict("records"):
        scenario = Scenario({name: row[name] for name in plan.campaign.space})
        flipped += (cell.run(scenario, scenario.seed(0)).margin < 0) != (row["margin"] < 0)
    return len(met), flipped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tests", type=int, default=1000)
    parser.add_argument("--out", type=Path, default=Path("results/verdicts"))
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    os.chdir(CONTROLS)
    print("| System | fail | false_fail | pass | Needless stop | Task done | Half tick: flips |")
    print("|---|---|---|---|---|---|---|")
    wrong = 0
    for name, system in SYSTEMS.items():
        results = cobot_test.run(
            out=out / name,
            strategy="random",
            budget=arguments.tests,
            workers=arguments.workers,
            overrides={"subject.system": system},
            report=False,
        )
        table = results.table
        columns = [table.verdict == verdict for verdict in ("fail", "false_fail", "pass")]
        shares = [
            f"{column.mean():.1%}" for column in (*columns, table.needless_stop, table.task_done)
        ]
        met, flipped = changed_by_halving(system, results)
        print(f"| {name} | {' | '.join(shares)} | {flipped} of {met} |", flush=True)
        wrong += flipped + (columns[0].sum() if name in ("ideal", "never moves") else 0)
    sys.exit("A control failed, or a verdict depends on the tick." if wrong else 0)


if __name__ == "__main__":
    main()
