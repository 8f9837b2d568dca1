"""The measures in which a subject's outcomes tell of its work."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol, runtime_checkable

from cobot_test.core.outcome import Outcome, Verdict, as_number


@dataclass(frozen=True)
class WorkMeasures:
    """Their names. Any subject may give these, or name its own.

    Attributes:
        done, needless_stop: flags that the task was done, and that it stopped for nothing.
        cut_short: a flag that a limit ended the episode while more could still have happened.
        output: numbers of which more is better.
    """

    done: str = "task_done"
    needless_stop: str = "needless_stop"
    cut_short: str = "cut_short"
    output: Sequence[str] = ("cycles_per_hour",)

    def worked(self, outcome: Outcome) -> bool | None:
        """None if the outcome does not say."""
        said = (outcome.measures.get(name) for name in (self.done, *self.output))
        return next((bool(value) for value in said if value is not None), None)

    def cut_off(self, outcome: Outcome) -> bool:
        """Whether this is a pass that might have failed, had it gone on."""
        return outcome.verdict.passed and bool(outcome.measures.get(self.cut_short))

    def exposed(self, outcome: Outcome) -> bool:
        """Whether the run put the system to the test, to its end."""
        telling = outcome.verdict.judged and not outcome.vacuous and not self.cut_off(outcome)
        return telling or outcome.verdict is Verdict.FAIL

    def output_of(self, outcome: Outcome, name: str) -> float | None:
        """A failure ends its episode early, so its output says nothing."""
        return as_number(outcome.measures.get(name)) if outcome.verdict.passed else None

    def mean_output(
        self, outcomes: Sequence[Outcome], weights: Sequence[float] | None = None
    ) -> dict[str, float]:
        """Of each measure of output that some pass gives."""
        means = {}
        for name in self.output:
            values = (self.output_of(outcome, name) for outcome in outcomes)
            pairs = zip(values, weights or [1.0] * len(outcomes), strict=True)
            if known := [(value, weight) for value, weight in pairs if value is not None]:
                means[name] = fmean(*zip(*known, strict=True))
        return means

    def warn_of_cut_short(self, outcomes: Sequence[Outcome], noun: str) -> list[str]:
        count = sum(map(self.cut_off, outcomes))
        words = (
            f"{count:,} of {len(outcomes):,} {noun} were cut short by the limit on an episode's "
            "length, and might have failed later. Raise that limit."
        )
        return [words] if count else []


@runtime_checkable
class NamesWork(Protocol):
    def work_measures(self) -> WorkMeasures: ...


def work_of(spec: object) -> WorkMeasures:
    return spec.work_measures() if isinstance(spec, NamesWork) else WorkMeasures()
