"""A ring round the robot that people keep outside until they are opposite their place.

Otherwise the shortest way to the far side would lead past the arm, and only the entrance's side
would be tested.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import shapely

from cobot_test.core.arrays import Array
from cobot_test.world.people import journeys
from cobot_test.world.people.routes import length_of
from cobot_test.world.people.stage import Stage


class Ring:
    """For people who come in at `entrance`, and can get to `room` from there."""

    def __init__(
        self,
        area: shapely.Polygon,
        stage: Stage,
        entrance: Array,
        room: shapely.Polygon,
        base: Array,
    ) -> None:
        self.area, self._stage, self._entrance = area, stage, entrance
        self._outside = stage.routes.without(area)
        self._gates = self._find_gates(room, base)

    def encloses(self, place: Array) -> bool:
        return bool(shapely.contains_xy(self.area, *place))

    def gate(self, place: Array, aim: Array | None = None, crawling: bool = False) -> Array:
        """The point of the ring with the shortest way to a place, and then with `aim` nearest."""
        gates = self._gates
        extra = np.zeros(len(gates)) if aim is None else np.hypot(*(gates - aim).T)
        least = np.hypot(*(gates - place).T) + extra
        best, shortest = self._entrance, math.inf
        way = journeys.on_all_fours if crawling else journeys.on_foot
        for index in np.argsort(least, kind="stable"):
            if least[index] >= shortest:
                break
            with suppress(journeys.NoWayError):
                route = way(self._stage, gates[index], place)
                length = length_of(route) + 10 * math.dist(route[-1], place) + extra[index]
                if length < shortest:
                    best, shortest = gates[index], length
        return best

    def way_round(self, start: Array, gate: Array) -> Iterator[Array]:
        """The corners of the way to a gate, outside the ring."""
        if math.dist(gate, start) > 0.3:
            last, corners = start, self._outside.route(start, gate)[2:-1]
            if not self.encloses(start):
                for corner in corners:  # the walker finds their own way round what is between
                    if min(math.dist(corner, last), math.dist(corner, gate)) > 0.7:
                        yield (last := corner)
            yield gate

    def _find_gates(self, room: shapely.Polygon, base: Array) -> Array:
        """Points along the ring that can be reached without entering it, and the entrance.

        Nobody goes much further for that than halfway round it, as round the end of a long fence.
        """
        entrance, outline = self._entrance, self.area.buffer(0.05).exterior
        points = shapely.get_coordinates(outline.interpolate(np.arange(0, outline.length, 0.25)))
        reached = shapely.contains_xy([[self._outside.room(entrance)], [room]], *points.T).all(
            axis=0
        )
        longest = math.dist(entrance, base) + 0.6 * outline.length
        ways = ((point, self._outside.route(entrance, point)) for point in points[reached])
        return np.array([*(point for point, way in ways if length_of(way) < longest), entrance])
