"""A campaign's headline counts and warnings."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from cobot_test.core.outcome import Outcome, Verdict, count_verdicts
from cobot_test.core.scenario import Value
from cobot_test.store.database import FORMAT_VERSION
from cobot_test.store.records import Crash, Row
from cobot_test.subjects.abilities import preflight_warnings

EXHAUSTED = "the strategy had no more to propose"
# Where repeats of one scenario disagree, the first of these that occurs stands for them all.
WORST_FIRST = (Verdict.FAIL, Verdict.ERROR, Verdict.FALSE_FAIL, Verdict.PASS, Verdict.INVALID)
# A rule is borne out if it holds for this share of its cause's failures, and if this share of at
# least so many fresh scenarios within it failed.
SOUND_RULE, FEWEST_FRESH = 0.6, 10


class RelationResult(TypedDict):
    """How a metamorphic relation fared. `pairs` are those on which it was decided."""

    name: str
    expect: str
    pairs: int
    violations: list[dict[str, Any]]
    undecided: list[dict[str, Any]]
    new_failures: int


class Bin(TypedDict):
    """`tests` are those that exposed the system to it. With none, it was not tested."""

    label: str
    tests: int
    failures: int


class Aspect(TypedDict):
    """One way in which tests differ, such as the side of the robot on which people came near."""

    name: str
    bins: list[Bin]


class Worst(TypedDict):
    id: int
    story: str
    margin: float | None
    features: dict[str, Value]


class Summary(TypedDict):
    """What ``summary.json`` holds. `verdicts` and `counts` are of unique scenarios.

    `crashes` counts the scenarios in which the system crashed, exited or hung on any try.
    """

    format: int
    name: str
    subject: str
    strategy: str
    objective: str
    seed: int
    budget: int
    tests: int
    unique: int
    verdicts: dict[str, int]
    vacuous_passes: int
    vacuous_false_fails: int
    crashes: int
    oracle: str
    counts: dict[str, int]
    exposure: list[Aspect]
    output: dict[str, float]
    preflight: list[dict[str, str]]
    warnings: list[str]
    worst: Worst | None
    causes: list[dict[str, Any]]
    experiments: Any  # None until causes have been sought
    relations: list[RelationResult]
    created: str
    versions: dict[str, str]
    hashes: dict[str, str]


def unique_rows(rows: Sequence[Row]) -> list[Row]:
    """One row per scenario: of its repeats, the first with the worst verdict."""
    kept: dict[str, Row] = {}
    for row in rows:
        other = kept.setdefault(row.scenario.key, row)
        if WORST_FIRST.index(row.outcome.verdict) < WORST_FIRST.index(other.outcome.verdict):
            kept[row.scenario.key] = row
    return list(kept.values())


def worst_failure(rows: Sequence[Row]) -> Row | None:
    failures = (row for row in rows if row.outcome.verdict is Verdict.FAIL)
    return min(failures, key=lambda row: (row.outcome.margin or 0.0, row.id), default=None)


def digest(rows: Sequence[Row]) -> str:
    """Changes when tests are added or retried, which makes stored causes out of date."""
    content = [(row.id, str(row.outcome.verdict), row.outcome.margin) for row in rows]
    return hashlib.sha256(repr(content).encode()).hexdigest()


def stored_causes(meta: Mapping[str, Any], rows: Sequence[Row]) -> Mapping[str, Any]:
    """What was stored about the causes of exactly these rows; empty if nothing was."""
    stored = meta.get("causes", {})
    return stored if stored and stored["digest"] == digest(rows) else {}


def weak_rule(cause: Mapping[str, Any]) -> bool:
    shares = cause["precision"] or 0.0, cause["coverage"]
    return cause["fresh"] < FEWEST_FRESH or min(shares) < SOUND_RULE


def _with_later_keys(cause: Mapping[str, Any]) -> dict[str, Any]:
    """Earlier releases stored only rules."""
    words = dict.fromkeys(("part", "circumstance", "change", "advice", "account", "story"), "")
    absent = {**words, "tried": [], "confirmed": 0, "weak": weak_rule(cause)}
    return {**cause, **{key: value for key, value in absent.items() if key not in cause}}


def stored_relations(meta: Mapping[str, Any], rows: Sequence[Row]) -> list[RelationResult]:
    """The results of exactly the campaign's present relations, on exactly these rows."""
    stored = meta.get("relations")
    if not stored or stored["settings"] != meta["campaign"].get("relations"):
        return []
    return stored["results"] if stored["digest"] == digest(rows) else []


def summarise(meta: Mapping[str, Any], rows: Sequence[Row], crashes: Sequence[Crash]) -> Summary:
    campaign, search = meta["campaign"], meta["campaign"]["search"]
    unique = unique_rows(rows)
    outcomes = [row.outcome for row in unique]
    worst = worst_failure(rows)
    review = meta.get("review", {})
    found = stored_causes(meta, rows)
    relations = stored_relations(meta, rows)
    return {
        "format": FORMAT_VERSION,
        "name": campaign["name"],
        "subject": campaign["subject"]["kind"],
        "strategy": search["strategy"],
        "objective": search["objective"],
        "seed": search["seed"],
        "budget": search["budget"],
        "tests": len(rows),
        "unique": len(unique),
        "verdicts": count_verdicts(outcomes),
        "vacuous_passes": sum(o.vacuous and o.verdict is Verdict.PASS for o in outcomes),
        "vacuous_false_fails": sum(o.vacuous and o.verdict is Verdict.FALSE_FAIL for o in outcomes),
        "crashes": len(
            {c.scenario for c in crashes} | {r.scenario for r in rows if r.outcome.crash}
        ),
        "oracle": review.get("oracle", ""),
        "counts": review.get("counts") or {},
        "exposure": meta.get("exposure", []),
        "output": meta.get("output", {}),
        "preflight": meta.get("preflight", []),
        "warnings": [
            *_warnings(meta, len(rows), outcomes),
            *_crash_warnings(rows, crashes),
            *_repeat_warnings(rows),
            *_relation_warnings(relations),
        ],
        "worst": None
        if worst is None
        else {
            "id": worst.id,
            "story": meta.get("stories", {}).get(str(worst.id), ""),
            "margin": worst.outcome.margin,
            "features": {name: worst.scenario.features[name] for name in campaign["features"]},
        },
        "causes": [_with_later_keys(cause) for cause in found.get("causes", [])],
        "experiments": found.get("experiments"),
        "relations": relations,
        "created": meta["created"],
        "versions": meta["versions"],
        "hashes": meta["hashes"],
    }


