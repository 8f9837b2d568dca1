"""The speed limits of power and force limiting in ISO/TS 15066, taken from secondary sources."""

import math
from typing import NamedTuple

from cobot_test.core.settings import Positive, Settings


class Region(NamedTuple):
    """Forces in N, `stiffness` in N/m, `mass` in kg. A force of 0 allows no such contact."""

    quasi_static: float
    transient: float
    stiffness: float
    mass: float


class Limits(NamedTuple):
    """m/s: of a link that may trap the person, and of link and person towards each other."""

    quasi_static: float
    transient: float


REGIONS = {
    "hand": Region(140, 280, 75e3, 0.6),
    "lower_arm": Region(160, 320, 40e3, 2),
    "upper_arm": Region(150, 300, 30e3, 3),
    "chest": Region(140, 280, 25e3, 40),
    "skull": Region(130, 0, 150e3, 4.4),
    "neck": Region(150, 300, 50e3, 1.2),
    "back_and_shoulders": Region(210, 420, 35e3, 40),
    "abdomen": Region(110, 220, 10e3, 40),
    "pelvis": Region(180, 360, 25e3, 40),
    "thigh": Region(220, 440, 50e3, 75),
    "lower_leg": Region(130, 260, 60e3, 75),
}
# A capsule that spans several regions has the one with the lowest limits.
_PARTS = {
    **{name: name for name in REGIONS},
    "head": "skull",
    "forearm": "lower_arm",
    "shoulder": "back_and_shoulders",
    **dict.fromkeys(("torso", "shoulders"), "chest"),
    **dict.fromkeys(("leg", "shin", "foot"), "lower_leg"),
}


class Contact(Settings):
    """`robot_mass` (kg) is the effective one: by default half the moving links, plus the box.

    Without `clamping`, the risk assessment has ruled out that a person is trapped.
    """

    robot_mass: Positive | None = None
    clamping: bool = True

    def limits(self, robot_mass: float) -> dict[str, Limits]:
        """``v = F / √(μ·k)``, with the reduced mass ``μ = 1 / (1/mH + 1/mR)``."""
        found = {}
        for name, region in REGIONS.items():
            reduced = 1 / (1 / region.mass + 1 / (self.robot_mass or robot_mass))
            per_newton = 1 / math.sqrt(reduced * region.stiffness)
            trapped = region.quasi_static * per_newton if self.clamping else math.inf
            found[name] = Limits(trapped, region.transient * per_newton)
        return found


def region_of(part: str) -> str:
    return _PARTS[part.removeprefix("left_").removeprefix("right_")]
