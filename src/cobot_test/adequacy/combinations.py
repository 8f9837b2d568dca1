"""t-way coverage: which combinations of the features' bins a campaign has tested."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cobot_test.adequacy.share import Part, Share
from cobot_test.campaign.constraints import Constraints
from cobot_test.campaign.results import Results
from cobot_test.core.scenario import Scenario
from cobot_test.search.covering_array import Rows, count_combinations, gaps
from cobot_test.search.covering_grid import MAX_COMBINATIONS, Grid

USUAL_T = (1, 2, 3)
LISTED = 1000  # missing combinations
DRAWS = 100  # in search of a scenario that the constraints allow


def measure_combinations(results: Results, t: int, bins: int) -> Part:
    """The measures `1_way` to `3_way` and that of `t`, with what is missing at `t`.

    Only a test that reached a verdict covers anything. With fewer than t features that vary,
    t-way coverage is that of all of them.
    """
    grid = Grid(results.space, bins)
    judged = [row for row in results.rows if row.outcome.verdict.judged]
    rows = grid.locate(row.scenario for row in judged)
    telling = rows[np.array([not row.outcome.vacuous for row in judged], bool)]
    part = Part()
    for strength in sorted({*USUAL_T, t}):
        total = count_combinations(grid.levels, min(strength, len(grid.levels)))
        if total > MAX_COMBINATIONS:
            part.notes.append(
                f"{strength}-way coverage was not measured: it has {total:,} combinations, and the "
                f"limit is {MAX_COMBINATIONS:,}. Lower --t or --bins."
            )
            continue
        what = "bins of the features"
        what = what if strength == 1 else f"combinations of the bins of any {strength} features"
        part.add(f"{strength}_way", _share(rows, grid, strength), what)
        without = "the same, without the tests that tested nothing"
        part.add(f"{strength}_way_non_vacuous", _share(telling, grid, strength), without)
    measured = part.measures.get(f"{t}_way")
    part.details["features"] = {
        "t": t,
        "tests": len(judged),
        "bins": {
            name: [grid.label(column, level) for level in range(grid.levels[column])]
            for column, name in enumerate(grid.names)
        },
        "missing": _missing(results, rows, grid, t) if measured and grid.names else [],
    }
    return part


def _share(rows: Rows, grid: Grid, t: int) -> Share:
    t = min(t, len(grid.levels))
    if not t:
        return Share(min(1, len(rows)), 1)
    total = count_combinations(grid.levels, t)
    return Share(total - sum(len(missing) for _, missing in gaps(rows, grid.levels, t)), total)


def _missing(results: Results, rows: Rows, grid: Grid, t: int) -> list[dict[str, Any]]:
    """The smallest first: if a bin was never tested, its pairs say nothing more."""
    limits = Constraints.parse(results.meta["campaign"].get("constraints", ()), results.space)
    tried = grid.locate(row.scenario for row in results.rows)
    listed: list[dict[str, Any]] = []
    known: list[set[tuple[int, int]]] = []
    for strength in range(1, min(t, len(grid.levels)) + 1):
        smaller = list(known)
        for columns, missing in gaps(rows, grid.levels, strength):
            for levels in missing.tolist():
                cells = set(zip(columns, levels, strict=True))
                if any(other < cells for other in smaller):
                    continue
                known.append(cells)
                why = "no verdict" if (tried[:, columns] == levels).all(axis=1).any() else "untried"
                if limits.expressions and not any(map(limits.possible, _draws(grid, cells))):
                    why = "ruled out"
                bins = {grid.names[c]: grid.label(c, level) for c, level in sorted(cells)}
                listed.append({"bins": bins, "why": why})
                if len(listed) == LISTED:
                    return listed
    return listed


def _draws(grid: Grid, cells: set[tuple[int, int]]) -> Iterator[Scenario]:
    rng = np.random.default_rng(0)
    rows = rng.integers(grid.levels, size=(DRAWS, len(grid.levels)))
    for column, level in cells:
        rows[:, column] = level
    return (grid.draw(row, rng) for row in rows)
