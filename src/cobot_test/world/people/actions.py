"""What each action of a script makes a person do."""

import math
from collections.abc import Iterator

import numpy as np

from cobot_test.core.arrays import Array, Vector
from cobot_test.world.people import journeys
from cobot_test.world.people.actor import Actor
from cobot_test.world.people.postures import SHARES
from cobot_test.world.people.reach import TOUCHED, Reach, reach
from cobot_test.world.people.routes import length_of, shortened, stopping_short
from cobot_test.world.people.skeleton import HEAD
from cobot_test.world.people.stage import bearing

AT_HAND, ARMS_LENGTH = 0.5, 0.95  # m from a point: where one stands for it, and from where one goes
_AHEAD = 0.45  # rad to either side, within which one does not turn for a thing


def carry(actor: Actor, goal: Array, size: Vector) -> bool:
    """Whether there was room for the box. Where there is none, they go on without it."""
    if not actor.stage.load:
        actor.rise()
        _face_along(actor, journeys.on_foot(actor.stage, actor.place[:2], goal))
        actor.take_box(size)
    if actor.stage.load:
        actor.travel(journeys.carry(actor.stage, actor.stance, actor.place, goal, actor.speed))
    left = journeys.on_foot(actor.stage, actor.place[:2], goal)
    if actor.stage.load and length_of(left) < size[0] + 0.3:
        return True
    actor.rise()
    actor.walk(left)
    return False


def get_down(actor: Actor, goal: Array) -> bool:
    """Goes onto all fours, facing along the way to a goal."""
    down = actor.movements("crawl")
    if actor.made and actor.change(down):
        return True
    actor.rise()
    _face_along(actor, journeys.on_all_fours(actor.stage, actor.place[:2], goal))
    return actor.assume(down)


def crawl(actor: Actor, goal: Array) -> None:
    was_down = bool(actor.made)
    if not get_down(actor, goal):
        return
    trip = journeys.crawl(actor.stage, actor.place, goal, actor.speed)
    if trip is None and was_down:  # there is no room to turn round on all fours
        actor.rise()
        crawl(actor, goal)
    else:
        actor.crawl(trip)


def turn(actor: Actor, to: float | tuple[float, float]) -> None:
    def attempt() -> bool:
        if isinstance(to, tuple):
            return actor.shuffle(np.r_[actor.place[:3], bearing(actor.place, np.array(to))])
        return actor.shuffle(actor.place, math.radians(to))

    if not (actor.stage.load and attempt()):
        actor.rise()
        attempt()


def reach_for(actor: Actor, target: Array, hand: str) -> float:
    """The metres by which the fingertips fall short."""
    low = [each for each in actor.made if each.name not in ("", "bend", "carry")]
    if low and abs(_turn_to(actor.place, target)) < 2 * _AHEAD and actor.change(low):
        found = reach(actor.stage, actor.stance, actor.place, target, hand)
        if found.miss < 0.2:
            actor.extend(found.rows)
            return found.miss
    actor.rise()
    best: tuple[Reach, Array, Array] | None = None
    for route, place in _stands(actor, target):
        found = reach(actor.stage, actor.stance, place, target, hand)
        if best is None or found.miss < best[0].miss - 0.02:
            best = found, route, place
        if found.miss <= TOUCHED:
            break
    assert best is not None
    found, route, place = best
    _go(actor, route, place)
    if not np.allclose(np.exp(1j * actor.place), np.exp(1j * place), atol=1e-6):
        found = reach(actor.stage, actor.stance, actor.place, target, hand)
    actor.extend(found.rows)
    return found.miss


def lean(actor: Actor, over: Array) -> None:
    """Towards a place, until the head is over it, is down to its height, or meets something."""
    actor.rise()
    _go(actor, *next(_stands(actor, over)))
    stand, stage = actor.figure.stand, actor.stage
    rows = stand + 1.1 * SHARES * (actor.figure.lean - stand)
    posed = stage.pose(rows, actor.place)
    heads = posed.capsules[:, HEAD]
    short = np.hypot(*(heads[:, :2] - actor.place[:2]).T) < math.dist(actor.place[:2], over[:2])
    high = heads[:, 2] - heads[:, 6] > (over[2] if len(over) > 2 else 0.0)
    goes_on = (short | (SHARES[:, 0] < 0.6)) & high & ~posed.blocked
    actor.extend(rows[: max(int(np.argmin(np.r_[goes_on, False])), 1)])


def _stands(actor: Actor, target: Array) -> Iterator[tuple[Array, Array]]:
    """Routes to places from which to work at a point, and those places, the likeliest first."""
    stage, here, spot, scale = actor.stage, actor.place[:2], target[:2], actor.figure.scale
    distance, at_hand = math.dist(here, spot), AT_HAND * scale
    if distance < 0.6 * at_hand:
        back = spot - at_hand * np.array([math.cos(actor.place[3]), math.sin(actor.place[3])])
        end = stage.routes.straight(here, back)
        yield np.array([here, end]), stage.place(end, actor.place[3])
    if distance < ARMS_LENGTH * scale:
        ahead = abs(_turn_to(actor.place, target)) < _AHEAD
        yield here[None], actor.place if ahead else stage.place(here, bearing(here, spot))
    # Nobody is expected to go the long way round a wall, for something just behind it.
    straight = np.array([here, stage.routes.straight(here, spot)])
    around, left = stage.routes.route(here, spot), math.dist(straight[-1], spot)
    routes = [straight]
    worthwhile = length_of(around) < 1.5 * distance + 0.5 or left > 1.5 * ARMS_LENGTH * scale
    if worthwhile and math.dist(around[-1], straight[-1]) > 0.05:
        routes.insert(int(left < ARMS_LENGTH * scale), around)
    high = len(target) > 2 and target[2] > actor.figure.skeleton.height
    for route in routes:
        route = stopping_short(route, spot, at_hand / (2 if high else 1))
        if length_of(route) > 0.03 or distance >= ARMS_LENGTH * scale:
            yield route, stage.place(route[-1], bearing(route[-1], spot))
    # Right against a wall there is no room to lift an arm.
    back = stage.routes.straight(straight[-1], 2 * straight[-1] - spot)
    back = shortened(np.array([straight[-1], back]), 0.2 * scale)[-1]
    yield stage.routes.route(here, back), stage.place(back, bearing(back, spot))


def _go(actor: Actor, route: Array, place: Array) -> None:
    doing = actor.doing
    if length_of(route) < 0.6 and actor.shuffle(place):
        return
    actor.doing = "walking"
    actor.walk(route, place[3])
    actor.doing = doing


def _face_along(actor: Actor, route: Array) -> None:
    heading = first_heading(route)
    if heading is not None:
        actor.shuffle(np.r_[actor.place[:3], heading])


def first_heading(route: Array) -> float | None:
    """The way that a route sets out, if it goes anywhere."""
    away = route[np.hypot(*(route - route[0]).T) > 0.1]
    return bearing(route[0], away[0]) if len(away) else None


def _turn_to(place: Array, point: Array) -> float:
    return math.remainder(bearing(place, point) - place[3], math.tau)
