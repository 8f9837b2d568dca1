"""What was tested, in a reader's words. It is read from a stored campaign, so it runs no code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from cobot_test.core.scenario import Value
from cobot_test.formats.words import show_value

Json = Mapping[str, Any]

_BY_KIND = {
    kind: f"cobot_test.subjects.{kind}.setup:describe" for kind in ("cell", "forklifts", "road")
}


@dataclass(frozen=True)
class Setup:
    """The parts of a test, and its limits.

    Attributes:
        what: the subject in a few words, such as "a simulated robot cell".
        facts: a label and its words for each part, such as the robot and the sensors.
        margin: what the margin measures, and `margin_unit` its unit.
        held: what could have been varied and was not, each with its value.
        beyond: what this subject cannot show at all.
        phrases: words and a unit for features and mechanisms, by name.
        scales: what the numbers of a feature without a unit mean, by name.
        filmed: its tests can be filmed, and `legend` says what the colours mean.
    """

    what: str
    facts: Sequence[tuple[str, str]] = ()
    margin: str = "The margin is the subject's own measure. Below 0, the test has failed."
    margin_unit: str = ""
    held: Sequence[tuple[str, str]] = ()
    beyond: Sequence[str] = ()
    phrases: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    scales: Mapping[str, str] = field(default_factory=dict)
    filmed: bool = False
    legend: str = ""


def setup_of(campaign: Json) -> Setup:
    """Of a campaign as any release has stored it."""
    subject, features = campaign["subject"], campaign["features"]
    kind = subject["kind"]
    if kind in _BY_KIND:
        return resolve_name(_BY_KIND[kind])(subject, features)
    if kind == "function":
        return Setup("a Python function", [("Function", str(subject.get("call")))])
    return Setup(f"a subject of the kind '{kind}'")


def held(features: Json, usual: Mapping[str, Value | None], *names: str) -> list[tuple[str, str]]:
    """Those of the named settings that are no feature, each with its `usual` value."""
    return [
        (name.replace("_", " "), show_value(usual[name]))
        for name in names
        if name not in features and usual.get(name) is not None
    ]
