import math

import numpy as np
import pytest

from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome, Trial
from cobot_test.search.strategy import STRATEGIES


@pytest.fixture
def search_cube():
    """Runs a strategy on the unit cube; gives the points that it tried, and their outcomes."""

    def run(name, judge, size, budget, seed=0, **settings):
        space = Space({f"x{i}": Feature(min=0, max=1) for i in range(size)})
        strategy = STRATEGIES.load(name)(space, np.random.default_rng(seed), **settings)
        points, outcomes = [], []
        while len(points) < budget:
            trials = []
            for scenario in strategy.propose():
                points.append(space.encode(scenario))
                result = judge(points[-1])
                outcome = result if isinstance(result, Outcome) else Outcome.from_margin(result)
                outcomes.append(outcome)
                objective = math.inf if outcome.margin is None else outcome.margin
                trials.append(Trial(scenario, outcome, objective))
            strategy.observe(trials)
        return np.array(points[:budget]), outcomes[:budget]

    return run
