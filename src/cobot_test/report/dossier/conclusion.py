"""What the evidence comes to, and where it falls short. No conclusion is an approval."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING
from typing import NamedTuple

import numpy as np

from cobot_test.analysis.risk.interval import upper_limit
from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted
from cobot_test.gates.acceptance import soundness
from cobot_test.report.dossier.evidence import Evidence, Tested
from cobot_test.report.dossier.hazard_log import Hazard
from cobot_test.report.dossier.status import Status
from cobot_test.report.findings import NOT_TESTED
from cobot_test.store.archive import archive_of
from cobot_test.store.summary import relation_problem

FEW_TESTS = 100  # with fewer, a fault that shows in one visit of thirty may well be missed
NO_PROOF = "That does not show that the system is safe."
UNSOUND = {
    "complete": "The campaign is unfinished",
    "errors": "Tests lack a verdict",
    "crashes": "The system is not reliable",
}


class Conclusion(NamedTuple):
    """`flaws` undermine the tests themselves. `limits` bound what even sound tests show."""

    headline: str
    detail: str
    flaws: list[str]
    limits: list[str]


def conclude(evidence: Evidence, log: Sequence[Hazard]) -> Conclusion:
    present, counts = evidence.present, Counter(hazard.status for hazard in log)
    doubts = evidence.datasheet.doubts if evidence.datasheet else ()
    flaws, limits = [*_flaws(present), *doubts, *_of_the_change(evidence)], list(_limits(evidence))
    tests = counted(len(present.outcomes), "simulated test")
    if evidence.before:
        tests += f" of the changed system, of which {present.exposed:,} put it to the test"
    else:
        tests += f", of which {present.exposed:,} put the system to the test"
    left: dict[Status, str] = {"open": "open", "unverified": "not shown to be closed"}
    states = [
        f"{counted(count, 'hazard')} {'is' if count == 1 else 'are'} {words}"
        for status, words in left.items()
        if (count := counts[status])
    ]
    closed = ""
    if counts["closed"]:
        closed = f"The change closed {counted(counts['closed'], 'hazard')} in simulation."
    if states:
        headline, detail = ", and ".join(states), f"This rests on {tests}. {closed}"
    else:
        clean = "No open hazard was found, within the limits below"
        headline = "The evidence is incomplete" if flaws else clean
        detail = f"{closed} No failure was found in {tests}. {NO_PROOF}"
    return Conclusion(f"{headline}.", detail.strip(), flaws, limits)


def _flaws(tested: Tested) -> Iterator[str]:
    results, outcomes, work = tested.results, tested.outcomes, tested.work
    for criterion in soundness(results, tested.risk):
        name, words = criterion["name"], criterion["finding"].rstrip(".")
        if criterion["status"] != "met":
            lead = UNSOUND.get(name, f"It failed its check before the search ({name})")
            yield f"{lead}: {words}."
    if archive_of(results.folder):
        yield (
            f"{results.folder} is zipped, so any estimate of risk or gate in it was not read, nor "
            "the failures that those met. Unzip it."
        )
    if not tested.exposed:
        yield "No test put the system to the test, so its passes are no evidence."
    elif tested.exposed < FEW_TESTS or 2 * tested.exposed < len(outcomes):
        missed = upper_limit(np.ones(0), np.ones(tested.exposed), 1.0)
        of = f"{tested.exposed:,} of " * (tested.exposed < len(outcomes))
        yield (
            f"Only {of}{counted(len(outcomes), 'test')} put the system to the test. "
            "Even a random sample of that size could miss a fault that shows in "
            f"{percent(missed, 0, ROUND_CEILING)} of such scenarios."
        )
    yield from work.warn_of_cut_short(outcomes, "tests")
    worked = [work.worked(o) for o in outcomes if o.verdict.passed]
    if False in worked and True not in worked:
        yield "The robot never did its task. One that stands still endangers nobody."
    if slow := sum(outcome.wall_clock for outcome in outcomes):
        yield f"{counted(slow, 'test')} depended on the computer's speed, and may not repeat."
    for name, count in (results.meta.get("review", {}).get("tested") or {}).items():
        if not count:
            yield f"No test put the requirement '{name}' to the test."
    for relation in results.summary["relations"]:
        if problem := relation_problem(relation):
            yield f"The relation '{relation['name']}' {problem}"
    if risk := tested.risk:
        if risk["doubted"]:
            yield f"{risk['doubted']:,} passes of the estimate of risk are in doubt."
        if any(check["problem"] for check in risk["preflight"]):
            yield "The system failed its check before the estimate of risk."
    if tested.gate and not tested.gate["passed"]:
        unmet = ", ".join(c["name"] for c in tested.gate["criteria"] if c["status"] != "met")
        yield f"The campaign does not meet its own acceptance criteria: {unmet}."


def _of_the_change(evidence: Evidence) -> Iterator[str]:
    changes, check = evidence.replay.changes, evidence.replay.check
    if changes and changes["test_changes"]:
        yield (
            "Before and after were not tested alike, so nothing counts as closed. They differ in: "
            f"{'; '.join(changes['test_changes'])}."
        )
    if check and (errors := check["counts"]["error"]):
        yield f"{counted(errors, 'earlier scenario')} got no verdict on the changed system."
    present, comparison = evidence.present, evidence.comparison
    as_a = present.ab["failures"]["a"] if present.ab else 0
    as_b = comparison["failures"]["b"] if comparison else 0
    for failed in (as_a, as_b):
        if failed and not present.results.failures:
            yield f"The system failed in {counted(int(failed), 'scenario')} of 'cobot-test ab'."


def _limits(evidence: Evidence) -> Iterator[str]:
    present = evidence.present
    if present.risk is None:
        yield f"No estimate was made of how likely a failure is. {present.other_risk}".strip()
    elif all(feature.distribution == "uniform" for feature in present.drawn.values()):
        yield "The residual risk assumes that every scenario in the campaign is equally likely."
    for blind in (blind for blind in evidence.blind if blind.found):
        yield f"Blind spots ({blind.title.lower()}): {blind.finding}"
    if evidence.datasheet and not evidence.blind:
        yield "Blind spots were not mapped."
    summary = present.results.summary
    for aspect in summary["exposure"]:
        if left := [each["label"] for each in aspect["bins"] if not each["tests"]]:
            yield f"Not tested ({aspect['name']}): {', '.join(left)}."
    if not summary["exposure"]:  # an earlier release said it only in its warnings
        yield from (each for each in summary["warnings"] if each.startswith(NOT_TESTED))
    if changes := evidence.replay.changes:
        yield from changes.get("caveats", ())
    if evidence.datasheet and evidence.datasheet.stand_in:
        yield evidence.datasheet.stand_in
    if evidence.before and present.results.summary["subject"] == "function":
        yield (
            "The function is system and judge in one. Nothing here shows that the change left its "
            "judgement as it was."
        )
    for tested in evidence.folders.values():
        if not tested.results.is_own:
            yield (
                f"The folder {tested.results.folder} was not made by this user in this place. What "
                "it records is taken on trust."
            )
    if count := len(summary["warnings"]):
        yield f"The campaign gave {counted(count, 'warning')}, listed in section 7."
    yield "Only what the simulation models, and what the campaign varied, could be found."
