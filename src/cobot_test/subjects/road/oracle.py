"""The competition's oracle: the car must keep its lane, keep moving, and reach the end."""

import math
from typing import NamedTuple

import numpy as np

from cobot_test.subjects.road.footprint import REACH, locate, share_outside
from cobot_test.subjects.road.geometry import LANE_WIDTH, Road
from cobot_test.subjects.road.signals import CAR_LENGTH, CAR_WIDTH, CarState, Controls

START = 2.5  # along the lane, so that the whole car is on it
GOAL = 8.0  # from the end
STALL_DISTANCE, STALL_SECONDS = 1.0, 10.0
# A fast car passes the end within its last tick, so the lane goes straight on for this far.
RUN_OFF = 50.0
# A car that has left its lane runs on for this long, so that the margin says how badly.
AFTERMATH = 1.0


class CarMoment(NamedTuple):
    """One tick. `offset` is to the left of the lane's middle, and `outside` is a share."""

    time: float
    car: CarState
    controls: Controls
    station: float
    offset: float
    outside: float


class LaneOracle:
    """Judges one episode, a tick at a time.

    The margin is the tolerance less the share of the car that is outside. That is flat while the
    car is wholly inside, so the gap to the nearer line is then added, in widths of the car.

    Attributes:
        critical: the index of the moment of failure, or else of the least margin.
    """

    def __init__(self, road: Road, tolerance: float, tick: float) -> None:
        ahead = np.array([math.cos(road.headings[-1]), math.sin(road.headings[-1])])
        self._road = Road(np.vstack([road.nodes, road.nodes[-1] + RUN_OFF * ahead]))
        self._goal = road.stations[-1] - GOAL
        self._tolerance = tolerance
        self._stall_ticks = math.ceil(STALL_SECONDS / tick - 1e-9)
        self.moments: list[CarMoment] = []
        self.margin = math.inf
        self.critical = 0
        self.stalled = self.arrived = False

    def observe(self, time: float, car: CarState, controls: Controls) -> bool:
        """Whether the episode is over."""
        road, moments = self._road, self.moments
        near, moved = (moments[-1].station, _gap(moments[-1].car, car)) if moments else (START, 0.0)
        station, offset, heading = locate(
            road.lane, road.stations, car.x, car.y, near, REACH + moved
        )
        outside = share_outside(
            road.nodes, road.right, road.stations, station, car[:3], (CAR_LENGTH, CAR_WIDTH)
        )
        moments.append(CarMoment(time, car, controls, station, offset, outside))
        margin = self._tolerance - (outside or -_clearance(offset, car.heading - heading))
        if self.margin >= 0 and margin >= 0 and self._stands_still():
            self.stalled, margin = True, -1.0
        if margin < self.margin:
            self.critical = len(moments) - 1 if self.margin >= 0 else self.critical
            self.margin = margin
        # Measured along the lane: a road may pass close by its own end long before it gets there.
        self.arrived = station >= self._goal
        over = self.margin < 0 and time >= moments[self.critical].time + AFTERMATH - 1e-9
        return self.arrived or self.stalled or over

    def _stands_still(self) -> bool:
        if len(self.moments) <= self._stall_ticks:
            return False
        return (
            _gap(self.moments[-1].car, self.moments[-1 - self._stall_ticks].car) <= STALL_DISTANCE
        )


def _gap(one: CarState, other: CarState) -> float:
    return math.hypot(one.x - other.x, one.y - other.y)


def _clearance(offset: float, askew: float) -> float:
    across = CAR_WIDTH * abs(math.cos(askew)) + CAR_LENGTH * abs(math.sin(askew))
    return max((LANE_WIDTH - across) / 2 - abs(offset), 0.0) / CAR_WIDTH
