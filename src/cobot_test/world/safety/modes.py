"""The oracle of each collaborative mode. They differ in what they measure, not how they judge."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from cobot_test.core.arrays import Array
from cobot_test.world.geometry import gap, travel
from cobot_test.world.safety.contact import Limits, region_of
from cobot_test.world.safety.oracle import Oracle, Reading
from cobot_test.world.safety.rules import OracleSettings, Rules
from cobot_test.world.safety.zone import Zone


def oracle_of(rules: Rules, parts: Sequence[str]) -> Oracle:
    """For a person whose capsules have these names."""
    if rules.mode == "pfl":
        limits = [rules.contact_limits[region_of(part)] for part in parts]
        return ContactOracle(rules.zone, rules.oracle, rules.tick, limits)
    kind = SeparationOracle if rules.mode == "ssm" else Oracle
    return kind(rules.zone, rules.oracle, rules.tick)


class SeparationOracle(Oracle):
    """Speed and separation monitoring: a link's own travel counts only towards the person.

    The time that it takes to stop, in which the person comes on, is still that of its full speed.
    """

    def measure(self, arm: Array, speeds: Array, person: Array) -> Reading:
        before = arm if self._arm is None else self._arm
        reading = super().measure(arm, speeds, person)
        zone = self._zone
        figures = self._tick, zone.reaction_time, zone.deceleration
        distance, sizes = _directed(arm, before, speeds, person, reading.sizes, *figures)
        return reading._replace(distance=distance, sizes=sizes)


class ContactOracle(Oracle):
    """Power and force limiting. A reading's distance is below 0 only in a contact that is too fast.

    For a link and a body part it is the larger of their gap and the speed left below the limit.
    """

    def __init__(
        self, zone: Zone, settings: OracleSettings, tick: float, limits: Sequence[Limits]
    ) -> None:
        super().__init__(zone, settings, tick)
        self._limits = np.array(limits, dtype=float).reshape(-1, 2)
        self._person = np.empty((0, 7))

    def measure(self, arm: Array, speeds: Array, person: Array) -> Reading:
        before = arm if self._arm is None else self._arm
        earlier, self._person = self._person if len(self._person) else person, person
        reading, still = super().measure(arm, speeds, person), self._settings.still_speed
        distance = reading.separation
        if reading.speed >= still:
            distance = _contact(
                arm, before, speeds, person, earlier, self._limits, self._tick, still
            )
        return reading._replace(distance=distance, sizes=np.zeros(len(arm)))

    def touching(self, reading: Reading) -> bool:
        return min(reading.separation, reading.distance) <= 0

    def _has_crept(self, reading: Reading) -> bool:
        return False  # a touch at that speed is within every limit


@njit(cache=True)
def _directed(
    arm: Array,
    before: Array,
    speeds: Array,
    person: Array,
    full_sizes: Array,
    tick: float,
    reaction_time: float,
    deceleration: float,
) -> tuple[float, Array]:
    """The person's distance to the zone, and each link's zone towards the part that is deepest."""
    sizes, distance = full_sizes.copy(), np.inf
    for i in range(len(arm)):
        moved = travel(arm, before, i)
        speed = max(speeds[i], moved / tick)
        own_travel = speed * reaction_time + speed**2 / (2 * deceleration)
        least = np.inf
        for j in range(len(person)):
            now, towards = gap(arm, i, person, j), 1.0
            if moved > 0.0 and before[i, 6] == arm[i, 6]:
                towards = min(max((gap(before, i, person, j) - now) / moved, 0.0), 1.0)
            size = full_sizes[i] - (1.0 - towards) * own_travel
            if now - size < least:
                least, sizes[i] = now - size, size
        distance = min(distance, least)
    return distance, sizes


@njit(cache=True)
def _contact(
    arm: Array,
    before: Array,
    speeds: Array,
    person: Array,
    earlier: Array,
    limits: Array,
    tick: float,
    still: float,
) -> float:
    least = np.inf
    for i in range(len(arm)):
        speed = max(speeds[i], travel(arm, before, i) / tick)
        if speed < still:
            continue
        for j in range(len(person)):
            now, stepped = gap(arm, i, person, j), travel(person, earlier, j)
            then = gap(before, i, earlier, j)
            # However they passed each other since the last tick, they came no closer than this.
            nearest = min(now, (now + then - speed * tick - stepped) / 2)
            # A part may have passed right through, so at a first touch its whole step counts.
            coming = stepped if nearest <= 0.0 < then else max(gap(arm, i, earlier, j) - now, 0.0)
            spare = min(limits[j, 0] - speed, limits[j, 1] - speed - coming / tick)
            least = min(least, max(nearest, spare))
    return least
