"""Subjects whose causes are known, and a score for what is found on them.

A planted cause is a function from a scenario's values to a margin. A subject fails where any of
its causes does. The tests use a few of these; benchmarks/causes.py uses them all.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cobot_test.analysis.causes import find_causes
from cobot_test.core.features import Feature, Space
from cobot_test.core.outcome import Outcome, Trial
from cobot_test.search.strategy import STRATEGIES
from cobot_test.store.records import Row


@dataclass(frozen=True)
class Planted:
    features: dict
    causes: dict[str, Callable]
    matters: dict[str, set]
    named: bool = False  # whether outcomes name their mechanism
    noise: float = 0.0
    derived: Callable | None = None
    phrases: dict = field(default_factory=dict)

    @property
    def space(self):
        return Space({name: Feature(**feature) for name, feature in self.features.items()})

    def outcome(self, scenario):
        margins = {name: cause(scenario.features) for name, cause in self.causes.items()}
        name = min(margins, key=margins.get)
        margin = margins[name] + random.Random(scenario.seed(0)).gauss(0, self.noise)
        return Outcome.from_margin(margin, mechanism=name if self.named and margin < 0 else "")

    def evaluate(self, scenarios):
        return [self.outcome(scenario) for scenario in scenarios]

    def values(self, scenario):
        return {**scenario.features, **(self.derived(scenario) if self.derived else {})}

    def search(self, strategy="random", budget=400, seed=0):
        search = STRATEGIES.load(strategy, None)(self.space, np.random.default_rng(seed))
        rows = []
        while len(rows) < budget:
            trials = [Trial(s, o := self.outcome(s), o.margin) for s in search.propose()]
            search.observe(trials)
            rows += [Row(id_, t.scenario, t.outcome) for id_, t in enumerate(trials, len(rows))]
        return rows[:budget]

    def explain(self, rows, budget=400, seed=0, evaluate=None):
        return find_causes(
            self.space,
            self.space.nominal(),
            rows,
            evaluate or self.evaluate,
            budget=budget,
            seed=seed,
            derived=self.derived,
            phrases=self.phrases,
        )

    def reached(self, rows):
        """The planted causes to which alone some failure among the rows is due."""
        failures = (row.scenario.features for row in rows if row.outcome.margin < 0)
        active = ([n for n, cause in self.causes.items() if cause(f) < 0] for f in failures)
        return {names[0] for names in active if len(names) == 1}

    def score(self, findings, count=20_000):
        """Per found cause: the planted one that it fits best, and true precision and recall.

        Both are taken on uniformly random scenarios, against the planted condition itself.
        """
        values = [self.values(s) for s in self.space.sample(np.random.default_rng(99), count)]
        truth = {n: np.array([cause(v) < 0 for v in values]) for n, cause in self.causes.items()}
        scores = []
        for cause in findings.causes:
            holds = np.array([cause.holds(v) for v in values])
            name = max(truth, key=lambda n: (truth[n] & holds).sum() / (truth[n] | holds).sum())
            both = (truth[name] & holds).sum()
            scores.append((name, both / max(holds.sum(), 1), both / truth[name].sum()))
        return scores


def unit(*names):
    return {name: {"min": 0, "max": 1} for name in names}


def gap(s):
    return s["human_wait"] + 2 / s["human_speed"] - s["robot_wait"] - 0.8 / s["robot_speed"]


def braking(s):
    sight = {"dark": 1.2, "blue": 2.0, "hi_vis": 3.0}[s["clothing"]] * s["light"] ** 0.5
    return sight - s["speed"] * s["frames"] / 30 - s["speed"] ** 2 / 3


SUBJECTS = {
    "one_corner": Planted(
        unit(*"abcdef"),
        {"corner": lambda s: max(0.7 - s["a"], s["b"] - 0.25)},
        {"corner": {"a", "b"}},
    ),
    "three_faults": Planted(
        {
            **unit("light", "glare", "idle"),
            "speed": {"min": 0.1, "max": 2, "unit": "m/s"},
            "wait": {"min": 1, "max": 50, "type": "int"},
            "sleeve": {"choices": ["bare", "blue", "hi_vis"]},
        },
        {
            "dark": lambda s: s["light"] - 0.1,
            "fast": lambda s: max((1.5 - s["speed"]) / 2, (s["wait"] - 12.5) / 50),
            "glare": lambda s: 0.8 - s["glare"] if s["sleeve"] == "hi_vis" else 0.5,
        },
        {"dark": {"light"}, "fast": {"speed", "wait"}, "glare": {"glare", "sleeve"}},
    ),
    "two_islands": Planted(
        unit(*"xyzw"),
        {
            "near": lambda s: max(abs(s["x"] - 0.65) - 0.08, abs(s["y"] - 0.75) - 0.15),
            "far": lambda s: max(0.85 - s["x"], 0.7 - s["y"]),
        },
        {"near": {"x", "y"}, "far": {"x", "y"}},
    ),
    "shared_feature": Planted(
        unit(*"xyzuv"),
        {
            "with_y": lambda s: max(0.75 - s["x"], 0.75 - s["y"]),
            "with_z": lambda s: max(0.75 - s["x"], s["z"] - 0.25),
        },
        {"with_y": {"x", "y"}, "with_z": {"x", "z"}},
    ),
    "trade_off": Planted(
        unit(*"xyuv"),
        {"sum": lambda s: 1.4 - s["x"] - s["y"]},
        {"sum": {"x", "y"}},
    ),
    "braking": Planted(
        {
            "speed": {"min": 0.2, "max": 1.5, "unit": "m/s"},
            "light": {"min": 0.1, "max": 1},
            "frames": {"min": 1, "max": 10, "type": "int"},
            "clothing": {"choices": ["hi_vis", "blue", "dark"]},
        },
        {"too_far": braking},
        {"too_far": {"speed", "light", "frames", "clothing"}},
    ),
    "stopping": Planted(
        {
            "speed": {"min": 0.2, "max": 2, "unit": "m/s"},
            "brakes": {"min": 1, "max": 6, "unit": "m/s²"},
            "room": {"min": 0.3, "max": 2, "unit": "m"},
            **unit("u", "v"),
        },
        {"short": lambda s: s["room"] - 0.2 * s["speed"] - s["speed"] ** 2 / (2 * s["brakes"])},
        {"short": {"speed", "brakes", "room"}},
    ),
    "slanted_band": Planted(
        unit(*"xyzu"),
        {"band": lambda s: max(abs(s["x"] - 0.6 * s["y"] - 0.4) - 0.1, 0.4 - s["z"])},
        {"band": {"x", "y", "z"}},
        noise=0.01,
    ),
    "ball": Planted(
        unit(*"xyzuv"),
        {"ball": lambda s: math.dist([s[n] for n in "xyz"], [0.75, 0.25, 0.7]) - 0.27},
        {"ball": {"x", "y", "z"}},
    ),
    "dark_meeting": Planted(
        {
            **{name: {"min": 0, "max": 1, "nominal": 0.8} for name in ("red", "green", "blue")},
            "human_speed": {"min": 0.1, "max": 0.5, "nominal": 0.3},
            "robot_speed": {"min": 0.05, "max": 0.5, "nominal": 0.2},
            "human_wait": {"min": 1, "max": 50, "type": "int", "nominal": 10},
            "robot_wait": {"min": 1, "max": 50, "type": "int", "nominal": 13},
        },
        {
            "unseen": lambda s: max(s["green"] - 0.3, (abs(gap(s)) - 5) / 20),
            "restart": lambda s: max(s["red"] - 0.5, (abs(gap(s) + 12) - 4) / 20),
        },
        {"unseen": {"green", "gap"}, "restart": {"red", "gap"}},
        named=True,
        derived=lambda scenario: {"gap": gap(scenario.features)},
        phrases={"green": ("green light", ""), "gap": ("the gap between arrivals", "s")},
    ),
    "noisy": Planted(
        unit(*"abcde"),
        {"low_a": lambda s: s["a"] - 0.12, "corner": lambda s: max(0.7 - s["b"], 0.7 - s["c"])},
        {"low_a": {"a"}, "corner": {"b", "c"}},
        noise=0.015,
    ),
    "nominal_fails": Planted(
        {"a": {"min": 0, "max": 30, "unit": "s"}, "b": {"min": 0, "max": 30, "unit": "s"}}
        | unit("c", "d"),
        {"meet": lambda s: (abs(s["a"] - s["b"]) - 2) / 30, "high": lambda s: 0.88 - s["c"]},
        {"meet": {"a", "b"}, "high": {"c"}},
    ),
    "many_features": Planted(
        unit(*(f"f{i}" for i in range(30))),
        {"pair": lambda s: max(0.7 - s["f3"], s["f17"] - 0.3), "one": lambda s: s["f25"] - 0.06},
        {"pair": {"f3", "f17"}, "one": {"f25"}},
    ),
}
