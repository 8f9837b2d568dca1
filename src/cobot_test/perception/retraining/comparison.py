"""The same scenarios with the old model and the new one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

from cobot_test.campaign.config import Campaign
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.perception.retraining.record import TRIALS

Outcomes = Mapping[Scenario, Outcome]
MOST_DRAWS = 50  # for each scenario that is wanted
MOST_LISTED = 10
TOLERATED_LOSS = 0.05  # of the tasks that were done before


def fresh_scenarios(
    campaign: Campaign, seen: Collection[Scenario], count: int, seed: int
) -> list[Scenario]:
    """Uniformly random, possible and not `seen`; fewer if the features allow no more."""
    rng, seen = np.random.default_rng([seed, 5]), set(seen)
    found: dict[Scenario, None] = {}
    for _ in range(MOST_DRAWS * count):
        [scenario] = campaign.space.sample(rng, 1)
        if scenario not in seen and campaign.limits.possible(scenario):
            found[scenario] = None
        if len(found) == count:
            break
    return list(found)


def failing(outcomes: Outcomes) -> list[Scenario]:
    return [s for s, outcome in outcomes.items() if outcome.verdict is Verdict.FAIL]


def compare(
    scenarios: Sequence[Scenario], before: Outcomes, after: Outcomes, ideal: Outcomes
) -> dict[str, Any]:
    """A trial as ``retrain.json`` holds it. `ideal` has each failing scenario without a camera.

    A failure that has become an error is not fixed. One is put down to perception unless it
    happens with ideal perception too.
    """
    scenarios = [s for s in scenarios if before[s].verdict is not Verdict.INVALID]
    old, new = ({s: outcomes[s] for s in scenarios} for outcomes in (before, after))
    were, are, excused = set(failing(old)), set(failing(new)), set(failing(ideal))
    fixed, broken = sum(new[s].verdict.judged for s in were - are), len(are - were)
    worst = sorted(failing(new), key=lambda s: new[s].margin or 0.0)[:MOST_LISTED]
    return {
        "scenarios": len(scenarios),
        "before": _counts(old, excused),
        "after": _counts(new, excused),
        "fixed": fixed,
        "broken": broken,
        "p": float(binomtest(fixed, fixed + broken).pvalue) if fixed + broken else 1.0,
        "failing": [
            {
                "features": dict(s.features),
                "margin": new[s].margin,
                "mechanism": new[s].mechanism,
                "new": s not in were,
            }
            for s in worst
        ],
    }


def _counts(outcomes: Outcomes, excused: Collection[Scenario]) -> dict[str, int]:
    judged = [outcome for outcome in outcomes.values() if outcome.verdict.judged]
    return {
        "failures": len(failing(outcomes)),
        "perception_failures": sum(s not in excused for s in failing(outcomes)),
        "errors": len(outcomes) - len(judged),
        "task_done": sum(bool(outcome.measures.get("task_done")) for outcome in judged),
        "needless_stops": sum(bool(outcome.measures.get("needless_stop")) for outcome in judged),
    }


def warnings(trials: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    if not trials:
        yield "The new model was not tried. Raise --hold-out or --fresh."
    for name, trial in trials.items():
        before, after, what = trial["before"], trial["after"], TRIALS[name]
        if trial["broken"]:
            yield f"{trial['broken']} of the {what} fail with the new model and not with the old."
        if before["errors"] or after["errors"]:
            yield (
                f"Of the {what}, {before['errors']} ended in an error with the old model and "
                f"{after['errors']} with the new. Any of those may have been a failure."
            )
        if after["task_done"] < (1 - TOLERATED_LOSS) * before["task_done"]:
            yield (
                f"In the {what}, the robot did its task {after['task_done']} times, down from "
                f"{before['task_done']}. An arm that works less fails less, and that is no fix."
            )
