"""From failures that are known to have one cause to that cause, with an example and a rule.

No payload can be drawn at random, so where scenarios have one, a rule is fitted to the campaign's
own tests and is not tried on others.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from cobot_test.analysis.causes import refine, sampling
from cobot_test.analysis.causes.cause import Cause, describe_rule
from cobot_test.analysis.causes.examples import Examples
from cobot_test.analysis.causes.experiments import Experiment, Lab, fails_by, still_fails, together
from cobot_test.analysis.causes.groups import Group, Grouping
from cobot_test.analysis.causes.inquiries import Examiner, Kin
from cobot_test.analysis.causes.likeness import OTHER_MECHANISM, Likeness
from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import in_rule, rule_in_words
from cobot_test.analysis.causes.shrink import ShrunkFailure, shrink
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.store.records import Row
from cobot_test.store.summary import FEWEST_FRESH, SOUND_RULE

Simpler = Callable[[Scenario], Iterable[Scenario]]

NO_PATTERN = "some scenarios, which no rule sets apart"
ROUNDS, PER_ROUND, FRESH = 4, 16, 20
HOPELESS = 0.3  # the share of scenarios within a rule that must fail, for more to be spent on it


def describe(
    kins: Sequence[Kin],
    rows: Sequence[Row],
    quantities: Quantities,
    lab: Lab,
    examiner: Examiner | None,
    simpler: Simpler | None,
    rng: np.random.Generator,
) -> list[Cause]:
    """`rows` are all of the unique, judged tests. The causes have no `description` yet."""
    budget, drawable = lab.limit, all(row.scenario.payload is None for row in rows)
    kins = sorted(kins, key=lambda kin: -len(kin.rows))  # the budget may not reach the last
    if drawable:
        lab.limit = budget - min(lab.left // 3, FRESH * len(kins))
    cores = [lab.run(_shrunk(kin, quantities, examiner, simpler)) for kin in kins]
    lab.limit = budget

    # To a rule, each cause is a mechanism, which its number names.
    numbers = {row.id: str(number) for number, kin in enumerate(kins) for row in kin.rows}
    named = [replace(r, outcome=replace(r.outcome, mechanism=numbers.get(r.id, ""))) for r in rows]
    examples = Examples(quantities, named, rng)
    groupings = [Grouping(quantities, examples, str(number)) for number in range(len(kins))]
    for grouping, core in zip(groupings, cores, strict=True):
        grouping.groups = [Group([core])]
        refine.refit(grouping)
    fresh: list[list[Outcome]] = [[] for _ in kins]
    if drawable:
        fresh = _try_rules(groupings, _naming_lab(lab, kins), rng)
    trios = zip(kins, groupings, fresh, strict=True)
    return [_cause(kin, grouping, outcomes, drawable, rng) for kin, grouping, outcomes in trios]


def _shrunk(
    kin: Kin, quantities: Quantities, examiner: Examiner | None, simpler: Simpler | None
) -> Experiment[ShrunkFailure]:
    """The example, with as much as possible nominal. It must keep its cause, or stays as it was."""
    row = _example(kin)
    if row.scenario.payload is None:
        core = yield from shrink(quantities, row)
    else:
        core = _as_it_is(quantities, row, (yield from _simplest(row, quantities.nominal, simpler)))
    if examiner and kin.examined and core.scenario != row.scenario:
        [outcome] = yield [core.scenario]
        again = yield from examiner.examine(Row(row.id, core.scenario, outcome))
        if again and not set(again.keys) & set(kin.examined[0].keys):
            return _as_it_is(quantities, row, row.scenario)
    return core


def _simplest(row: Row, nominal: Scenario, simpler: Simpler | None) -> Experiment[Scenario]:
    """Takes the first simpler scenario that fails in the same way, until none does."""
    scenario, seen = row.scenario, {row.scenario}
    while True:
        resets = [scenario.replace(nominal.features)]
        resets += [scenario.replace({name: value}) for name, value in nominal.features.items()]
        for candidate in (*resets, *(simpler(scenario) if simpler else ())):
            if candidate not in seen:
                seen.add(candidate)
                if (yield from still_fails(candidate, row.outcome.mechanism)):
                    scenario = candidate
                    break
        else:
            return scenario


def _as_it_is(quantities: Quantities, row: Row, scenario: Scenario) -> ShrunkFailure:
    changed = quantities.changed_in(scenario)
    return ShrunkFailure(row, {name: quantities.of(scenario, name) for name in changed}, scenario)


def _naming_lab(lab: Lab, kins: Sequence[Kin]) -> Lab:
    """In which a failure's mechanism is the number of the cause that it is most like."""
    numbers = [str(number) for number, kin in enumerate(kins) for _ in kin.rows]
    likeness = Likeness([row for kin in kins for row in kin.rows])

    def named(scenario: Scenario, outcome: Outcome) -> Outcome:
        if outcome.verdict is not Verdict.FAIL:
            return outcome
        apart = likeness.distances(scenario, outcome)
        known = apart.min() < OTHER_MECHANISM
        return replace(outcome, mechanism=numbers[apart.argmin()] if known else "")

    return Lab(lambda batch: list(map(named, batch, lab.evaluate(batch))), {}, lab.left)


