"""The conditions of a test, and the obstacle sensor and radio that they disturb."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from cobot_test.core.scenario import Value
from cobot_test.core.settings import Number, Settings, Share
from cobot_test.subjects.forklifts.signals import Side

# The sensor sends light into the next segment. Levels are shares of a white load's echo in clean
# air. The figures are plausible ones, and were not measured on a device.
THRESHOLD = 0.25
EXTINCTION = 1.5  # optical depth there and back, at full dust
BACKSCATTER = 0.12  # from the dust itself
STRAY_LIGHT = 0.18  # at full glare

Pace = Annotated[Number, Field(ge=0.2, le=5)]
DEFAULT_PACE = 1.0


class Conditions(Settings):
    """`noise` is the level's standard deviation, and `radio_loss` a probability per message.

    `jitter` is the share of the time between a robot's unplanned turns that is left to chance.
    """

    dust: Share = 0.0
    glare: Share = 0.0
    reflectivity: Share = 0.8
    noise: Share = 0.0
    radio_loss: Share = 0.0
    jitter: Share = 0.0

    @classmethod
    def of(cls, features: Mapping[str, Value]) -> "Conditions":
        return cls.model_validate({k: v for k, v in features.items() if k in cls.model_fields})

    def level(self, occupied: bool) -> float:
        """What the sensor gets from a segment, but for its noise."""
        echo = self.reflectivity * math.exp(-EXTINCTION * self.dust) * occupied
        return echo + BACKSCATTER * self.dust + STRAY_LIGHT * self.glare


@dataclass(frozen=True)
class Sensed:
    """`reserve` is how far the level was from giving the wrong answer; below 0, it gave that."""

    side: Side
    level: float
    reserve: float
    fault: str


def read(conditions: Conditions, occupied: bool, oncoming: bool, rng: random.Random) -> Sensed:
    level = conditions.level(occupied) + rng.gauss(0.0, conditions.noise)
    side = Side(level >= THRESHOLD, rng.random() >= conditions.radio_loss and oncoming)
    fault = ""
    if side.blocked != occupied:
        fault = "missed_obstacle" if occupied else "phantom_obstacle"
    elif side.oncoming != oncoming:
        fault = "lost_message"
    return Sensed(side, level, level - THRESHOLD if occupied else THRESHOLD - level, fault)
