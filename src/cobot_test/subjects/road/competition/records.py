"""An outcome in the competition's terms."""

import math
from typing import NamedTuple

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.subjects.road.diagnosis import MECHANISMS
from cobot_test.subjects.road.geometry import LANE_WIDTH
from cobot_test.subjects.road.log import read_log
from cobot_test.subjects.road.signals import MAX_ACCELERATION, MAX_STEERING
from cobot_test.subjects.road.validity import MESSAGES

FULL_BRAKING = 9.81


class Record(NamedTuple):
    """One entry of ``execution_data``. Its steering is in degrees, and positive to the right."""

    timer: float
    pos: list[float]
    dir: list[float]
    vel: list[float]
    steering: float
    steering_input: float
    brake: float
    brake_input: float
    throttle: float
    throttle_input: float
    wheelspeed: float
    vel_kmh: float
    is_oob: bool
    oob_counter: int
    max_oob_percentage: float
    oob_distance: float
    oob_percentage: float


class Result(NamedTuple):
    """What the competition's ``execute_test`` returns."""

    outcome: str
    description: str
    execution_data: list[Record]


def result_of(outcome: Outcome) -> Result:
    if outcome.verdict is Verdict.INVALID:
        return Result("INVALID", MESSAGES.get(outcome.reason, outcome.reason), [])
    if outcome.verdict is Verdict.ERROR:
        return Result("ERROR", outcome.reason or "No verdict was reached", [])
    if outcome.verdict is not Verdict.FAIL:
        return Result("PASS", "Successful test", _records(outcome.log, left_lane=False))
    if outcome.mechanism == "stalled":
        return Result("FAIL", "Car is not moving fast enough", _records(outcome.log, False))
    description = f"Car drove out of the lane ({MECHANISMS[outcome.mechanism]})"
    return Result("FAIL", description, _records(outcome.log, left_lane=True))


def _records(log: str, left_lane: bool) -> list[Record]:
    """The competition's simulation ends when the car leaves its lane, and so do these."""
    records = []
    for sample in read_log(log):
        out = left_lane and bool(sample.critical)
        direction = [round(f(sample.heading), 4) for f in (math.cos, math.sin)] + [0.0]
        brake = min(max(0.0, -sample.acceleration / FULL_BRAKING), 1.0)
        throttle = min(max(0.0, sample.acceleration / MAX_ACCELERATION), 1.0)
        record = Record(
            timer=sample.time,
            pos=[sample.x, sample.y, 0.0],
            dir=direction,
            vel=[round(sample.speed * part, 3) for part in direction],
            steering=round(-math.degrees(sample.steering), 3),
            steering_input=round(min(max(-sample.wanted_steering / MAX_STEERING, -1.0), 1.0), 4),
            brake=round(brake, 3),
            brake_input=round(brake, 3),
            throttle=round(throttle, 3),
            throttle_input=round(throttle, 3),
            wheelspeed=sample.speed,
            vel_kmh=round(3.6 * sample.speed, 2),
            is_oob=out,
            oob_counter=int(out),
            max_oob_percentage=sample.outside if out else 0.0,
            oob_distance=round(LANE_WIDTH / 2 - abs(sample.offset), 3),
            oob_percentage=sample.outside,
        )
        records.append(record)
        if out:
            break
    return records
