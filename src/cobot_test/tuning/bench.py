"""Running designs on cases, within the budget, with each result stored as it arrives."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CobotTestError, InputError, describe
from cobot_test.core.outcome import Outcome, Trial, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Done, Executor, Job, Loss, pickled_variant
from cobot_test.execution.jobs import OnProgress, Progress, stream_jobs
from cobot_test.subjects.abilities import HasPreflight, preflight_of
from cobot_test.tuning.designs import Design, Designs
from cobot_test.tuning.history import Case, History, Run
from cobot_test.tuning.journal import Journal

# A search that proposes nothing but repeats this often has no scenario left.
MOST_REPEATS = 1000

Item = TypeVar("Item")


class Bench:
    """Waves of simulations. Their sizes never depend on the workers, and so no result does."""

    def __init__(
        self,
        designs: Designs,
        history: History,
        journal: Journal,
        executor: Executor,
        budget: int,
        on_progress: OnProgress,
    ) -> None:
        self._designs, self._history, self._journal = designs, history, journal
        self._executor, self._budget, self._on_progress = _NoRetries(executor), budget, on_progress
        self._counts = Counter(run.outcome.verdict for run in journal.runs.values())
        self._variant = lru_cache(maxsize=32)(self._pickled)
        self._checks = lru_cache(maxsize=32)(self._arranged)
        self._report()

    @property
    def left(self) -> int:
        return self._budget - len(self._history.runs)

    def owed(self, design: Design) -> list[Case]:
        """The known failures and the checks of the preflight that it has not met."""
        checks = map(Case.of_check, self._checks(design))
        return self._history.unfaced(design, [*self._history.failures, *checks])

    def run(self, wave: Iterable[tuple[Design, Case]]) -> list[Run]:
        """As many as the budget allows."""
        first, stored = len(self._history.runs), self._journal.runs
        asked = dict(enumerate(list(wave)[: self.left], first))
        jobs = [self._job(id_, *pair) for id_, pair in asked.items() if id_ not in stored]
        for done in stream_jobs(self._executor, jobs):
            design, case = asked[done.job.id]
            run = Run(done.job.id, design, case, done.outcome, self._problem(design, case, done))
            self._journal.put(run, done.seconds, done.imported)
            self._counts[done.outcome.verdict] += 1
            self._report()
        for id_ in asked:
            self._history.add(stored[id_])
        return self._history.runs[first:]

    def face(self, design: Design, cases: Iterable[Case], width: int) -> bool:
        """Runs those that it has not met, until it has a fault. Says whether it holds."""
        for wave in waves(self._history.unfaced(design, cases), width):
            if self._history.fault(design):
                break
            self.run((design, case) for case in wave)
        return not self._history.fault(design)

    def search(self, design: Design, settings: Mapping[str, Any], size: int, width: int) -> None:
        """A search by the campaign's strategy, up to the first wave that shows a fault."""
        plan = searching(self._designs.plan_of(design), settings)
        end = len(self._history.runs) + min(size, self.left)
        try:
            with ExitStack() as stack:
                strategy = plan.new_strategy()
                stack.callback(getattr(strategy, "close", lambda: None))
                met: dict[Scenario, list[Outcome]] = {}
                repeats = 0
                while repeats < MOST_REPEATS and (batch := list(strategy.propose())):
                    for wave in waves(batch, width):
                        repeats += self._search_wave(design, plan, wave, met, end)
                        if len(self._history.runs) >= end or self._history.fault(design):
                            return
                    strategy.observe([_trial(s, met[s][-1]) for s in batch])
        except CobotTestError:
            raise
        except Exception as error:
            raise InputError(
                f"the strategy '{plan.campaign.search.strategy}' broke: {describe(error)}. "
                "Mend it, or choose another; what was recorded is kept."
            ) from error

    def _search_wave(
        self,
        design: Design,
        plan: Plan,
        wave: Sequence[Scenario],
        met: dict[Scenario, list[Outcome]],
        end: int,
    ) -> int:
        """Adds to `met`, and gives the count of scenarios that needed no simulation."""
        campaign = plan.campaign
        cases: list[Case] = []
        for scenario in wave:
            earlier = met.setdefault(scenario, [])
            repeat = len(earlier) + sum(case.scenario == scenario for case in cases)
            if refusal := campaign.limits.refusal(scenario):
                earlier.append(refusal)
            elif not (repeat and campaign.subject.repeatable()):
                cases.append(Case(scenario, scenario.seed(campaign.search.seed, repeat)))
        runs = self.run((design, case) for case in cases[: end - len(self._history.runs)])
        for case, run in zip(cases, runs, strict=False):
            # A stored run may be of another scenario, if another machine proposed that.
            met[case.scenario].append(run.outcome if run.case == case else Outcome(Verdict.ERROR))
        return len(wave) - len(cases)

    def _arranged(self, design: Design) -> Mapping[str, Scenario]:
        campaign = self._designs.plan_of(design).campaign
        return preflight_of(campaign.subject, campaign.nominal)

    def _pickled(self, design: Design) -> bytes:
        return pickled_variant(self._designs.plan_of(design).campaign.subject)

    def _job(self, id_: int, design: Design, case: Case) -> Job:
        variant = self._variant(design)
        if not case.check:
            return Job(id_, case.scenario, case.seed, variant=variant)
        campaign = self._designs.plan_of(design).campaign
        scenario = self._checks(design).get(case.check, campaign.nominal)
        seed = scenario.seed(campaign.search.seed)
        return Job(id_, scenario, seed, preflight=True, variant=variant)

    def _problem(self, design: Design, case: Case, done: Done) -> str:
        subject = self._designs.plan_of(design).campaign.subject
        if not case.check or not isinstance(subject, HasPreflight):
            return ""
        if case.check not in self._checks(design):
            return "it cannot be arranged for this design"
        return subject.judge_preflight(case.check, done.outcome).problem

    def _report(self) -> None:
        counts = {str(verdict): self._counts[verdict] for verdict in Verdict}
        self._on_progress(Progress(len(self._journal.runs), self._budget, counts))


class _NoRetries:
    """One crash settles a design, so only a job that lost its machine is worth a second try."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def run(self, jobs: Iterable[Job]) -> Iterator[Done]:
        for done in self._executor.run(jobs):
            yield done if done.loss is Loss.NODE else replace(done, loss=None)

    def close(self) -> None:
        """The executor stays its owner's."""


def searching(plan: Plan, settings: Mapping[str, Any]) -> Plan:
    """The plan with other values in its ``search`` section."""
    search = plan.campaign.search.model_copy(update=dict(settings))
    return replace(plan, campaign=plan.campaign.model_copy(update={"search": search}))


def waves(items: Sequence[Item], width: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + width] for start in range(0, len(items), width))


def _trial(scenario: Scenario, outcome: Outcome) -> Trial:
    """A design's search follows the margin, whatever the campaign's own objective."""
    return Trial(scenario, outcome, math.inf if outcome.margin is None else outcome.margin)
