"""Coverage and error of `risk` on subjects whose failure probability is known.

    python benchmarks/risk.py [--repetitions 200] [--budget 1000] [SUBJECT ...]

Exits with 1 if under 90% of a subject's intervals hold the truth, or if the error is over half of
plain Monte Carlo's on a subject whose margin leads to its failures.
"""

import argparse
import math
import sys
import time

import numpy as np
from risk_subjects import SUBJECTS, Known
from scipy.stats import beta, binom

from cobot_test.analysis.risk.estimate import Estimate, estimate
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome


def estimate_once(subject: Known, budget: int, seed: int) -> Estimate:
    space = Space({name: Feature(**keys) for name, keys in subject.features.items()})

    def evaluate(scenarios):
        columns = {name: np.array([s.features[name] for s in scenarios]) for name in space}
        return [Outcome.from_margin(margin) for margin in subject.margin(columns)]

    return estimate(space, evaluate, budget, seed)


def measure(name: str, repetitions: int, budget: int) -> bool:
    subject, start = SUBJECTS[name], time.process_time()
    truth = subject.probability
    results = (estimate_once(subject, budget, seed) for seed in range(repetitions))
    value, low, high = np.array([(r.probability, r.low, r.high) for r in results]).T
    # Plain Monte Carlo's root mean square error and Clopper-Pearson limit need no simulation.
    error = math.sqrt(np.mean((value - truth) ** 2) / (truth * (1 - truth) / budget))
    failures = binom.median(budget, truth)
    plain_high = beta.ppf(0.975, failures + 1, budget - failures)
    held = np.mean((low <= truth) & (truth <= high))
    print(
        f"| {name} | {truth:.3%} | {value.mean():.3%} | {held:.1%} | {np.sum(high < truth)} "
        f"| {error:.2f} | {np.median(low):.3%} to {np.median(high):.2%} | {plain_high:.2%} "
        f"| {(time.process_time() - start) / repetitions:.2f} |",
        flush=True,
    )
    return held >= 0.9 and (error <= 0.5 or not subject.guided)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("subjects", nargs="*", help=f"any of: {', '.join(SUBJECTS)}")
    parser.add_argument("--repetitions", type=int, default=200)
    parser.add_argument("--budget", type=int, default=1000)
    given = parser.parse_args()
    if unknown := set(given.subjects) - set(SUBJECTS):
        parser.error(f"unknown subject {unknown.pop()}; use any of: {', '.join(SUBJECTS)}")
    print(
        "| Subject | Truth | Mean estimate | Held | Too low | Error / plain | Median interval "
        "| Plain upper limit | CPU s |\n" + "|---" * 9 + "|"
    )
    met = [measure(name, given.repetitions, given.budget) for name in given.subjects or SUBJECTS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
