import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

from cobot_test.road import CarState, Controls, Course
from cobot_test.subjects.road import camera, car
from cobot_test.subjects.road.footprint import locate, share_outside
from cobot_test.subjects.road.geometry import Road
from cobot_test.subjects.road.shape import lay_out

BENDS = Road.through(lay_out([(0.065, 30), (-0.065, 30)], 200))


def drive(speed, controls, seconds, grip=0.8):
    bicycle = car.Bicycle()
    bicycle.reset(Course(BENDS.nodes, CarState(0, 0, 0, speed), grip, 1, 0))
    states = [CarState(0, 0, 0, speed)]
    for _ in range(round(seconds / 0.1)):
        states.append(bicycle.step(controls(states[-1]), 0.1))
    return states


def test_a_mild_turn_has_the_radius_of_the_linear_single_track_model():
    *_, before, last = drive(15, lambda now: Controls(0.02, 5 * (15 - now.speed)), 5)
    understeer = (1 / car.FRONT_STIFFNESS - 1 / car.REAR_STIFFNESS) / 9.81
    radius = last.speed * 0.1 / (last.heading - before.heading)
    assert radius == pytest.approx((2.7 + understeer * 15**2) / 0.02, rel=0.01)
    assert not last.sliding


@pytest.mark.parametrize("grip", [0.3, 0.8])
def test_no_steering_or_braking_gets_more_out_of_the_tyres_than_their_grip(grip):
    states = drive(25, lambda now: Controls(0.3, -3), 2, grip)
    path = np.array([state[:2] for state in states])
    hardest = np.hypot(*np.diff(path, 2, axis=0).T).max() / 0.1**2
    assert 0.7 * grip * 9.81 < hardest <= 1.01 * grip * 9.81
    assert states[-1].sliding


def test_full_braking_stops_the_car_in_the_textbook_distance_and_holds_it():
    last = drive(20, lambda now: Controls(0, -50), 6)[-1]
    assert last.x == pytest.approx(20**2 / (2 * 0.8 * 9.81), rel=0.03)
    assert last.speed < 1e-3


@given(st.floats(0, 75), st.floats(-5, 5), st.floats(-math.pi, math.pi))
def test_the_share_outside_the_lane_agrees_with_shapely(station, offset, askew):
    x, y, heading = BENDS.pose_at(station)
    pose = x - offset * math.sin(heading), y + offset * math.cos(heading), heading + askew
    body = affinity.rotate(shapely.box(-2.3, -0.925, 2.3, 0.925), pose[2], use_radians=True)
    body = affinity.translate(body, *pose[:2])
    lane = shapely.Polygon(np.vstack([BENDS.nodes, BENDS.right[::-1]]))
    found, beside, _ = locate(BENDS.lane, BENDS.stations, *pose[:2], station, 8.0)
    share = share_outside(BENDS.nodes, BENDS.right, BENDS.stations, found, pose, (4.6, 1.85))
    assert share == pytest.approx(body.difference(lane).area / body.area, abs=1e-6)
    assert beside == pytest.approx(offset, abs=0.03)


def test_the_camera_shows_each_line_where_a_pinhole_would():
    frame = camera.RoadCamera(np.array([[0.0, y] for y in range(100)]), 320, 120).frame(
        2, 9, math.pi / 2
    )
    row = 70
    per_metre = (row + 0.5 - camera.HORIZON * 120) / camera.HEIGHT
    assert (frame[row, round(160 - 2 * per_metre)].tolist()) == pytest.approx(camera.YELLOW, abs=1)
    assert (frame[row, int(160 + 1.9 * per_metre)].tolist()) == pytest.approx(camera.WHITE, abs=1)
    assert (frame[row, 160].tolist()) == pytest.approx(camera.ASPHALT, abs=1)
    assert (frame[row, round(160 + 3 * per_metre)].tolist()) == pytest.approx(camera.GRASS, abs=1)
    assert (frame[0, 0].tolist()) == pytest.approx(camera.SKY, abs=1)
