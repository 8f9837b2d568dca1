"""What the settings of a subject may offer beyond ``SubjectSpec``, each as a small protocol.

A spec has an ability if it has all of the protocol's methods. Where several callers need the same
answer for a spec that lacks one, a function here gives it.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario, Value
from cobot_test.subjects.sight import Case, Look, SightMap, States, Survey
from cobot_test.usercode.user_files import UserFiles

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class PreflightResult:
    """How one scenario of a preflight went. `problem` is empty if it went as it should."""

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


@dataclass(frozen=True)
class Exposed:
    """Of one aspect: the bins that a test exposed the system to, and those in which it failed."""

    met: Collection[str]
    failed_in: Collection[str]


@runtime_checkable
class ImpliesFeatures(Protocol):
    def implied_features(self, declared: Collection[str]) -> Mapping[str, Feature]:
        """The features that its settings add to those which the campaign declares."""


@runtime_checkable
class TellsStories(Protocol):
    def story(self, scenario: Scenario) -> str:
        """What happens in a scenario, in a sentence and without a run; empty if it cannot say."""


@runtime_checkable
class TellsExposure(Protocol):
    def aspects(self) -> Mapping[str, Sequence[str]]:
        """The ways in which tests can differ, such as the side, each with its bins' labels."""

    def exposed_to(self, outcome: Outcome) -> Mapping[str, Exposed]:
        """By aspect, for a judged outcome."""


@runtime_checkable
class HasPreflight(Protocol):
    def preflight(self, nominal: Scenario) -> Mapping[str, Scenario]:
        """Named scenarios that show whether a campaign could mean anything."""

    def judge_preflight(self, name: str, outcome: Outcome) -> PreflightResult: ...


@runtime_checkable
class Reviews(Protocol):
    def review(self, outcomes: Sequence[Outcome]) -> Review:
        """Reviews the outcomes of a campaign's unique scenarios."""


@runtime_checkable
class Doubts(Protocol):
    def doubt(self, outcome: Outcome) -> str:
        """If this is a pass on which a gate must not rely: why, and the remedy."""


@runtime_checkable
class Explains(Protocol):
    def derived(self, scenario: Scenario) -> Mapping[str, float]:
        """Quantities that follow from a scenario without a run, and in which rules read better."""

    def phrases(self) -> Mapping[str, tuple[str, str]]:
        """Plain words and a unit for features and derived quantities, by name."""


@runtime_checkable
class Shrinks(Protocol):
    def simpler(self, scenario: Scenario) -> Iterable[Scenario]:
        """Scenarios like this one with a smaller payload, the smallest first."""


@runtime_checkable
class DescribesPayloads(Protocol):
    def described(self, scenario: Scenario, space: Space) -> Scenario:
        """The same test, in which the features that its payload replaces describe that payload."""


@runtime_checkable
class MapsFailures(Protocol):
    def failure_features(self) -> Mapping[str, tuple[float, float]]:
        """The measures that tell one failure from another, each with its usual range."""


@runtime_checkable
class HasObjectives(Protocol):
    def objectives(self) -> Sequence[str]:
        """The only measures, beside the margin, that a search may minimise."""


@runtime_checkable
class SuggestsStarts(Protocol):
    def starts(
        self, space: Space, nominal: Scenario, user_files: UserFiles
    ) -> Sequence[Mapping[str, Value]]:
        """Where a search should look first, the most promising first.

        Each gives some of the features, and the search chooses the rest. They must be the same
        on every call, and cost far less than the tests that they save.
        """


@runtime_checkable
class Timed(Protocol):
    def timing(self) -> Mapping[str, float]:
        """Starting times that may be any number of seconds, each with a small step for it."""

    def cycle_time(self, scenario: Scenario, outcome: Outcome) -> float | None:
        """The seconds that the task took, in a run that did it."""


@runtime_checkable
class GuardsDesigns(Protocol):
    def eased_by(self, other: Any) -> str:
        """If `other` differs in a setting of the system that makes the test easier: how."""


@runtime_checkable
class QualifiesFixes(Protocol):
    def unreal(self) -> Sequence[str]:
        """A sentence for each advantage of this system that no real one could have."""

    def caveats(self, changed: Sequence[str]) -> Sequence[str]:
        """Warnings, if a change to these settings gives saved scenarios another meaning."""

    def shed(self, before: Mapping[str, Any]) -> Mapping[tuple[str, ...], Any]:
        """The conditions among the settings `before` that were lost with a part that is gone."""


@runtime_checkable
class ScreensDesigns(Protocol):
    def blindness(self, scenario: Scenario, keys: Sequence[str]) -> float | None:
        """From 0 to 1, how much the sensors cannot see. None if `keys` have no say in that."""


@runtime_checkable
class Pictures(Protocol):
    def picture(self, scenario: Scenario, outcome: Outcome) -> "Image | None":
        """A small still picture of a test, drawn without a run, for the report's galleries."""


@runtime_checkable
class Previews(Protocol):
    def preview(self, scenario: Scenario, user_files: UserFiles) -> "Image":
        """A picture of a scenario that has not been run."""


@runtime_checkable
class MapsSight(Protocol):
    def sight_map(self, scenario: Scenario, survey: Survey | None = None) -> SightMap:
        """Where geometry hides a person from the sensors. No system is run."""

    def draw_sight(
        self, scenario: Scenario, sight: SightMap, states: States | None = None, by: str = "posture"
    ) -> "Image":
        """One plan for each ``posture`` or ``moment``. By default it shows the geometry alone."""

    def sight_reasons(
        self, scenario: Scenario, sight: SightMap, cases: Sequence[Case]
    ) -> list[list[str]]:
        """For each case, clauses that say what each sensor sees of the person, or why not."""

    def look(self, scenario: Scenario, look: Look) -> Scenario:
        """A scenario whose outcome `sight.judge` reads. The constraints do not bind it."""


def preflight_of(spec: object, nominal: Scenario) -> Mapping[str, Scenario]:
    return spec.preflight(nominal) if isinstance(spec, HasPreflight) else {}


def preflight_warnings(checks: Iterable[Mapping[str, str]]) -> list[str]:
    """Of each `PreflightResult` that has a problem. They are given as JSON holds them."""
    return [f"Preflight '{c['name']}' failed: {c['problem']}" for c in checks if c["problem"]]


def story_of(spec: object, scenario: Scenario) -> str:
    return spec.story(scenario) if isinstance(spec, TellsStories) else ""


def review_of(spec: object, outcomes: Sequence[Outcome]) -> Review:
    return spec.review(outcomes) if isinstance(spec, Reviews) else Review()


def unreal_in(spec: object) -> Sequence[str]:
    return spec.unreal() if isinstance(spec, QualifiesFixes) else ()


def doubt_of(spec: object, outcome: Outcome) -> str:
    """If this is a pass on which a gate must not rely: why."""
    if outcome.crash and outcome.verdict.passed:
        return f"it passed only on a later try ({outcome.crash})"
    return spec.doubt(outcome) if isinstance(spec, Doubts) else ""


def cycle_time_of(spec: object, scenario: Scenario, outcome: Outcome) -> float | None:
    return spec.cycle_time(scenario, outcome) if isinstance(spec, Timed) else seconds_of(outcome)


def seconds_of(outcome: Outcome) -> float | None:
    """The run's cycle time as it was measured, or else its length."""
    seconds = outcome.measures.get("cycle_time", outcome.measures.get("sim_seconds"))
    return None if seconds is None or isinstance(seconds, str) else float(seconds)
