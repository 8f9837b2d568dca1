"""Test generation: from a state graph and a criterion to a fixed list of runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from math import ceil
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, field_validator, model_validator

from cobot_test.core.errors import InputError
from cobot_test.core.settings import BadKeyError, Count, Settings, Share, first_problem
from cobot_test.petri.criteria import CRITERIA, CoverageCriterion, criterion_named
from cobot_test.petri.events import Run
from cobot_test.petri.graph import StateGraph
from cobot_test.petri.greedy import MAX_TESTS, greedy_front, richest_first, too_many
from cobot_test.petri.sequences import MAX_LENGTH, Sequences
from cobot_test.petri.target_graph import TargetGraph

Generator = Literal["greedy", "nsga2"]
Tests = Annotated[Count, Field(le=MAX_TESTS)]
Length = Annotated[Count, Field(le=MAX_LENGTH)]
Evaluations = Annotated[Count, Field(le=100_000)]
EVALUATIONS = 1500


class Request(Settings):
    """The smallest suite that reaches the share `coverage`, or the best with at most `tests`."""

    criterion: str = "event_pairs"
    generator: Generator = "greedy"
    coverage: Share = 1.0
    tests: Tests | None = None
    max_length: Length | None = None
    evaluations: Evaluations = EVALUATIONS

    @field_validator("criterion")
    @classmethod
    def _spell_criterion(cls, name: str) -> str:
        try:
            return criterion_named(name).name
        except InputError as error:
            raise ValueError(str(error)) from None

    @model_validator(mode="after")
    def _check_generator(self) -> Self:
        if self.generator == "nsga2" and CRITERIA[self.criterion].level == "sequence":
            problem = "each test covers one sequence, so nsga2 has nothing to trade"
            raise BadKeyError(("generator",), f"{problem}. Use greedy.")
        return self


@dataclass(frozen=True)
class GeneratedTests:
    """`front` has the number of tests and the targets covered of each suite that could be had."""

    runs: Sequence[Run]
    covered: int
    total: int
    front: Sequence[tuple[int, int]] = ()


def generate(graph: StateGraph, *, seed: int = 0, **settings: Any) -> list[list[str]]:
    """Tests, each as its steps. The keywords are the settings of the ``petri`` strategy."""
    suite = suite_for(graph, request(**settings), np.random.default_rng(seed))
    return [graph.steps(run) for run in suite.runs]


def request(**settings: Any) -> Request:
    try:
        return Request(**settings)
    except ValidationError as error:
        raise first_problem(error) from None


def suite_for(graph: StateGraph, asked: Request, rng: np.random.Generator) -> GeneratedTests:
    """The tests that add the most come first."""
    criterion = CRITERIA[asked.criterion]
    if criterion.level == "sequence":
        return _of_sequences(graph, criterion, asked)
    targets = TargetGraph(graph, criterion)
    free = targets.total - targets.size
    if not targets.size:
        return GeneratedTests([()], free, free)
    front = greedy_front(targets, rng, asked.tests)
    if asked.generator == "nsga2":
        from cobot_test.petri.tradeoff import searched_front

        front = searched_front(targets, front, asked.evaluations, rng)
    needed = _needed(asked.coverage, targets.total) - free
    chosen = next((choice for choice in front if choice.reached >= needed), front[-1])
    return GeneratedTests(
        [targets.run(path) for path in richest_first(targets, chosen.paths[: chosen.tests])],
        free + chosen.reached,
        targets.total,
        [(choice.tests, free + choice.reached) for choice in front],
    )


def _of_sequences(
    graph: StateGraph, criterion: CoverageCriterion, asked: Request
) -> GeneratedTests:
    sequences = Sequences(graph, criterion.kind, asked.max_length)
    count = max(_needed(asked.coverage, sequences.count), 1)
    count = min(count, asked.tests or count)
    if count > MAX_TESTS:
        raise too_many(f"{count:,}" if count < 10**15 else "over 1e15")
    return GeneratedTests(list(islice(sequences.runs(), count)), count, sequences.count)


def _needed(share: float, total: int) -> int:
    return ceil(Fraction(str(share)) * total)  # as floats, 0.07 of 100 would be 8
