"""The sections that say what was simulated: the cell, the system, the judge and the blind spots."""

import json
from collections.abc import Iterator
from typing import TypeVar

from cobot_test.core.nested import walk
from cobot_test.report.dossier import blocks as b
from cobot_test.report.dossier.evidence import Evidence
from cobot_test.report.dossier.reproduce import without_secrets

T = TypeVar("T")


def cell(evidence: Evidence) -> Iterator[b.Block]:
    if not (sheet := evidence.datasheet):
        subject = without_secrets(evidence.present.results.meta["campaign"]["subject"])
        rows = [
            (b.styled(".".join(key), "code"), json.dumps(value, ensure_ascii=False))
            for key, value in walk(subject)
            if not isinstance(value, dict) and value is not None
        ]
        yield b.table(("Setting", "Value"), rows, (1, 1))
    else:
        yield b.table(sheet.sensors[0], sheet.sensors[1:], (1.2, 1, 2.5, 5.3))
    if evidence.picture:
        which = ", after the change" * bool(evidence.before)
        yield b.picture(evidence.picture, f"The campaign's ordinary scenario{which}.")
    elif sheet:
        yield b.paragraph(f"There is no picture or plan: {evidence.unbuilt}")


def system(evidence: Evidence) -> Iterator[b.Block]:
    named = [fact for fact in evidence.present.setup.facts if fact[0] in ("System", "Function")]
    if rows := [*named, *(evidence.datasheet.system if evidence.datasheet else ())]:
        yield b.facts(rows)
    if evidence.before:
        yield b.heading("What was changed", 2)
        if not (changes := evidence.replay.changes):
            yield b.paragraph(f"The two campaigns were not compared: {evidence.replay.missing}")
        else:
            yield b.bullets(changes["system_changes"] or ["Nothing in the system."])
            if changes["test_changes"]:
                yield b.paragraph("The test itself was changed too, which is never a fix:")
                yield b.bullets(changes["test_changes"])
            else:
                yield b.paragraph("The conditions and the judge are the same before and after.")
    metas = {side: tested.results.meta for side, tested in evidence.folders.items()}
    hashes = {side: meta["hashes"] | meta.get("imported", {}) for side, meta in metas.items()}
    yield b.heading("Versions and hashes", 2)
    for side, versions in _unless_equal({side: meta["versions"] for side, meta in metas.items()}):
        each = ", ".join(f"{name} {version}" for name, version in versions.items())
        tests = f"The tests {side}".strip()
        yield b.paragraph(f"{tests} ran with {each}.")
    hashed = [
        (f"{name}, {side}" if side else name, b.styled(digest, "code"))
        for name in dict.fromkeys(name for each in hashes.values() for name in each)
        for side, digest in _unless_equal({s: h.get(name, "not used") for s, h in hashes.items()})
    ]
    if hashed:
        yield b.table(("Model, code or description", "SHA-256"), hashed, (1, 2.1))
    yield b.paragraph(
        "No hash covers an installed library, a program that the campaign starts, or a server "
        "that it talks to."
    )


def _unless_equal(by_side: dict[str, T]) -> list[tuple[str, T]]:
    first, *others = by_side.values()
    return [("", first)] if all(other == first for other in others) else list(by_side.items())


def judge(evidence: Evidence) -> Iterator[b.Block]:
    if not evidence.datasheet:
        oracle = evidence.present.results.summary["oracle"]
        yield b.paragraph(
            evidence.present.setup.margin,
            f"Its rule: {oracle}." if oracle else "",
            "cobot-test applied no formula for a separation distance of its own.",
        )
        return
    sheet = evidence.datasheet.judge
    yield b.paragraph(sheet.rule, "Positions and speeds are the simulator's, never the system's.")
    yield b.together(
        [
            b.formula(sheet.formula),
            b.table(("Term", "Meaning", "Value", "Source"), sheet.figures, (0.9, 3.8, 1.7, 3.9)),
        ]
    )
    widths = [2.2, *[1.0] * (len(sheet.results[0]) - 1)]
    yield b.table(sheet.results[0], sheet.results[1:], widths)
    yield b.bullets(sheet.notes)


def blind_spots(evidence: Evidence) -> Iterator[b.Block]:
    if not evidence.blind:
        yield b.paragraph(
            f"No map was made, so blind spots are not known: {evidence.unbuilt}"
            if evidence.datasheet
            else "None were sought: they are mapped only for a robot cell."
        )
    for blind in evidence.blind:
        yield from (b.heading(blind.title, 2), b.paragraph(blind.finding), b.bullets(blind.details))
        yield b.picture(blind.picture, f"{blind.title}: the cell from above, for each posture.")
