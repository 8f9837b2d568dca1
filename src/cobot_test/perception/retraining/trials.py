"""Runs the old model and the new one on scenarios that the new one was not trained on."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from cobot_test.campaign.plan import Plan
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Executor
from cobot_test.execution.jobs import SECONDS_BETWEEN_NOTES, jobs_for, run_preflight, stream_jobs
from cobot_test.perception.retraining import comparison
from cobot_test.perception.retraining.settings import RetrainSettings
from cobot_test.store.records import Row
from cobot_test.store.results import Results

Overrides = Mapping[str, Any]
IDEAL: Overrides = {
    "subject.system.perception": "ideal",
    "subject.system.model": None,
    "subject.system.model_preset": None,
    **{f"subject.system.{key}": {} for key in ("model_input", "model_output", "drift")},
}

log = logging.getLogger(__name__)


def followed_by(first: Overrides, last: Overrides) -> Overrides:
    """Overrides apply in order, so one of a whole section must not come after `last`."""
    return {key: value for key, value in first.items() if key not in last} | dict(last)


def run_trials(
    results: Results,
    systems: tuple[Overrides, Overrides],
    held_out: Sequence[Row],
    as_recorded: bool,
    settings: RetrainSettings,
    open_executor: Callable[[Plan], Executor],
) -> tuple[dict[str, Any], list[str]]:
    """The trials by name, and warnings. With `as_recorded`, the old system is the campaign's."""
    old, new = map(results.plan, systems)
    seen = [row.scenario for row in results.rows]
    sets = {
        "held_out": [row.scenario for row in held_out],
        "fresh": comparison.fresh_scenarios(old.campaign, seen, settings.fresh, settings.seed),
    }
    every, seed = [*sets["held_out"], *sets["fresh"]], old.campaign.search.seed
    before = {row.scenario: row.outcome for row in held_out if as_recorded}
    with closing(open_executor(old)) as executor:
        before |= _run(executor, [s for s in every if s not in before], seed, "the old model")
    with closing(open_executor(new)) as executor:
        checks = run_preflight(new.campaign, executor)
        after = _run(executor, every, seed, "the new model")
    failures = list(dict.fromkeys(comparison.failing(before) + comparison.failing(after)))
    with closing(open_executor(results.plan(followed_by(systems[0], IDEAL)))) as executor:
        ideal = _run(executor, failures, seed, "ideal perception")
    trials = {n: comparison.compare(s, before, after, ideal) for n, s in sets.items() if s}
    warnings = [f"Preflight of the new model, '{c.name}': {c.problem}" for c in checks if c.problem]
    return trials, [*warnings, *comparison.warnings(trials)]


def _run(
    executor: Executor, scenarios: Sequence[Scenario], seed: int, system: str
) -> dict[Scenario, Outcome]:
    outcomes, noted = {}, time.monotonic()
    for done in stream_jobs(executor, jobs_for(scenarios, seed)):
        outcomes[done.job.scenario] = done.outcome
        if time.monotonic() - noted >= SECONDS_BETWEEN_NOTES:
            log.info("%d/%d scenarios with %s", len(outcomes), len(scenarios), system)
            noted = time.monotonic()
    return outcomes
