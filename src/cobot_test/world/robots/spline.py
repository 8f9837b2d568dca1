"""The splines of a trajectory controller: cubic through velocities, quintic with accelerations."""

import numpy as np

from cobot_test.core.arrays import Array

# From a value and its derivatives at 0 and then at 1, to the coefficients in rising powers.
_HERMITE = {
    2: np.array([[1, 0, 0, 0], [0, 1, 0, 0], [-3, -2, 3, -1], [2, 1, -2, 1]]),
    3: np.array(
        [
            [1, 0, 0, 0, 0, 0],
            [0, 1, 0, 0, 0, 0],
            [0, 0, 0.5, 0, 0, 0],
            [-10, -6, -1.5, 10, -4, 0.5],
            [15, 8, 1.5, -15, 7, -1],
            [-6, -3, -0.5, 6, -3, 0.5],
        ]
    ),
}


class Spline:
    """`states` has the shape (2 or 3, points, joints): positions, velocities, accelerations.

    Up to its first point it is a cubic from the `positions` and `velocities` at `start`.
    """

    def __init__(
        self, times: Array, states: Array, start: float, positions: Array, velocities: Array
    ) -> None:
        self._times, self._states = times, states
        self._start, self._first = start, np.array([positions, velocities])

    def at(self, time: float) -> Array:
        after = int(self._times.searchsorted(time, "right"))
        if after == len(self._times):
            return self._states[0, -1]
        began, first = self._start, self._first
        if after:
            began, first = self._times[after - 1], self._states[:, after - 1]
        order, span = len(first), self._times[after] - began
        units = span ** np.arange(order)[:, None]
        ends = np.vstack([first * units, self._states[:order, after] * units])
        return ((time - began) / span) ** np.arange(2 * order) @ _HERMITE[order] @ ends
