"""Compares strategies on subjects with planted failure regions.

    python benchmarks/search/synthetic.py results/synthetic

Each finished campaign is kept in the folder, so a run can be stopped, continued or split up.
"""

import argparse
import json
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from drive import BUDGET, PEERS, drive, table
from planted import HELD_OUT, SUBJECTS, plant
from scipy.spatial.distance import cdist
from scipy.stats import gmean

from cobot_test.core.outcome import Verdict

# A found failure covers the true ones this near, in the unit cube of a region's own features.
# The target is judged at the first radius; the others show how much that choice matters.
RADII = (0.1, 0.05, 0.2)
TRUE_FAILURES = 300


@cache
def true_failures(name, seed):
    """A uniform sample of each region, in its relevant features."""
    subject, rng = plant(name, seed), np.random.default_rng(0)
    samples = []
    for region in subject.regions:
        found = []
        while sum(map(len, found)) < TRUE_FAILURES:
            points = rng.random((50_000, len(region.relevant)))
            for column, index in enumerate(region.relevant):
                if levels := subject.features[index].levels:
                    points[:, column] = (np.floor(points[:, column] * levels) + 0.5) / levels
            found.append(points[region.margin(points) < 0])
        samples.append(np.concatenate(found)[:TRUE_FAILURES])
    return samples


def measure(name, strategy, seed):
    subject = plant(name, seed)
    space = subject.space
    trials, seconds = drive(strategy, space, subject.run, seed, BUDGET)
    failing = {t.scenario for t in trials if t.outcome.verdict is Verdict.FAIL}
    points = np.array([space.encode(s) for s in failing]).reshape(-1, len(space))
    found, covered = [], []
    for region, truth in zip(subject.regions, true_failures(name, seed), strict=True):
        inside = points[region.at(points) < 0][:, region.relevant]
        found.append(len(inside))
        nearest = cdist(truth, inside).min(axis=1, initial=np.inf)
        covered.append([(nearest <= radius).mean() for radius in RADII])
    return {"found": found, "covered": covered, "ms": 1000 * seconds / BUDGET}


def report(rows):
    """Prints the tables, and returns whether `discover` meets its targets."""
    frame = pd.DataFrame(rows)
    frame["planted"] = frame.found.map(len)
    frame["regions"] = frame.found.map(np.count_nonzero)
    frame[list(RADII)] = [100 * np.mean(shares, axis=0) for shares in frame.covered]
    regions, ms, *covered = (
        frame.pivot_table([column], "subject", "strategy", sort=False)[column]
        for column in ("regions", "ms", *RADII)
    )
    peers = [name for name in regions.columns if name != "discover"]
    regions.insert(0, "planted", frame.groupby("subject").planted.mean())
    print(f"Regions found\n\n{table(regions, 2)}\n\nPer cent covered\n\n{table(covered[0], 1)}\n")
    print(f"CPU ms per test\n\n{table(ms, 2)}\n")
    if not peers or "discover" not in regions:
        return True
    met = True
    held_out = regions.index.isin([make.__name__ for make in HELD_OUT])
    for group, chosen in (("development", ~held_out), ("held out", held_out)):
        if chosen.any():
            some = regions[chosen]
            share = some.discover.sum() / some.planted.sum()
            behind = list(some.index[some.discover < some[peers].max(axis=1)])
            ratios = [gmean((c.discover / c[peers].max(axis=1))[chosen]) for c in covered]
            times = ", ".join(f"{x:.2f} at {r}" for x, r in zip(ratios, RADII, strict=True))
            print(
                f"{group}: {share:.1%} of regions (target 85%), fewer than a peer on "
                f"{', '.join(behind) or 'none'}, coverage over the best peer's {times} (target 2)"
            )
            met &= share >= 0.85 and not behind and ratios[0] >= 2
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--subjects", nargs="+", default=list(SUBJECTS), choices=list(SUBJECTS))
    parser.add_argument("--strategies", nargs="+", default=["discover", *PEERS])
    parser.add_argument("--seeds", nargs="+", type=int, default=range(20))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for seed, name, strategy in product(arguments.seeds, arguments.subjects, arguments.strategies):
        path = arguments.folder / f"{name}-{strategy}-{seed}.json"
        if not path.exists():
            path.write_text(json.dumps(measure(name, strategy, seed)))
        rows.append({"subject": name, "strategy": strategy, **json.loads(path.read_text())})
    raise SystemExit(0 if report(rows) else 1)


if __name__ == "__main__":
    main()
