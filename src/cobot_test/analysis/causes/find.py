"""Finds the causes: groups the failures, fits a rule to each group, and measures the rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cobot_test.analysis.causes import refine, sampling
from cobot_test.analysis.causes.cause import Cause, Findings, describe_rule
from cobot_test.analysis.causes.describe import NO_PATTERN, Simpler, describe
from cobot_test.analysis.causes.examples import Examples
from cobot_test.analysis.causes.experiments import Lab, fails_by, together
from cobot_test.analysis.causes.groups import Group, Grouping
from cobot_test.analysis.causes.inquiries import Examiner, Kin, sort_by_change
from cobot_test.analysis.causes.quantities import Derived, Phrases, Quantities
from cobot_test.analysis.causes.rule import in_rule, rule_in_words
from cobot_test.core.features import Space
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.jobs import Evaluate
from cobot_test.store.records import Row
from cobot_test.store.summary import FEWEST_FRESH, unique_rows
from cobot_test.subjects.interventions import Part

# Shares of the budget: for the first grouping, for later doubts, and for measuring precision.
GROUPING, DOUBTS, MEASURING = 0.3, 0.08, 0.2
ROUNDS = 8
MAX_PER_ROUND = 60
MAX_FRESH = 100
# Shrunk scenarios crowd around nominal values, so they say less about the whole space.
SHRUNK_WEIGHT = 0.4
# With interventions: the share of the budget after which no further failure is examined.
EXAMINING = 0.5
PAYLOADS = (
    "Scenarios with a payload cannot be drawn at random, so a rule describes this campaign's tests "
    "without having been tried on others."
)


def find_causes(
    space: Space,
    nominal: Scenario,
    rows: Sequence[Row],
    evaluate: Evaluate,
    *,
    budget: int,
    seed: int = 0,
    derived: Derived | None = None,
    phrases: Phrases | None = None,
    simpler: Simpler | None = None,
    examiner: Examiner | None = None,
) -> Findings:
    """Reduces the failures among `rows` to causes, with at most `budget` further simulations.

    The same arguments give the same experiments and findings. Rows may be pooled from several
    runs of one subject, if their ids are made distinct.

    Args:
        derived: quantities that follow from a scenario without a run, for rules to use.
        phrases: words and a unit for features, derived quantities and mechanisms.
        simpler: scenarios like a given one, each with a smaller payload.
        examiner: for a subject whose world can be changed. Without, rules alone sort the failures.
    """
    unique, rng = unique_rows(rows), np.random.default_rng([seed, 2])
    judged = [row for row in unique if row.outcome.verdict.judged]
    # A rule alone sorts only scenarios without a payload. Others are sorted first, by the change
    # that removes them or else by their mechanism, and are given a rule afterwards.
    plain = [row for row in judged if row.scenario.payload is None and not examiner]
    others = [row for row in judged if row.scenario.payload is not None or examiner]
    lab = Lab(evaluate, {row.scenario: row.outcome for row in unique}, budget)
    causes: list[Cause] = []
    notes: list[str] = []

    def words(mechanism: str) -> str:
        return (phrases or {}).get(mechanism, (mechanism.replace("_", " "), ""))[0]

    if _mechanisms(plain):
        quantities = Quantities(space, nominal, derived, phrases)
        share = budget // 2 if _mechanisms(others) else budget
        causes, notes = _causes_among(quantities, plain, lab, share, rng)
    if failures := [row for row in others if row.outcome.verdict is Verdict.FAIL]:
        lab.limit = budget
        if examiner:
            kins = sort_by_change(failures, examiner, lab, int((1 - EXAMINING) * budget), words)
        else:
            each = _mechanisms(failures)
            kins = [Kin([r for r in failures if r.outcome.mechanism == m]) for m in each]
        carriers = [row.scenario for row in others if row.scenario.payload is not None]
        quantities = Quantities(space, nominal, derived, phrases, carriers)
        causes += describe(kins, others, quantities, lab, examiner, simpler, rng)
        notes += [PAYLOADS] if carriers else []
    causes = [replace(cause, description=words(cause.mechanism)) for cause in causes]
    causes.sort(key=lambda c: (c.part == Part.UNKNOWN, c.margin, -c.count, c.example))
    return Findings(causes, len(lab.outcomes), [*_errors(lab), *notes])


def _mechanisms(rows: Sequence[Row]) -> list[str]:
    return sorted({r.outcome.mechanism for r in rows if r.outcome.verdict is Verdict.FAIL})


def _causes_among(
    quantities: Quantities, rows: Sequence[Row], lab: Lab, budget: int, rng: np.random.Generator
) -> tuple[list[Cause], list[str]]:
    examples = Examples(quantities, rows, rng)
    groupings = [Grouping(quantities, examples, mechanism) for mechanism in _mechanisms(rows)]

    lab.limit = budget - int(MEASURING * budget)
    reserve = lab.left - int(GROUPING * budget)
    lab.run(together(grouping.explore(lab, reserve) for grouping in groupings))
    examples.add(lab.outcomes, SHRUNK_WEIGHT)
    _refine(lab, examples, groupings, int(DOUBTS * budget), rng)

    lab.limit = budget
    groups = [(grouping, group) for grouping in groupings for group in grouping.groups]
    each = min(lab.left // len(groups), MAX_FRESH)
    fresh, known = _measure(lab, groups, each, rng)
    causes = [
        cause
        for (grouping, group), outcomes in zip(groups, fresh, strict=True)
        if (cause := _conclude(grouping, group, outcomes, rng))
    ]
    return causes, _notes(groupings, causes, each, known)


def _refine(
    lab: Lab,
    examples: Examples,
    groupings: Sequence[Grouping],
    for_doubts: int,
    rng: np.random.Generator,
) -> None:
    for grouping in groupings:
        refine.refit(grouping)
    for round_ in range(ROUNDS):
        if round_ in (2, 4):
            reserve = max(lab.left - for_doubts, 0)
            lab.run(together(g.explore(lab, reserve, refine.uncovered(g)) for g in groupings))
            examples.add(lab.outcomes, SHRUNK_WEIGHT)
            for grouping in groupings:
                refine.refit(grouping)
        open_ = [(g, group) for g in groupings for group in g.groups if not group.settled]
        each = min(math.ceil(lab.left / max(len(open_) * (ROUNDS - round_), 1)), MAX_PER_ROUND)
        if not open_:
            continue
        lab.run(together(refine.try_rule(g, group, each, rng) for g, group in open_))
        examples.add(lab.outcomes, 1.0)
        for grouping in groupings:
            refine.refit(grouping)
            if round_ in (3, 5, ROUNDS - 1):
                refine.join_groups(grouping)
            if round_ in (4, ROUNDS - 2):
                refine.pool_weak_groups(grouping)
    for grouping in groupings:
        refine.split_by_rule(grouping)
        refine.slant_rules(grouping, 3 * FEWEST_FRESH)


def _measure(
    lab: Lab, groups: Sequence[tuple[Grouping, Group]], each: int, rng: np.random.Generator
) -> tuple[list[list[Outcome]], int]:
    """Outcomes of distinct scenarios drawn within each final rule, and how many were known.

    No rule is changed after this. Known ones stay in: without them the draw is not uniform.
    """
    drawn = [dict.fromkeys(sampling.inside(g.quantities, r.rule, each, rng)) for g, r in groups]
    scenarios = [scenario for batch in drawn for scenario in batch]
    known = [scenario for scenario in scenarios if lab.has(scenario)]
    outcomes = dict(zip(scenarios, lab.evaluate(scenarios), strict=True))
    judged = [[outcomes[s] for s in batch if outcomes[s].verdict.judged] for batch in drawn]
    return judged, sum(outcomes[scenario].verdict.judged for scenario in known)


def _conclude(
    grouping: Grouping,
    group: Group,
    fresh: Sequence[Outcome],
    rng: np.random.Generator,
) -> Cause | None:
    quantities, examples, mechanism = grouping.quantities, grouping.examples, grouping.mechanism
    own = grouping.owners() == grouping.groups.index(group)
    lines = np.flatnonzero(own & examples.searched)
    if not len(lines):
        return None
    rows = [examples.rows[line] for line in lines]
    covered = in_rule(quantities, group.rule, examples.table[lines])
    example = min(zip(~covered, rows, strict=True), key=lambda p: (p[0], p[1].outcome.margin))[1]
    core = min(group.cores, key=lambda c: (len(c.departure), c.row.outcome.margin))
    named = {name for box in group.rule for condition in box for name in condition.names}
    named |= set.intersection(*(set(c.departure) for c in group.cores))
    named |= {name for q in named if quantities[q].guessed for name in quantities[q].inputs}
    ids = [row.id for row in rows]
    fresh_failures = sum(outcome.verdict is Verdict.FAIL for outcome in fresh)
    # A rule without conditions may only mean that none was found.
    stated = all(group.rule) or (examples.failed().all() and fresh_failures == len(fresh))
    return Cause(
        rule=rule_in_words(quantities, group.rule) if stated else NO_PATTERN,
        conditions=describe_rule(quantities, group.rule),
        features=[n for n in quantities.names if n in named and not quantities[n].guessed],
        mechanism=mechanism,
        description="",
        tests=ids,
        shrunk=len({c.row.id for c in group.cores}.intersection(ids)),
        example=example.id,
        margin=min(row.outcome.margin or 0.0 for row in rows),
        minimal=quantities.changed_in(core.scenario),
        precision=sum(fails_by(o, mechanism) for o in fresh) / len(fresh) if fresh else None,
        fresh=len(fresh),
        fresh_failures=fresh_failures,
        coverage=float(covered.mean()),
        share=sampling.share_of_space(quantities, group.rule, rng),
    )


def _errors(lab: Lab) -> list[str]:
    errors = [o.reason for o in lab.outcomes.values() if o.verdict is Verdict.ERROR]
    count = f"{len(errors)} of {len(lab.outcomes)} experiments ended in an error and show nothing"
    return [f"{count}. The first: {first}" for first in errors[:1]]


def _notes(
    groupings: Sequence[Grouping], causes: Sequence[Cause], each: int, known: int
) -> list[str]:
    notes = []
    if any(not core.departure for g in groupings for group in g.groups for core in group.cores):
        notes.append(
            "The nominal scenario itself fails, so shrinking cannot tell such failures apart; "
            "only their rules do. If it is no ordinary scenario, set each feature's 'nominal'."
        )
    if known:
        notes.append(
            f"The features allow few scenarios, so {known} of those that count as fresh had been "
            "run before, and the rules were fitted to them."
        )
    # Where a rule holds few scenarios, a larger budget finds no more.
    if any(c.fresh < FEWEST_FRESH for c in causes) and (each < FEWEST_FRESH or not known):
        notes.append(
            f"Some rules were tried on fewer than {FEWEST_FRESH} fresh scenarios, and causes may "
            "be mixed up. Give 'cobot-test analyze' a larger --budget."
        )
    return notes
