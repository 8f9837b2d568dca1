"""All that a tuning has simulated, and what that shows of each design."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from cobot_test.core.outcome import Outcome, Verdict, as_number
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.abilities import Timed, doubt_of
from cobot_test.subjects.subject import SubjectSpec
from cobot_test.subjects.work import work_of
from cobot_test.tuning.designs import Design

# After this many tests, a design that has not worked or has not been exposed never will be.
ENOUGH_TESTS = 20
TASKS_PER_HOUR = "tasks_per_hour"
NEVER_WORKS = "it never did its task"
UNEXPOSED = "too few tests put it to the test"


@dataclass(frozen=True)
class Case:
    """A scenario with its seed, or the name of a `check` of the preflight.

    Each design arranges a check's scenario for itself.
    """

    scenario: Scenario
    seed: int
    check: str = ""

    @classmethod
    def of_check(cls, name: str) -> "Case":
        return cls(Scenario({}), 0, name)


@dataclass(frozen=True)
class Run:
    """One simulation. `problem` is what the subject's preflight finds wrong with a check."""

    id: int
    design: Design
    case: Case
    outcome: Outcome
    problem: str = ""

    @property
    def margin(self) -> float | None:
        """A check may break a requirement that was never meant for it, and then has none."""
        excused = self.case.check and not self.problem and self.outcome.verdict is Verdict.FAIL
        return None if excused else self.outcome.margin


