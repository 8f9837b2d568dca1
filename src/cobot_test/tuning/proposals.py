"""Which designs to try next, and which of those tried is the one to recommend."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import ndtr
from scipy.stats import qmc

from cobot_test.campaign.criteria import Acceptance
from cobot_test.core.arrays import Array
from cobot_test.tuning.designs import Design, Designs
from cobot_test.tuning.forecast import Forecast
from cobot_test.tuning.history import History, mean_of
from cobot_test.tuning.surrogate import points_of

CANDIDATES = 600
REFINEMENTS = (0.15, 0.05, 0.02)  # the size of each round's steps, as a share of the ranges
MOST_SLACK = 0.25
NEARBY, REACH = 0.6, 0.25  # this share of tries keeps within this share of each range of the leader
APART = 0.1  # designs that are tried together differ by this much in some key


def spread_over(designs: Designs, count: int, rng: np.random.Generator) -> list[Design]:
    points = qmc.LatinHypercube(len(designs.space), seed=rng).random(count)
    return list(dict.fromkeys(map(designs.at, points)))


def contenders(history: History, forecast: Forecast, wanted: Acceptance) -> list[Design]:
    """The designs that hold. If some are expected to go on holding, or do enough, only those."""
    found = history.holding()
    found = [design for design in found if forecast.worst(design) >= 0] or found
    return [design for design in found if not shortfalls(history, design, wanted)] or found


def shortfalls(history: History, design: Design, wanted: Acceptance) -> list[str]:
    """The campaign's limits on needless stops and finished tasks that it misses on the panel."""
    said = (run.outcome.measures.get(history.work.done) for run in history.on_panel(design))
    done = mean_of(bool(value) for value in said if value is not None)
    stops = history.needless_stops(design)
    most, least = wanted.max_needless_stops, wanted.min_task_completion
    missed = {
        "max_needless_stops": stops is not None and most is not None and stops > most,
        "min_task_completion": done is not None and least is not None and done < least,
    }
    return [name for name, is_missed in missed.items() if is_missed]


def best_output(history: History, among: Sequence[Design]) -> float | None:
    return max((value for d in among if (value := history.output(d)) is not None), default=None)


def leader(
    history: History, forecast: Forecast, among: Sequence[Design], slack: float
) -> Design | None:
    """The one with most margin, of those whose output is within a share `slack` of the best.

    The design with most output lies at the very edge of what the known failures allow, and a
    longer search would find one beyond that edge.
    """
    if (best := best_output(history, among)) is not None:
        floor = best - slack * abs(best)
        among = [d for d in among if (value := history.output(d)) is not None and value >= floor]
    return max(among, key=forecast.worst, default=None)


def slack_for(
    headroom: float, history: History, forecast: Forecast, among: Sequence[Design]
) -> float:
    """The share of the best output that it costs to have this much margin, up to a limit."""
    best = best_output(history, among)
    roomy = best_output(history, [d for d in among if forecast.worst(d) >= headroom])
    if not best or roomy is None:
        return MOST_SLACK if headroom else 0.0
    return min((best - roomy) / abs(best) + 1e-9, MOST_SLACK)


def promising(
    designs: Designs,
    history: History,
    forecast: Forecast,
    among: Sequence[Design],
    slack: float | None,
    prior: Callable[[Array], Array],
    rng: np.random.Generator,
) -> Iterator[Design]:
    """Designs to try, the best first.

    With no `slack` they are to hold and give more output than any in `among`. With it, they are to
    have the most margin for that share less.
    """
    space, best = designs.space, best_output(history, among)

    def score(points: Array) -> Array:
        margin, doubt = forecast.margins(points)
        sound = forecast.soundness(points) * prior(points)
        if best is None or (outputs := forecast.outputs(points)) is None:
            return sound * ndtr((margin - (margin_so_far if among else 0)) / doubt)
        if slack is None:
            return sound * ndtr(margin / doubt) * _expected_gain(outputs[0] - best, outputs[1])
        enough = ndtr((outputs[0] - best + slack * abs(best)) / outputs[1])
        return sound * enough * _expected_gain(margin - margin_so_far, doubt) * ndtr(margin / doubt)

    ahead = leader(history, forecast, among, slack or 0.0)
    margin_so_far = forecast.margins(points_of(space, [ahead]))[0][0] if ahead else 0.0
    known = points_of(space, list(history.of))
    points = rng.random((CANDIDATES, len(space)))
    low, high = np.zeros(len(space)), np.ones(len(space))
    if ahead and rng.random() < NEARBY:  # far from all that was tried, the models promise too much
        reach = np.where([allowed.choices is None for allowed in space.values()], REACH, 1.0)
        low, high = (np.clip(space.encode(ahead) + side * reach, 0, 1) for side in (-1, 1))
    points = np.vstack([low + points * (high - low), known])
    scores = score(points)
    for step in REFINEMENTS:
        starts = np.vstack(
            [points[np.argsort(-scores)[:10]], points_of(space, [ahead] if ahead else [])]
        )
        near = starts[rng.integers(len(starts), size=CANDIDATES // 2)]
        near = np.clip(near + rng.normal(0, step, near.shape), low, high)
        points, scores = np.vstack([points, near]), np.concatenate([scores, score(near)])
    given: list[Array] = []
    for point in points[np.argsort(-scores, kind="stable")]:
        if all(np.abs(point - other).max() > APART for other in given):
            design = designs.at(point)
            if _is_open(design, history, forecast):
                given.append(point)
                yield design


def _is_open(design: Design, history: History, forecast: Forecast) -> bool:
    """New, or holding but expected to fail in a case that it has not met."""
    if design not in history.of:
        return design not in history.refused
    return not history.fault(design) and forecast.worst(design) < 0


def _expected_gain(mean: Array, spread: Array) -> Array:
    z = mean / spread
    return np.maximum(spread * (z * ndtr(z) + np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)), 0)
