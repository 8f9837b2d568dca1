"""How finely time must be cut for sensors that have rates of their own."""

import math
from collections.abc import Iterable

FINEST = 0.008  # s; no shorter step is chosen only to make every period whole
UNEVEN = 0.02  # s; the longest step where a reading may come a step after its time


def time_step(tick: float, rates: Iterable[float]) -> float:
    """The longest step, up to `tick`, of which every sensor's period is a whole number.

    Where there is none, it suits the fastest sensor, and the others read at the next step.
    """
    periods = [1 / rate for rate in rates]
    shortest = min(periods)

    def suits(step: float) -> bool:
        return all(math.isclose(round(p / step) * step, p, rel_tol=1e-3) for p in periods)

    if suits(tick):
        return tick
    fewest = math.ceil(shortest / tick)
    for parts in range(fewest, max(fewest, math.floor(shortest / FINEST)) + 1):
        if suits(shortest / parts):
            return shortest / parts
    return shortest / math.ceil(shortest / min(tick, UNEVEN))
