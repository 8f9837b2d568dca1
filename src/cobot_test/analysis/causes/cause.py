"""A cause of failures, with its rule and the figures that support it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cobot_test.analysis.causes.quantities import Quantities
from cobot_test.analysis.causes.rule import Condition, Rule
from cobot_test.core.scenario import Scenario, Value
from cobot_test.store.summary import weak_rule


@dataclass(frozen=True)
class Cause:
    """Failures that the same change removes.

    Where the subject has no world to change, they share a mechanism and a region of what matters,
    and the attributes from `part` to `confirmed` are empty.

    Attributes:
        rule: when it happens, in words.
        conditions: the same for programs: alternatives, each of which maps a feature or derived
            quantity to ``min`` and ``max`` (inclusive, either may be absent) or to ``choices``.
            With ``sum``, the bounds are on the sum of those terms.
        features: what matters: features, or quantities that the subject derives from them.
        mechanism: the subject's name for how these failures come about; it may be empty.
        description: the mechanism in words.
        tests: the ids of its failures.
        shrunk: how many of those were shrunk; the rest were assigned by rule or by nearness.
        example: the id of the worst of them that the rule covers.
        margin: the worst margin among them.
        minimal: the features in which a shrunk failure still differs from the nominal scenario.
        precision: the share of `fresh` scenarios that failed by this mechanism; None without any.
        fresh: distinct, uniformly random scenarios within the final rule that were judged.
        fresh_failures: how many of those failed, by any mechanism.
        coverage: the share of `tests` for which the rule holds.
        share: the share of all possible scenarios for which the rule holds; with a `payload`, the
            share of the campaign's own.
        payload: that of the shrunk failure, if these scenarios have payloads.
        part: the one at fault: sensor placement, detector, tracking, stop logic, latency or
            braking. If no experiment showed which, it is "not established".
        circumstance: in plain words, as "the person is crouching, hidden from both cameras".
        change: what removed the failures, as "restoring the light"; empty if nothing did.
        advice: what to change in the real system, in whole sentences.
        account: what ground truth recorded of the example, in whole sentences.
        tried: each `change` that the example was run again with, and its `result`.
        confirmed: how many of `tests` were run again and removed by `change`. The others were
            assigned by likeness.
        story: what happens in the shrunk failure, in a sentence, where the subject can tell.
    """

    rule: str
    conditions: Sequence[Mapping[str, Mapping[str, Any]]]
    features: Sequence[str]
    mechanism: str
    description: str
    tests: Sequence[int]
    shrunk: int
    example: int
    margin: float
    minimal: Mapping[str, Value]
    precision: float | None
    fresh: int
    fresh_failures: int
    coverage: float
    share: float
    payload: Any = None
    part: str = ""
    circumstance: str = ""
    change: str = ""
    advice: str = ""
    account: str = ""
    tried: Sequence[Mapping[str, str]] = ()
    confirmed: int = 0
    story: str = ""

    @property
    def count(self) -> int:
        return len(self.tests)

    @property
    def weak(self) -> bool:
        """Whether fresh trials left the rule unproven, so that it is no finding."""
        return weak_rule(vars(self))

    def shrunk_scenario(self, nominal: Scenario) -> Scenario:
        return Scenario({**nominal.features, **self.minimal}, self.payload)

    def to_json(self) -> dict[str, Any]:
        content = asdict(self)
        tests = content.pop("tests")
        return {**content, "weak": self.weak, "count": self.count, "tests": tests}

    def holds(self, values: Mapping[str, Any]) -> bool:
        """Whether the rule holds for a scenario's features, with its derived quantities."""
        return any(
            all(_meets(values, name, bounds) for name, bounds in box.items())
            for box in self.conditions
        )


@dataclass(frozen=True)
class Findings:
    """The causes, worst first; each failure is in exactly one. `simulations` were extra ones."""

    causes: Sequence[Cause]
    simulations: int
    notes: Sequence[str] = ()


def describe_rule(quantities: Quantities, rule: Rule) -> list[dict[str, dict[str, Any]]]:
    """A rule as ``Cause.conditions``."""
    described: list[dict[str, dict[str, Any]]] = [{} for _ in rule]
    for box, entries in zip(rule, described, strict=True):
        for condition in box:
            label = condition.name + "".join(term.added(term.name) for term in condition.terms[1:])
            entries.setdefault(label, {}).update(_bounds(quantities, condition))
    return described


def _bounds(quantities: Quantities, condition: Condition) -> dict[str, Any]:
    quantity = quantities[condition.name]
    if condition.allowed is not None:
        return {"choices": [quantities.value(quantity.name, i) for i in condition.allowed]}
    ends = {"min": condition.low, "max": condition.high}
    bounds: dict[str, Any] = {key: end for key, end in ends.items() if math.isfinite(end)}
    if quantity.guessed:
        bounds["difference"] = [n for n in quantities.features if n in quantity.inputs]
    if condition.terms:
        bounds["sum"] = [term._asdict() for term in condition.terms]
    return bounds


def _meets(values: Mapping[str, Any], name: str, bounds: Mapping[str, Any]) -> bool:
    if "choices" in bounds:
        return values[name] in bounds["choices"]
    if "difference" in bounds:
        value = values[bounds["difference"][0]] - values[bounds["difference"][1]]
    elif "sum" in bounds:
        if any(values.get(term["name"]) is None for term in bounds["sum"]):
            return False
        value = sum(t["factor"] * values[t["name"]] ** t["power"] for t in bounds["sum"])
    else:
        value = values.get(name)
    return value is not None and bounds.get("min", value) <= value <= bounds.get("max", value)
