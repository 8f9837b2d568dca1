"""Whether a hazard of the earlier system is closed. In any doubt it is not."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from cobot_test.formats.words import counted
from cobot_test.gates.results import CaseResult, CheckResult
from cobot_test.report import gate_text
from cobot_test.report.dossier.evidence import Replay
from cobot_test.report.dossier.findings import CRASH, Failure, Finding

Status = Literal["open", "unverified", "closed"]
WORDS: Mapping[Status, str] = {
    "open": "Open",
    "unverified": "Not shown closed",
    "closed": "Closed in simulation",
}
NOTHING_CHANGED = (
    "Its failures passed, but no recorded setting or file of the system has changed, so they may "
    "come by chance. If a server or a ROS stack changed, give it a new subject.system.version."
)


class Judged(NamedTuple):
    status: Status
    why: str


def judge(earlier: Finding, again: Sequence[Finding], replay: Replay) -> Judged:
    """`again` is what the present system's own tests show of the same hazard."""
    check, changes = replay.check, replay.changes
    cases, unmatched = cases_of(earlier, check) if check else ([], 0)
    runs = [run for case in cases for run in case["runs"]]
    if reasons := list(_still_failing(earlier, again, cases)):
        return Judged("open", " ".join(reasons))
    if changes and changes["test_changes"]:
        return Judged(
            "unverified",
            "The two campaigns differ in their conditions or in how they are judged, so a pass "
            "would be of another test than the one that failed.",
        )
    if not check or not changes:
        return Judged("unverified", f"Its failures were not run again: {replay.missing}")
    if unmatched:
        return Judged("unverified", f"{unmatched:,} of its failures could not be run again.")
    if problems := [each["name"] for each in check["preflight"] if each["problem"]]:
        return Judged("unverified", f"The changed system failed its preflight '{problems[0]}'.")
    if unsure := [case for case in gate_text.worst_first(cases) if case["status"] != "pass"]:
        first = f"{unsure[0]['name']}: {gate_text.case_finding(unsure[0])}"
        return Judged("unverified", f"{len(unsure):,} of its scenarios showed nothing. {first}.")
    if cut := sum(bool(case["runs"][0].get("cut_short")) for case in cases):
        why = "were cut short by the limit on an episode's length, and might have failed later."
        return Judged("unverified", f"{cut:,} of its scenarios {why} Raise it in both campaigns.")
    if any((case["rules_out"] or 0) > (case["old_rate"] or 0) for case in cases):
        why = "It came by chance, and was run too few times to show that it is gone."
        return Judged("unverified", f"{why} Remove check.repeats.")
    if not changes["system_changes"]:
        return Judged("unverified", NOTHING_CHANGED)
    exposed = sum(not run["vacuous"] for run in runs)
    return Judged(
        "closed",
        f"Each scenario in which it showed passed on the changed system, under the same conditions "
        f"and judge. With close variants and repeats that took {counted(len(runs), 'run')}, of "
        f"which {exposed:,} put the system to the test and none failed. The changed system's own "
        f"tests did not show it again. {' '.join(changes.get('caveats', ()))}".rstrip(),
    )


def cases_of(finding: Finding, check: CheckResult) -> tuple[list[CaseResult], int]:
    """The check's cases for a hazard, and how many of its failures have none."""
    by_seed: dict[int, list[CaseResult]] = {}
    for case in check["cases"]:
        by_seed.setdefault(case["runs"][0]["seed"], []).append(case)
    shrunk = {f"cause-{number}-shrunk" for number in finding.causes}
    found = {case["name"]: case for case in check["cases"] if case["name"] in shrunk}
    unmatched = 0
    for failure in finding.failures:
        own = [case for case in by_seed.get(failure.seed, ()) if _is_of(case, failure)]
        found |= {case["name"]: case for case in own}
        unmatched += not own
    return list(found.values()), unmatched


def _is_of(case: CaseResult, failure: Failure) -> bool:
    return failure.features.items() <= case["runs"][0]["features"].items()


def _still_failing(
    earlier: Finding, again: Sequence[Finding], cases: Sequence[CaseResult]
) -> Iterable[str]:
    runs = [run for case in cases for run in case["runs"]]
    if failed := sum(run["status"] == "fail" for run in runs):
        yield f"{failed:,} of {counted(len(runs), 'run')} of its scenarios still fail."
    for finding in again:
        count = counted(len(finding.failures), "scenario")
        if finding.id == earlier.id:
            yield f"The changed system's own tests show it again, in {count}."
        else:
            yield f"It cannot be told apart from {finding.id}, which the changed system shows."


def same_hazard(
    earlier: Finding, before: Iterable[str], after: Mapping[str, Finding]
) -> list[Finding]:
    """Those of `after` that are, or may be, the hazard `earlier`. `before` has all earlier ids.

    A new hazard is another one only if experiments told them apart, or it comes about differently.
    """
    known = set(before)

    def may_be(later: Finding) -> bool:
        if later.id in known or CRASH in (later.id, earlier.id):
            return later.id == earlier.id
        told_apart = earlier.by_experiment and later.by_experiment
        return not told_apart and bool(later.mechanisms.keys() & earlier.mechanisms.keys())

    return list(filter(may_be, after.values()))
