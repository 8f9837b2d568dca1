"""One folder's failures, grouped into hazards. An id follows from what the hazard is."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

from cobot_test.analysis.causes.cause import Cause
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Value
from cobot_test.report.dossier.evidence import Tested
from cobot_test.store.summary import unique_rows

Json = Mapping[str, Any]


@dataclass(frozen=True)
class Failure:
    """Only a test of the search has a `test`, which is its id."""

    features: Mapping[str, Value]
    seed: int
    outcome: Outcome
    test: int | None = None


@dataclass
class Finding:
    """A hazard as one folder shows it. `causes` are by their numbers in the folder's report."""

    id: str
    failures: list[Failure] = field(default_factory=list)
    causes: dict[int, Json] = field(default_factory=dict)

    @property
    def mechanisms(self) -> Counter[str]:
        return Counter(failure.outcome.mechanism for failure in self.failures)

    @property
    def by_experiment(self) -> bool:
        """Whether a change is known that removes it."""
        return any(cause["change"] for cause in self.causes.values())


def hazard_id(*what: object) -> str:
    return f"H-{hashlib.sha256(json.dumps(what).encode()).hexdigest()[:6].upper()}"


CRASH = hazard_id("crash")


def findings_of(tested: Tested) -> dict[str, Finding]:
    """Every failure and crash that the folder knows of is in one of them."""
    results, seed = tested.results, tested.results.summary["seed"]
    found: dict[str, Finding] = {}
    id_of: dict[int, str] = {}

    def finding(id_: str) -> Finding:
        return found.setdefault(id_, Finding(id_))

    for number, cause in enumerate(results.summary["causes"], 1):
        finding(_id_of(cause)).causes[number] = cause
        id_of |= dict.fromkeys(cause["tests"], _id_of(cause))
    others = list(_outside_the_search(tested))
    for row in unique_rows(results.rows):
        failure = Failure(row.scenario.features, row.seed(seed), row.outcome, row.id)
        if row.id in id_of:
            finding(id_of[row.id]).failures.append(failure)
        elif row.outcome.verdict is Verdict.FAIL:
            others.append(failure)
        if row.outcome.crash:
            finding(CRASH).failures.append(failure)
    for failure, id_ in [(failure, _likeliest(failure, found)) for failure in others]:
        finding(id_).failures.append(failure)
    known = {failure.seed for failure in found[CRASH].failures} if CRASH in found else set()
    for crash in results.crashes:
        if crash.seed not in known:
            outcome = Outcome(Verdict.ERROR, reason=crash.reason)
            finding(CRASH).failures.append(Failure(crash.scenario.features, crash.seed, outcome))
    return {id_: each for id_, each in found.items() if each.failures}


def _id_of(cause: Json) -> str:
    """Counts, limits and examples differ from one search to the next, so they play no part."""
    if cause["change"]:
        return hazard_id(cause["part"], cause["change"])
    return hazard_id(cause["mechanism"] or sorted(cause["features"]))


def _outside_the_search(tested: Tested) -> Iterator[Failure]:
    results = tested.results
    for each in tested.sampled:
        outcome = Outcome.from_margin(each["margin"], mechanism=each["mechanism"])
        yield Failure(each["features"], each["seed"], outcome)
    for relation in results.summary["relations"]:
        for pair in relation["violations"]:
            if (after := pair["after"])["verdict"] == "fail":
                source = results.row(pair["test"]).scenario
                outcome = Outcome.from_margin(after["margin"], mechanism=after.get("mechanism", ""))
                seed = source.seed(results.summary["seed"])
                yield Failure({**source.features, **pair["change"]}, seed, outcome)


def _likeliest(failure: Failure, found: Mapping[str, Finding]) -> str:
    """The hazard whose failures came about in the same way, or else a new one."""
    how = failure.outcome.mechanism
    likeness = {
        id_: (_within_a_rule(failure, each), each.mechanisms[how])
        for id_, each in found.items()
        if each.causes and each.mechanisms[how]
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and (how or likeness[best][0]) else hazard_id(how)


def _within_a_rule(failure: Failure, finding: Finding) -> bool:
    names = {each.name for each in fields(Cause)}
    causes = (Cause(**{k: v for k, v in c.items() if k in names}) for c in finding.causes.values())
    with suppress(KeyError):  # a rule may name a quantity that only the subject can derive
        return any(cause.holds(failure.features) for cause in causes)
    return False
