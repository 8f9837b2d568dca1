"""Results in words, for the terminal and the report."""

import shlex
from collections.abc import Mapping
from datetime import datetime
from decimal import ROUND_CEILING, ROUND_FLOOR
from pathlib import Path
from typing import Any

from cobot_test.formats.percent import percent
from cobot_test.formats.words import counted, sentence, show_value

DISCLAIMER = "This is test evidence. It certifies nothing."
NO_PROBABILITY = (
    "A search looks for failures, so their share of its tests is not the chance of one in use."
)
# By stored verdict: the reader's word for one and for several, and its meaning. A `vacuous` test
# is stored as a pass or a false_fail.
VERDICTS = {
    "fail": ("failure", "failures", "the requirement was violated"),
    "false_fail": (
        "safe stop",
        "safe stops",
        "a person was in the zone, and the robot stood still",
    ),
    "pass": ("pass", "passes", "no violation"),
    "vacuous": ("tested nothing", "tested nothing", "the system was never put to the test"),
    "invalid": ("impossible", "impossible", "the scenario cannot exist"),
    "error": ("error", "errors", "no verdict could be reached"),
}


def verdict_word(verdict: str, count: int = 1) -> str:
    return VERDICTS[verdict][count != 1] if verdict in VERDICTS else verdict


def finding(summary: Mapping[str, Any]) -> str:
    """The campaign in one sentence."""
    verdicts = summary["verdicts"]
    scenarios = counted(summary["unique"], "unique scenario")
    if verdicts["fail"]:
        causes = summary.get("causes")
        because = f", from {counted(len(causes), 'cause')}" if causes else ""
        return f"{verdicts['fail']:,} of {scenarios} failed{because}."
    tested = verdicts["pass"] + verdicts["false_fail"] - vacuous(summary)
    # Imported tests do not say whether a pass tested anything.
    did = "reached a verdict" if summary["vacuous_passes"] is None else "put the system to the test"
    errors = f" and {verdicts['error']:,} ended in an error" if verdicts["error"] else ""
    return (
        f"No failure was found in {scenarios}, of which {tested:,} {did}{errors}. "
        "That does not show that there is none."
    )


def vacuous(summary: Mapping[str, Any]) -> int:
    """How many scenarios tested nothing, though they ran to a verdict."""
    return (summary["vacuous_passes"] or 0) + (summary.get("vacuous_false_fails") or 0)


def doubts(summary: Mapping[str, Any]) -> list[str]:
    """Why a campaign is inconclusive, whatever it found."""
    verdicts, planned = summary["verdicts"], summary["budget"] or 0
    tested = verdicts["fail"] + verdicts["pass"] + verdicts["false_fail"] - vacuous(summary)
    reasons = {
        f"{counted(verdicts['error'], 'scenario')} ended in an error": verdicts["error"],
        "the system crashed or hung": summary.get("crashes") and not verdicts["error"],
        "a basic check before the search failed": any(c["problem"] for c in summary["preflight"]),
        "nothing was put to the test": not tested,
        f"only {summary['tests']:,} of {planned:,} tests were run": any(
            warning.startswith(f"Only {summary['tests']} of") for warning in summary["warnings"]
        ),
        "the budget left out some of the listed tests": any(
            warning.startswith("The budget leaves out") for warning in summary["warnings"]
        ),
    }
    return [reason for reason, holds in reasons.items() if holds]


def output(means: Mapping[str, float]) -> str:
    each = (f"{mean:.4g} {name.replace('_', ' ')}" for name, mean in means.items())
    return f"Mean output, where nothing failed: {', '.join(each)}"


def setting(summary: Mapping[str, Any]) -> str:
    tests = counted(summary["tests"], "test")
    if summary["seed"] is None:
        return f"{tests}, imported"
    search = f"strategy {summary['strategy']} on the {summary['objective']}"
    return f"{tests}, {search}, seed {summary['seed']}"


def headline(cause: Mapping[str, Any]) -> str:
    """A cause in one line: the part at fault and the circumstance, or what happens and when."""
    if cause.get("part"):
        return f"{sentence(cause['part'])}: {cause['circumstance']}"
    what = f"{sentence(cause['description'])}," if cause["description"] else "It fails"
    return f"{what} {when(cause)}{' (weak rule)' * cause['weak']}"


def cause_lines(cause: Mapping[str, Any]) -> list[str]:
    """What the terminal says of a cause below its headline."""
    if not cause.get("part"):
        return [line for line in (evidence(cause), shortest_story(cause)) if line]
    found = f"{counted(cause['count'], 'failure')}, worst margin {show_value(cause['margin'])}."
    rule = "" if cause["weak"] else f"It fails {when(cause)}. {trial(cause)}"
    lines = f"{found} {removal(cause)}".strip(), shortest_story(cause), cause["account"], rule
    return [line for line in (*lines, cause["advice"]) if line]


def shortest_story(cause: Mapping[str, Any]) -> str:
    return f"At its simplest: {cause['story']}" if cause.get("story") else ""


def removal(cause: Mapping[str, Any]) -> str:
    """What the experiments on a cause showed; empty if no change removed it."""
    if not cause["change"]:
        return ""
    rest = cause["count"] - cause["confirmed"]
    ending = f"; {rest} more like that, not run again." if rest else "."
    return f"{sentence(cause['change'])} removed {cause['confirmed']}{ending}"


def when(cause: Mapping[str, Any]) -> str:
    return f"{'when' if all(cause['conditions']) else 'in'} {cause['rule']}"


def evidence(cause: Mapping[str, Any]) -> str:
    found = f"{counted(cause['count'], 'failure')}, worst margin {show_value(cause['margin'])}"
    return f"{found}; the rule covers {percent(cause['coverage'], 0)}. {trial(cause)}"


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


def risk_finding(risk: Mapping[str, Any]) -> str:
    low, high = risk_limits(risk)
    if risk["verdicts"]["fail"]:
        found = f"{percent(risk['probability'], None)} of scenarios fail"
    else:
        found = f"no failure was found; up to {high} of scenarios may still fail"
    return f"{found} (95% interval: {low} to {high})."


def risk_limits(risk: Mapping[str, Any]) -> tuple[str, str]:
    """Rounded outwards, so that the printed interval holds the true one."""
    return percent(risk["low"], None, ROUND_FLOOR), percent(risk["high"], None, ROUND_CEILING)


def verdict_lines(summary: Mapping[str, Any]) -> list[tuple[str, int, str, str]]:
    """Key, count, word and meaning; failures and passes always, the others where they occur."""
    counts = {**summary["verdicts"], "vacuous": vacuous(summary)}
    counts["pass"] -= summary["vacuous_passes"] or 0
    counts["false_fail"] -= summary.get("vacuous_false_fails") or 0
    return [
        (key, counts[key], verdict_word(key, counts[key]), meaning)
        for key, (*_, meaning) in VERDICTS.items()
        if counts[key] or key in ("fail", "pass")
    ]


def moment(created: str) -> str:
    return f"{datetime.fromisoformat(created):%Y-%m-%d at %H:%M %Z}"


def replay_command(folder: Path, id_: int) -> str:
    return shlex.join(["cobot-test", "replay", str(folder), str(id_)])


def why_no_causes(folder: Path | None) -> str:
    if folder is None:
        return "Causes are found by experiment, so they need a result folder and its simulator."
    command = shlex.join(["cobot-test", "analyze", str(folder), "--budget", "400"])
    return f"No causes have been sought for these tests. To seek them: {command}"
