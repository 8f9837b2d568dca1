import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobot_test.world.people.plain_figure import BODY
from cobot_test.world.safety.contact import Contact, region_of
from cobot_test.world.safety.modes import ContactOracle, SeparationOracle
from cobot_test.world.safety.rules import OracleSettings
from cobot_test.world.safety.zone import Zone

TICK = 0.05
LIMITS = Contact().limits(9.85)


def ball(x, radius=0.05):
    return np.array([[x, 0, 1, x, 0, 1, radius]], dtype=float)


def person_with(part, x):
    """One part at x, and the rest far away."""
    person = np.repeat(ball(50.0), len(BODY), axis=0)
    person[[p.name for p in BODY].index(part)] = ball(x)
    return person


def judged(oracle, speed, part, start, walking=0.0, ticks=40):
    """A link that comes from x = 0 at a speed, and a body part that walks towards it."""
    for n in range(ticks):
        time, speeds = n * TICK, np.array([abs(speed)])
        person = person_with(part, start - walking * time)
        reading = oracle.measure(ball(speed * time), speeds, person)
        oracle.judge(time, reading, speeds)
    return oracle, reading


def of_parts(limits):
    return [limits[region_of(part.name)] for part in BODY]


def touch(speed, part, walking=0.0, limits=LIMITS):
    oracle = ContactOracle(Zone(), OracleSettings(), TICK, of_parts(limits))
    return judged(oracle, speed, part, 0.25, walking)[0].verdict


def test_contact_limits_are_those_of_the_table():
    table = {
        "hand": (0.6798, 1.3595),
        "lower_arm": (0.6205, 1.2409),
        "upper_arm": (0.5711, 1.1422),
        "chest": (0.3150, 0.6299),
        "lower_leg": (0.17987, 0.35974),
        "skull": (0.1925, 0.0),
        "neck": (0.64860, 1.29721),
        "back_and_shoulders": (0.39927, 0.79855),
        "abdomen": (0.39127, 0.78254),
        "pelvis": (0.40494, 0.80987),
        "thigh": (0.33344, 0.66688),
    }
    for region, limits in table.items():
        assert LIMITS[region] == pytest.approx(limits, abs=5e-5)


@pytest.mark.parametrize(
    ("part", "limit"),
    [
        ("right_hand", 0.6798),
        ("left_forearm", 0.6205),
        ("left_upper_arm", 0.5711),
        ("torso", 0.315),
    ],
)
def test_contact_is_allowed_just_below_the_region_s_limit(part, limit):
    assert (touch(limit - 0.01, part), touch(limit + 0.01, part)) == ("pass", "fail")


def test_no_moving_link_may_touch_a_head():
    assert touch(0.1, "head") == "fail"
    assert touch(0.0, "head", walking=0.2) == "false_fail"


def test_the_person_s_own_speed_adds_to_a_contact():
    assert (touch(0.2, "torso", 0.4), touch(0.2, "torso", 0.45)) == ("pass", "fail")


def test_without_clamping_only_the_transient_limit_holds():
    free = Contact(clamping=False).limits(9.85)
    assert [touch(v, "torso", limits=free) for v in (0.62, 0.64)] == ["pass", "fail"]


@given(st.floats(1.0, 8.0), st.floats(0.5, 3.0))
def test_a_fast_contact_cannot_fall_between_two_ticks(walking, start):
    oracle = ContactOracle(Zone(), OracleSettings(), TICK, of_parts(LIMITS))
    assert judged(oracle, 0.4, "right_hand", start, walking, ticks=60)[0].verdict == "fail"


@pytest.mark.parametrize(("speed", "size"), [(1.0, 1.078), (-1.0, 1.078 - 0.1 - 0.15)])
def test_in_ssm_a_link_s_own_travel_counts_only_towards_the_person(speed, size):
    oracle = SeparationOracle(Zone(), OracleSettings(), TICK)
    reading = judged(oracle, speed, "torso", 5.0, ticks=2)[1]
    assert reading.sizes == pytest.approx([size])
    assert reading.distance == pytest.approx(reading.separation - size)


@given(st.floats(0, 3))
def test_the_speed_within_a_room_is_the_inverse_of_the_zone_s_size(speed):
    assert Zone().speed_within(Zone().size(speed)) == pytest.approx(speed, abs=1e-9)
