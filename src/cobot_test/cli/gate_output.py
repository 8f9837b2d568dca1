"""What ``check``, ``ab`` and ``run --gate`` print."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cobot_test.cli.output import STYLES, say, warn
from cobot_test.formats.words import counted
from cobot_test.report import gate_text, text

if TYPE_CHECKING:
    from cobot_test.gates.results import (
        AbResult,
        CheckResult,
        GateResult,
    )

Json = Mapping[str, Any]
Junit = Annotated[Path | None, Option(metavar="PATH", help="Write the result as JUnit XML.")]
Accept = Annotated[
    list[str] | None,
    Option(metavar="KEY", help="Accept a change to the conditions or the judge, by its name."),
]

SHOWN_CASES = 10
SHOWN_PAIRS = 3
_FINAL = {True: "bold green", False: "bold red"}
_STYLES = {
    **STYLES,
    "idle": "yellow",
    "incomparable": "yellow",
    "met": "green",
    "missed": "bold red",
    "unmeasured": "magenta",
}


def print_check(check: CheckResult) -> None:
    warn(check["warnings"])
    if check["changed"]:
        say(f"Changed since the campaign ran: {'; '.join(check['changed'])}")
    cases = [case for case in gate_text.worst_first(check["cases"]) if case["status"] != "pass"]
    width = max((len(case["name"]) for case in cases[:SHOWN_CASES]), default=0)
    for case in cases[:SHOWN_CASES]:
        line = f"  {case['status']:<7} {case['name']:<{width}}  {gate_text.case_finding(case)}"
        say(line, _STYLES.get(case["status"]))
    _more(len(cases) - SHOWN_CASES, "--json")
    say(f"{check['name']}: {gate_text.check_finding(check)}", _FINAL[check["passed"]])
    if check["counts"]["incomparable"]:
        flags = shlex.join(word for name in check["unaccepted"] for word in ("--accept", name))
        say(f"An easier test is no fix. Undo the change or, if it is meant, add: {flags}")
    if check["changed"] == [] and not check["passed"]:
        say("No setting or file that is tracked has changed. Name a fix with --set or --campaign.")
    say(text.DISCLAIMER, "dim")


def print_gate(gate: GateResult) -> None:
    warn(gate["warnings"])
    for criterion in gate["criteria"]:
        line = f"  {criterion['status']:<10} {criterion['name']}: {criterion['finding']}"
        say(line, _STYLES[criterion["status"]])
    say(gate_text.gate_finding(gate), _FINAL[gate["passed"]])


def print_relations(relations: Sequence[Json]) -> None:
    for relation in relations:
        violations = relation["violations"]
        pairs = counted(relation["pairs"], "pair")
        style = STYLES["fail"] if violations else None
        say(f"Relation '{relation['name']}': violated in {len(violations)} of {pairs}", style)
        for pair in violations[:SHOWN_PAIRS]:
            say(f"  test {pair['test']}, {gate_text.violation(pair)}")
        _more(len(violations) - SHOWN_PAIRS, "summary.json")


def print_ab(ab: AbResult) -> None:
    warn(ab["warnings"])
    say(f"{ab['name']}: {ab['conclusion']}", "bold")
    if ab["changed"]:
        say(f"From A to B: {'; '.join(ab['changed'])}")
    rows = [("", "A", "B", "difference (95% interval)", "p"), *gate_text.ab_rows(ab)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{c:{align}{w}}" for c, align, w in zip(row, "<>><<", widths, strict=True))
        say(f"  {'  '.join(cells)}".rstrip())
    differing = ab["disagreements"]
    say(f"Their verdicts differ in {len(differing):,} of {ab['scenarios']:,} scenarios.")
    for pair in differing[:SHOWN_PAIRS]:
        say(f"  A: {gate_text.outcome(pair['a'])}; B: {gate_text.outcome(pair['b'])}")
        say(f"    {gate_text.features(pair['features'])}")
    _more(len(differing) - SHOWN_PAIRS, "--json")
    say(text.DISCLAIMER, "dim")


def _more(count: int, where: str) -> None:
    if count > 0:
        say(f"  ... and {count:,} more; {where} has all.")
