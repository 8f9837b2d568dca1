"""Tests a campaign's metamorphic relations, on pairs of a recorded test and its follow-up."""

import logging
from collections.abc import Mapping
from typing import Any

from cobot_test.campaign.config import Campaign
from cobot_test.campaign.relations import Relation, values_of
from cobot_test.core.errors import suggest
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Executor, Job
from cobot_test.execution.jobs import run_jobs
from cobot_test.formats.expressions import ExpressionError
from cobot_test.store.database import Store
from cobot_test.store.records import Row
from cobot_test.store.summary import RelationResult, digest, stored_relations

log = logging.getLogger(__name__)


def try_relations(campaign: Campaign, store: Store, executor: Executor) -> bool:
    """Stores a result for each relation, unless a complete one is there. Says whether it did."""
    if not campaign.relations:
        return False
    meta, rows = store.meta(), store.rows()
    stored = stored_relations(meta, rows)
    if stored and not any(result["undecided"] for result in stored):
        return False
    sources = [row for row in rows if row.duplicate_of is None and row.outcome.verdict.judged]
    results = [_try(relation, campaign, sources, executor) for relation in campaign.metamorphic]
    about = {"digest": digest(rows), "settings": meta["campaign"]["relations"]}
    store.set_meta({"relations": {**about, "results": results}})
    return True


def _try(
    relation: Relation, campaign: Campaign, sources: list[Row], executor: Executor
) -> RelationResult:
    undecided: list[dict[str, Any]] = []
    eligible = []
    for row in sources:
        try:
            changed = relation.follow_up(row.scenario, row.outcome)
        except ExpressionError as error:
            undecided.append({"test": row.id, "why": str(error)})
            continue
        if changed is not None and campaign.limits.possible(changed):
            eligible.append((row, changed))
    seed = campaign.search.seed
    pairs = _choose(eligible, relation.pairs, seed)
    log.info("Trying the relation '%s' on %d pairs.", relation.name, len(pairs))
    # A follow-up keeps its source's seed, so that the subject's noise is no part of the change.
    jobs = [Job(i, changed, row.seed(seed)) for i, (row, changed) in enumerate(pairs)]
    held, new_failures, violations = 0, 0, []
    for (row, changed), done in zip(pairs, run_jobs(executor, jobs), strict=True):
        after = done.outcome
        if after.verdict is Verdict.INVALID:
            continue
        if after.verdict is Verdict.ERROR:
            undecided.append({"test": row.id, "why": after.reason})
            continue
        new_failures += after.verdict is Verdict.FAIL and row.outcome.verdict is not Verdict.FAIL
        values = values_of("before", row.scenario, row.outcome) | values_of("after", changed, after)
        try:
            if relation.expect.holds(values):
                held += 1
            else:
                violations.append(_violation(relation, row, changed, after, values))
        except ExpressionError as error:
            unknown = [name for name in relation.expect.names if name not in values]
            remedy = "".join(f". {suggest(name, values)}" for name in unknown[:1])
            undecided.append({"test": row.id, "why": f"{error}{remedy}"})
    return {
        "name": relation.name,
        "expect": relation.expect.text,
        "pairs": held + len(violations),
        "violations": violations,
        "undecided": undecided,
        "new_failures": new_failures,
    }


def _choose(
    eligible: list[tuple[Row, Scenario]], count: int, seed: int
) -> list[tuple[Row, Scenario]]:
    """Failures, which are rare, get half the pairs. Tests that tested nothing come last."""
    shuffled = sorted(eligible, key=lambda pair: pair[0].scenario.seed(seed))
    failures = [pair for pair in shuffled if pair[0].outcome.verdict is Verdict.FAIL]
    others = [pair for pair in shuffled if pair[0].outcome.verdict is not Verdict.FAIL]
    half = (count + 1) // 2
    rest = sorted([*others, *failures[half:]], key=lambda pair: pair[0].outcome.vacuous)
    return sorted([*failures[:half], *rest][:count], key=lambda pair: pair[0].id)


def _violation(
    relation: Relation, row: Row, changed: Scenario, after: Outcome, values: Mapping[str, Any]
) -> dict[str, Any]:
    old = row.scenario.features
    return {
        "test": row.id,
        "features": {name: old[name] for name in relation.space},
        "change": {
            n: changed.features[n] for n in relation.change if changed.features[n] != old[n]
        },
        "before": {"verdict": str(row.outcome.verdict), "margin": row.outcome.margin},
        "after": {"verdict": str(after.verdict), "margin": after.margin},
        "values": {name: values.get(name) for name in relation.expect.names},
    }
