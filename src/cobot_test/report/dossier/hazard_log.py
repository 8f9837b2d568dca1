"""The hazard log: each hazard in words, with its status. The PDF and the CSV show the same."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from PIL.Image import Image

from cobot_test.analysis.severity import LEVELS, severity_of
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.formats.csv_escaping import csv_text
from cobot_test.formats.words import counted, sentence
from cobot_test.report import text
from cobot_test.report.dossier.evidence import Evidence, Tested
from cobot_test.report.dossier.findings import CRASH, Failure, Finding, findings_of, hazard_id
from cobot_test.report.dossier.status import WORDS, Judged, Status, cases_of, judge, same_hazard
from cobot_test.report.reel import hazard_still
from cobot_test.subjects.interventions import Part

Json = Mapping[str, Any]


@dataclass(frozen=True)
class Hazard:
    """Every attribute up to `replay` is a column of the CSV.

    Attributes:
        severity: of its worst failure.
        example: what happens in the scenario that is shown.
        part: the one at fault, where experiments showed it.
        advice: what its cause suggests; `measure` is what was changed in the system.
        failures_before, failures: how many the earlier folder holds, and the present one.
        replay: the command that runs its example again.
    """

    id: str
    hazard: str
    severity: str
    example: str
    part: str
    cause: str
    advice: str
    measure: str
    status: Status
    evidence: str
    failures_before: int | None
    failures: int
    replay: str
    still: tuple[Image, str] | None = field(default=None, repr=False)
    rank: tuple[float, ...] = field(default=(), repr=False)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in COLUMNS}


COLUMNS = [each.name for each in fields(Hazard) if each.repr]


def hazard_log(evidence: Evidence) -> list[Hazard]:
    """Open hazards first, and of those the most severe."""
    now = findings_of(evidence.present)
    earlier = findings_of(evidence.before) if evidence.before else {}
    log = []
    for finding in earlier.values():
        judged = judge(finding, same_hazard(finding, earlier, now), evidence.replay)
        log.append(_hazard(evidence, finding, now.get(finding.id), judged))
    why = "No change to the system has been tested against it."
    if evidence.before:
        why = "It was found only in the changed system."
    log += [_hazard(evidence, None, now[i], Judged("open", why)) for i in now if i not in earlier]
    if stray := _only_in_the_replay(evidence, list(earlier.values())):
        why = "Scenarios that had no verdict before were run again on the changed system, and fail."
        log.append(_hazard(evidence, None, stray, Judged("open", why)))
    return sorted(log, key=lambda hazard: (list(WORDS).index(hazard.status), hazard.rank))


def as_csv(log: Sequence[Hazard]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    rows = (hazard.to_json().values() for hazard in log)
    return csv_text([COLUMNS, *rows]).encode("utf-8-sig", errors="backslashreplace")


def _only_in_the_replay(evidence: Evidence, earlier: Sequence[Finding]) -> Finding | None:
    if not (check := evidence.replay.check):
        return None
    claimed = {case["name"] for finding in earlier for case in cases_of(finding, check)[0]}
    runs = (run for case in check["cases"] if case["name"] not in claimed for run in case["runs"])
    failures = [
        Failure(
            run["features"],
            run["seed"],
            Outcome(Verdict.FAIL, run["margin"], mechanism=run["mechanism"]),
        )
        for run in runs
        if run["verdict"] == "fail"
    ]
    return Finding(hazard_id("replay"), failures) if failures else None


def _hazard(
    evidence: Evidence, earlier: Finding | None, now: Finding | None, judged: Judged
) -> Hazard:
    """It is described as it shows now, unless only the earlier folder has its cause."""
    sides = [(f, t) for f, t in ((now, evidence.present), (earlier, evidence.before)) if f and t]
    finding, tested = max(sides, key=lambda side: bool(side[0].causes))
    causes = list(finding.causes.values())
    failures = (failure for side, _ in sides for failure in side.failures)
    failed = [severity_of(f.outcome) for f in failures if f.outcome.verdict is Verdict.FAIL]
    worst = min(failed, key=lambda severity: severity.rank, default=None)
    example = _example(finding, tested)
    changes = evidence.replay.changes
    measure = "None has been tested."
    if earlier:
        measure = "The changes to the system are not known."
        if changes:
            measure = f"Changed: {'; '.join(changes['system_changes']) or 'nothing in the system'}."
    return Hazard(
        id=finding.id,
        hazard=_title(finding, tested),
        severity=worst.words if worst else "No verdict was reached.",
        example=tested.results.meta.get("stories", {}).get(str(example), ""),
        part=", ".join(dict.fromkeys(cause["part"] for cause in causes if cause["part"])),
        cause=" ".join(_cause(finding, tested)),
        advice=" ".join(dict.fromkeys(cause["advice"] for cause in causes)),
        measure=measure,
        status=judged.status,
        evidence=judged.why,
        failures_before=len(earlier.failures if earlier else ()) if evidence.before else None,
        failures=len(now.failures) if now else 0,
        replay="" if example is None else text.replay_command(tested.results.folder, example),
        still=None if example is None else _still(tested, example),
        rank=worst.rank if worst else (len(LEVELS),),
    )


def _example(finding: Finding, tested: Tested) -> int | None:
    """The worst of its tests that were filmed, or else the worst of all."""
    ranked = [
        (failure.test not in tested.films, severity_of(failure.outcome).rank, failure.test)
        for failure in finding.failures
        if failure.test is not None
    ]
    return min(ranked)[-1] if ranked else None


def _still(tested: Tested, test: int) -> tuple[Image, str] | None:
    """A test that did not fail when it was filmed shows no hazard."""
    film = tested.films.get(test)
    if not film or film.verdict != Verdict.FAIL or not (still := hazard_still(film)):
        return None
    moment = "" if still.time is None else f", at {still.time:.1f} s"
    return still.picture, f"Test {test} of {tested.results.folder}{moment}. {still.caption}"


def _title(finding: Finding, tested: Tested) -> str:
    if finding.id == CRASH:
        return "The system crashed, exited or hung"
    if finding.causes:
        first = next(iter(finding.causes.values()))
        if first["part"] == Part.UNKNOWN:  # "Not established" would seem to be said of the hazard
            return sentence(first["circumstance"])
        if first["part"] or not first["weak"] or not first["description"]:
            return text.headline(first)
    how = finding.mechanisms.most_common(1)[0][0]
    words = next((c["description"] for c in finding.causes.values()), "")
    words = words or tested.setup.phrases.get(how, [how.replace("_", " ")])[0]
    return sentence(words or "failures that no cause explains")


def _cause(finding: Finding, tested: Tested) -> Iterator[str]:
    if finding.id == CRASH:
        first = finding.failures[0].outcome
        yield f"The first: {first.crash or first.reason}"
        return
    for cause in finding.causes.values():
        yield from _findings_on(cause)
    outside = sum(failure.test is None for failure in finding.failures)
    if not finding.causes:
        yield "Not established."
        if outside < len(finding.failures):
            yield text.why_no_causes(tested.results.folder)
    if outside:
        like = ", and are listed here for their likeness" if finding.causes else ""
        yield f"{outside:,} of its failures were met outside the search{like}."


def _findings_on(cause: Json) -> Iterator[str]:
    if cause["account"]:
        yield cause["account"]
    if cause["change"]:
        removed = f"{cause['confirmed']:,} of its {counted(cause['count'], 'failure')}"
        rest = " The others were not run again." * (cause["confirmed"] < cause["count"])
        yield f"By experiment, {cause['change']} removed {removed}.{rest}"
    elif cause["part"] == Part.UNKNOWN:
        yield "The part at fault is not established."
    elif cause["part"]:
        yield "No experiment has confirmed this."
    if not cause["weak"]:
        yield f"It fails {text.when(cause)}. {text.trial(cause)}"
    elif not cause["part"]:
        yield f"A weak rule, which is no finding: it fails {text.when(cause)}. {text.trial(cause)}"