def hidden_crashes(rows: Sequence[Row], crashes: Sequence[Crash]) -> list[str]:
    """The reasons of the crashes that no error shows: they were retried, or outside the search."""
    shown = {row.scenario for row in rows if row.outcome.crash and not row.outcome.verdict.judged}
    found = {crash.scenario: crash.reason for crash in crashes}
    found |= {row.scenario: row.outcome.crash for row in rows if row.outcome.crash}
    return [reason for scenario, reason in found.items() if scenario not in shown]


def held_warning(names: Sequence[str]) -> str:
    return (
        f"The folder was begun before {', '.join(names)} could vary, so only the default is "
        "tested. To vary it, run the campaign into a new folder."
    )


def _crash_warnings(rows: Sequence[Row], crashes: Sequence[Crash]) -> list[str]:
    if not (reasons := Counter(hidden_crashes(rows, crashes))):
        return []
    return [
        f"The system crashed, exited or hung in {reasons.total()} scenarios that were tried again "
        "or lay outside the search. No gate passes in this folder; if the cause was not the "
        f"system's, use another --out. Most often: {reasons.most_common(1)[0][0]}"
    ]


def failed_runs(rows: Sequence[Row]) -> int:
    """Each failing scenario once, and once more for each further failure with its own seed."""
    failures = (row for row in rows if row.outcome.verdict is Verdict.FAIL)
    return len({(row.scenario, row.repeat) for row in failures})


def _repeat_warnings(rows: Sequence[Row]) -> list[str]:
    if not any(row.repeat for row in rows) or not (failed := failed_runs(rows)):
        return []
    return [
        f"{failed} of {sum(row.independent for row in rows)} runs failed, each with its own seed. "
        "The counts are of scenarios, and a scenario has failed if any of its runs did."
    ]


def relation_problem(result: RelationResult) -> str:
    """Why a relation cannot be said to hold; empty if it can."""
    if result["violations"]:
        return f"is violated in {len(result['violations'])} of {result['pairs']} pairs."
    if undecided := result["undecided"]:
        why = undecided[0]["why"].rstrip(".")
        end = "" if why.endswith("?") else "."
        return f"could not be decided for {len(undecided)} tests. The first: {why}{end}"
    if not result["pairs"]:
        return (
            "was not tried: no test meets its 'when' and, once changed, is another scenario "
            "within the features' ranges and the constraints."
        )
    return ""


def _relation_warnings(results: Sequence[RelationResult]) -> list[str]:
    return [f"The relation '{r['name']}' {why}" for r in results if (why := relation_problem(r))]


def _warnings(meta: Mapping[str, Any], tests: int, outcomes: Sequence[Outcome]) -> list[str]:
    warnings = preflight_warnings(meta.get("preflight", []))
    warnings += meta.get("cut_short", [])
    warnings += meta.get("review", {}).get("warnings", [])
    warnings += meta.get("strategy_notes", [])
    warnings += meta.get("undrawn", [])
    if held := meta.get("held"):
        warnings.append(held_warning(held))
    if "departed" in meta:
        warnings.append(
            f"The campaign was resumed where the strategy may propose other tests from number "
            f"{meta['departed']} on, as on another processor or release. Every recorded test is "
            "kept, and the search went on from them, but a new run may differ."
        )
    budget = meta["campaign"]["search"]["budget"]
    if (listed := meta.get("list_length", budget)) > budget:
        warnings.append(
            f"The budget leaves out {listed - budget} of the {listed} listed tests. "
            f"Run again with --budget {listed}."
        )
    budget = min(budget, listed)
    if tests < budget:
        why = meta.get("ended") or "the run was interrupted"
        warnings.append(f"Only {tests} of {budget} tests are recorded: {why}.")
    if errors := Counter(o.reason for o in outcomes if o.verdict is Verdict.ERROR):
        [(commonest, _)] = errors.most_common(1)
        warnings.append(
            f"{errors.total()} of {len(outcomes)} scenarios ended in an error and count as neither "
            f"pass nor fail; --retry-errors runs them again. Most often: {commonest}"
        )
    invalid = Counter(o.reason for o in outcomes if o.verdict is Verdict.INVALID)
    if 2 * invalid.total() > len(outcomes):
        [(commonest, _)] = invalid.most_common(1)
        warnings.append(
            f"{invalid.total()} of {len(outcomes)} scenarios were invalid and tested nothing. "
            f"Narrow the features, or raise the budget. Most often: {commonest}"
        )
    if touched := sum(outcome.wall_clock for outcome in outcomes):
        warnings.append(
            f"A timeout or real-time pacing touched {touched} of {len(outcomes)} scenarios, "
            "so another run may differ."
        )
    return warnings
