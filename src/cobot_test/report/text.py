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
    if verdicts["fail"]:
        return f"{verdicts['fail']} of {summary['unique']} unique scenarios failed."
    tested = verdicts["pass"] + verdicts["false_fail"] - summary["vacuous_passes"]
    return (
        f"No failure was found in {summary['unique']} unique scenarios, of which {tested} put the "
        "system to the test. That does not show that there is none."
    )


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
