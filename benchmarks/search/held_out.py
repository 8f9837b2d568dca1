"""Subjects from physics and engineering, written without sight of any strategy.

They have the form of those in `planted.py`. The formulas are simplified, and their limits are set
so that each region fills a given share of the space. The seed places the regions.
"""

import numpy as np
from planted import FLOAT, Planted, Region, some
from scipy.special import ndtri

from cobot_test.core.features import Feature
from cobot_test.core.outcome import Outcome


def overload(rng, relevant, load, share):
    """The region in which a positive `load` is among its highest `share`."""
    limit = np.quantile(load(rng.random((40_000, len(relevant)))), 1 - share)
    return Region(relevant, lambda x: 1 - load(x) / limit)


def spread(x, *ranges):
    """The leading columns of `x`, each stretched over its range."""
    return [low + (high - low) * x[..., i] for i, (low, high) in enumerate(ranges)]


def level(x, count):
    """The number, from 0, of an integer's or a choice's value."""
    return np.minimum(x * count, count - 1).astype(int)


def tongues(rng):
    """A ship rolls in head seas, in three tongues of Mathieu's equation. 4 of 6 features."""
    relevant, tuning = some(rng, 6, 4), rng.uniform(0.9, 1.1)

    def tongue(order, share):
        lean = rng.uniform(0.05, 0.25)

        def growth(x):
            ratio, wave, damping, cargo = spread(x, (0.5, 3.6), (0, 1), (0.05, 0.2), (-0.1, 0.1))
            detuning = ratio * (tuning + cargo) - order * (1 + lean * wave**2)
            return (0.05 + wave) ** (order / 2) / np.hypot(detuning, damping)

        return overload(rng, relevant, growth, share)

    return Planted([FLOAT] * 6, [tongue(1, 0.012), tongue(2, 0.005), tongue(3, 0.002)])


def bracket(rng):
    """A welded bracket often sags, and seldom shears, buckles or rings. 10 of 11 features.

    Each mechanism has a margin of its own among the measures.
    """
    force, length, depth, width, weld, seam, offset, motor, _ = rng.permutation(9)
    alloy, ribs = 9, 10
    moduli, worst = rng.permutation([1.0, 1.08, 1.2]), rng.uniform(0.25, 0.75, 2)

    def sag(x):
        force, length, depth = spread(x, (0.9, 1.1), (0.95, 1.05), (1.05, 0.95))
        return force * length**3 / (depth**3 * moduli[level(x[..., 3], 3)])

    def shear(x):
        force, weld, seam = spread(x, (0.9, 1.1), (0.6, 1.4), (1.4, 0.6))
        return force * np.hypot(1 / seam, 1.5 / seam**2) / weld

    def buckling(x):
        width, depth = spread(x, (1.3, 0.7), (0.95, 1.05))
        twist = 1 + 6 * (x[..., 2] - worst[0] - 0.4 * (x[..., 1] - 0.5)) ** 2
        return depth / (width**3 * twist * (1 + 0.15 * level(x[..., 3], 5)))

    def ringing(x):
        natural = worst[1] + 0.3 * (x[..., 1] - 0.5) - 0.8 * (x[..., 2] - 0.5) ** 2
        return (0.5 + x[..., 2]) / np.hypot(x[..., 0] - natural, 0.04)

    regions = {
        "sag": overload(rng, [force, length, depth, alloy], sag, 0.033),
        "shear": overload(rng, [force, weld, seam], shear, 0.002),
        "buckling": overload(rng, [width, depth, offset, ribs], buckling, 0.002),
        "ringing": overload(rng, [motor, length, width], ringing, 0.003),
    }

    def judge(x, margin):
        each = {f"margin_{name}": float(region.at(x)) for name, region in regions.items()}
        mechanism = min(each, key=each.get).removeprefix("margin_") if margin < 0 else ""
        return Outcome.from_margin(margin, measures=each, mechanism=mechanism)

    discrete = Feature(choices=("cast", "rolled", "forged")), Feature(min=0, max=4, type="int")
    return Planted([*[FLOAT] * 9, *discrete], list(regions.values()), judge)


