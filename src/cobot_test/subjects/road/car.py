"""A single-track model of a front-driven saloon, whose tyres can lose their grip."""

import math

import numpy as np
from numba import njit

from cobot_test.core.arrays import Array
from cobot_test.subjects.road.signals import (
    GRAVITY,
    MAX_ACCELERATION,
    MAX_STEERING,
    WHEELBASE,
    CarState,
    Controls,
    Course,
)

TO_FRONT = 1.25  # from the centre of mass, which is taken as the middle of the footprint
TO_REAR = WHEELBASE - TO_FRONT
GYRATION = 1.3  # radius about the vertical
# An axle's side force per radian of slip, as a multiple of its load. The car understeers a little.
FRONT_STIFFNESS, REAR_STIFFNESS = 10.0, 13.0
FRONT_BRAKING = 0.65
STEERING_RATE, STEERING_LAG = 0.6, 0.1  # rad/s, s
SUBSTEP = 0.005
# Slip angles are not defined at rest. Below this speed a tyre acts as a damper.
CREEP = 2.0
# An axle slides when a tyre without a limit would give this many times the force that is left.
SLIDING = 1.5


class Bicycle:
    """Each axle has one friction circle, so braking leaves less force for turning."""

    def __init__(self) -> None:
        self._state = np.zeros(7)
        self._grip = 1.0

    def reset(self, course: Course) -> None:
        start = course.start
        self._state = np.array([start.x, start.y, start.heading, start.speed, 0.0, 0.0, 0.0])
        self._grip = course.grip

    def step(self, controls: Controls, seconds: float) -> CarState:
        steering, acceleration = float(controls.steering), float(controls.acceleration)
        return CarState(*_advance(self._state, steering, acceleration, self._grip, seconds))


@njit(cache=True)
def _axle(
    along: float, across: float, push: float, load: float, stiffness: float, grip: float
) -> tuple[float, float, bool]:
    """The forces along and across a wheel, per unit of the car's mass, and whether it slides."""
    limit = grip * load
    if push < 0:
        push *= min(max(along / 0.2, -1.0), 1.0)  # a brake stops the car, and never reverses it
    push = min(max(push, -0.98 * limit), 0.98 * limit)  # as anti-lock brakes do
    spare = math.sqrt(limit * limit - push * push)
    demand = stiffness * load * math.atan(across / max(abs(along), CREEP)) / spare
    return push, -spare * math.tanh(demand), abs(demand) > SLIDING


@njit(cache=True)
def _advance(
    state: Array, wanted: float, acceleration: float, grip: float, seconds: float
) -> tuple[float, float, float, float, float, bool]:
    x, y, heading, forward, sideways, yaw, steering = state
    wanted = min(max(wanted, -MAX_STEERING), MAX_STEERING)
    push = min(acceleration, MAX_ACCELERATION)
    front_push = push if push > 0 else FRONT_BRAKING * push
    front_load, rear_load = GRAVITY * TO_REAR / WHEELBASE, GRAVITY * TO_FRONT / WHEELBASE
    steps = math.ceil(seconds / SUBSTEP - 1e-9)
    dt, sliding = seconds / steps, False
    for _ in range(steps):
        rate = (wanted - steering) / STEERING_LAG
        steering += dt * min(max(rate, -STEERING_RATE), STEERING_RATE)
        cos, sin = math.cos(steering), math.sin(steering)
        nose = sideways + TO_FRONT * yaw
        along, across = forward * cos + nose * sin, nose * cos - forward * sin
        fx, fy, front_slides = _axle(along, across, front_push, front_load, FRONT_STIFFNESS, grip)
        rx, ry, rear_slides = _axle(
            forward, sideways - TO_REAR * yaw, push - front_push, rear_load, REAR_STIFFNESS, grip
        )
        sliding = sliding or front_slides or rear_slides
        front_side = fx * sin + fy * cos
        forward, sideways, yaw = (
            forward + dt * (fx * cos - fy * sin + rx + yaw * sideways),
            sideways + dt * (front_side + ry - yaw * forward),
            yaw + dt * (TO_FRONT * front_side - TO_REAR * ry) / GYRATION**2,
        )
        heading += dt * yaw
        x += dt * (forward * math.cos(heading) - sideways * math.sin(heading))
        y += dt * (forward * math.sin(heading) + sideways * math.cos(heading))
    state[:] = x, y, heading, forward, sideways, yaw, steering
    return x, y, heading, math.hypot(forward, sideways), steering, sliding
