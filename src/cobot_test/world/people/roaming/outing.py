"""One roaming person's visit to the robot, as the actions of an ordinary script."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np
import shapely

from cobot_test.core.arrays import Array
from cobot_test.core.errors import SettingError
from cobot_test.world.geometry import gaps
from cobot_test.world.people import gait
from cobot_test.world.people.roam_settings import Roams, Station
from cobot_test.world.people.roaming.floor import (
    ARMS_LENGTH,
    BODY,
    STANDING,
    Floor,
    Site,
    bodies_at,
    floor_of,
)
from cobot_test.world.people.routes import shortened
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.people.surroundings import Corners, area_of

TOPS = {"crouch": 0.95, "hide": 0.95, "crawl": 0.55, "lie": 0.2}  # m, as `STANDING` is
GETTING_DOWN, SETTLING = 2.0, 0.8  # s to go onto all fours, and to crouch or reach
SHORTEST_HALT = 1.5  # s
BEHIND = 0.55  # m between a follower and whom they follow
LONGEST_WAIT = 10.0  # s for which a follower waits for the other to leave
LONGEST_REACH = 0.9  # m from the body's axis; for anything further they would step closer
NO_WAY = (
    "no way leads from this entrance to the arm. Leave a gap of 0.5 m or more where a gate would "
    "be, or choose another entrance; a door is always in people's way."
)


@dataclass(frozen=True)
class Outing:
    """`person` has a script, which brings them to `place` at about the time `arrives`.

    Attributes:
        chosen: their settings before, with the search's choices.
        clock: the programme's time at which they arrive, if nothing has stopped the arm.
        gap: between them and the arm then.
        aim: the name of the station at which they work, or of the person whom they follow.
    """

    chosen: PersonSettings
    person: PersonSettings
    place: tuple[float, float]
    arrives: float
    clock: float
    gap: float
    aim: str = ""


class Leader(NamedTuple):
    """Someone to follow, with the seconds that their script takes."""

    name: str
    person: PersonSettings
    duration: float


class _Walk:
    """Collects actions, and estimates how long they take."""

    def __init__(self, floor: Floor, brisk: float) -> None:
        self.floor, self.brisk, self.here = floor, brisk, floor.entrance
        self.does: list[dict[str, Any]] = []
        self.seconds = 0.0

    def come_round(self, corners: list[Array]) -> None:
        """The way round tests nothing, so it is walked briskly. They pause at its end."""
        self.does += [{"walk": _spot(corner), "speed": self.brisk} for corner in corners]
        length = sum(self.floor.length(a, b) for a, b in pairwise([self.here, *corners]))
        self.seconds += length / self.brisk + gait.RAMP * bool(corners)
        self.here = corners[-1] if corners else self.here

    def go(self, to: Array, speed: float, stops: bool = True) -> None:
        self.does.append({"walk": _spot(to)})
        self.seconds += self.floor.length(self.here, to) / speed + gait.RAMP * stops
        self.here = to

    def crawl(self, to: Array, speed: float) -> None:
        self.does.append({"crawl": _spot(to), "speed": speed})
        pace = gait.crawling(self.floor.stage.figure, speed).forward
        self.seconds += GETTING_DOWN + math.dist(self.here, to) / pace
        self.here = to


@lru_cache(maxsize=64)
def plan_outing(
    site: Site,
    person: PersonSettings,
    clock: float,
    brisk: float,
    leader: Leader | None = None,
) -> Outing:
    """Raises ``SettingError`` with a key below the person.

    Args:
        clock: the programme's time at which they are to arrive.
        brisk: their speed outside the ring.
    """
    roams = person.roams
    assert roams is not None
    floor = _floor(site, roams, _off_limits(person))
    action, stay, speed = roams.action, roams.stay, person.speed
    place = floor.place(
        roams.bearing,
        roams.gap,
        clock,
        top_of(action),
        ARMS_LENGTH if action == "reach" else 0.0,
        cover=action == "hide",
    )
    if place is None:
        raise SettingError(("roams", "entrances", roams.entrance - 1), NO_WAY)
    if action == "follow":
        if leader is None:
            raise SettingError(("roams", "action"), "nobody comes before them. Add a person.")
        return _following(floor, person, place, clock, *leader)
    walk, arm, aim = _Walk(floor, max(brisk, speed)), site.arm_at(clock), ""
    gate = out = floor.ring.gate(place, crawling=action == "crawl")
    gap, first = _gap(place, arm, action), place
    if action == "pass":
        gate, out = _gates_for_passing(floor, place)
    elif action == "work":
        station = _station(site, roams)
        aim, stand = station.name, _stand_at(floor, station)
        if (there := _gap(stand, arm, action)) < 0.85 * site.near:  # or else they go on to the arm
            place, gap = stand, there
        gate, out, first = floor.ring.gate(stand), floor.ring.gate(place), stand
    way_round, run_up = floor.way_to(gate, first, roams.approach == "far")
    walk.come_round(way_round)
    for corner in run_up:
        walk.go(corner, speed, stops=False)
    if halts(roams):
        walk.go(floor.halt(gate, first), speed)
        walk.does.append({"stand": SHORTEST_HALT + stay / 4})
        walk.seconds += SHORTEST_HALT + stay / 4
    if action == "crawl":
        walk.crawl(_crawled_to(floor, place, arm, gap - roams.gap), (speed + walk.brisk) / 2)
    elif action == "work":
        walk.go(stand, speed)
        point = station.at if len(station.at) == 3 else None
        walk.does.append({"reach": point, "seconds": stay} if point else {"stand": stay})
        if place is not stand:
            walk.seconds += stay + 2 * SETTLING * bool(point)
            walk.go(place, speed)
    else:
        walk.go(place, speed)
    seconds = walk.seconds + settling(action)
    if action == "reach":
        target, gap = _reached_for(place, arm, roams.gap)
        walk.does.append({"reach": target, "seconds": stay})
    elif action == "turn_back":  # far enough for the arm to be let go
        walk.does += [{"stand": 0.3}, {"walk": _spot(out), "seconds": stay / 4 + 0.1}]
        walk.does += [{"walk": _spot(place), "seconds": 0.5}]
    elif action in ("linger", "crawl", "crouch", "hide", "lie"):
        kind = {"linger": "stand", "crawl": "wait", "hide": "crouch"}.get(action, action)
        walk.does.append({kind: stay})
    leaving = {} if action == "pass" else {"speed": walk.brisk}
    walk.does.append(
        {"leave": _spot(floor.ring.gate(place) if action == "crawl" else out), **leaving}
    )
    scripted = _scripted(floor, person, _spot(floor.entrance), person.enters, walk.does)
    return Outing(person, scripted, _spot(place), person.enters + seconds, clock, gap, aim)


def top_of(action: str) -> float:
    return TOPS.get(action, STANDING)


def halts(roams: Roams) -> bool:
    """Whether they stop for a while on their way in. Someone who crawls or follows does not."""
    return roams.approach == "halting" and roams.action not in ("crawl", "follow")


def settling(action: str) -> float:
    """The seconds from their last step until they count as arrived."""
    return SETTLING * (action in ("reach", "crouch", "hide", "lie"))


def _off_limits(person: PersonSettings) -> tuple[Corners, ...]:
    return person.off_limits + (person.roams.off_limits if person.roams else ())


def _floor(site: Site, roams: Roams, off_limits: tuple[Corners, ...]) -> Floor:
    if roams.entrance > len(roams.entrances):
        remedy = f"Use a number from 1 to {len(roams.entrances)}."
        raise SettingError(("roams", "entrance"), f"there is no such entrance. {remedy}")
    key, given = ("roams", "entrances", roams.entrance - 1), roams.entrances[roams.entrance - 1]
    if any(shapely.contains_xy(area_of(corners), *given) for corners in off_limits):
        raise SettingError(key, f"{list(given)} is off limits. Choose another place.")
    floor = floor_of(site, given, off_limits)
    occupant = floor.stage.surroundings.occupant(np.array(given), STANDING)
    if occupant or math.dist(given, floor.entrance) > 1.0:
        problem = f"is inside or under {occupant}" if occupant else "has no room to stand"
        raise SettingError(key, f"{list(given)} {problem}. Choose a free place.")
    if not len(floor.places):
        raise SettingError(key, NO_WAY)
    return floor


def _scripted(
    floor: Floor, person: PersonSettings, start: tuple[float, float], enters: float, does: list[Any]
) -> PersonSettings:
    """Nobody appears out of nowhere beside a moving arm, so near it they are there all along."""
    assert person.roams is not None
    if enters and floor.ring.encloses(np.array(start)):
        enters, does = 0.0, [{"wait": enters}, *does]
    script = {"start": start, "enters": enters, "does": does, "roams": None}
    return PersonSettings(**{**dict(person), **script, "off_limits": _off_limits(person)})


def _following(
    floor: Floor,
    person: PersonSettings,
    own: Array,
    clock: float,
    name: str,
    leader: PersonSettings,
    duration: float,
) -> Outing:
    """They come in close behind the leader, and remain when the leader has gone."""
    assert person.roams is not None
    does: list[dict[str, Any]] = []
    way, seconds = [np.array(leader.start)], 0.0
    for action in takewhile(lambda action: action.kind in ("walk", "wait"), leader.does):
        if action.walk is None:
            does.append({"wait": action.wait})
            seconds += action.wait or 0.0
            continue
        way.append(np.array(action.walk))
        does.append({"walk": action.walk, "speed": (speed := action.speed or leader.speed)})
        seconds += floor.length(*way[-2:]) / speed
        if action.seconds:
            break
    place, arm = way[-1], floor.site.arm_at(clock)
    if last := next((each for each in reversed(does) if "walk" in each), None):
        place = shortened(floor.stage.routes.route(way[-1], way[-2]), BEHIND)[-1]
        last["walk"] = _spot(place)
    if _gap(place, arm, "") > 0.85 * floor.site.near:  # the leader has not led them to the arm
        seconds += floor.length(place, own) / person.speed
        does.append({"walk": _spot(place := own)})
    seconds += 2 * gait.RAMP
    stay = min(max(duration - seconds, 0.0), LONGEST_WAIT) + person.roams.stay / 2
    does += [{"stand": stay}, {"leave": _spot(floor.ring.gate(place))}]
    enters = leader.enters + BEHIND / leader.speed + 0.1
    scripted = _scripted(floor, person, leader.start, enters, does)
    gap = _gap(place, arm, "")
    return Outing(person, scripted, _spot(place), enters + seconds, clock, gap, name)


def _gap(place: Array, arm: Array, action: str) -> float:
    return float(gaps(bodies_at(place[None], top_of(action)), arm)[0])


def _gates_for_passing(floor: Floor, place: Array) -> tuple[Array, Array]:
    """Where they turn in and out, to go past the arm and away from their entrance."""
    x, y = place - floor.site.base
    along = np.array([-y, x]) / max(math.hypot(x, y), 1e-9) * 1.5 * floor.site.ring
    before, after = sorted(
        (place + along, place - along), key=lambda aim: math.dist(aim, floor.entrance)
    )
    return floor.ring.gate(place, before), floor.ring.gate(place, after)


def _station(site: Site, roams: Roams) -> Station:
    """The one that is nearest to their bearing."""
    if not roams.stations:
        raise SettingError(("roams", "action"), "there is nowhere to work. Add 'stations'.")
    return min(
        roams.stations,
        key=lambda each: abs(math.remainder(site.bearing(np.array(each.at)) - roams.bearing, 360)),
    )


def _stand_at(floor: Floor, station: Station) -> Array:
    spot = np.array(station.at[:2])
    return floor.stage.routes.nearest(spot, floor.stage.routes.room(floor.entrance))


def _nearest_point(place: Array, arm: Array) -> tuple[Array, float]:
    """Of the ends of the arm's capsules, the one nearest to a person's chest, with its radius."""
    ends, radii = np.vstack([arm[:, :3], arm[:, 3:6]]), np.tile(arm[:, 6], 2)
    index = (np.linalg.norm(ends - (*place, 1.2), axis=1) - radii).argmin()
    return ends[index], float(radii[index])


def _reached_for(place: Array, arm: Array, gap: float) -> tuple[list[float], float]:
    """A point on the way to the arm, and how far from the arm it is."""
    point, radius = _nearest_point(place, arm)
    away = max(math.dist(point[:2], place), 1e-9)
    length = min(max(away - radius - gap, 2 * BODY), LONGEST_REACH)
    target = np.append(place + (point[:2] - place) * length / away, np.clip(point[2], 0.3, 1.9))
    return target.round(3).tolist(), math.dist(target, point) - radius


def _crawled_to(floor: Floor, place: Array, arm: Array, further: float) -> Array:
    """On all fours they may get nearer than they could stand, as under a table."""
    stage, way = floor.stage, _nearest_point(place, arm)[0][:2] - place
    extent = stage.figure.extent(stage.figure.all_fours)
    goal = place + way / max(np.hypot(*way), 1e-9) * max(further, 0.0)
    return stage.surroundings.routes(extent.width + 0.01, extent.top).straight(place, goal)


def _spot(point: Array) -> tuple[float, float]:
    return round(float(point[0]), 3), round(float(point[1]), 3)
