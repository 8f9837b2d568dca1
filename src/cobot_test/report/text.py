"""Results in words, for the terminal and the report."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

DISCLAIMER = "This is test evidence. It certifies nothing."
MEANINGS = {
    "fail": "the requirement was violated",
    "false_fail": "a person was in the zone, but the robot stood still",
    "pass": "no violation",
    "invalid": "the scenario cannot exist",
    "error": "no verdict could be reached",
}


def finding(summary: Mapping[str, Any]) -> str:
    """The campaign in one sentence."""
    verdicts = summary["verdicts"]
    scenarios = counted(summary["unique"], "unique scenario")
    if verdicts["fail"]:
        causes = summary.get("causes")
        because = f", from {counted(len(causes), 'cause')}" if causes else ""
        return f"{verdicts['fail']:,} of {scenarios} failed{because}."
    tested = verdicts["pass"] + verdicts["false_fail"] - (summary["vacuous_passes"] or 0)
    # Imported tests do not say whether a pass tested anything.
    did = "reached a verdict" if summary["vacuous_passes"] is None else "put the system to the test"
    return (
        f"No failure was found in {scenarios}, of which {tested:,} {did}. "
        "That does not show that there is none."
    )


def setting(summary: Mapping[str, Any]) -> str:
    tests = counted(summary["tests"], "test")
    if summary["seed"] is None:
        return f"{tests}, imported"
    search = f"strategy {summary['strategy']} on the {summary['objective']}"
    return f"{tests}, {search}, seed {summary['seed']}"


def headline(cause: Mapping[str, Any]) -> str:
    """A cause in one line: what happens, and when."""
    what = f"{sentence(cause['description'])}," if cause["description"] else "It fails"
    return f"{what} {when(cause)}"


def when(cause: Mapping[str, Any]) -> str:
    return f"{'when' if all(cause['conditions']) else 'in'} {cause['rule']}"


def evidence(cause: Mapping[str, Any]) -> str:
    found = f"{counted(cause['count'], 'failure')}, worst margin {show_value(cause['margin'])}"
    return f"{found}; the rule covers {percent(cause['coverage'])}. {trial(cause)}"


def trial(cause: Mapping[str, Any]) -> str:
    """How a rule did on fresh simulations."""
    if not cause["fresh"]:
        return "It was not tried on fresh scenarios."
    hits = round(cause["precision"] * cause["fresh"])
    words = f"{hits} of {counted(cause['fresh'], 'fresh scenario')} within it failed"
    if cause["mechanism"] or cause["fresh_failures"] > hits:
        words += " in this way"
    if cause["fresh_failures"] > hits:
        words += f", and {cause['fresh_failures'] - hits} in another"
    return f"{words}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def percent(share: float) -> str:
    """Neither 0% nor 100% unless it is exactly so."""
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{100 * share:.2g}%" if share < 0.01 else f"{min(share, max(int(share), 0.99)):.0%}"


def verdict_lines(summary: Mapping[str, Any]) -> list[tuple[str, int, str]]:
    """Verdict, count and meaning; `fail` and `pass` always, the others where they occur."""
    lines = []
    for verdict, count in summary["verdicts"].items():
        meaning = MEANINGS[verdict]
        if verdict == "pass" and summary["vacuous_passes"]:
            meaning += f"; {summary['vacuous_passes']} of these tested nothing"
        if count or verdict in ("fail", "pass"):
            lines.append((verdict, count, meaning))
    return lines


def show_value(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def replay_command(folder: Path, id_: int) -> str:
    return shlex.join(["cobot-test", "replay", str(folder), str(id_)])


def why_no_causes(folder: Path | None) -> str:
    if folder is None:
        return "Causes are found by experiment, so they need a result folder and its simulator."
    command = shlex.join(["cobot-test", "analyze", str(folder), "--budget", "400"])
    return f"No causes have been sought for these tests. To seek them: {command}"
