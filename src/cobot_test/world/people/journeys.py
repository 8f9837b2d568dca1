"""Getting from one place to another: the route and the gait that touch nothing."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.people import gait
from cobot_test.world.people.routes import Routes, length_of, shortened
from cobot_test.world.people.stage import Posed, Stage

# In m/s, of any part but a walker's leg. That leaves a little in hand for the way between two
# rows, below the 2 m/s that ISO 13855 assumes close to a hazard.
FASTEST = 1.94
STRIDING = 3.3  # times the walker's speed, of a foot that swings


class Trip(NamedTuple):
    times: Array
    stances: Array
    posed: Posed

    @property
    def end(self) -> Array:
        return self.stances[-1, :4]

    @property
    def clear(self) -> bool:
        return not self.posed.blocked.any()


class NoWayError(Exception):
    """The goal is on open floor, and no route leads there."""


def on_foot(stage: Stage, start: Array, goal: Array) -> Array:
    """The route to the nearest standing place. It takes a narrow gap only if there is no other."""
    route, extent = stage.routes.route(start, goal), stage.figure.standing
    if math.dist(route[-1], goal) < 0.01:
        return route
    end = stage.routes.nearest(goal, stage.routes.room(goal))
    if math.dist(route[-1], end) > 0.01:
        narrow = stage.surroundings.routes(extent.depth, extent.top).route(start, end)
        if math.dist(narrow[-1], end) < 0.01:
            return narrow
        _refuse_if_open(stage, stage.routes, goal)
    return route


def on_all_fours(stage: Stage, start: Array, goal: Array, spare: float = 0.0) -> Array:
    """The route for crawling, with `spare` metres more at each side for the body to swing out."""
    extent = stage.figure.extent(stage.figure.all_fours)
    routes = stage.surroundings.routes(extent.width + 0.01 + spare, extent.top)
    route = routes.route(start, goal)
    if not spare and math.dist(route[-1], goal) > 0.01:
        _refuse_if_open(stage, routes, goal)
    return route


def step(stage: Stage, rest: Array, rows: Array, speed: float) -> Trip:
    """A few careful steps, with the arms kept still."""
    return _walked(stage, rest, rows, speed, 0.0, FASTEST)


def _walked(
    stage: Stage, rest: Array, rows: Array, speed: float, swing: float, fastest: float
) -> Trip:
    pace = gait.walking(stage.figure, speed)
    if not swing:
        pace = pace._replace(cadence=1.15 * pace.cadence)
    levels = stage.places(rows)[:, 2]
    return _trip(stage, *gait.walk(stage.figure, rest, rows, levels, pace, swing), fastest)


def _trip(stage: Stage, times: Array, stances: Array, fastest: float) -> Trip:
    """It is slowed wherever a part would be too fast, as on a step or in a tight turn."""
    posed = stage.pose(stances)
    steps = np.maximum(np.diff(times), posed.travel() / fastest)
    return Trip(np.r_[0.0, np.cumsum(steps)], stances, posed)


def walk(
    stage: Stage, rest: Array, place: Array, route: Array, speed: float, final: float | None = None
) -> Trip | None:
    """As much of a route as there is room for. `final` is the heading at its end."""

    def trip(points: Array, swing: float = 0.0, edge: float = 0.0, ease: float = 0.4) -> Trip:
        rows = gait.course(points, place[3], final, ease)
        if edge:
            rows = gait.edged(rows, ~stage.routes.free(rows[:, :2]), edge)
        return _walked(stage, rest, rows, speed, swing, max(STRIDING * speed, FASTEST))

    def tries() -> Iterator[Trip]:
        yield trip(route, swing=1.0)
        yield trip(route)
        if not stage.routes.clear(route[1:-1], route[2:]).all():
            yield from (trip(route, edge=angle) for angle in (0.8, math.pi / 2, -math.pi / 2))
        extent = stage.figure.standing
        for spare in (0.1, 0.3):
            wider = stage.surroundings.routes(extent.radius + spare, extent.top)
            yield trip(_widened(route, wider))
        yield trip(route, ease=0.1)

    return next((found for found in tries() if found.clear), None) or _longest(trip, route)


def crawl(stage: Stage, place: Array, goal: Array, speed: float) -> Trip | None:
    """As near to a goal as there is room for."""
    figure, pace = stage.figure, gait.crawling(stage.figure, speed)

    def trip(points: Array) -> Trip:
        rows = gait.course(points, place[3], ease=0.5)
        levels = stage.places(rows)[:, 2]
        return _trip(stage, *gait.crawl(figure, figure.all_fours, rows, levels, pace), FASTEST)

    routes = (on_all_fours(stage, place[:2], goal, spare) for spare in (0.0, 0.2, 0.55))
    return _nearest(trip, routes, goal)


def carry(stage: Stage, rest: Array, place: Array, goal: Array, speed: float) -> Trip | None:
    """As near to a goal as there is room for, with a load that swings out at each corner."""
    extent = stage.figure.standing

    def trip(points: Array) -> Trip:
        rows = gait.course(points, place[3])
        return _walked(stage, rest, rows, speed, 0.0, max(STRIDING * speed, FASTEST))

    wider = (stage.surroundings.routes(extent.radius + spare, extent.top) for spare in (0.1, 0.3))
    routes = (each.route(place[:2], goal) for each in wider)
    return _nearest(trip, chain([on_foot(stage, place[:2], goal)], routes), goal)


def room_for(stage: Stage, place: Array, movements: Sequence[Array]) -> Array | None:
    """The place and heading, a few steps away at most, at which these movements are clear."""
    around = np.radians([180, 135, -135, 90, -90, 45, -45, 0])
    distance, way, turn = (
        grid.ravel() for grid in np.meshgrid([0, 0.15, 0.3, 0.5, 0.75, 1.1], around, around)
    )
    order = np.argsort(distance + 0.4 * np.abs(turn) - 1e-3 * np.abs(way), kind="stable")
    order = order[(distance[order] > 0) | (way[order] == 0)]
    ways = np.column_stack([np.cos(place[3] + way), np.sin(place[3] + way)])
    rows = np.column_stack([place[:2] + distance[:, None] * ways, place[3] + turn])[order]
    every, last = np.vstack(movements), movements[-1][-1]
    for some in np.array_split(rows, 8):
        places = stage.places(some[stage.routes.clear(place[:2], some[:, :2] + 1e-9)])
        ends = np.column_stack([places, np.tile(last[4:], (len(places), 1))])
        for there in places[~stage.pose(ends).blocked] if len(places) else ():
            if not stage.pose(every, there).blocked.any():
                return there
    return None


def _refuse_if_open(stage: Stage, routes: Routes, goal: Array) -> None:
    around = stage.surroundings
    if routes.free(goal) and not around.roofed(goal) and not around.occupant(goal, 0.3):
        raise NoWayError


def _widened(route: Array, wider: Routes) -> Array:
    """A route whose corners are moved out to the nearest places that have more room."""
    corners = [wider.nearest(corner, wider.room(corner)) for corner in route[1:-1]]
    near = [math.dist(a, b) < 0.5 for a, b in zip(corners, route[1:-1], strict=True)]
    moved = np.where(np.array(near)[:, None], corners, route[1:-1]) if near else route[1:-1]
    return np.vstack([route[:1], moved, route[-1:]])


def _nearest(trip: Callable[[Array], Trip], routes: Iterable[Array], goal: Array) -> Trip | None:
    """Each route is more roundabout than the last, and is tried only if that one fell far short."""
    found: list[Trip] = []
    for route in routes:
        found += filter(None, [_longest(trip, route)])
        if found and math.dist(found[-1].end[:2], route[-1]) < 0.3:
            break
    return min(found, key=lambda trip: math.dist(trip.end[:2], goal), default=None)


def _longest(trip: Callable[[Array], Trip], route: Array) -> Trip | None:
    """The trip along a route, cut short before whatever it would touch."""
    for back in (0.03, 0.08, 0.15, 0.3, 0.6):
        found = trip(route)
        if found.clear:
            return found
        gone = length_of(found.stances[: found.posed.clear + 1, :2]) - back
        if gone <= 0:
            break
        route = shortened(route, gone)
    return None
