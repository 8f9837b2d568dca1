import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import zone_size

from cobot_test.world.people.plain_figure import BODY
from cobot_test.world.safety.contact import Contact, region_of
from cobot_test.world.safety.modes import ContactOracle, SeparationOracle
from cobot_test.world.safety.oracle import Oracle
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
        assert Contact().limits(9.85)[region] == pytest.approx(limits, abs=5e-5)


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


def test_a_stated_mass_replaces_that_of_the_robot_s_file():
    assert Contact(robot_mass=9.85).limits(1.0) == LIMITS


def test_a_kind_of_sensor_stands_for_its_intrusion():
    names = ("light_curtain_30mm", "Camera hands", "camera_arms", "coarse_beams", "0.2", 0.1)
    given = [Zone(intrusion=name).intrusion for name in names]
    assert given == [8 * (30 - 14) / 1000, 0.16, 0.3, 0.85, 0.2, 0.1]
    with pytest.raises(ValueError, match="no kind of sensor"):
        Zone(intrusion="radar")


def test_no_moving_link_may_touch_a_head():
    assert touch(0.1, "head") == "fail"
    assert touch(0.0, "head", walking=0.2) == "false_fail"


def test_the_person_s_own_speed_adds_to_a_contact():
    assert (touch(0.2, "torso", 0.4), touch(0.2, "torso", 0.45)) == ("pass", "fail")


def test_without_clamping_only_the_transient_limit_holds():
    free = Contact(clamping=False).limits(9.85)
    assert [touch(v, "torso", limits=free) for v in (0.62, 0.64)] == ["pass", "fail"]


@settings(max_examples=30)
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


@pytest.mark.parametrize("speed", [0, 0.01, 0.7, 3])
def test_the_speed_within_a_room_is_the_inverse_of_the_zone_s_size(speed):
    assert Zone().speed_within(0.3) == 0
    assert Zone().speed_within(Zone().size(speed)) == pytest.approx(speed, abs=1e-9)


@pytest.mark.parametrize("kind", [Oracle, SeparationOracle, ContactOracle])
@pytest.mark.parametrize(("link", "part"), [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize("reported", [True, False])
def test_any_link_may_endanger_any_part_whether_its_speed_or_its_poses_show_it(
    kind, link, part, reported
):
    limits = [[LIMITS["chest"]] * 2] if kind is ContactOracle else []
    oracle = kind(Zone(), OracleSettings(), TICK, *limits)
    person = np.vstack([ball(0.9), ball(0.9)])
    person[part] = ball(0.12)
    for x in (0.025 * reported, 0.025):
        arm, speeds = np.vstack([ball(-9), ball(-9)]), np.zeros(2)
        arm[link], speeds[link] = ball(x), 0.5 * reported
        oracle.judge(0.0, reading := oracle.measure(arm, speeds, person), speeds)
    assert (reading.separation, reading.speed) == pytest.approx((-0.005, 0.5))
    assert oracle.verdict == "fail"
    assert limits or oracle.margin == pytest.approx(-0.005 - zone_size(0.5))


@pytest.mark.parametrize(("dx", "dy", "share"), [(1, 0, 1), (0.6, 0.8, 0.6), (0, 1, 0), (-1, 0, 0)])
def test_in_ssm_the_travel_that_counts_is_that_towards_the_person(dx, dy, share):
    oracle, speeds = SeparationOracle(Zone(), OracleSettings(), TICK), np.array([0.0])
    oracle.measure(ball(0), speeds, ball(1e4))
    step = 2 * TICK * np.array([dx, dy, 0, dx, dy, 0, 0])
    own_travel = 2 * 0.1 + 2**2 / (2 * 10 / 3)
    expected = zone_size(2) - (1 - share) * own_travel
    assert oracle.measure(ball(0) + step, speeds, ball(1e4)).sizes == pytest.approx(
        [expected], 1e-4
    )


def test_in_ssm_a_link_that_has_just_let_go_of_a_part_gets_no_credit():
    oracle, speeds = SeparationOracle(Zone(), OracleSettings(), TICK), np.array([1.0])
    oracle.measure(ball(0, radius=0.2), speeds, ball(2))
    assert oracle.measure(ball(TICK), speeds, ball(2)).sizes == pytest.approx([zone_size(1)])


@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        (0.11, -0.11, "fail"),  # right through the link between two ticks
        (0.11, 0.085, "fail"),  # a first touch, at 0.5 m/s
        (0.105, 0.09, "pass"),  # the same at 0.3 m/s
        (0.09, 0.065, "fail"),  # pressing on at 0.5 m/s
        (0.065, 0.09, "pass"),  # drawing back as fast
        (0.12, -0.2, "fail"),
        (0.2, 0.12, "pass"),  # fast, but short of the link
    ],
)
def test_a_body_s_own_motion_counts_towards_the_link(before, now, verdict):
    oracle = ContactOracle(Zone(), OracleSettings(), TICK, [LIMITS["chest"]])
    for x in (before, now):
        speeds = np.array([0.2])
        oracle.judge(0.0, oracle.measure(ball(0), speeds, ball(x)), speeds)
    assert oracle.verdict == verdict


@pytest.mark.parametrize(("aside", "verdict"), [(0.099, "fail"), (0.128, "pass")])
def test_a_hand_that_brushes_past_between_two_ticks_has_touched(aside, verdict):
    oracle = ContactOracle(Zone(), OracleSettings(), TICK, [LIMITS["chest"]])
    speeds = np.array([0.2])
    for y in (-0.025, 0.025):
        hand = ball(aside) + np.array([0, y, 0, 0, y, 0, 0])
        oracle.judge(0.0, oracle.measure(ball(0), speeds, hand), speeds)
    assert oracle.verdict == verdict


def test_a_head_that_draws_back_must_not_be_touched_either():
    oracle = ContactOracle(Zone(), OracleSettings(), TICK, [LIMITS["skull"]])
    oracle.measure(ball(0), np.zeros(1), ball(0.06))
    assert oracle.measure(ball(0), np.array([0.1]), ball(0.09)).distance < 0