class History:
    """`panel` are the cases on which every design's output is measured.

    `failures` are the cases in which any design has failed or broken, in the order of their
    finding. `refused` are the designs that could not be tried, each with the reason.
    """

    def __init__(self, subject: SubjectSpec, panel: Sequence[Case]) -> None:
        self.subject, self.panel = subject, list(panel)
        self.work = work_of(subject)
        self.runs: list[Run] = []
        self.of: dict[Design, dict[Case, Run]] = {}
        self.failures: dict[Case, None] = {}
        self.refused: dict[Design, str] = {}
        self._broken: dict[Design, str] = {}
        self._hazards: set[Case] = set()
        self._exposed: dict[Case, set[Design]] = defaultdict(set)
        self._worked: set[Case] = set()
        self._given: set[str] = set()

    def add(self, run: Run) -> None:
        self.runs.append(run)
        self.of.setdefault(run.design, {})[run.case] = run
        if why := self._why_broken(run):
            self.failures[run.case] = None
            self._broken.setdefault(run.design, why)
        if (run.margin or 0.0) < 0:
            self._hazards.add(run.case)
        if self.work.exposed(run.outcome):
            self._exposed[run.case].add(run.design)
        if self.work.worked(run.outcome):
            self._worked.add(run.case)
        self._given |= {name for name, value in run.outcome.measures.items() if value is not None}

    def tests(self, design: Design) -> list[Run]:
        """Its runs, without the preflight's."""
        return [run for run in self.of.get(design, {}).values() if not run.case.check]

    def unfaced(self, design: Design, cases: Iterable[Case]) -> list[Case]:
        return [case for case in dict.fromkeys(cases) if case not in self.of.get(design, ())]

    def fault(self, design: Design) -> str:
        """Why a design is not safe; empty while it holds."""
        if why := self.refused.get(design) or self._broken.get(design):
            return why
        tests = self.tests(design)
        for run in tests:
            if run.outcome.verdict is Verdict.INVALID and run.case in self._hazards:
                return f"it rules out a scenario in which others failed: {run.outcome.reason}"
        enough = len(tests) >= ENOUGH_TESTS
        if self.idle(tests) and (enough or sum(run.case in self._worked for run in tests) > 1):
            return NEVER_WORKS
        # It must not owe its record to keeping out of the tests that exposed other designs.
        telling = [run for run in tests if self._exposed[run.case] - {design}]
        exposed = sum(self.work.exposed(run.outcome) for run in telling)
        if exposed < len(telling) / 2 - 1 or (enough and not self.exposed(tests)):
            return UNEXPOSED
        return ""

    def failed(self, design: Design) -> bool:
        return (self.margin(design) or 0.0) < 0

    def holding(self) -> list[Design]:
        """The designs without a fault whose output has been measured."""
        return [d for d in self.of if not self.unfaced(d, self.panel) and not self.fault(d)]

    def exposed(self, runs: Iterable[Run]) -> int:
        return sum(self.work.exposed(run.outcome) for run in runs)

    def idle(self, runs: Sequence[Run]) -> bool:
        """Whether these runs report on the task or the output, and none shows any work done."""
        outcomes = [run.outcome for run in runs if run.outcome.verdict.judged]
        amounts = [self.work.output_of(o, name) for o in outcomes for name in self.work.output]
        return _always_nothing(map(self.work.worked, outcomes)) or _always_nothing(amounts)

    def margin(self, design: Design) -> float | None:
        """The least margin among its runs."""
        margins = (run.margin for run in self.of.get(design, {}).values())
        return min((margin for margin in margins if margin is not None), default=None)

    @property
    def measure(self) -> str | None:
        """What stands for output: the subject's own measure, or the best that it gives."""
        work = self.work
        name = next((n for n in (*work.output, work.done) if n in self._given), None)
        if name == work.done and isinstance(self.subject, Timed):
            return TASKS_PER_HOUR
        return name or (f"no_{work.needless_stop}" if work.needless_stop in self._given else None)

    def output_of(self, run: Run) -> float | None:
        """A failure ends its episode early, and so has none."""
        work, outcome, measure = self.work, run.outcome, self.measure
        if measure is None or not outcome.verdict.passed:
            return None
        if measure in work.output:
            return as_number(outcome.measures.get(measure))
        done = outcome.measures.get(work.done)
        if measure == TASKS_PER_HOUR and isinstance(self.subject, Timed):
            seconds = self.subject.cycle_time(run.case.scenario, outcome) if done else None
            return 3600 / seconds if seconds else 0.0
        return float(bool(done) if measure == work.done else not self.stopped(run))

    def stopped(self, run: Run) -> bool | None:
        """Whether it stopped for nothing; None if the outcome does not say."""
        said = run.outcome.measures.get(self.work.needless_stop)
        return None if said is None else bool(said)

    def on_panel(self, design: Design) -> list[Run]:
        return [run for case in self.panel if (run := self.of.get(design, {}).get(case))]

    def output(self, design: Design) -> float | None:
        """Its mean on the panel. A scenario that gave others an output, and it none, counts 0."""
        values = []
        for run in self.on_panel(design):
            others = (runs[run.case] for runs in self.of.values() if run.case in runs)
            if (value := self.output_of(run)) is not None:
                values.append(value)
            elif run.outcome.verdict in (Verdict.FAIL, Verdict.ERROR):
                return None
            elif any(self.output_of(other) is not None for other in others):
                values.append(0.0)
        return mean_of(values)

    def needless_stops(self, design: Design) -> float | None:
        """The share of the panel's scenarios that had one."""
        return mean_of(map(self.stopped, self.on_panel(design)))

    def _why_broken(self, run: Run) -> str:
        outcome = run.outcome
        if run.problem:
            return f"the preflight '{run.case.check}' failed: {run.problem.rstrip('.')}"
        if outcome.verdict is Verdict.FAIL and not run.case.check:
            return "it failed" + (f" ({outcome.mechanism})" if outcome.mechanism else "")
        if outcome.verdict is Verdict.ERROR:
            return f"it ended in an error ({outcome.reason})"
        doubt = outcome.crash or doubt_of(self.subject, outcome)
        return f"a pass is in doubt: {doubt.rstrip('.')}" if doubt else ""


def _always_nothing(values: Iterable[float | None]) -> bool:
    known = [value for value in values if value is not None]
    return bool(known) and not any(known)


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
