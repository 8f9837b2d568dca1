"""Strategies side by side: how often each finds a failure, and how varied its failures are."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cobot_test.analysis.clusters import MIN_SAMPLES, Projection, cluster, project
from cobot_test.analysis.dataset import Dataset
from cobot_test.analysis.diversity import Diversity, diversity_in, failures_of
from cobot_test.analysis.score import Embedding, Scores, score_runs
from cobot_test.analysis.spread import cid, grid_cells
from cobot_test.analysis.statistics import Pair, Spread, compare_pairs
from cobot_test.core.errors import InputError
from cobot_test.core.outcome import Verdict

MAX_STRATEGIES = 50
# With three runs each, even a complete separation has a two-sided p of 0.1.
FEWEST_RUNS = 4


@dataclass(frozen=True, eq=False)
class Standing:
    """One strategy.

    Attributes:
        runs: a row per run, with its number of ``tests``, of each verdict, and of ``clusters`` and
            failing ``cells``.
        diversity, cells, cid: of the failures of all its runs together.
    """

    runs: pd.DataFrame
    diversity: Diversity
    cells: int
    cid: float | None

    def spread(self, column: str) -> Spread:
        return Spread.of(self.runs[column].tolist())

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": len(self.runs),
            "tests": int(self.runs["tests"].sum()),
            "fails": self.runs["fail"].tolist(),
            "median_fails": self.spread("fail").median,
            "verdicts": {verdict.value: asdict(self.spread(verdict.value)) for verdict in Verdict},
            "cells": self.cells,
            "median_cells": self.spread("cells").median,
            "cid": self.cid,
            "median_clusters": self.spread("clusters").median,
            **self.diversity.to_json(points=False),
        }


@dataclass(frozen=True)
class Comparison:
    """`pairs` test the failures per run. `cells` counts the failing cells of all strategies."""

    paper: bool
    features: tuple[str, ...]
    strategies: dict[str, Standing]
    pairs: list[Pair]
    cells: int
    notes: tuple[str, ...]
    scores: Scores | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "paper": self.paper,
            "features": list(self.features),
            "strategies": {name: found.to_json() for name, found in self.strategies.items()},
            "pairs": [asdict(pair) for pair in self.pairs],
            "cells": self.cells,
            "score": self.scores and self.scores.to_json(),
            "notes": list(self.notes),
        }


def compare(
    dataset: Dataset, *, paper: bool = False, seed: int = 0, embedding: Embedding | None = None
) -> Comparison:
    """Compares the strategies of a dataset.

    By default a run's repeats of a scenario count once, and all strategies are clustered in one
    projection with one eps, so that their counts compare. With `paper` every test counts, and each
    strategy has a projection of its own.
    """
    groups = dataset.tests.groupby("strategy", sort=False).indices
    if len(groups) > MAX_STRATEGIES:
        raise InputError(
            f"found {len(groups)} strategies, and {MAX_STRATEGIES} can be compared at once. "
            "Check the 'strategy' column, or give fewer."
        )
    scores = score_runs(dataset, embedding, seed)
    parts = {str(name): dataset.select(groups[name]) for name in dataset.tests["strategy"].unique()}
    pooled = dataset.failures()
    shared = None if paper else project(pooled, seed=seed)
    strategies = {}
    for name, part in parts.items():
        failures = failures_of(part, paper=paper)
        if shared is None:
            projection = project(failures, paper=True)
        else:
            scenarios = dataset.scenarios[groups[name]][part.failure_rows]
            projection = _rows_of(shared, _pooled_rows(dataset, scenarios))
        strategies[name] = Standing(
            _runs(part, failures, projection, paper, seed),
            diversity_in(projection, part, failures, paper=paper, seed=seed),
            len(set(grid_cells(failures))),
            cid(failures, pooled, seed),
        )
    return Comparison(
        paper,
        tuple(dataset.space),
        strategies,
        compare_pairs({name: found.runs["fail"].tolist() for name, found in strategies.items()}),
        len(set(grid_cells(pooled))),
        (*dataset.notes, *_notes(strategies), *(scores.notes if scores else ())),
        scores,
    )


def _pooled_rows(dataset: Dataset, scenarios: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where failing scenarios are in ``dataset.failures()``."""
    return pd.Index(dataset.scenarios[dataset.failure_rows]).get_indexer(scenarios)


def _rows_of(projection: Projection, rows: NDArray[np.intp]) -> Projection:
    return replace(projection, points=projection.points[rows], plane=projection.plane[rows])


def _runs(
    part: Dataset, failures: Dataset, projection: Projection, paper: bool, seed: int
) -> pd.DataFrame:
    """The table of ``Standing.runs``. `projection` is of `failures`."""
    counted = np.arange(len(part)) if paper else part.unique_rows_by_run
    tests = part.tests.iloc[counted]
    runs = pd.crosstab(tests["run"], tests["verdict"]).reindex(
        part.tests["run"].unique(), columns=[verdict.value for verdict in Verdict], fill_value=0
    )
    failing = counted[part.failed[counted]]
    rows = np.arange(len(failing)) if paper else _pooled_rows(part, part.scenarios[failing])
    by_run = pd.Series(rows).groupby(part.tests["run"].to_numpy()[failing])
    cells = grid_cells(failures)

    def clusters(of_run: pd.Series) -> int:
        if len(of_run) < MIN_SAMPLES:
            return 0
        return int(cluster(projection.points[of_run], projection.eps, seed)[0].max()) + 1

    runs["tests"] = part.tests["run"].value_counts()
    runs["cells"] = by_run.agg(lambda of_run: len(set(cells[of_run])))
    runs["clusters"] = by_run.agg(clusters)
    return runs.fillna(0).astype(int)


def _notes(strategies: dict[str, Standing]) -> Iterator[str]:
    runs = pd.concat([found.runs for found in strategies.values()])
    if runs["tests"].nunique() > 1:
        yield (
            f"Runs have from {runs['tests'].min():,} to {runs['tests'].max():,} tests, and a "
            "longer run has more chances to fail. Give each the same budget."
        )
    if errors := runs["error"].sum():
        yield f"{errors:,} tests ended in an error and count as neither pass nor fail."
    few = [name for name, found in strategies.items() if len(found.runs) < FEWEST_RUNS]
    if len(strategies) == 1:
        yield "There is one strategy, so there is no pair to test."
    elif few:
        yield (
            f"With fewer than {FEWEST_RUNS} runs of {', '.join(few)}, a real difference can hardly "
            "be told from chance. 'cobot-test study' runs repetitions."
        )
