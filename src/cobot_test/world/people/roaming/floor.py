"""The floor round a robot: where someone can stand near its arm, and how they get there."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import shapely

from cobot_test.core.arrays import Array
from cobot_test.world.geometry import gaps
from cobot_test.world.people import journeys
from cobot_test.world.people.footprint import footprint
from cobot_test.world.people.postures import figure_of
from cobot_test.world.people.roaming.ring import Ring
from cobot_test.world.people.routes import Mask, length_of
from cobot_test.world.people.skeleton import Skeleton
from cobot_test.world.people.stage import Stage
from cobot_test.world.people.surroundings import surroundings_of, with_barriers
from cobot_test.world.robots.programme import Timetable
from cobot_test.world.scene.solid import Solid

Place = tuple[float, float]

STANDING = 1.55  # m, the top of the axis of a capsule that stands for a body
BODY = 0.18  # m, its radius
ARMS_LENGTH = 0.55  # m by which a hand reaches beyond it
SPACING = 0.05  # m between the places that are compared
MOST_ROWS = 120  # of those places
PER_RADIAN = 1.5  # m of the gap that are given up to keep a radian nearer to the bearing
STOPS_BEFORE = (0.0, 0.8, 1.6, 2.4)  # s before someone arrives at which the arm may have stopped
RUN_UP = 3.0  # m outside the ring, from where those who come from afar head for the robot
PAST_A_CURTAIN = 0.35  # m, at which someone who stands is clear of its beams
_AT_ONCE = 48  # places whose lines of sight are tested together


@dataclass(frozen=True)
class Site:
    """What decides where people can go. It holds nothing of what the sensors see, so a stored
    scenario tells the same story after a camera or a scanner has been moved.

    Attributes:
        near: someone this close to the arm has come near.
        ring: how far from the arm's path people keep until they turn in.
        thresholds: the ends of the light curtains, which the ring also encloses.
    """

    plan: Timetable
    fixtures: tuple[Solid, ...]
    near: float
    ring: float
    thresholds: tuple[Place, ...] = ()

    def arm_at(self, clock: float) -> Array:
        return self.plan.arm.capsules(self.plan.joints_at(clock))

    @cached_property
    def foot(self) -> Array:
        """The capsules of the robot's base."""
        arm = self.plan.arm
        return arm.capsules(np.zeros(self.plan.path.shape[1]))[arm.links == 0]

    @cached_property
    def base(self) -> Array:
        """The middle of the robot's foot, from which bearings are taken."""
        return self.plan.arm.frames(self.plan.path[0])[0, :2, 3]

    @cached_property
    def curtains(self) -> shapely.MultiLineString:
        return shapely.MultiLineString(np.reshape(self.thresholds, (-1, 2, 2)).tolist())

    def bearing(self, place: Array | Place) -> float:
        x, y = np.subtract(place[:2], self.base)
        return math.degrees(math.atan2(y, x))


def bodies_at(places: Array, top: float) -> Array:
    """An upright capsule for each place."""
    count = len(places)
    low, high = np.full(count, 0.2), np.full(count, top)
    return np.column_stack([places, low, places, high, np.full(count, BODY)])


