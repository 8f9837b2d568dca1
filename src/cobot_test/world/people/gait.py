"""Walking and crawling: from a line on the floor to stances over time.

A course is rows of x, y and heading. The hips follow it steadily. Each foot follows it in steps,
and stays where it is between them.
"""

import math
from typing import NamedTuple

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.people import stance as at
from cobot_test.world.people.postures import SIDES, Figure
from cobot_test.world.people.routes import Mask
from cobot_test.world.people.skeleton import HAND, RIGHT, SHIN, THIGH
from cobot_test.world.people.stance import FEET, HANDS, HIPS

SPACING = 0.03  # m between the rows of a course
ROWS = 16  # for each step
RAMP = 0.6  # s to reach full speed, and to stop
_PIVOT = 0.15  # m of a course that a radian of turning takes up
_BOTH_DOWN = 0.08  # share of a step, at each end, for which both feet are on the floor


class Pace(NamedTuple):
    """Speeds in m/s and rad/s, and steps a second."""

    forward: float
    sideways: float
    turning: float
    cadence: float


def walking(figure: Figure, speed: float) -> Pace:
    """The length of a step grows with the root of the speed, as people's does."""
    step = figure.leg * min(0.76 * math.sqrt(speed / 1.3 / figure.scale), 0.95)
    cadence = max(speed / step, 1.2)
    return Pace(speed, min(speed, 0.2 * cadence * figure.scale), min(1.25 * cadence, 2.6), cadence)


def crawling(figure: Figure, speed: float) -> Pace:
    forward = min(0.35 * speed, 0.6)
    return Pace(forward, 0.3 * forward, 1.5 * forward, max(forward / (0.24 * figure.scale), 1.0))


def smooth(values: Array, reach: int) -> Array:
    """A weighted mean of the rows within `reach`, which leaves the first and last unchanged."""
    reach = min(reach, len(values) - 1)
    before, after = (
        2 * values[0] - values[reach:0:-1],
        2 * values[-1] - values[-2 : -reach - 2 : -1],
    )
    weights = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(np.concatenate([before, values, after]), weights / weights.sum(), "valid")


def course(points: Array, heading: float, final: float | None = None, ease: float = 0.4) -> Array:
    """Along these points exactly. The heading begins to turn `ease` metres before each corner."""
    legs = np.diff(points, axis=0)
    lengths = np.hypot(*legs.T)
    points, legs = points[np.r_[True, lengths > 1e-6]], legs[lengths > 1e-6]
    bearings = np.arctan2(legs[:, 1], legs[:, 0]).repeat(2)
    headings = np.r_[heading, bearings]
    headings = np.unwrap(np.r_[headings, headings[-1] if final is None else final])
    corners = np.r_[0.0, np.cumsum(np.hypot(*legs.T))]
    along = corners.repeat(2)
    effort = along + _PIVOT * np.r_[0.0, np.cumsum(np.abs(np.diff(headings)))]
    rows = np.linspace(0, effort[-1], max(math.ceil(effort[-1] / SPACING), 8))
    reach = round(ease / SPACING)
    gone = smooth(np.interp(rows, effort, along), reach)
    x, y = (np.interp(gone, corners, points[:, k]) for k in (0, 1))
    return np.column_stack([x, y, smooth(np.interp(rows, effort, headings), reach)])


def shuffle(start: Array, end: Array, turn: float | None = None) -> Array:
    """Straight from one x, y and heading to another, backwards or sideways as it may be."""
    if turn is None:
        turn = math.remainder(end[2] - start[2], math.tau)
    return np.linspace(start, (end[0], end[1], start[2] + turn), 16)


def edged(rows: Array, narrow: Mask, angle: float) -> Array:
    """A course on which the shoulders are turned by `angle` at the rows that are `narrow`."""
    reach = round(0.25 / SPACING)
    near = np.convolve(narrow, np.ones(2 * reach + 1))[reach:-reach] > 0
    turned = np.pad(near.astype(float), reach, "edge")
    turned = np.pad(smooth(turned, reach)[reach:-reach], 1)
    rows = np.pad(rows, ((1, 1), (0, 0)), "edge")
    rows[:, 2] += angle * turned
    return rows


