"""What attacks do in the loop, and what stopping on unfamiliar frames gains and costs.

python benchmarks/perception.py attacks
python benchmarks/perception.py drift DIR      # a default campaign's result folder
"""

import argparse
from contextlib import closing
from pathlib import Path

import numpy as np

import cobot_test
from cobot_test.campaign.plan import load_plan
from cobot_test.models.attacks import METHODS

# A brisk person meets the working arm in ordinary light.
MEETINGS = {
    "features": {
        **{f"light_{channel}": {"min": 0.4, "max": 1} for channel in "rgb"},
        "human_speed": {"min": 1.0, "max": 1.4},
        "human_wait": {"min": 0.2, "max": 0.8},
    },
    "subject": {"kind": "cell", "max_seconds": 3, "conditions": {"robot_wait": 0}},
}
ATTACKED, EPSILONS = 8, (0.0, 0.02, 0.05, 0.1)
RANDOM, LIMITS = 150, (None, 4.0, 2.0)


def outcomes(cell, scenarios):
    return [cell.run(scenario, scenario.seed(0)) for scenario in scenarios]


def failures(found):
    return sum(outcome.verdict == "fail" for outcome in found)


def attacks() -> None:
    plan = load_plan(MEETINGS)
    scenarios = plan.campaign.space.sample(np.random.default_rng(0), ATTACKED)
    print(f"Failures of {ATTACKED}, at epsilon {EPSILONS}:")
    with closing(plan.campaign.subject.build(plan.user_files)) as cell:
        for method in METHODS:
            changes = [{"attack": method, "attack_epsilon": epsilon} for epsilon in EPSILONS]
            found = [outcomes(cell, [s.replace(change) for s in scenarios]) for change in changes]
            print(method, *map(failures, found), flush=True)


def drift(folder: Path) -> None:
    results = cobot_test.load(folder)
    known = [row.scenario for row in results.failures]
    drawn = results.space.sample(np.random.default_rng(1), RANDOM)
    print(f"stop_above; failures of {len(known)}; tasks done and needless stops of {RANDOM} random")
    for limit in LIMITS:
        plan = results.plan({"subject.system.drift.stop_above": limit})
        with closing(plan.campaign.subject.build(plan.user_files)) as cell:
            again, found = outcomes(cell, known), outcomes(cell, drawn)
        counts = (sum(o.measures[name] for o in found) for name in ("task_done", "needless_stop"))
        print(limit, failures(again), *counts, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("attacks")
    parts.add_parser("drift").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    attacks() if arguments.part == "attacks" else drift(arguments.folder)
