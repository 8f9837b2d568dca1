"""Runs experiments in batches, within a budget, and never runs a scenario twice.

An experiment is a generator: it yields scenarios and is sent their outcomes. Each is written as a
plain sequence of steps, and `together` turns several into batches that can run in parallel.
"""

from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.execution.jobs import Evaluate

T = TypeVar("T")
Experiment = Generator[Sequence[Scenario], list[Outcome], T]

NOT_RUN = Outcome.error("harness", "the budget for experiments is spent")


def fails_by(outcome: Outcome, mechanism: str) -> bool:
    return outcome.verdict is Verdict.FAIL and outcome.mechanism == mechanism


def still_fails(scenario: Scenario, mechanism: str) -> Experiment[bool]:
    [outcome] = yield [scenario]
    return fails_by(outcome, mechanism)


def together(experiments: Iterable[Experiment[T]]) -> Experiment[list[T]]:
    """Several experiments as one, each step of which holds a step of each."""
    running = dict(enumerate(experiments))
    results: list[Any] = [None] * len(running)
    answers: dict[int, Any] = dict.fromkeys(running)
    while True:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = running[index].send(answer)
            except StopIteration as stop:
                results[index] = stop.value
        if not asked:
            return results
        outcomes = iter((yield [scenario for batch in asked.values() for scenario in batch]))
        answers = {index: [next(outcomes) for _ in batch] for index, batch in asked.items()}


class Lab:
    """`known` outcomes cost nothing. Past `limit`, a scenario's outcome is ``NOT_RUN``."""

    def __init__(self, evaluate: Evaluate, known: Mapping[Scenario, Outcome], limit: int) -> None:
        self._evaluate = evaluate
        self._known = known
        self.limit = limit
        self.outcomes: dict[Scenario, Outcome] = {}

    @property
    def left(self) -> int:
        return max(self.limit - len(self.outcomes), 0)

    def has(self, scenario: Scenario) -> bool:
        return scenario in self._known or scenario in self.outcomes

    def run(self, experiment: Experiment[T]) -> T:
        answer: Any = None
        while True:
            try:
                batch = experiment.send(answer)
            except StopIteration as stop:
                return stop.value
            answer = self.evaluate(batch)

    def evaluate(self, scenarios: Sequence[Scenario]) -> list[Outcome]:
        new = [s for s in dict.fromkeys(scenarios) if not self.has(s)][: self.left]
        if new:
            self.outcomes.update(zip(new, self._evaluate(new), strict=True))
        return [self._known.get(s) or self.outcomes.get(s, NOT_RUN) for s in scenarios]
