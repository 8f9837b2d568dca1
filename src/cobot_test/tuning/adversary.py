"""Scenarios aimed at one design, from what every design has shown of where margins are low.

A fresh search starts from nothing, and a short one seldom gets to the far corners in which the
worst cases lie. This goes on from the worst that are known.
"""

from collections.abc import Callable

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario
from cobot_test.tuning.designs import Design
from cobot_test.tuning.history import History
from cobot_test.tuning.surrogate import Surrogate, columns, compressed, points_of

MOST_RUNS = 140
PARENTS = 6
CANDIDATES = 400
GENERATIONS = 4


def aimed_at(
    design: Design,
    history: History,
    space: Space,
    possible: Callable[[Scenario], bool],
    count: int,
    rng: np.random.Generator,
) -> list[Scenario]:
    """Up to `count` scenarios that no design has met."""
    judged = [r for r in history.runs if r.margin is not None and not r.case.check]
    # Each scenario's latest run, one that sets each design's level, and all of this design's.
    latest = {run.case.scenario: run.id for run in judged}
    kept = {*latest.values(), *(r.id for r in judged if r.case == history.panel[0])}
    if len(runs := [r for r in judged if r.id in kept or r.design == design][-MOST_RUNS:]) < 2:
        return []
    points = points_of(space, [run.case.scenario for run in runs])
    margins = compressed(np.array([run.margin for run in runs]))[0]
    model = Surrogate(columns(space, points), [run.design for run in runs], margins, 0.05)
    lowest = np.argsort(model.predict(columns(space, points), [design])[0][0], kind="stable")
    parents = list(dict.fromkeys(runs[i].case.scenario for i in lowest))[:PARENTS]
    chosen: list[Scenario] = []
    for turn in range(count):
        # Every other one starts from the very worst, and some trust the model more than others.
        parent = parents[rng.integers(len(parents)) if turn % 2 else 0]
        best, daring = space.encode(parent), rng.choice([0.0, 0.5, 1.5])
        for _ in range(rng.integers(1, GENERATIONS + 1)):
            children = _children(best, rng)
            means, spreads = model.predict(columns(space, children), [design])
            children = children[np.argsort(means[0] - daring * spreads[0], kind="stable")]
            best = children[0]
        found = (Scenario(space.decode(child).features, parent.payload) for child in children[:20])
        for scenario in found:
            if scenario not in latest and scenario not in chosen and possible(scenario):
                chosen.append(scenario)
                break
    return chosen


def _children(parent: Array, rng: np.random.Generator) -> Array:
    """Some features of each are moved: a little, anywhere, or to an end of their range."""
    shape = (CANDIDATES, len(parent))
    moves = (parent + rng.normal(0, 0.12, shape), rng.random(shape), rng.integers(0, 2, shape))
    moved = np.choose(rng.choice(3, shape, p=[0.5, 0.15, 0.35]), moves)
    share = rng.uniform(1, 4, (CANDIDATES, 1)) / len(parent)
    return np.clip(np.where(rng.random(shape) < share, moved, parent), 0, 1)
