"""The probability of failure, by adaptive importance sampling.

Each round draws many candidates from the operating distribution, and tests a few with chances
that favour likely failures. A test then weighs the inverse of its chance. The chances depend on
earlier rounds only, and a round's share of the estimate is fixed beforehand, so no surrogate can
bias the result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from cobot_test.analysis.risk.interval import limit_without_hits, lower_limit, upper_limit
from cobot_test.analysis.risk.operating import Possible, draw
from cobot_test.analysis.risk.proposal import interest
from cobot_test.analysis.risk.selection import chances, choose
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.features import Space
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.jobs import Evaluate

MAX_BUDGET = 100_000
FEWEST_TO_ADAPT = 100
# Where each round ends, as a share of the budget, and how much its tests count in the estimate.
# The early ones count little: their surrogates are poor, and the first has none.
ROUNDS = ((0.1, 0.05), (0.2, 0.3), (0.35, 0.7), (0.55, 1.0), (0.775, 1.0), (1.0, 1.0))
DEFENSIVE = 0.4
# With half the budget gone and nothing found, what is left does more for the upper limit.
DEFENSIVE_WITHOUT_FAILURE = 0.85
CANDIDATES_PER_TEST = 60
MOST_VALUES = 10_000_000  # in one round's candidates
ERRORS_BEFORE_GIVING_UP = 20


@dataclass(frozen=True)
class Sample:
    """One test. `plainness` is its weight over the most that a test of its round could weigh."""

    scenario: Scenario
    outcome: Outcome
    weight: float
    plainness: float


@dataclass(frozen=True)
class Estimate:
    """The chance that a valid scenario fails, with 95% limits."""

    probability: float
    low: float
    high: float
    samples: Sequence[Sample]


def estimate(
    space: Space,
    evaluate: Evaluate,
    budget: int,
    seed: int,
    plain: bool = False,
    possible: Possible | None = None,
    unfinished: Callable[[Outcome], bool] = lambda outcome: False,
) -> Estimate:
    """Runs exactly `budget` tests. With `plain`, they follow the operating distribution as is.

    A pass that is `unfinished` counts as a failure in the upper limit.
    """
    if not 1 <= budget <= MAX_BUDGET:
        raise InputError(f"budget: found {budget:,}. For risk, use 1 to {MAX_BUDGET:,}.")
    rng = np.random.default_rng([seed, 2])  # not the stream of a search with this seed
    rounds = ((1.0, 1.0),) if plain or budget < FEWEST_TO_ADAPT else ROUNDS
    (end, trust), *later = rounds
    first = draw(space, rng, round(end * budget), possible)
    scenarios = [first.scenario(row) for row in range(len(first.values))]
    samples = [Sample(s, o, trust, 1.0) for s, o in _first_round(scenarios, evaluate)]
    known = first.inputs()
    for end, trust in later:
        count = round(end * budget) - len(samples)
        size = max(min(CANDIDATES_PER_TEST * count, MOST_VALUES // known.shape[1]), 2 * count)
        candidates = draw(space, rng, size, possible)
        inputs = candidates.inputs()
        margins = np.array([_lesson(sample.outcome) for sample in samples])
        barren = 2 * len(samples) >= budget and margins.min() >= 0
        defensive = DEFENSIVE_WITHOUT_FAILURE if barren else DEFENSIVE
        with threadpool_limits(1):  # sums split over threads round differently
            chance = chances(interest(known, margins, inputs, rng), count, defensive)
        rows = choose(chance, count, rng)
        scenarios = [candidates.scenario(row) for row in rows]
        ratios = count / (size * chance[rows])
        samples += [
            Sample(scenario, outcome, trust * ratio, defensive * ratio)
            for scenario, outcome, ratio in zip(scenarios, evaluate(scenarios), ratios, strict=True)
        ]
        known = np.vstack([known, inputs[rows]])
    return _conclude(samples, 1 / DEFENSIVE if later else 1.0, unfinished)


def _first_round(scenarios: list[Scenario], evaluate: Evaluate) -> list[tuple[Scenario, Outcome]]:
    outcomes = evaluate(scenarios[:ERRORS_BEFORE_GIVING_UP])
    if all(outcome.verdict is Verdict.ERROR for outcome in outcomes):
        raise _nothing_ran(outcomes)
    if rest := scenarios[ERRORS_BEFORE_GIVING_UP:]:
        outcomes = [*outcomes, *evaluate(rest)]
    return list(zip(scenarios, outcomes, strict=True))


def _lesson(outcome: Outcome) -> float:
    """The margin to learn from. Errors raise the upper limit, so they are worth measuring too."""
    if outcome.margin is not None:
        return outcome.margin
    return -np.inf if outcome.verdict is Verdict.ERROR else np.inf


def _conclude(
    samples: Sequence[Sample], heaviest: float, unfinished: Callable[[Outcome], bool]
) -> Estimate:
    """Invalid scenarios do not occur, so they drop out. An error may have been either verdict."""
    verdicts = [sample.outcome.verdict for sample in samples]
    failed = np.array([verdict is Verdict.FAIL for verdict in verdicts])
    broke = np.array([verdict is Verdict.ERROR for verdict in verdicts])
    held = np.array([verdict.judged for verdict in verdicts]) & ~failed
    if not (failed | held).any():
        raise _nothing_ran([sample.outcome for sample in samples])
    weights = np.array([sample.weight for sample in samples])
    probability = float(weights[failed].sum() / weights[failed | held].sum())
    low = lower_limit(weights[failed], weights[held | broke], heaviest)
    # The upper limit is mostly an allowance for regions that were never hit. That is least when
    # each round counts by its plain share, the first round in full.
    plainness = np.array([sample.plainness for sample in samples])
    unsure = failed | broke | np.array([unfinished(sample.outcome) for sample in samples])
    if unsure.any():
        high = upper_limit(plainness[unsure], plainness[held & ~unsure], 1.0)
    else:
        high = limit_without_hits(plainness[held])
    return Estimate(probability, min(low, probability), max(high, probability), samples)


def _nothing_ran(outcomes: Sequence[Outcome]) -> CannotRunError:
    errors = [outcome for outcome in outcomes if outcome.verdict is Verdict.ERROR]
    if errors:
        return CannotRunError(
            f"no scenario could be run. The first error was: {errors[0].reason}. "
            "Mend that, then run the same command again."
        )
    why = f", the first because: {outcomes[0].reason}" if outcomes[0].reason else ""
    return CannotRunError(
        f"all {len(outcomes)} scenarios were invalid{why}. "
        "Narrow the features to scenarios that can exist."
    )
