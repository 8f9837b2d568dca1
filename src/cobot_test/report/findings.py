"""What the report says in plain words: of the campaign, of each test, and of what was left out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from cobot_test.analysis.dataset import Dataset
from cobot_test.analysis.severity import COLLISION, CONTACT, FAILURE, TOO_CLOSE
from cobot_test.formats.words import counted, sentence, show_value
from cobot_test.report import text
from cobot_test.report.content import Content

NOT_TESTED, TOUCHED = "Not tested: ", "The moving arm touched"  # how a subject's warnings begin
MAX_WORDS = 400  # characters, of a reason that a subject gave
HEADLINES = {
    CONTACT: "The moving arm hit a person in {}.",
    COLLISION: "There was a collision in {}.",
    TOO_CLOSE: "The arm moved with a person too close in {}.",
    FAILURE: "The system failed in {}.",
}


def headline(content: Content) -> str:
    """The worst that happened. Where nothing did, it says what that is worth."""
    summary = content.summary
    if not summary["verdicts"]["fail"]:
        if doubts := text.doubts(summary):
            return f"Inconclusive: {', and '.join(doubts)}."
        return "No failure was found. That is not an approval."
    level, count = next(iter(levels(content).items()))
    words = HEADLINES[level]
    if level == CONTACT and next(iter(content.severities.values())).speed is None:
        words = "The arm and a person touched in {}."
    return words.format(counted(count, "scenario"))


def levels(content: Content) -> dict[str, int]:
    """How many scenarios failed at each level of severity, the worst first."""
    counts = Counter(severity.level for severity in content.severities.values())
    return dict(counts) or {FAILURE: content.summary["verdicts"]["fail"]}


def level_of(content: Content, position: int) -> str:
    """Empty unless the test failed in a way that has a name."""
    severity = content.severities.get(position)
    return severity.level if severity and severity.level != FAILURE else ""


def what_happened(content: Content, position: int) -> str:
    meaning = text.VERDICTS[content.kinds[position]][2]
    if content.results is None:
        return ""
    outcome, severity = content.results.rows[position].outcome, content.severities.get(position)
    why = content.words(outcome.mechanism)
    if why == outcome.mechanism:  # the subject has no words for it
        why = severity.words if severity and why.startswith("broke_") else why.replace("_", " ")
    if severity is None:
        parts = [meaning, outcome.reason]
    elif severity.level == FAILURE:
        parts = [why, outcome.reason] if why or outcome.reason else [meaning]
    else:
        parts = [severity.words, why, outcome.reason]
    return " ".join(_sentence(part) for part in parts if part)


def warnings(content: Content) -> list[str]:
    """Those that no other part of the report gives."""
    told = (NOT_TESTED, *[TOUCHED] * (CONTACT in levels(content)))
    return [each for each in content.summary["warnings"] if not each.startswith(told)]


def not_tested(content: Content) -> Iterator[str]:
    """What the campaign could have put to the test, and did not."""
    summary = content.summary
    warned = [w.removeprefix(NOT_TESTED) for w in summary["warnings"] if w.startswith(NOT_TESTED)]
    yield from map(sentence, warned)
    for aspect in summary.get("exposure", ()):
        empty = [each["label"] for each in aspect["bins"] if not each["tests"]]
        names = {label.split()[-1] for label in empty}
        if empty and not any(names <= set(re.split("[ ,]", warning)) for warning in warned):
            yield f"No test had this {aspect['name']}: {'; '.join(empty)}."
    for key, count, _, meaning in text.verdict_lines(summary):
        if key in ("vacuous", "invalid", "error"):
            yield f"In {counted(count, 'scenario')}, {meaning}. That counts as no coverage."


def varied(content: Content) -> int:
    """How many features took more than one value."""
    dataset = content.dataset
    if content.results and len(content.results.space) > len(dataset.space):
        dataset = Dataset.from_results(content.results)
    return int((dataset.features.nunique() > 1).sum())


def not_varied(content: Content) -> Iterator[tuple[str, str]]:
    """Features that had one value throughout, and the settings that were no feature."""
    dataset = content.dataset
    for name in dataset.space:
        if len(values := dataset.features[name].drop_duplicates().tolist()) == 1:
            value = f"always {show_value(values[0])} {content.unit(name)}"
            yield content.words(name), value.strip()
    yield from content.setup.held


def blind_spots(sight: Mapping[str, Any]) -> str:
    places = f"the {counted(sight['places'], 'place')} examined within the protective distance"
    if hidden := [f"{count} ({posture})" for posture, count in sight["hidden"].items() if count]:
        return f"Of {places}, a person can be hidden from every sensor at: {', '.join(hidden)}."
    return f"At none of {places} was a person hidden from every sensor."


def _sentence(words: str) -> str:
    words = words if len(words) <= MAX_WORDS else f"{words[:MAX_WORDS]}…"
    return sentence(words) + "." * (words[-1] not in ".?…")
