"""The results of ``check``, the gate, ``ab`` and relations in words, for every kind of output."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from decimal import ROUND_CEILING
from typing import TYPE_CHECKING, Any

from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted, show_value

if TYPE_CHECKING:
    from cobot_test.gates.results import (
        AbResult,
        Brief,
        CaseResult,
        CheckResult,
        GateResult,
        RunResult,
    )

Json = Mapping[str, Any]

STATUSES = {
    "fail": "still failing",
    "error": "without a verdict",
    "idle": "tested nothing",
    "incomparable": "passing, but in another test than the one that they failed",
    "excused": "tested nothing, which is allowed",
    "pass": "fixed",
}
IDLE = (
    "nothing was tested and no task was done, here or close by. If standing still is the fix, "
    "set check.allow_idle"
)


def check_finding(check: CheckResult) -> str:
    counts = ", ".join(f"{n:,} {STATUSES[status]}" for status, n in check["counts"].items() if n)
    preflight = "; the preflight failed" * any(each["problem"] for each in check["preflight"])
    cases = f"{counted(len(check['cases']), 'saved case')} in {counted(check['runs'], 'run')}"
    ending = f"{cases}: {counts}" if counts else "no saved case"
    words = f"The check {'passed' if check['passed'] else 'failed'}. {ending}{preflight}."
    if bounds := [rate for case in check["cases"] if (rate := case.get("rules_out"))]:
        sure, bound = percent(check["confidence"], None), percent(max(bounds), None, ROUND_CEILING)
        words += f" At {sure} confidence, no fixed case still fails in {bound} of its runs or more."
    return words


def worst_first(cases: Iterable[CaseResult]) -> list[CaseResult]:
    return sorted(cases, key=lambda case: list(STATUSES).index(case["status"]))


def case_finding(case: CaseResult) -> str:
    """The worst of a case's runs, and how many were as bad."""
    alike = [run for run in case["runs"] if run["status"] == case["status"]]
    worst = alike[0] if not alike[0]["variant"] else min(alike, key=lambda r: r["margin"] or 0.0)
    if case["status"] not in ("fail", "error"):
        return run_finding(worst)
    where = f"with {worst['variant']}, " if worst["variant"] else ""
    return f"{len(alike)} of {counted(len(case['runs']), 'run')}: {where}{run_finding(worst)}"


def run_finding(run: RunResult) -> str:
    if run["status"] in ("idle", "excused"):
        return IDLE if run["status"] == "idle" else STATUSES["excused"]
    if run["status"] == "incomparable":
        return f"it passes, but across a change that is not accepted: {run['reason']}"
    if run["verdict"] == "invalid":
        return f"it can no longer be run ({run['reason']})"
    return outcome(run)


def outcome(brief: Brief) -> str:
    margin = "" if brief["margin"] is None else f"margin {show_value(brief['margin'])}"
    verdict = "safe stop" if brief["verdict"] == "false_fail" else brief["verdict"]
    parts = (verdict, margin, brief.get("mechanism"), brief.get("reason"))
    return ", ".join(filter(None, parts))


def features(values: Json) -> str:
    return ", ".join(f"{name} {show_value(value)}" for name, value in values.items())


def gate_finding(gate: GateResult) -> str:
    met, total = sum(c["status"] == "met" for c in gate["criteria"]), len(gate["criteria"])
    if not gate["passed"]:
        return f"The gate failed: {met} of {total} criteria are met."
    shown = gate["evidence"]["words"] if "evidence" in gate else ""  # an older gate kept none
    return f"The gate passed: {met} of {total} criteria are met. {shown}".strip()


def ab_rows(ab: AbResult) -> Iterator[tuple[str, str, str, str, str]]:
    """What is compared, A's figure, B's, how they differ, and p."""
    flags = {"failures": ab["failures"], "task done": ab["task_done"]}
    for name, row in (flags | {"needless stops": ab["needless_stops"]}).items():
        if row:
            only = f"{row['only_a']:,} only with A, {row['only_b']:,} only with B"
            yield name, f"{row['a']:,}", f"{row['b']:,}", only, f"{row['p']:.2g}"
    output = {f"mean {name.replace('_', ' ')}": row for name, row in ab.get("output", {}).items()}
    numbers = {"mean cycle time (s)": ab["cycle_time"], **output, "mean margin": ab["margin"]}
    for name, means in numbers.items():
        if means:
            limits = "" if means["low"] is None else " ({low:+.3g} to {high:+.3g})".format(**means)
            change = f"{means['difference']:+.3g}{limits} in {counted(means['pairs'], 'pair')}"
            yield name, f"{means['a']:.3g}", f"{means['b']:.3g}", change, f"{means['p']:.2g}"


def violation(pair: Json) -> str:
    """The change, and the values that broke the relation."""
    changes = (
        f"{name} {show_value(pair['features'][name])} to {show_value(value)}"
        for name, value in pair["change"].items()
    )
    return f"{', '.join(changes)}: {features(pair['values'])}"