class _Steps(NamedTuple):
    """Where the body and its feet are at each time.

    Attributes:
        feet: shape (2, rows, 4). Each foot is where it would stand if the body had this x, y, z
            and heading, which are given in the body's present frame.
        swings: shape (2, rows). The share of its step that each foot has made; 0 or 1 at rest.
        effort: how near to full speed the body is, from 0 to 1.
    """

    times: Array
    places: Array
    feet: Array
    swings: Array
    effort: Array


def _eased(shares: Array, ramp: float) -> Array:
    """The share of a way that is gone, when `ramp` of the time goes on each change of speed."""
    early, late = np.minimum(shares, ramp), np.maximum(shares - 1 + ramp, 0.0)
    return (shares - early + (early**2 - late**2) / (2 * ramp)) / (1 - ramp)


def _steps(rows: Array, levels: Array, pace: Pace) -> _Steps:
    dx, dy, turn = np.diff(rows, axis=0).T
    cos, sin = np.cos(rows[1:, 2] - turn / 2), np.sin(rows[1:, 2] - turn / 2)
    ahead, aside = cos * dx + sin * dy, cos * dy - sin * dx
    # A little sideways drift is part of every curve, and slows nobody.
    aside = np.maximum(np.abs(aside) - 0.3 * np.abs(ahead), 0.0)
    ahead /= np.where(ahead < 0, min(pace.forward, 2 * pace.sideways), pace.forward)
    climb = np.diff(levels) / pace.sideways
    costs = np.sqrt(ahead**2 + (aside / pace.sideways) ** 2 + (turn / pace.turning) ** 2 + climb**2)
    clock = np.r_[0.0, np.cumsum(costs + 1e-9)]
    seconds = clock[-1] + RAMP
    count = max(2, round(seconds * pace.cadence))
    phase = np.arange(count * ROWS + 1) / ROWS
    times = phase * seconds / count
    effort = np.minimum(np.minimum(times, seconds - times) / RAMP, 1.0)
    progress = clock[-1] * _eased(times / seconds, min(RAMP / seconds, 0.5))

    def places(when: Array) -> Array:
        columns = (rows[:, 0], rows[:, 1], levels, rows[:, 2])
        return np.stack([np.interp(when, clock, column) for column in columns], axis=-1)

    # A foot lands where the hips will be a little before the middle of its stay.
    prints = np.interp(np.arange(-2, count + 1) + 1.35, phase, progress)
    prints[:2], prints[-3:] = 0.0, clock[-1]
    first = int(rows[min(12, len(rows) - 1), 2] < rows[0, 2])  # the foot on the inside of a turn
    since = phase - np.array([[first], [1 - first]])
    step = (2 * (since // 2) + np.array([[first], [1 - first]])).astype(int)
    swings = np.clip((since % 2 - _BOTH_DOWN) / (1 - 2 * _BOTH_DOWN), 0, 1)
    eased = _eased(swings, 0.22)
    lands = prints[step + 2]
    leaves = prints[np.maximum(step, 0)]
    body, feet = places(progress), places(leaves + eased * (lands - leaves))
    body[:, 2] = smooth(feet[..., 2].mean(axis=0), ROWS // 2)
    feet -= body
    cos, sin = np.cos(body[:, 3]), np.sin(body[:, 3])
    feet[..., 0], feet[..., 1] = (
        cos * feet[..., 0] + sin * feet[..., 1],
        cos * feet[..., 1] - sin * feet[..., 0],
    )
    return _Steps(times, body, feet, swings, effort)


def _shift(point: Array, feet: Array) -> Array:
    """How far a point of the resting stance is displaced, when it goes with a foot."""
    cos, sin = np.cos(feet[:, 3]) - 1, np.sin(feet[:, 3])
    turned = (cos * point[0] - sin * point[1], sin * point[0] + cos * point[1], 0 * cos)
    return feet[:, :3] + np.column_stack(turned)


def walk(
    figure: Figure, rest: Array, rows: Array, levels: Array, pace: Pace, swing: float
) -> tuple[Array, Array]:
    """Times and stances, from `rest` to `rest`. `swing` is the share of the arms' usual swing."""
    times, places, feet, swings, effort = _steps(rows, levels, pace)
    stances = np.tile(rest, (len(times), 1))
    stances[:, :4] = places
    leads = feet[..., 0] / figure.leg
    stride = smooth((leads[0] - leads[1]) / 2, ROWS // 3)
    briskness = np.minimum(smooth(np.abs(leads).sum(axis=0), ROWS) / 0.4, 1.0)
    lifts = np.sin(np.pi * swings)
    stances[:, HIPS + 1] += 0.018 * effort * smooth(lifts[1] - lifts[0], ROWS // 3)
    stances[:, at.HIP_TURN] -= 0.22 * stride
    stances[:, at.TWIST] += (0.22 + 0.18 * swing) * stride
    stances[:, at.LOOK] -= 0.18 * swing * stride
    stances[:, at.HIP_PITCH] += 0.05 * swing * briskness
    sink = np.zeros(len(times))
    for side, (foot, hand) in enumerate(zip(FEET, HANDS, strict=True)):
        lead, share = leads[side], swings[side]
        pitch = 5.0 * np.clip(-lead - 0.08, 0, 0.42) ** 2 - 0.9 * np.clip(lead - 0.08, 0, 0.3)
        pitch += 0.9 * briskness * lifts[side] * (1 - share) ** 1.5
        forward, up = figure.rolled(pitch)
        yaw = rest[foot + at.TOE_OUT] + feet[side, :, 3]
        up += (0.03 + 0.3 * np.abs(feet[side, :, 2])) * figure.scale * lifts[side] ** 2
        roll = np.column_stack([forward * np.cos(yaw), forward * np.sin(yaw), up])
        ankle = rest[foot : foot + 3] + _shift(rest[foot:], feet[side]) + roll
        stances[:, foot : foot + 5] = np.column_stack([ankle, yaw, pitch])
        # The hips sink as far as they must for the leg to get there.
        hip = SIDES[side] * figure.skeleton.offsets[THIGH, 1]
        x, y = ankle[:, 0] + hip * stances[:, at.HIP_TURN], ankle[:, 1] - hip - stances[:, HIPS + 1]
        upright = np.sqrt(np.maximum((0.998 * figure.leg) ** 2 - x**2 - y**2, 0.1))
        sink = np.maximum(sink, rest[HIPS + 2] - ankle[:, 2] - upright)

        angle = -swing * (0.06 * briskness + 0.85 * SIDES[side] * stride)
        bent = 1 - 0.25 * np.maximum(angle, 0.0) ** 1.5
        x, z, cos, sin = rest[hand], rest[hand + 2], np.cos(angle), np.sin(angle)
        stances[:, hand], stances[:, hand + 2] = (
            bent * (cos * x - sin * z),
            bent * (sin * x + cos * z),
        )
    widest = np.max([np.roll(np.pad(sink, 2), k)[2:-2] for k in range(-2, 3)], axis=0)
    widest[[0, -1]] = 0.0
    stances[:, HIPS + 2] -= np.maximum(smooth(widest, 3), sink)
    return times, stances


def crawl(
    figure: Figure, rest: Array, rows: Array, levels: Array, pace: Pace
) -> tuple[Array, Array]:
    """Times and stances on all fours. Each hand moves with the opposite knee."""
    times, places, feet, swings, _ = _steps(rows, levels, pace)
    stances = np.tile(rest, (len(times), 1))
    stances[:, :4] = places
    bones = at.bones_of(rest[None], figure.skeleton.offsets)[0]
    lifts = 0.03 * figure.scale * np.sin(np.pi * swings) ** 2
    # The hips keep a thigh's length from the knee that bears them.
    behind = bones[SHIN, 0, 3] + feet[..., 0] - rest[HIPS]
    rise = np.sqrt(np.maximum(figure.thigh**2 - behind**2, 0.01))
    rise = (rise - rise[:, :1] + lifts).max(axis=0)
    rise = smooth(np.minimum(rise, 0.0), ROWS // 4)
    stances[:, HIPS + 2] += rise
    for side, (foot, hand) in enumerate(zip(FEET, HANDS[::-1], strict=True)):
        stances[:, foot : foot + 3] += _shift(rest[foot:], feet[side])
        stances[:, foot + at.TOE_OUT] += feet[side, :, 3]
        wrist = bones[HAND + RIGHT * (1 - side), :, 3]
        stances[:, hand : hand + 3] += _shift(wrist, feet[side])
        stances[:, foot + 2] += lifts[side]
        stances[:, hand + 2] += 1.5 * lifts[side] - rise
    return times, stances