class Floor:
    """For people who come in at one entrance. Get one from `floor_of`, which keeps it.

    It is laid out for an average figure, so that a person's height does not move their place.
    """

    def __init__(self, site: Site, entrance: Place, off_limits: tuple[tuple[Place, ...], ...]):
        self.site, plan = site, site.plan
        around = surroundings_of(with_barriers(site.fixtures, off_limits), site.foot)
        self.stage = stage = Stage(figure_of(Skeleton.of()), around)
        self._walls = surroundings_of(tuple(f for f in site.fixtures if not f.opening), None)
        start = np.array(entrance)
        self.entrance = stage.routes.nearest(start, stage.routes.room(start))
        joints = plan.path[:: max(len(plan.path) // 200, 1)]
        ends = np.vstack([plan.arm.capsules(each) for each in joints])[:, [0, 1, 3, 4]]
        path = shapely.MultiPoint(ends.reshape(-1, 2)).convex_hull
        enclosed = shapely.MultiPoint([*site.thresholds, site.base]).convex_hull.buffer(0.8, 3)
        area = (path.buffer(site.ring, 4) | enclosed).convex_hull.simplify(0.05)
        self.ring = self._ring_round(area)
        self.places = self._find_places(path.buffer(site.near + ARMS_LENGTH + BODY))

    def place(
        self, bearing: float, gap: float, clock: float, top: float, reach: float, cover: bool
    ) -> Array | None:
        """The free place that comes nearest to these wishes; None if none is in view of the arm.

        Args:
            clock: the programme's time at which they are to be `gap` from the arm.
            top: the height of their posture.
            reach: how much nearer than their body their hand will be.
            cover: they want to be against a fixture.
        """
        site, places = self.site, self.places
        bodies, offsets = bodies_at(places, top), places - site.base
        apart = np.array([gaps(bodies, site.arm_at(clock - ago)) for ago in STOPS_BEFORE]) - reach
        turn = np.arctan2(offsets[:, 1], offsets[:, 0]) - math.radians(bearing)
        cost = PER_RADIAN * np.abs((turn + math.pi) % math.tau - math.pi)
        cost += (0.4 if cover else 1.0) * np.abs(apart[0] - gap)
        # Wherever the arm has stopped for them, they should be near it, or the test shows nothing.
        cost += 3 * np.maximum(apart.max(axis=0) - max(0.85 * site.near, gap + 0.2), 0.0)
        cost -= 0.05 * np.hypot(*offsets.T)  # of two sides of a link, the outer one
        if cover:
            cost += 2 * self._to_cover
        arm, order = site.arm_at(clock), np.argsort(cost, kind="stable")
        for some in np.split(order, range(_AT_ONCE, len(order), _AT_ONCE)):
            if (seen := self._in_view(places[some], arm)).any():
                return places[some[seen.argmax()]]
        return None

    def way_to(self, gate: Array, place: Array, far: bool) -> tuple[list[Array], list[Array]]:
        """The corners from the entrance to a gate of the ring: the way round, and the run-up.

        Only those from `far` have a run-up. It is in line with the step from the gate to the place.
        """
        if not far:
            return list(self.ring.way_round(self.entrance, gate)), []
        way: list[Array] = []
        if outer := self._outer_ring:
            behind = gate + (gate - place) * 2 * RUN_UP / max(math.dist(gate, place), 1e-9)
            way += outer.way_round(self.entrance, outer.gate(gate, behind))
        return way, list(self.ring.way_round(way[-1] if way else self.entrance, gate))

    def halt(self, gate: Array, place: Array) -> Array:
        """A spot on the way in: just past the last light curtain, or else halfway."""
        way = shapely.LineString(self.stage.routes.route(gate, place))
        crossings = shapely.get_parts(shapely.intersection(way, self.site.curtains))
        crossed = [way.project(each.centroid) for each in crossings if not each.is_empty]
        along = max(crossed) + PAST_A_CURTAIN if crossed else way.length / 2
        return shapely.get_coordinates(way.interpolate(along))[0]

    def length(self, start: Array, end: Array) -> float:
        """Of the way on foot."""
        with suppress(journeys.NoWayError):
            return length_of(journeys.on_foot(self.stage, start, end))
        return math.dist(start, end)

    @cached_property
    def _outer_ring(self) -> Ring | None:
        """As wide as the entrance allows, since a system may stop for people outside the ring."""
        wider = min(self.ring.area.distance(shapely.Point(self.entrance)) - 0.15, RUN_UP)
        return self._ring_round(self.ring.area.buffer(wider, 3)) if wider > 0.1 else None

    def _ring_round(self, area: shapely.Polygon) -> Ring:
        return Ring(area, self.stage, self.entrance, self._room, self.site.base)

    def _find_places(self, within: shapely.Geometry) -> Array:
        x, y, far_x, far_y = within.bounds
        step = max(SPACING, (far_x - x) / MOST_ROWS, (far_y - y) / MOST_ROWS)
        grid = np.mgrid[x:far_x:step, y:far_y:step].reshape(2, -1).T.round(3)
        grid = grid[shapely.contains_xy(within, *grid.T) & shapely.contains_xy(self._room, *grid.T)]
        return grid[self.stage.routes.free(grid)]

    @cached_property
    def _room(self) -> shapely.Polygon:
        """The floor that can be reached from the entrance, sideways through a gap if need be."""
        extent = self.stage.figure.standing
        return self.stage.surroundings.routes(extent.depth, extent.top).room(self.entrance)

    @cached_property
    def _to_cover(self) -> Array:
        """From each place to the nearest fixture, beyond the room that a body needs."""
        cover = shapely.union_all([footprint(f, STANDING) for f in self.site.fixtures])
        if cover.is_empty:
            return np.zeros(len(self.places))
        apart = shapely.distance(cover, shapely.points(self.places))
        return np.maximum(apart - self.stage.figure.standing.radius - SPACING, 0.0)

    def _in_view(self, places: Array, arm: Array) -> Mask:
        """Behind a wall or a fence nobody is in danger, though the oracle measures through it."""
        links = (arm[:, :3] + arm[:, 3:6]) / 2
        lines = np.zeros((len(places), 3, len(links), 7))
        lines[..., :2], lines[..., 3:6] = places[:, None, None], links
        lines[..., 2] = np.array([0.5, 1.1, STANDING])[:, None]
        blocked = self._walls.blocked(lines.reshape(-1, 1, 7))
        return np.asarray(~blocked.reshape(len(places), -1).all(axis=1))


@lru_cache(maxsize=32)
def floor_of(site: Site, entrance: Place, off_limits: tuple[tuple[Place, ...], ...]) -> Floor:
    return Floor(site, entrance, off_limits)
