"""A scenario: one concrete test."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

Value = float | int | str | bool


@dataclass(frozen=True, eq=False)
class Scenario:
    """Named feature values, plus an optional JSON payload for what is no vector.

    The payload is kept as JSON gives it back, with lists for tuples and arrays, so that a replay
    sees exactly what the first run saw.
    """

    features: Mapping[str, Value]
    payload: Any = None

    def __post_init__(self) -> None:
        given = dict(self.features)
        plain = {n: v.item() if isinstance(v, np.generic) else v for n, v in given.items()}
        object.__setattr__(self, "features", plain)
        if self.payload is not None:
            text = json.dumps(self.payload, allow_nan=False, default=_as_list)
            sorted_text = json.dumps(json.loads(text), sort_keys=True)
            object.__setattr__(self, "payload", json.loads(sorted_text))

    @cached_property
    def key(self) -> str:
        """Canonical JSON. Two scenarios are the same exactly when their keys are."""
        content = {"features": dict(self.features), "payload": self.payload}
        return json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)

    @classmethod
    def from_key(cls, key: str) -> "Scenario":
        return cls(**json.loads(key))

    def replace(self, changes: Mapping[str, Value]) -> "Scenario":
        return Scenario({**self.features, **changes}, self.payload)

    def seed(self, campaign_seed: int, repeat: int = 0) -> int:
        """The seed of the first episode, or of a later `repeat`.

        It fits 31 bits, which every generator and message accepts.
        """
        stream = f"{campaign_seed}/{repeat}" if repeat else campaign_seed
        digest = hashlib.sha256(f"{stream}:{self.key}".encode()).digest()
        return int.from_bytes(digest[:4], "big") >> 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def _as_list(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a payload holds only JSON, and not a {type(value).__name__}")
    return value.tolist()
