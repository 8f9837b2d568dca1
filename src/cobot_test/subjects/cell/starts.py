"""A search's first scenarios: the visits with which a safety engineer would begin.

Someone comes straight from afar at the highest pace, and stays long. They go to where the arm's
zone comes furthest towards them, and to where the sensors see them least.
"""

import math
from collections.abc import Iterator
from itertools import chain, count, cycle, islice, zip_longest
from typing import NamedTuple

import numpy as np

from cobot_test.core.features import Feature, Space
from cobot_test.core.scenario import Scenario, Value
from cobot_test.subjects.cell.blindspots.geometry import map_sight
from cobot_test.subjects.cell.roaming import roamers
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.sight import GLIMPSE, PLAIN_VIEW, Survey
from cobot_test.world.geometry import gaps
from cobot_test.world.people.roaming.floor import ARMS_LENGTH, bodies_at
from cobot_test.world.people.roaming.moments import clock_at, moment_at
from cobot_test.world.people.roaming.outing import settling, top_of

MOST_HIDDEN, MOST_HEAD_ON = 8, 16
APART = 0.7  # m between two hidden places in one posture
APPROACH = 0.3  # m outside the protective distance, from where someone unseen is in it too soon
# Someone who walks up and crouches has been fast, low and still in one test, so that comes first.
# On a side to which the arm never comes close, only someone who reaches in is in danger.
IN_TURN = ("crouch", "reach", "crawl", "reach", "reach", "crawl", "turn_back", "reach", "linger")
BEARINGS, MOMENTS = 36, 60  # of which the head-on visits are chosen
GOLDEN = (3 - math.sqrt(5)) / 2  # steps of this share spread evenly, however few are taken
_COARSE = Survey(spacing=0.3, beyond=1, moments=4, postures=("stand", "crouch", "crawl"))
_INSTANT = 1e-3  # s


class Visit(NamedTuple):
    """`clock` is the programme's time at which they arrive."""

    bearing: float
    gap: float
    clock: float
    action: str
    approach: str = "far"


def starts_of(cell: CellSettings, space: Space, nominal: Scenario) -> list[dict[str, Value]]:
    """Head-on and hidden visits in turn. `cell` is the campaign's, not one ``at`` a scenario."""
    usual = cell.at(nominal)
    hidden = islice(_hidden(cell, nominal), MOST_HIDDEN)
    visits = chain(*zip_longest(islice(_head_on(usual), MOST_HEAD_ON), hidden))
    starts: list[dict[str, Value]] = []
    for start in (features_of(cell, space, visit) for visit in visits if visit):
        if start and start not in starts:
            starts.append(start)
    return starts


def visit_to(cell: CellSettings, place: tuple[float, float], posture: str, phase: float) -> Visit:
    """They get to the place at the share `phase` of the cycle, and reach in if they stand."""
    site, clock = cell.site, phase * cell.plan.cycle_seconds
    gap = float(gaps(bodies_at(np.array([place]), top_of(posture)), site.arm_at(clock))[0])
    if posture == "stand":
        posture, gap = "reach", gap - ARMS_LENGTH
    return Visit(site.bearing(place), gap, clock, posture)


def features_of(cell: CellSettings, space: Space, visit: Visit) -> dict[str, Value]:
    """Those that send the first who roams on a visit, as nearly as their ranges allow."""
    name, person = next(iter(roamers(cell).items()))
    assert person.roams is not None
    x, y = np.subtract(person.roams.entrances, cell.site.base).T
    facing = np.cos(np.arctan2(y, x) - math.radians(visit.bearing))
    wishes: dict[str, Value] = {
        "roams.bearing": _turned_into(space.get(f"people.{name}.roams.bearing"), visit.bearing),
        "roams.approach": visit.approach,
        "roams.gap": visit.gap,
        "roams.moment": moment_at(cell.plan, visit.clock),
        "roams.action": visit.action,
        "roams.stay": math.inf,
        "roams.entrance": 1 + int(facing.argmax()),
        "speed": math.inf,
    }
    values: dict[str, Value] = {}
    for key, wish in ((f"people.{name}.{key}", wish) for key, wish in wishes.items()):
        if key in space and not isinstance(wish, str):
            # They are rounded so that another processor's last digits give the same tests.
            values[key] = space[key].nearest(min(round(wish, 3), 1e6))
        elif key in space and space[key].holds(wish):
            values[key] = wish
    return values


def _turned_into(bearings: Feature | None, bearing: float) -> float:
    """The same direction in the terms of a range such as 90 to 270."""
    if bearings is None:
        return bearing
    turns = (bearing, bearing + 360, bearing - 360)
    return min(turns, key=lambda turn: abs(float(bearings.nearest(turn)) - turn))


def _head_on(cell: CellSettings) -> Iterator[Visit]:
    """By turns, a new side at its worst moment and a new moment on its worst side."""
    plan, bearings = cell.plan, np.linspace(-180, 180, BEARINGS, endpoint=False)
    ways = np.array([np.cos(np.radians(bearings)), np.sin(np.radians(bearings))])
    clocks = [clock_at(plan, (n + 0.5) / MOMENTS) for n in range(MOMENTS)]
    extents, sizes = np.zeros((MOMENTS, BEARINGS)), np.zeros(MOMENTS)
    for n, clock in enumerate(clocks):
        joints = plan.joints_at(clock)
        arm, speeds = plan.arm.motion(
            joints, (plan.joints_at(clock + _INSTANT) - joints) / _INSTANT
        )
        zones, ends = cell.zone.size(speeds), np.array([arm[:, :2], arm[:, 3:5]]) - cell.site.base
        extents[n] = ((ends @ ways).max(axis=0) + (arm[:, 6] + zones)[:, None]).max(axis=0).round(2)
        sizes[n] = zones.max()
    first_moment, first_side = np.unravel_index(extents.argmax(), extents.shape)
    for number, action in zip(count(), cycle(IN_TURN)):
        if number % 2 or not number:
            side = int(first_side + BEARINGS * GOLDEN * ((number + 1) // 2)) % BEARINGS
            moment = int(extents[:, side].argmax())
        else:
            moment = int(first_moment + MOMENTS * GOLDEN * (number // 2)) % MOMENTS
            side = int(extents[moment].argmax())
        # At that moment they are to cross the edge of the zone, so they arrive later.
        approach = "halting" if number % 4 == 3 else "far"
        later = sizes[moment] / cell.top_pace + settling(action)
        yield Visit(float(bearings[side]), 0.0, clocks[moment] + later, action, approach)


def _hidden(cell: CellSettings, nominal: Scenario) -> Iterator[Visit]:
    """The most hidden first. There are none where a person near the arm is always in plain view."""
    survey = _COARSE.model_copy(update={"person": next(iter(roamers(cell)))})
    sight = map_sight(cell.at(nominal), cell.conditions_of(nominal), survey)
    poor = sight.fits & (sight.best < PLAIN_VIEW) & (sight.spare < APPROACH)
    spare, shown = sight.spare[poor].round(2), sight.best[poor] // GLIMPSE
    order = np.lexsort((spare, shown, spare >= 0, shown > 0))
    taken: list[tuple[int, tuple[float, float]]] = []
    for place, posture, moment in np.argwhere(poor)[order]:
        x, y, _ = sight.stands[place, posture].tolist()
        if all(posture != other or math.dist((x, y), spot) >= APART for other, spot in taken):
            taken.append((posture, (x, y)))
            yield visit_to(cell, (x, y), sight.postures[posture], sight.moments[moment].phase)
