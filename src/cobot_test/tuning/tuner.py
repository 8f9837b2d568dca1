"""Carrying out a tuning's stages, from its first or from the one at which it was stopped."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from cobot_test.analysis.risk.operating import draw
from cobot_test.campaign.plan import Plan
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.core.outcome import Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.executor import Executor
from cobot_test.execution.jobs import OnProgress
from cobot_test.tuning.adversary import aimed_at
from cobot_test.tuning.bench import Bench
from cobot_test.tuning.course import Course
from cobot_test.tuning.designs import Design, Designs
from cobot_test.tuning.forecast import Forecast
from cobot_test.tuning.history import NEVER_WORKS, UNEXPOSED, Case, History, Run
from cobot_test.tuning.journal import Journal, Stage
from cobot_test.tuning.sizes import LEAST_CONFIRMATION, Sizes

ERRORS_BEFORE_GIVING_UP = 30
DRAWS = 4  # the most scenarios that are tried for each place in the panel


class Tuner:
    def __init__(
        self,
        plan: Plan,
        designs: Designs,
        journal: Journal,
        executor: Executor,
        budget: int,
        on_progress: OnProgress,
    ) -> None:
        self._campaign = plan.campaign
        self.designs, self.journal = designs, journal
        self.sizes = Sizes.of(max(budget, max(journal.runs, default=-1) + 1))
        panel = map(Scenario.from_key, journal.get("panel") or ())
        self.history = History(plan.campaign.subject, list(map(self._case, panel)))
        self._bench = Bench(
            designs, self.history, journal, executor, self.sizes.budget, on_progress
        )
        self._course = Course(plan, designs, self.history, journal, self._bench, self.sizes)

    def run(self) -> None:
        # Threads would change the order of sums, and so the designs, with the number of cores.
        with threadpool_limits(1):
            if self.journal.stages:
                self._resume()
            while not self.confirmed():
                if not (stage := self._course.next_stage(self._rng(len(self.journal.stages), 0))):
                    break
                self.journal.begin(stage)
                self._carry_out(stage)
                self._check_running(ERRORS_BEFORE_GIVING_UP)
        self._check_running(1)
        if not self.history.runs:
            why = next(iter(self.history.refused.values()))
            raise InputError(f"no design in the ranges can be tried. The first: {why}")

    def forecast(self) -> Forecast:
        return Forecast(self.designs.space, self.history)

    def confirmation(self) -> list[Run]:
        """The tests of the last stage, if that is a confirmation."""
        if not self.journal.stages or (last := self.journal.stages[-1]).kind != "confirm":
            return []
        runs = self.history.runs[last.first :]
        return [run for run in runs if run.design == last.design and not run.case.check]

    def confirmed(self) -> Design | None:
        if not self.confirmation() or self.journal.stages[-1].size < LEAST_CONFIRMATION:
            return None
        design = self.journal.stages[-1].design
        return None if self.history.fault(design) or self._bench.owed(design) else design

    def _resume(self) -> None:
        journal, history = self.journal, self.history
        last = journal.stages[-1]
        for id_ in range(last.first):
            history.add(journal.runs[id_])
        for stage, after in zip(journal.stages, journal.stages[1:], strict=False):
            self._conclude(stage, after.first)
        left = self.sizes.budget - last.first
        if last.kind == "confirm" and left - last.size <= self.sizes.confirmation:
            journal.amend(size=left)  # a little more budget lengthens it, and less shortens it
        self._carry_out(journal.stages[-1])
        while len(history.runs) in journal.runs:  # another release had asked for more
            history.add(journal.runs[len(history.runs)])
        if self.confirmed() and left > journal.stages[-1].size:
            # Much more budget opens the choice again.
            journal.begin(Stage("try", len(history.runs), []))

    def _carry_out(self, stage: Stage) -> None:
        if stage.kind == "try":
            self._try(list(map(Design, stage.designs)))
        elif stage.kind == "challenge":
            self._challenge(stage)
        else:
            self._bench.search(stage.design, stage.search, stage.size, 2 * self.sizes.wave)
        self._conclude(stage, len(self.history.runs))

    def _conclude(self, stage: Stage, end: int) -> None:
        """Records the designs that a stage rules out as a whole, and not by one simulation."""
        history = self.history
        history.refused |= {Design(values): why for values, why in stage.refused}
        if stage.kind == "confirm" and not history.fault(stage.design):
            runs = history.runs[stage.first : end]
            if history.idle(runs):
                history.refused[stage.design] = NEVER_WORKS
            elif history.exposed(runs) < max(min(LEAST_CONFIRMATION, len(runs) / 2), 1):
                history.refused[stage.design] = UNEXPOSED

    def _try(self, designs: Sequence[Design]) -> None:
        """Each meets the cases that are most likely to sink it, and if it holds, the panel."""
        history, forecast = self.history, self.forecast()
        hard = [*history.failures, *forecast.hard]
        if designs and not history.runs:
            self._choose_panel(designs[0])
        cases = {design: forecast.hardest(design, hard) for design in designs}
        for start, end in ((0, 1), (1, self.sizes.hardest)):
            self._wave({design: its[start:end] for design, its in cases.items()})
        for part in (history.panel[:1], history.panel[1:]):
            self._wave(dict.fromkeys(designs, part))

    def _wave(self, cases: dict[Design, list[Case]]) -> None:
        history = self.history
        holding = [design for design in cases if not history.fault(design)]
        self._bench.run((d, case) for d in holding for case in history.unfaced(d, cases[d]))

    def _challenge(self, stage: Stage) -> None:
        """Every known failure and a fresh search, beside scenarios that are aimed at it.

        What is most likely to sink it comes first, since that saves the rest.
        """
        history, bench, design, width = self.history, self._bench, stage.design, self.sizes.wave
        stages, forecast = self.journal.stages, self.forecast()
        informed = any(earlier.size for earlier in stages[:-1])
        hardest = forecast.hardest(design, [*history.failures, *forecast.hard])
        if not bench.face(design, hardest[:width], width):
            return
        if informed and not self._aim(design):
            return
        if not bench.face(design, forecast.hardest(design, list(history.failures)), width):
            return
        if stage.size:
            bench.search(design, stage.search, stage.size, width)
        if not informed:
            self._aim(design)
        if stage.final or not any(run.case.check for run in history.runs):
            bench.face(design, self._bench.owed(design), width)

    def _aim(self, design: Design) -> bool:
        """Goes on after a failure, since a deeper one teaches more. Says whether it holds."""
        history, campaign, sizes = self.history, self._campaign, self.sizes
        spare = self._bench.left - sizes.least_confirmation - len(self._bench.owed(design))
        end = len(history.runs) + min(sizes.aimed, spare)
        while (count := min(sizes.wave // 2, end - len(history.runs))) > 0:
            if history.fault(design) and not history.failed(design):
                break
            rng = self._rng(len(history.runs), 1)
            aimed = aimed_at(design, history, campaign.space, self._possible, count, rng)
            if not self._bench.run((design, self._case(scenario)) for scenario in aimed):
                break
        return not history.fault(design)

    def _choose_panel(self, design: Design) -> None:
        """Scenarios drawn as in operation, and if possible those in which a design matters.

        Where nobody comes near, every design gives the same output. The panel stays the same when
        the budget changes.
        """
        history, size = self.history, self.sizes.panel
        draws = draw(self._campaign.space, self._rng(0, 2), DRAWS * size, self._possible)
        cases = list(dict.fromkeys(self._case(draws.scenario(n)) for n in range(DRAWS * size)))
        telling: list[Case] = []
        while len(telling) < size and (history.failed(design) or not history.fault(design)):
            wave = history.unfaced(design, cases)[: size - len(telling)]
            if not (runs := self._bench.run((design, case) for case in wave)):
                break
            exposed = (run for run in runs if history.exposed([run]))
            telling += [run.case for run in exposed if history.output_of(run) != 0]
        if not history.panel:
            history.panel = list(dict.fromkeys([*telling, *cases]))[:size]
            self.journal.set("panel", [case.scenario.key for case in history.panel])

    def _possible(self, scenario: Scenario) -> bool:
        campaign = self._campaign
        return not (campaign.limits.refusal(scenario) or campaign.subject.rule_out(scenario))

    def _case(self, scenario: Scenario) -> Case:
        return Case(scenario, scenario.seed(self._campaign.search.seed))

    def _rng(self, *place: int) -> np.random.Generator:
        return np.random.default_rng([self._campaign.search.seed, *place])

    def _check_running(self, enough: int) -> None:
        outcomes = [run.outcome for run in self.history.runs]
        errors = [outcome.reason for outcome in outcomes if outcome.verdict is Verdict.ERROR]
        if len(errors) >= enough and not any(outcome.verdict.judged for outcome in outcomes):
            raise CannotRunError(
                f"no design could be run. The first error was: {errors[0]}. "
                "Mend that, then run the same command again."
            )
