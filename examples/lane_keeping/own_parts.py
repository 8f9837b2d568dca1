"""A driver and a simulator of your own. Either can replace the built-in one alone."""

import math

import numpy as np

from cobot_test.road import Briefing, CarState, Controls, Course, Observation


class LineFollower:
    """Keeps the yellow middle line where it was in the first frame."""

    def __init__(self, gain: float = 0.5) -> None:
        self.gain = gain

    def reset(self, briefing: Briefing) -> None:
        self.speed_limit = briefing.speed_limit
        self.wanted: float | None = None
        self.steering = 0.0

    def step(self, observation: Observation) -> Controls:
        height, width, _ = observation.frame.shape
        row = observation.frame[height // 2].astype(float)
        yellow = np.maximum(row[:, 0] - row[:, 2] - 30, 0)
        if yellow.any():  # while the line is out of sight, the wheel stays as it is
            place = np.average(np.arange(width), weights=yellow) / width
            if self.wanted is None:
                self.wanted = place
            self.steering = self.gain * (self.wanted - place)
        return Controls(self.steering, self.speed_limit - observation.speed)


class RailCar:
    """A car whose tyres never slip."""

    def reset(self, course: Course) -> None:
        self.car = course.start

    def step(self, controls: Controls, seconds: float) -> CarState:
        car = self.car
        speed = max(car.speed + min(controls.acceleration, 3.0) * seconds, 0.0)
        heading = car.heading + speed * seconds * math.tan(controls.steering) / 2.7
        x = car.x + speed * seconds * math.cos(heading)
        y = car.y + speed * seconds * math.sin(heading)
        self.car = CarState(x, y, heading, speed, controls.steering)
        return self.car
