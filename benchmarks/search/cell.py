"""Compares strategies on the cell, against one list of causes pooled from all of them.

    python benchmarks/search/cell.py results/cell

Each finished campaign is kept in the folder, so a run can be stopped, continued or split up.
With --no-causes it only runs the campaigns.
"""

import argparse
import json
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from drive import BUDGET, PEERS, drive, table

from cobot_test.analysis.causes import find_causes
from cobot_test.campaign.plan import load_plan
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Job, execute
from cobot_test.store.records import Row

EXPERIMENTS = 1500


def campaign(path, strategy, seed, space, run):
    """One campaign's scenarios and outcomes, and its strategy's CPU time per test in ms."""
    if not path.exists():
        trials, seconds = drive(strategy, space, run, seed, BUDGET)
        tests = [(trial.scenario.key, trial.outcome.to_json()) for trial in trials]
        path.write_text(json.dumps({"ms": 1000 * seconds / BUDGET, "tests": tests}))
    kept = json.loads(path.read_text())
    return [(Scenario.from_key(s), Outcome.from_json(o)) for s, o in kept["tests"]], kept["ms"]


def pooled_causes(plan, campaigns, run, experiments):
    """The causes, and the index of each failing scenario's cause."""
    tests = dict(test for tests, _ in campaigns.values() for test in tests)
    # In an order that owes nothing to the strategy.
    rows = [Row(i, s, tests[s]) for i, s in enumerate(sorted(tests, key=lambda s: s.seed(0)))]
    subject = plan.campaign.subject
    causes = find_causes(
        plan.campaign.space,
        plan.campaign.nominal,
        rows,
        lambda scenarios: [run(scenario) for scenario in scenarios],
        budget=experiments,
        derived=subject.derived,
        phrases=subject.phrases(),
    ).causes
    return causes, {rows[i].scenario: k for k, cause in enumerate(causes) for i in cause.tests}


def report(campaigns, causes, cause_of):
    """Prints the tables, and returns whether `discover` meets its targets."""
    runs, firsts = [], []
    for (strategy, _), (tests, ms) in campaigns.items():
        first = np.full(len(causes), BUDGET + 1)
        for count, (scenario, _) in enumerate(tests, 1):
            if scenario in cause_of:
                first[cause_of[scenario]] = min(first[cause_of[scenario]], count)
        verdicts = [outcome.verdict for outcome in dict(tests).values()]
        firsts.append(pd.Series(first <= BUDGET, name=strategy))
        runs.append(
            {
                "Strategy": strategy,
                **{f"Causes by {n}": (first <= n).sum() for n in (100, 200, BUDGET)},
                # A cause that was never found counts as found just after the end.
                "Tests to a cause": first.mean(),
                "Failures": verdicts.count(Verdict.FAIL),
                "False failures": verdicts.count(Verdict.FALSE_FAIL),
                "Own ms per test": ms,
            }
        )
    means = pd.DataFrame(runs).groupby("Strategy", sort=False).mean()
    finders = pd.DataFrame(firsts).groupby(level=0, sort=False).sum()
    means.insert(3, "Causes in any run", (finders > 0).sum(axis=1))
    finders.columns = pd.Index([f"{c.mechanism}: {c.rule}" for c in causes], name="Cause")
    print(f"Means of a run\n\n{table(means, 1)}\n\nRuns that found it\n\n{table(finders.T, 0)}")
    peers = means.drop(index="discover", errors="ignore")
    if peers.empty or "discover" not in means.index:
        return True
    ours, most, soonest = means.loc["discover"], f"Causes by {BUDGET}", "Tests to a cause"
    return ours[most] >= peers[most].max() and ours[soonest] < peers[soonest].min()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--strategies", nargs="+", default=["discover", *PEERS])
    parser.add_argument("--seeds", nargs="+", type=int, default=range(10))
    parser.add_argument("--experiments", type=int, default=EXPERIMENTS)
    parser.add_argument("--no-causes", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    plan = load_plan("pick_and_place")
    with closing(plan.campaign.subject.build(plan.user_files)) as subject:

        @cache
        def run(scenario):
            # One seed for all episodes, so that pooled runs agree on a scenario's outcome.
            return execute(subject, Job(0, scenario, scenario.seed(0))).outcome

        campaigns = {
            (name, seed): campaign(
                arguments.folder / f"{name}-{seed}.json", name, seed, plan.campaign.space, run
            )
            for seed in arguments.seeds
            for name in arguments.strategies
        }
        if not arguments.no_causes:
            causes = pooled_causes(plan, campaigns, run, arguments.experiments)
            raise SystemExit(0 if report(campaigns, *causes) else 1)


if __name__ == "__main__":
    main()
