"""The dossier's pages, in order."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from cobot_test.core.version import VERSION
from cobot_test.formats.words import sentence
from cobot_test.report import text
from cobot_test.report.dossier import blocks as b
from cobot_test.report.dossier import figures, reproduce, setup
from cobot_test.report.dossier.conclusion import Conclusion
from cobot_test.report.dossier.evidence import Evidence
from cobot_test.report.dossier.hazard_log import Hazard, as_csv
from cobot_test.report.dossier.status import WORDS, Status

TITLE = "Simulation evidence for a risk assessment"
STYLES: Mapping[Status, b.Style] = {"open": "alarm", "unverified": "caution", "closed": "calm"}
NO_CERTIFICATE = (
    "This document certifies nothing. It is no risk assessment and no declaration of conformity, "
    "and it does not replace validation of the real installation. Every result in it comes from a "
    "simulation."
)
ROLES = ("Prepared by", "Checked by", "Assessed by")
DECISIONS = (
    "The simulated cell matches the real one",
    "The values by which tests were judged are right for it",
    "The latency and braking were measured on it",
    "What was not tested is covered elsewhere",
    "The residual risk has been evaluated",
)


def document(evidence: Evidence, log: Sequence[Hazard], conclusion: Conclusion) -> dict[str, Any]:
    """As ``dossier.typ`` takes it."""
    present = evidence.present
    written, record = text.moment(datetime.now(UTC).isoformat()), reproduce.record_of(present)[:12]
    sections = {
        "Purpose and standards": _purpose(evidence),
        "The cell" if evidence.datasheet else "The subject": setup.cell(evidence),
        "The system under test": setup.system(evidence),
        "How a test is judged": setup.judge(evidence),
        "Hazard log": _log(evidence, log),
        "Blind spots": setup.blind_spots(evidence),
        "What was tested, and what was not": figures.tested(evidence),
        "Residual risk": figures.risk(evidence),
        "The cost in output": figures.output(evidence),
        "How to reproduce this": reproduce.commands(evidence),
    }
    pages = list(_summary(evidence, log, conclusion, written))
    for title, section in sections.items():
        pages += [b.heading(title), *section]
    attached = {
        "hazards.csv": (as_csv(log), "The hazard log"),
        **reproduce.campaign_files(evidence),
    }
    return {
        "title": TITLE,
        "name": present.results.summary["name"],
        "footer": f"{text.DISCLAIMER} Record {record}, written {written}.",
        "blocks": [*pages, b.together(_sign_off(evidence, conclusion, record))],
        "attachments": [
            {"name": name, "content": content, "description": words}
            for name, (content, words) in attached.items()
        ],
    }


def _summary(
    evidence: Evidence, log: Sequence[Hazard], conclusion: Conclusion, written: str
) -> Iterator[b.Block]:
    statuses = {hazard.status for hazard in log}
    doubtful = "unverified" in statuses or conclusion.flaws
    style: b.Style = "alarm" if "open" in statuses else "caution" if doubtful else "calm"
    yield b.notice(conclusion.headline, conclusion.detail, style)
    yield b.paragraph(NO_CERTIFICATE)
    runs = []
    for side, tested in evidence.folders.items():
        ran = f"{tested.results.folder}, begun {text.moment(tested.results.summary['created'])}"
        runs.append((f"Results {side}".strip(), ran))
    yield b.facts(
        [
            ("What was tested", sentence(evidence.present.setup.what)),
            *evidence.present.setup.facts,
            *runs,
            ("Residual risk", figures.risk_in_a_line(evidence)),
            ("Written", f"{written}, by cobot-test {VERSION}"),
        ]
    )
    if log:
        rows = [(b.styled(h.id, "strong"), h.hazard, h.severity, _status(h)) for h in log]
        yield b.heading("Hazards", 2)
        yield b.table(("Id", "Hazard", "Worst outcome", "Status"), rows, (1.3, 4.4, 3.2, 1.5))
    for title, items in (
        ("Weaknesses of this evidence", conclusion.flaws),
        ("Limits of this evidence", conclusion.limits),
    ):
        if items:
            yield from (b.heading(title, 2), b.bullets(items))
    yield b.contents()


def _status(hazard: Hazard) -> b.Block:
    return b.styled(WORDS[hazard.status], STYLES[hazard.status])


def _purpose(evidence: Evidence) -> Iterator[b.Block]:
    robots = " and, for a robot cell, ISO 10218-2:2025" if evidence.datasheet else ""
    yield b.paragraph(
        "cobot-test ran the system under test against a simulation, searched for scenarios in "
        "which it fails, and grouped the failures by their cause.",
        f"This dossier is meant as one input to a risk assessment under ISO 12100:2010{robots}.",
        "The hazard log is for the identification of hazards (ISO 12100:2010, 5.4). The outcomes "
        "and the estimate of how often they occur are for the estimation of risk.",
        "Evaluating that risk, and deciding whether it is reduced enough, is the assessor's task.",
    )
    if evidence.datasheet:
        yield b.paragraph(
            "The formula and its default values follow ISO/TS 15066 and ISO 13855 as secondary "
            "sources describe them. They were not checked against the standards' own text, so "
            "compare them with the editions that apply to you."
        )


def _log(evidence: Evidence, log: Sequence[Hazard]) -> Iterator[b.Block]:
    if not log:
        yield b.paragraph(
            "The log is empty, because no test failed. A search can miss a hazard, and it finds "
            "none that the simulation leaves out."
        )
        return
    yield b.paragraph(
        "A hazard here is a group of failures with one cause. Its id follows from that cause, and "
        "stays the same before and after a change.",
        "It is closed in simulation only if all its failing scenarios passed on the changed system "
        "under the same conditions and judge, and a search of that system did not find it again.",
        "The outcome says what happened in the simulation, and is no class of injury.",
        "The number of failures shows where the search spent its tests, and is no probability.",
    )
    if any(hazard.still for hazard in log) and (legend := evidence.present.setup.legend):
        yield b.paragraph(f"In the pictures: {legend}")
    for hazard in log:
        counts = f"{hazard.failures:,}"
        if hazard.failures_before is not None:
            counts = f"{hazard.failures_before:,} before, {counts} after"
        rows: list[tuple[str, b.Cell]] = [
            ("Status", _status(hazard)),
            ("Why", hazard.evidence),
            ("Worst outcome", hazard.severity),
            ("Example", hazard.example),
            ("Cause", hazard.cause),
            ("Suggested measure", hazard.advice),
            ("Measure taken", hazard.measure),
            ("Failures", counts),
            ("To see it again", hazard.replay and b.styled(hazard.replay, "code")),
        ]
        still = [b.picture(*hazard.still)] if hazard.still else []
        yield b.together([b.heading(f"{hazard.id}  {hazard.hazard}", 2), b.facts(rows), *still])
    if (check := evidence.replay.check) and check["warnings"]:
        yield b.heading("Warnings from running the failures again", 2)
        yield b.bullets(check["warnings"])


def _sign_off(evidence: Evidence, conclusion: Conclusion, record: str) -> Iterator[b.Block]:
    yield b.heading("Sign-off")
    yield b.paragraph(f"The conclusion on page 1 is: {conclusion.headline}", conclusion.detail)
    yield b.paragraph(
        "The software signs nothing. Whoever signs here does so on their own judgement, of the "
        f"tests with the record {record}."
    )
    decisions = DECISIONS if evidence.datasheet else DECISIONS[-2:]
    yield b.form(("To be confirmed", "Yes or no", "Reference or remark"), decisions, (4, 1.3, 5))
    yield b.form(("Role", "Name and organisation", "Date", "Signature"), ROLES, (1.6, 4, 1.7, 3))
