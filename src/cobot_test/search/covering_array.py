"""Covering arrays: few rows in which every combination of levels of any t columns occurs."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

FREE = -1  # a cell that no combination needs
EFFORT = 20_000  # combinations; smaller arrays are built several times, and the shortest is kept

Rows = NDArray[np.int64]


def count_combinations(levels: Sequence[int], t: int) -> int:
    """How many there are to cover: the t-th elementary symmetric polynomial of the levels."""
    sums = [1] + [0] * t
    for count in levels:
        for size in range(t, 0, -1):
            sums[size] += sums[size - 1] * count
    return sums[t]


def reached(rows: Rows, levels: Sequence[int], columns: Sequence[int]) -> NDArray[np.bool_]:
    """Whether each combination of the levels of these columns occurs, with an axis for each."""
    seen = np.zeros([levels[column] for column in columns], bool)
    seen[tuple(rows[:, columns].T)] = True
    return seen


def gaps(rows: Rows, levels: Sequence[int], t: int) -> Iterator[tuple[tuple[int, ...], Rows]]:
    """Each set of t columns that lacks combinations, with the levels of those that it lacks."""
    for columns in combinations(range(len(levels)), t):
        seen = reached(rows, levels, columns)
        if not seen.all():
            yield columns, np.argwhere(~seen)


def covering_array(levels: Sequence[int], t: int, rng: np.random.Generator) -> Rows:
    """An array for 1 <= t <= len(levels), verified complete."""
    order = np.argsort(-np.array(levels), kind="stable")
    falling = [levels[column] for column in order]
    best = _grow(falling, t, rng)
    for _ in range(min(10, EFFORT // count_combinations(levels, t))):
        if len(best) > math.prod(falling[:t]):  # no array is shorter than that
            best = min(best, _grow(falling, t, rng), key=len)
    rows = best[:, np.argsort(order)]
    rows = rng.permutation(np.where(rows == FREE, rng.integers(levels, size=rows.shape), rows))
    if gap := next(gaps(rows, levels, t), None):
        raise RuntimeError(f"the covering array lacks combinations of the columns {gap[0]}")
    return rows


def _grow(levels: Sequence[int], t: int, rng: np.random.Generator) -> Rows:
    """In-parameter-order growth: all combinations of t columns, then one column at a time."""
    rows = np.full((math.prod(levels[:t]), len(levels)), FREE)
    rows[:, :t] = rng.permutation(np.indices(levels[:t]).reshape(t, -1).T)
    for column in range(t, len(levels)):
        earlier = np.array(list(combinations(range(column), t - 1)), int)
        sizes = np.array(levels)[earlier]
        strides = np.cumprod(sizes, axis=1) // sizes
        starts = np.cumsum(sizes.prod(axis=1)) - sizes.prod(axis=1)
        # A line for each combination of t - 1 earlier columns, and in it each new level.
        wanted = np.ones((sizes.prod(axis=1).sum(), levels[column]), bool)
        for row in rows:
            cells = row[earlier]
            lines = (starts + (cells * strides).sum(axis=1))[(cells != FREE).all(axis=1)]
            gains = wanted[lines].sum(axis=0)
            if gains.any():
                row[column] = level = (gains + rng.random(len(gains))).argmax()
                wanted[lines, level] = False
        for line, level in np.argwhere(wanted):
            group = np.searchsorted(starts, line, side="right") - 1
            values = (line - starts[group]) // strides[group] % sizes[group]
            rows = _place(rows, [*earlier[group], column], np.append(values, level))
    return rows


def _place(rows: Rows, columns: list[int], values: Rows) -> Rows:
    """Puts a combination in the row that needs the fewest free cells for it, or in a new one."""
    equal = rows[:, columns] == values
    fits = (equal | (rows[:, columns] == FREE)).all(axis=1)
    if fits.any():
        rows[np.where(fits, equal.sum(axis=1), -1).argmax(), columns] = values
        return rows
    rows = np.vstack([rows, np.full(rows.shape[1], FREE)])
    rows[-1, columns] = values
    return rows