def _try_rules(
    groupings: Sequence[Grouping], lab: Lab, rng: np.random.Generator
) -> list[list[Outcome]]:
    """Improves the rules that show promise, and gives the outcomes of fresh trials of each."""

    def promising(grouping: Grouping) -> bool:
        group, examples = grouping.groups[0], grouping.examples
        own = examples.failed(grouping.mechanism) & examples.searched
        covered = in_rule(grouping.quantities, group.rule, examples.table[own]).mean()
        return covered >= SOUND_RULE and (not group.hits or group.hit_rate >= HOPELESS)

    for _ in range(ROUNDS):
        hopeful = list(filter(promising, groupings))
        open_ = [g for g in hopeful if not g.groups[0].settled]
        if not (open_ := open_[: max(lab.left - FRESH * len(hopeful), 0) // PER_ROUND]):
            break
        lab.run(together(refine.try_rule(g, g.groups[0], PER_ROUND, rng) for g in open_))
        groupings[0].examples.add(lab.outcomes, 1.0)
        for grouping in open_:
            refine.refit(grouping)
    fresh: list[list[Outcome]] = []
    for grouping in groupings:
        fresh.append([])
        # In two halves, as the first may already show that the rule is weak.
        while promising(grouping) and lab.left >= FEWEST_FRESH and len(fresh[-1]) < FRESH:
            drawn = sampling.inside(grouping.quantities, grouping.groups[0].rule, FEWEST_FRESH, rng)
            new = [s for s in dict.fromkeys(drawn) if s not in grouping.examples.lines]
            outcomes = lab.evaluate([s for s in new if not lab.has(s)])
            judged = [outcome for outcome in outcomes if outcome.verdict.judged]
            fresh[-1] += judged
            if sum(fails_by(o, grouping.mechanism) for o in judged) <= HOPELESS * len(judged):
                break
    return fresh


def _cause(
    kin: Kin, grouping: Grouping, fresh: Sequence[Outcome], drawable: bool, rng: np.random.Generator
) -> Cause:
    quantities, examples, [group] = grouping.quantities, grouping.examples, grouping.groups
    rule, [core], suspect = group.rule, group.cores, kin.suspect
    holds = in_rule(quantities, rule, examples.table[examples.searched])
    own = examples.failed(grouping.mechanism)[examples.searched]
    named = {*core.departure, *(name for box in rule for c in box for name in c.names)}
    hits = sum(fails_by(outcome, grouping.mechanism) for outcome in fresh)
    cause = Cause(
        rule=rule_in_words(quantities, rule) if all(rule) else NO_PATTERN,
        conditions=describe_rule(quantities, rule),
        features=[n for n in quantities.names if n in named and not quantities[n].guessed],
        mechanism=Counter(row.outcome.mechanism for row in kin.rows).most_common(1)[0][0],
        description="",
        tests=[row.id for row in kin.rows],
        shrunk=1,
        example=_example(kin).id,
        margin=min(row.outcome.margin or 0.0 for row in kin.rows),
        minimal=quantities.changed_in(core.scenario),
        precision=hits / len(fresh) if fresh else None,
        fresh=len(fresh),
        fresh_failures=sum(outcome.verdict is Verdict.FAIL for outcome in fresh),
        coverage=float(holds[own].mean()),
        share=sampling.share_of_space(quantities, rule, rng) if drawable else float(holds.mean()),
        payload=core.scenario.payload,
    )
    if suspect is None:
        return cause
    first = kin.examined[0] if kin.examined else None
    return replace(
        cause,
        part=str(suspect.part),
        circumstance=suspect.circumstance,
        change=suspect.change,
        advice=suspect.advice,
        account=first.diagnosis.account if first else "",
        tried=[{"change": c, "result": r} for c, r in first.tried.items()] if first else [],
        confirmed=len(kin.examined) if suspect.change else 0,
    )


def _example(kin: Kin) -> Row:
    if kin.examined:
        return kin.examined[0].row
    return min(kin.rows, key=lambda row: row.outcome.margin or 0.0)
