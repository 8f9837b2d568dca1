"""What happened around a failure: its mechanism, and the competition's four failure features."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.subjects.road.geometry import Road

if TYPE_CHECKING:
    from cobot_test.subjects.road.oracle import CarMoment

AROUND = 30.0  # metres on each side of the failure
DIRECTIONS = 36
SLIDE_SECONDS = 1.5
BEND_BEHIND, BEND_AHEAD = 12.0, 2.0
STRAIGHT = 0.01  # 1/m

MECHANISMS = {
    "skidded_left": "the tyres lose their grip in a left bend",
    "skidded_right": "the tyres lose their grip in a right bend",
    "skidded": "the tyres lose their grip on a nearly straight lane",
    "ran_wide_left": "the car runs wide in a left bend, off the road",
    "ran_wide_right": "the car runs wide in a right bend, into the oncoming lane",
    "cut_left": "the car cuts a left bend, into the oncoming lane",
    "cut_right": "the car cuts a right bend, off the road",
    "strayed": "the car leaves a nearly straight lane",
    "stalled": "the car stands still",
    "driver_fault": "the driver breaks down, and the car leaves its lane",
}


def name_mechanism(road: Road, moments: Sequence["CarMoment"], failure: "CarMoment") -> str:
    """How the car came to leave its lane."""
    slid = any(m.car.sliding for m in moments if 0 <= failure.time - m.time <= SLIDE_SECONDS)
    stretch = failure.station + np.linspace(-BEND_BEHIND, BEND_AHEAD, 15)
    bend = float(np.interp(stretch, road.stations, road.curvatures).mean())
    if abs(bend) < STRAIGHT:
        return "skidded" if slid else "strayed"
    how = "skidded" if slid else "cut" if bend * failure.offset > 0 else "ran_wide"
    return f"{how}_{'left' if bend > 0 else 'right'}"


def direction_coverage(headings: Array) -> float:
    """The share of the compass's sectors of 10° into which the road points."""
    return len(np.unique(np.floor(headings * DIRECTIONS / math.tau) % DIRECTIONS)) / DIRECTIONS


def features_around(road: Road, moments: Sequence["CarMoment"], station: float) -> dict[str, float]:
    gaps = np.abs(road.stations - station)
    nodes = gaps <= max(AROUND, gaps.min())
    near = [moment for moment in moments if abs(moment.station - station) <= AROUND]
    return {
        "direction_coverage": direction_coverage(road.headings[nodes]),
        "max_curvature": float(np.abs(road.curvatures[nodes]).max()),
        "steering_std": float(np.std([moment.car.steering for moment in near])),
        "mean_lateral_position": float(np.mean([abs(moment.offset) for moment in near])),
    }
