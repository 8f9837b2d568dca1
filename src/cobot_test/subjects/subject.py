"""The subject interface, and subjects by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from cobot_test.core.features import Space
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import Positive, Settings
from cobot_test.subjects.recording import Recording
from cobot_test.usercode.registry import Registry
from cobot_test.usercode.user_files import UserFiles

if TYPE_CHECKING:
    from PIL.Image import Image


class Subject(Protocol):
    """What scenarios are run against. One instance runs many, in one worker process."""

    def check(self, scenario: Scenario) -> str | None:
        """Why the scenario cannot exist, or None if it can."""

    def run(self, scenario: Scenario, seed: int) -> Outcome:
        """Runs a scenario. The outcome must not depend on what ran before."""

    def close(self) -> None:
        """Releases simulators and processes."""


@runtime_checkable
class Recorder(Protocol):
    """A subject that can also show a run."""

    def record(self, scenario: Scenario, seed: int) -> tuple[Outcome, Recording]:
        """As `run`, with a recording of what happened."""


@dataclass(frozen=True)
class Check:
    """One finding of a preflight. `problem` is empty if it went as it should."""

    name: str
    problem: str = ""


@dataclass(frozen=True)
class Review:
    """What a subject has to say about a whole campaign, beyond the verdicts.

    `counts` says how many judged scenarios had some property, such as a finished task, and
    `tested` how many put each of the user's requirements to the test.
    """

    oracle: str = ""
    warnings: Sequence[str] = ()
    counts: Mapping[str, int] | None = None
    tested: Mapping[str, int] | None = None


class SubjectSpec(Settings):
    """The ``subject`` section of a campaign file. Only `build` and `behaviour` run user code."""

    kind: str
    timeout: Positive = 600.0
    deterministic: bool = True
    record_failures: bool = False

    def build(self, user_files: UserFiles) -> Subject:
        raise NotImplementedError

    def verify(self, space: Space, user_files: UserFiles) -> None:
        """Raises ``SettingError`` for a missing file, or a feature that the subject cannot use."""

    def fingerprint(self, user_files: UserFiles) -> dict[str, str]:
        """Hashes of the models, scenes and code on which the results depend."""
        return {}

    def repeatable(self) -> bool:
        """Whether a scenario and its seed decide the outcome, so that repeats need no run."""
        return self.deterministic

    def max_workers(self) -> int | None:
        """How many scenarios can run at once, if servers that the user runs limit that."""
        return None

    def defaults(self) -> Mapping[str, Value]:
        """Ordinary values of the features that the subject knows."""
        return {}

    def derived(self, scenario: Scenario) -> Mapping[str, float]:
        """Quantities that follow from a scenario without a run, and in which rules read better."""
        return {}

    def simpler(self, scenario: Scenario) -> Iterable[Scenario]:
        """Scenarios like this one with a smaller payload, the smallest first, for shrinking."""
        return ()

    def failure_features(self) -> Mapping[str, tuple[float, float]]:
        """The measures that tell one failure from another, each with its usual range."""
        return {}

    def behaviour(self, user_files: UserFiles) -> object | None:
        """A model of what should happen, such as a Petri net, for a strategy to derive tests."""
        return None

    def rule_out(self, scenario: Scenario) -> str | None:
        """Why a scenario cannot exist, where that is known without building the subject."""
        return None

    def picture(self, scenario: Scenario, outcome: Outcome) -> "Image | None":
        """A small still picture of a test, drawn without a run, for the report's galleries."""
        return None

    def phrases(self) -> Mapping[str, tuple[str, str]]:
        """Plain words and a unit for features and derived quantities, by name."""
        return {}

    def objectives(self) -> Sequence[str] | None:
        """The measures that a search may minimise, or None if only a run can tell."""
        return None

    def timing(self) -> Mapping[str, float]:
        """Starting times that may be any number of seconds, each with a small step for it."""
        return {}

    def cycle_time(self, scenario: Scenario, outcome: Outcome) -> float | None:
        """The seconds that the task took, in a run that did it."""
        seconds = outcome.measures.get("cycle_time", outcome.measures.get("sim_seconds"))
        return None if seconds is None or isinstance(seconds, str) else float(seconds)

    def preflight(self, nominal: Scenario) -> Mapping[str, Scenario]:
        """Named scenarios that show whether a campaign could mean anything."""
        return {}

    def judge_preflight(self, name: str, outcome: Outcome) -> Check:
        return Check(name, outcome.reason)

    def doubt(self, outcome: Outcome) -> str:
        """If this is a pass on which a gate must not rely: why, and the remedy."""
        return ""

    def review(self, outcomes: Sequence[Outcome]) -> Review:
        """Reviews the outcomes of a campaign's unique scenarios."""
        return Review()


SUBJECTS = Registry(
    "kind of subject",
    "cobot_test.subjects",
    {
        "function": "cobot_test.subjects.function:FunctionSpec",
        "cell": "cobot_test.subjects.cell.spec:CellSpec",
        "forklifts": "cobot_test.subjects.forklifts.spec:ForkliftsSpec",
        "road": "cobot_test.subjects.road.spec:RoadSpec",
    },
)
