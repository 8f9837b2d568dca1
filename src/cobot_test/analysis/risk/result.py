"""What ``risk`` prints with ``--json``, and keeps in a folder."""

from collections.abc import Mapping
from typing import TypedDict

from cobot_test.core.scenario import Value


class SampledFailure(TypedDict):
    margin: float | None
    mechanism: str
    features: Mapping[str, Value]
    seed: int


class Risk(TypedDict):
    name: str
    probability: float
    low: float
    high: float
    tests: int
    seed: int
    plain: bool
    verdicts: dict[str, int]
    task_completion: float | None
    needless_stops: float | None
    output: dict[str, float]
    exposed: int
    cut_short: int
    distributions: dict[str, str]
    constraints: list[str]
    oracle: str
    preflight: list[dict[str, str]]
    doubted: int
    warnings: list[str]
    worst: SampledFailure | None
    failures: list[SampledFailure]