def gearbox(rng):
    """A harmonic of the tooth mesh meets a mode of the housing. 4 of 9 features, two discrete."""
    speed, torque = some(rng, 6, 2)
    modes = rng.uniform(950, 1250) * rng.permutation([0.85, 0.95, 1.05, 1.15])  # Hz, by mount

    def harmonic(order, share):
        def vibration(x):
            turns, torque = spread(x, (8, 55), (0.3, 1))
            teeth, mode = 17 + level(x[..., 2], 24), modes[level(x[..., 3], 4)]
            ratio = order * teeth * turns / (mode * (0.85 + 0.15 * torque))
            return torque / np.hypot(1 - ratio**2, 0.08 * ratio)

        return overload(rng, [speed, torque, 6, 8], vibration, share)

    teeth = [Feature(min=17, max=40, type="int"), Feature(min=41, max=90, type="int")]
    mount = Feature(choices=("foot", "flange", "shaft", "rubber"))
    regions = [harmonic(1, 0.008), harmonic(2, 0.005), harmonic(3, 0.002)]
    return Planted([*[FLOAT] * 6, *teeth, mount], regions)


def fading(rng):
    """A radio link drops where the ray off the ground cancels the direct one. All 4 features.

    Each of four nulls is a curved sheet. The margin is in decibels.
    """
    relevant, wavelength = some(rng, 4, 4), rng.uniform(0.11, 0.14)

    def null(order, share):
        def loss(x):
            distance, mast, aerial, echo = spread(x, (25, 90), (3, 6), (1, 2), (0.5, 0.95))
            turns = np.clip(2 * mast * aerial / (wavelength * distance) - order, -0.5, 0.5)
            return distance**0.5 / np.abs(1 - echo * np.exp(2j * np.pi * turns))

        return overload(rng, relevant, loss, share)

    def judge(x, margin):
        return Outcome.from_margin(-20 * np.log10(1 - margin))

    shares = (0.008, 0.006, 0.003, 0.0015)
    return Planted([FLOAT] * 4, [null(n, s) for n, s in enumerate(shares, 1)], judge)


def branches(rng):
    """The four-branch series system of structural reliability, turned at random in 4 of 20.

    The features are quantiles of normal loads. Two branches are parabolic, and two are flat.
    """
    relevant, axes = some(rng, 20, 4), np.linalg.qr(rng.normal(size=(4, 4)))[0]

    def branch(axis, sign, reserve, bend):
        def margin(x):
            loads = ndtri(np.clip(x, 1e-4, 1 - 1e-4)) @ axes
            return reserve + bend * loads[..., 1 - axis] ** 2 - sign * loads[..., axis]

        return Region(relevant, margin)

    shapes = ((0, 1, 2.5, 0.2), (0, -1, 2.8, 0.2), (1, 1, 2.9, 0), (1, -1, 3.15, 0))
    return Planted([FLOAT] * 20, [branch(*shape) for shape in shapes])


def reactor(rng):
    """A stirred tank often misses its yield, which hides a runaway and a flooded impeller.

    It has 14 features, of which 9 matter, and gives the overall margin alone.
    """
    order, activity = rng.permutation(13), rng.permutation([1.0, 0.85, 0.6])
    hottest, bend = rng.uniform(0.35, 0.75), rng.uniform(0.3, 0.7, 2)

    def unconverted(x):
        kelvin, minutes, purity = spread(x, (345, 355), (20, 30), (0.85, 1))
        return 1 + 1 / (1 + 0.2 * minutes * purity * np.exp(4000 * (1 / 350 - 1 / kelvin)))

    def runaway(x):
        """Feed builds up if it is too cold to react at once, and still warm enough to ignite."""
        stored = np.exp(-(((x[..., 0] - hottest + 0.4 * (x[..., 1] - 0.5)) / 0.2) ** 2))
        feed, cooling = spread(x[..., 1:], (0.4, 1), (1, 2))
        return 0.05 + stored * feed * activity[level(x[..., 3], 3)] / cooling

    def flooding(x):
        stirring, gas, depth = np.moveaxis(x, -1, 0)
        across = gas - bend[0] - 1.5 * (stirring - 0.5) ** 2, depth - bend[1] - 0.5 * (gas - 0.5)
        return 1 / (0.05 + np.hypot(np.hypot(*across), 0.25 * (stirring - 0.5)))

    regions = [
        overload(rng, order[:3], unconverted, 0.035),
        overload(rng, [order[0], *order[3:5], 13], runaway, 0.003),
        overload(rng, order[5:8], flooding, 0.003),
    ]
    return Planted([*[FLOAT] * 13, Feature(choices=("nickel", "copper", "iron"))], regions)


SUBJECTS = {make.__name__: make for make in (tongues, bracket, gearbox, fading, branches, reactor)}
