"""Causes of failures whose scenarios carry a payload.

No payload can be drawn at random, and there is no straight way between two. So each mechanism is
one cause, its rule is fitted to the campaign's own tests, and only its example is shrunk.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from cobot_test.analysis.causes.cause import Cause, describe_rule
from cobot_test.analysis.causes.experiments import Experiment, Lab, still_fails, together
from cobot_test.analysis.causes.fit import fit_rule
from cobot_test.analysis.causes.quantities import Derived, Phrases, Quantities
from cobot_test.analysis.causes.refine import FOUND_WEIGHT, OTHER_MECHANISM_COST, PASS_COST
from cobot_test.analysis.causes.rule import Rule, in_rule, rule_in_words
from cobot_test.core.features import Space
from cobot_test.core.outcome import Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.store.records import Row

Simpler = Callable[[Scenario], Iterable[Scenario]]

NOTE = (
    "Scenarios with a payload cannot be drawn at random. Each way of failing counts as one cause, "
    "and its rule describes this campaign's tests without having been tried on others."
)


def payload_causes(
    space: Space,
    nominal: Scenario,
    rows: Sequence[Row],
    lab: Lab,
    derived: Derived | None,
    phrases: Phrases,
    simpler: Simpler | None,
) -> list[Cause]:
    """`rows` are unique, judged, and each has a payload."""
    scenarios = [row.scenario for row in rows]
    quantities = Quantities(space, nominal, derived, phrases, carriers=scenarios)
    table = quantities.table(scenarios)
    failed = np.array([row.outcome.verdict is Verdict.FAIL for row in rows])
    mechanisms = np.array([row.outcome.mechanism for row in rows], dtype=object)

    def explain(mechanism: str) -> Experiment[Cause]:
        own = failed & (mechanisms == mechanism)
        found = [row for row, mine in zip(rows, own, strict=True) if mine]
        worst = min(found, key=lambda row: row.outcome.margin or 0.0)
        least = yield from _shrink(worst.scenario, mechanism, nominal, simpler)
        minimal = {n: v for n, v in least.features.items() if v != nominal.features[n]}
        weights = np.where(failed, -OTHER_MECHANISM_COST, -PASS_COST)
        weights[own] = max(1.0, FOUND_WEIGHT / own.sum())
        rule: Rule = fit_rule(quantities, table, weights, list(minimal), doubt=1.0)
        holds = in_rule(quantities, rule, table)
        pairs = zip(~holds[own], found, strict=True)
        example = min(pairs, key=lambda pair: (pair[0], pair[1].outcome.margin))[1]
        named = {*minimal, *(condition.name for box in rule for condition in box)}
        return Cause(
            rule=rule_in_words(quantities, rule) if all(rule) else "some of the payloads",
            conditions=describe_rule(quantities, rule),
            features=[n for n in quantities.names if n in named and not quantities[n].guessed],
            mechanism=mechanism,
            description=phrases.get(mechanism, (mechanism.replace("_", " "), ""))[0],
            tests=[row.id for row in found],
            shrunk=1,
            example=example.id,
            margin=worst.outcome.margin or 0.0,
            minimal=minimal,
            precision=None,
            fresh=0,
            fresh_failures=0,
            coverage=float(holds[own].mean()),
            share=float(holds.mean()),
            payload=least.payload,
        )

    return lab.run(together(explain(mechanism) for mechanism in sorted(set(mechanisms[failed]))))


def _shrink(
    scenario: Scenario, mechanism: str, nominal: Scenario, simpler: Simpler | None
) -> Experiment[Scenario]:
    """Takes the first simpler scenario that fails in the same way, until none does."""
    seen = {scenario}
    while True:
        resets = [scenario.replace(nominal.features)]
        resets += [scenario.replace({name: value}) for name, value in nominal.features.items()]
        for candidate in (*resets, *(simpler(scenario) if simpler else ())):
            if candidate not in seen:
                seen.add(candidate)
                if (yield from still_fails(candidate, mechanism)):
                    scenario = candidate
                    break
        else:
            return scenario
