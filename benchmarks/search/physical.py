"""Subjects from physics, on which `discover` was developed too.

They have the form of those in `planted.py`. The seed places the regions.
"""

import numpy as np
from planted import FLOAT, Planted, Region, some

from cobot_test.core.features import Feature
from cobot_test.core.outcome import Outcome


def stopping(rng):
    """A vehicle overruns, rolls over in a bend, or is hit from behind. Each is curved."""
    order = rng.permutation(9)
    slack = rng.uniform(0.95, 1.05, 3)

    def overrun(x):
        speed, grip, delay = 5 + 25 * x[..., 0], 0.3 + 0.6 * x[..., 1], 0.1 + 1.4 * x[..., 2]
        return 1 - (speed * delay + speed**2 / (19.6 * grip)) / (125 * slack[0])

    def rollover(x):
        speed, radius, height = 5 + 25 * x[..., 0], 40 + 200 * x[..., 1], 0.5 + x[..., 2]
        return 1 - speed**2 * height / (radius * 15 * slack[1])

    def shunt(x):
        return 1 - (1 - x[..., 0]) * x[..., 1] ** 1.5 * (0.4 + x[..., 2]) / (0.85 * slack[2])

    columns = ([0, 1, 2], [0, 3, 4], [0, 5, 6])
    margins = (overrun, rollover, shunt)
    return Planted(
        [FLOAT] * 9, [Region(order[c], m) for c, m in zip(columns, margins, strict=True)]
    )


def resonance(rng):
    """A driven beam with three modes. Each mode's frequency drifts with the load."""
    relevant = some(rng, 7, 3)

    def mode(centre, gain):
        drift = rng.uniform(-0.2, 0.2)

        def margin(x):
            detuning = x[..., 0] - centre - drift * (x[..., 1] - 0.5)
            return np.log(np.hypot(detuning, 0.02 + 0.06 * x[..., 2]) / gain)

        return margin

    centres = np.array([0.18, 0.5, 0.82]) + rng.uniform(-0.04, 0.04, 3)
    gains = rng.permutation([0.04, 0.033, 0.028])
    return Planted(
        [FLOAT] * 7, [Region(relevant, mode(c, g)) for c, g in zip(centres, gains, strict=True)]
    )


def carousel(rng):
    """A turning arm meets a walker on one of three turns, if the walker cuts close."""
    relevant, offset = some(rng, 8, 3), rng.uniform(0.1, 0.4)

    def meeting(turn):
        def margin(x):
            lag = 2.2 * x[..., 0] + 0.8 * x[..., 1] - offset - 0.25 - turn
            return np.hypot(lag, 0.5 * x[..., 2]) - 0.13

        return margin

    return Planted([FLOAT] * 8, [Region(relevant, meeting(turn)) for turn in range(3)])


def slabs(rng):
    """Three slanted, flat patches, each in its own 3 of 12 features."""

    def patch(radius):
        centre, normal = rng.uniform(0.25, 0.75, 3), rng.normal(size=3)
        normal /= np.linalg.norm(normal)

        def margin(x):
            across = np.abs((x - centre) @ normal) - 0.03
            return np.maximum(across, np.linalg.norm(x - centre, axis=-1) - radius)

        return margin

    return Planted([FLOAT] * 12, [Region(some(rng, 12, 3), patch(r)) for r in (0.32, 0.25, 0.18)])


def horseshoes(rng):
    """Two bent valleys in 3 of 6 features. The margin is in millimetres, and is capped."""
    relevant = some(rng, 6, 3)

    def valley(level, sign):
        middle = rng.uniform(0.4, 0.6)

        def margin(x):
            floor = 0.5 + sign * (0.3 - 2.2 * (x[..., 0] - middle) ** 2)
            return np.hypot(x[..., 1] - floor, 0.6 * (x[..., 2] - level)) - 0.045

        return margin

    regions = [Region(relevant, valley(level, sign)) for level, sign in ((0.2, 1), (0.78, -1))]
    return Planted([FLOAT] * 6, regions, lambda x, m: Outcome.from_margin(1000 * min(m, 0.3)))


def shadowed(rng):
    """A common failure, and two rare ones whose slopes lie under its own. One needs a choice."""
    order = rng.permutation(8)
    centres, wanted = rng.uniform(0.2, 0.8, (2, 3)), rng.integers(3)

    def common(x):
        return 0.15 * (1.5 - x[..., 0] - x[..., 1])

    def rare(x):
        return 3 * (np.linalg.norm((x - centres[0]) * [1, 1.4, 0.7], axis=-1) - 0.11)

    def chosen(x):
        other = np.floor(3 * x[..., 3]) != wanted
        return 3 * (np.linalg.norm(x[..., :3] - centres[1], axis=-1) - 0.15) + 0.5 * other

    regions = [Region(order[:2], common), Region(order[2:5], rare), Region([*order[5:], 8], chosen)]

    def judge(x, margin):
        parts = {f"margin_m{i}": float(region.at(x)) for i, region in enumerate(regions)}
        mechanism = min(parts, key=parts.get).removeprefix("margin_") if margin < 0 else ""
        return Outcome.from_margin(margin, measures=parts, mechanism=mechanism)

    return Planted([*[FLOAT] * 8, Feature(choices=("a", "b", "c"))], regions, judge)


HELD_OUT = (stopping, resonance, carousel, slabs, horseshoes, shadowed)
