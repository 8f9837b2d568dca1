"""t-way coverage: which combinations of the features' bins a campaign has tested."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

import numpy as np

from cobot_test.adequacy.share import Part, Share
from cobot_test.campaign.constraints import Constraints
from cobot_test.core.errors import InputError
from cobot_test.core.scenario import Scenario
from cobot_test.search.covering_array import Rows, count_combinations, gaps, reached
from cobot_test.search.covering_grid import MAX_COMBINATIONS, Grid
from cobot_test.store.results import Results

USUAL_T = (1, 2, 3)
LISTED = 1000  # missing combinations
DRAWS = 100  # in search of a scenario that the constraints allow


def measure_combinations(results: Results, t: int, bins: int) -> Part:
    """The measures `1_way` to `3_way` and that of `t`, with what is missing at `t`.

    Only a test that reached a verdict covers anything. With fewer than t features that vary,
    t-way coverage is that of all of them.
    """
    grid, part = Grid(results.space, bins), Part()
    if results.has_payloads:
        part.notes.append("t-way coverage is of the features alone, and not of the payloads.")
    if not grid.names:
        part.notes.append("No t-way coverage: the campaign varies no feature.")
        return part
    judged = [row for row in results.rows if row.outcome.verdict.judged]
    rows = grid.locate(row.scenario for row in judged)
    telling = rows[np.array([not row.outcome.vacuous for row in judged], bool)]
    for strength in sorted({*USUAL_T, t}):
        size = min(strength, len(grid.levels))
        total = count_combinations(grid.levels, size)
        if total > MAX_COMBINATIONS:
            many = f"it has {total:,} combinations, and the limit is {MAX_COMBINATIONS:,}"
            if strength == t:
                raise InputError(
                    f"{t}-way coverage cannot be measured: {many}. Lower --t or --bins."
                )
            part.notes.append(f"No {strength}-way coverage: {many}.")
            continue
        what = "bins of the features"
        what = what if size == 1 else f"combinations of the bins of any {size} features"
        part.add(f"{strength}_way", _share(rows, grid, size), what)
        without = f"{what}, without the tests that tested nothing"
        part.add(f"{strength}_way_non_vacuous", _share(telling, grid, size), without)
    missing = list(islice(_missing(results, rows, grid, t), LISTED + 1))
    part.details["features"] = {
        "t": t,
        "tests": len(judged),
        "bins": {
            name: [grid.label(column, level) for level in range(grid.levels[column])]
            for column, name in enumerate(grid.names)
        },
        "missing": missing[:LISTED],
        "more": len(missing) > LISTED,
    }
    return part


def _share(rows: Rows, grid: Grid, t: int) -> Share:
    total = count_combinations(grid.levels, t)
    return Share(total - sum(len(missing) for _, missing in gaps(rows, grid.levels, t)), total)


def _missing(results: Results, rows: Rows, grid: Grid, t: int) -> Iterator[dict[str, Any]]:
    """The smallest first: if a bin was never tested, its pairs say nothing more."""
    limits = Constraints.parse(results.meta["campaign"].get("constraints", ()), results.space)
    tried = grid.locate(row.scenario for row in results.rows if row.outcome.verdict == "error")
    refused = grid.locate(row.scenario for row in results.rows if row.outcome.verdict == "invalid")
    for size in range(1, min(t, len(grid.levels)) + 1):
        for columns, missing in gaps(rows, grid.levels, size):
            for kept in combinations(range(size), size - 1) if size > 1 else ():
                seen = reached(rows, grid.levels, [columns[place] for place in kept])
                missing = missing[seen[tuple(missing[:, kept].T)]]
            for levels in missing.tolist():
                cells = dict(zip(columns, levels, strict=True))
                if (tried[:, columns] == levels).all(axis=1).any():
                    why = "error"
                elif limits.expressions and not any(map(limits.possible, _draws(grid, cells))):
                    why = "ruled_out"
                elif (refused[:, columns] == levels).all(axis=1).any():
                    why = "invalid"
                else:
                    why = "untried"
                bins = {grid.names[c]: grid.label(c, level) for c, level in cells.items()}
                yield {"bins": bins, "why": why}


def _draws(grid: Grid, cells: dict[int, int]) -> Iterator[Scenario]:
    rng = np.random.default_rng(0)
    rows = rng.integers(grid.levels, size=(DRAWS, len(grid.levels)))
    for column, level in cells.items():
        rows[:, column] = level
    return (grid.draw(row, rng) for row in rows)
