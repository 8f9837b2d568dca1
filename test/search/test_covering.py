import math
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test.core.errors import InputError
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome, Trial, Verdict
from cobot_test.search import covering_array as arrays
from cobot_test.search.covering import CoveringSearch
from cobot_test.search.covering_grid import Grid


def absent(rows, levels, t):
    """By the definition, with none of the code under test."""
    return [
        (columns, values)
        for columns in combinations(range(len(levels)), t)
        for values in set(product(*(range(levels[c]) for c in columns)))
        - {tuple(row[c] for c in columns) for row in rows}
    ]


@settings(max_examples=40)
@given(st.lists(st.integers(2, 4), min_size=1, max_size=6), st.integers(1, 4), st.integers(0, 99))
def test_every_array_is_complete(levels, t, seed):
    t = min(t, len(levels))
    rows = arrays.covering_array(levels, t, np.random.default_rng(seed))
    assert not absent(rows.tolist(), levels, t)
    assert ((rows >= 0) & (rows < levels)).all()
    assert arrays.count_combinations(levels, t) == len(absent([], levels, t))
    lacking = {(c, tuple(v)) for c, vs in arrays.gaps(rows[1:], levels, t) for v in vs.tolist()}
    assert lacking == set(absent(rows[1:].tolist(), levels, t))


@pytest.mark.parametrize("columns", [3, 10, 35])
def test_binary_arrays_are_near_the_proven_least_size(columns):
    # Kleitman and Spencer: n rows hold at most C(n - 1, ceil(n / 2)) columns.
    least = next(n for n in range(4, 20) if math.comb(n - 1, math.ceil(n / 2)) >= columns)
    rows = arrays.covering_array([2] * columns, 2, np.random.default_rng(0))
    assert least <= len(rows) <= 1.5 * least


def test_an_incomplete_array_is_never_returned(monkeypatch):
    grow = arrays._grow
    monkeypatch.setattr(arrays, "_grow", lambda *arguments: grow(*arguments)[1:])
    with pytest.raises(RuntimeError, match="lacks"):
        arrays.covering_array([3, 3], 2, np.random.default_rng(0))


@settings(max_examples=50)
@given(st.integers(-(10**9), 10**9), st.integers(1, 10**4), st.integers(2, 12))
def test_a_drawn_scenario_lies_in_its_bins(low, width, bins):
    ranges = {"min": low, "max": low + width}
    space = Space({"n": Feature(**ranges, type="int"), "x": Feature(**ranges)})
    grid, rng = Grid(space, bins), np.random.default_rng(0)
    rows = [[level % count for count in grid.levels] for level in range(bins)]
    assert grid.locate(grid.draw(row, rng) for row in rows).tolist() == rows
    for column, count in enumerate(grid.levels):
        assert len({grid.label(column, level) for level in range(count)}) == count


def run(judge, batches, size=5, seed=0, **options):
    """The bins of the tests that got a verdict."""
    space = Space({f"x{i}": Feature(min=0, max=1) for i in range(size)})
    search, rows = CoveringSearch(space, np.random.default_rng(seed), **options), []
    for _ in range(batches):
        trials = [Trial(s, judge(s.features), 0.0) for s in search.propose()]
        search.observe(trials)
        judged = [trial.scenario.features for trial in trials if trial.outcome.verdict.judged]
        rows += [[int(x * options["bins"]) for x in values.values()] for values in judged]
    return rows


def test_the_first_batch_tries_every_triple_in_a_fraction_of_the_grid():
    rows = run(lambda _: Outcome.from_margin(1), 1, size=7, t=3, bins=3)
    assert not absent(rows, [3] * 7, 3)
    assert len(rows) < 3**7 / 30


@pytest.mark.parametrize("seed", range(10))
def test_what_an_invalid_scenario_held_is_tried_again(seed):
    def judge(values):
        impossible = values["x0"] < 0.25 and values["x1"] < 0.5
        return Outcome(Verdict.INVALID) if impossible else Outcome.from_margin(1)

    assert len(absent(run(judge, 1, seed=seed, bins=4), [4] * 5, 2)) > 2
    assert sorted(absent(run(judge, 4, seed=seed, bins=4), [4] * 5, 2)) == [
        ((0, 1), (0, 0)),
        ((0, 1), (0, 1)),
    ]


def test_too_large_an_array_is_refused():
    with pytest.raises(InputError, match="Lower t or bins"):
        run(None, 0, size=8, t=6, bins=10)
