"""What each action makes a person do, seen only through their poses."""

import math

import numpy as np
import pytest
from pydantic import ValidationError

from cobot_test.core.errors import SettingError
from cobot_test.core.settings import first_problem
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.people.script import enact
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.people.skeleton import BONES, Skeleton

FEET = [BONES.index("left_foot"), BONES.index("right_foot")]


def angle(film, first, middle, last):
    """In degrees from straight, at each time."""
    a, b = film.joint(middle) - film.joint(first), film.joint(last) - film.joint(middle)
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))


@pytest.mark.parametrize("seed", range(10))
def test_any_script_is_continuous_and_touches_nothing(film, random_case, seed):
    does, fixtures, start, keys = random_case(seed)
    seen = film(does, fixtures, start, **keys)
    doing = np.array([seen.script.doing(time) for time in seen.times])
    strides = np.isin(doing, ["walking", "carrying"])
    limits = np.where(strides[1:] | strides[:-1], max(2.0, 3.4 * keys["speed"]), 2.0)
    assert (seen.speeds <= limits).all()
    assert seen.collisions() == []
    assert seen.bottoms.min() > -0.005
    assert seen.stretch < 1e-9


def test_the_watch_does_see_a_collision(film, box):
    seen = film([{"walk": [3, 0]}])
    seen.fixtures = (box("rail", (1.5, 0, 1.0), (0.01, 2, 0.01)),)
    assert {"pelvis", "abdomen"} & {part for _, part, _ in seen.collisions()}


@pytest.mark.parametrize("height", [1.2, 1.6, 2.0])
def test_a_skeleton_has_the_proportions_of_its_stature(height):
    capsules = Skeleton.of(height).rest().capsules
    joints = dict(zip(BONES, Skeleton.of(height).joints, strict=True))
    assert (capsules[:, [2, 5]].max(axis=1) + capsules[:, 6]).max() == pytest.approx(height)
    assert (capsules[:, [2, 5]].min(axis=1) - capsules[:, 6]).min() == pytest.approx(0)
    drillis_and_contini = {
        "foot": 0.039,
        "shin": 0.285,
        "thigh": 0.53,
        "forearm": 0.63,
        "hand": 0.485,
    }
    for bone, share in drillis_and_contini.items():
        assert joints[f"left_{bone}"][2] / height == pytest.approx(share, abs=0.01)


def test_capsules_follow_the_bones_as_the_skeleton_says(film):
    for pose in film([{"walk": [1, 1]}, {"kneel": 0}], tick=0.37).poses:
        turns = pose.bones[..., :3]
        assert np.allclose(turns @ turns.swapaxes(1, 2), np.eye(3))
        assert np.allclose(np.linalg.det(turns), 1)
        assert np.allclose(Skeleton.of().posed(pose.bones).capsules, pose.capsules)


@pytest.mark.parametrize("speed", [0.5, 1.0, 1.6])
def test_a_walk_keeps_its_speed_with_planted_feet_and_bending_knees(film, speed):
    seen = film([{"walk": [6, 0]}], speed=speed, tick=0.02)
    hips = seen.joint("pelvis")
    middle = (hips[:, 0] > 1) & (hips[:, 0] < 5)
    assert np.polyfit(seen.times[middle], hips[middle, 0], 1)[0] == pytest.approx(speed, rel=0.01)
    assert hips[-1, :2] == pytest.approx([6, 0], abs=1e-6)
    assert 40 < angle(seen, "left_thigh", "left_shin", "left_foot")[middle].max() < 80
    assert np.ptp(hips[:, 2]) < 0.09
    assert seen.bottoms[:, FEET].min(axis=1).max() < 0.01
    # Of the heels and toes that are on the floor, one always keeps still.
    soles = seen.capsules[:, FEET, :6].reshape(-1, 4, 3)
    down = soles[..., 2] < seen.capsules[0, FEET[0], 6] + 0.01
    slides = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1) / seen.tick
    assert np.where(down[1:] | down[:-1], slides, np.inf).min(axis=1).max() < 0.1 * speed
    leads = [seen.joint(name)[:, 0] - hips[:, 0] for name in ("left_hand", "right_foot")]
    assert np.corrcoef(leads)[0, 1] > 0.8


def test_the_front_of_the_body_advances_little_faster_than_iso_13855_assumes(film):
    seen = film([{"walk": [5, 0]}, {"reach": [6.5, 0, 1]}, {"crawl": [8, 0]}], speed=1.6, tick=0.01)
    front = (seen.capsules[..., [0, 3]].max(axis=-1) + seen.capsules[..., 6]).max(axis=1)
    lead = front - 2.0 * seen.times
    # A swinging foot gets ahead of the hips by less than half of a 0.7 m step.
    assert (lead - np.minimum.accumulate(lead)).max() < 0.35


@pytest.mark.parametrize(
    ("posture", "low", "high"),
    [
        ("stand", 1.73, 1.76),
        ("bend", 1.0, 1.4),
        ("crouch", 0.9, 1.2),
        ("kneel", 1.2, 1.4),
        ("lie", 0.2, 0.35),
    ],
)
def test_a_first_posture_is_there_from_the_start_and_stays(film, posture, low, high):
    seen = film([{posture: 2}, 1], start=(1, 2))
    assert low < seen.tops[0] < high
    assert seen.script.duration == 3
    assert seen.script.pose(0) is seen.script.pose(2.5) is seen.script.pose(1e6)
    assert math.dist(seen.joint("pelvis")[0, :2], (1, 2)) < 0.15
    assert seen.bottoms[0].min() == pytest.approx(0, abs=0.005)
    assert film([{"stand": 0}, {posture: 0}]).tops[-1] == pytest.approx(seen.tops[0], abs=1e-4)


def test_they_are_there_only_between_entering_and_leaving(film):
    seen = film([{"walk": [2, 1]}, {"crouch": 1}, "leave"], enters=3)
    script = seen.script
    assert (script.pose(2.99), script.doing(2.99), script.gone(2.99)) == (None, "", False)
    assert (script.pose(script.duration), script.gone(script.duration)) == (None, True)
    assert list(dict.fromkeys(map(script.doing, seen.times))) == ["walking", "crouching"]
    assert script.route[[0, -1]] == pytest.approx(np.zeros((2, 2)), abs=1e-6)
    assert np.linalg.norm(script.route - (2, 1), axis=1).min() < 0.05


def test_walks_that_follow_each_other_are_made_without_a_stop(film):
    hips = film([{"walk": [2, 0]}, {"walk": [4, 1]}]).joint("pelvis")[:, :2]
    corner = np.linalg.norm(hips - (2, 0), axis=1).argmin()
    assert math.dist(hips[corner], (2, 0)) < 0.05
    assert math.dist(hips[corner], hips[corner + 1]) / 0.03 > 0.6


@pytest.mark.parametrize(("turn", "forward"), [(90, (0, 1)), (-450, (0, -1)), ([-3, 0], (-1, 0))])
def test_a_turn_is_by_an_angle_or_towards_a_place(film, turn, forward):
    last = film([{"turn": turn}], facing=0).poses[-1]
    assert last.bones[0, :2, 0] == pytest.approx(forward, abs=1e-6)


@pytest.mark.parametrize("hand", ["left", "right"])
@pytest.mark.parametrize("point", [(0.6, 0, 1.1), (3, 1, 0.1), (-2, 0, 2.0), (0.05, 0, 0.4)])
def test_a_reach_gets_the_chosen_hand_to_the_point(film, hand, point):
    seen = film([{"reach": point}], hand=hand, facing=0, tick=0.2)
    assert seen.gap(f"{hand}_hand", point)[-1] < 0.03
    assert seen.script.notes == ()


def test_a_reach_goes_over_an_edge_and_through_an_opening(film, box, table):
    sill, lintel = box("sill", (0.4, 0, 0.5), (0.04, 4, 1)), box("top", (0.4, 0, 2), (0.04, 4, 1))
    for fixtures, point in ((table(0.9, 0), (1.0, 0, 0.85)), ((sill, lintel), (0.75, 0, 1.15))):
        seen = film([{"reach": point}, {"stand": 0}], fixtures)
        assert seen.gap("right_hand", point).min() < 0.07
        assert seen.collisions() == []


def test_a_reach_stops_at_a_wall_and_says_so(film, box):
    seen = film([{"reach": (2.0, 0, 1.2)}], [box("window", (1.5, 0, 1.2), (0.01, 6, 2.4))])
    assert 0.5 < seen.gap("right_hand", (2.0, 0, 1.2))[-1] < 0.57
    assert seen.collisions() == []
    assert seen.script.notes[0].startswith("action 1 (reach): the hand stops 0.5")


def test_someone_who_crouches_reaches_without_standing_up(film):
    seen = film([{"crouch": 0}, {"reach": (0.8, 0, 0.5)}])
    assert seen.tops.max() < 1.2
    assert seen.gap("right_hand", (0.8, 0, 0.5))[-1] < 0.03


def test_a_lean_takes_the_head_over_a_table(film, table):
    seen = film([{"lean": (2, 0)}], table(2, 0))
    assert seen.joint("head")[-1, 0] > 1.6
    assert seen.collisions() == []


def test_a_posture_is_taken_a_step_back_from_a_wall(film, box):
    seen = film([{"walk": [2, 0]}, {"bend": 0}], [box("wall", (2, 0, 1), (0.1, 4, 2))])
    assert seen.tops[-1] < 1.4
    assert seen.collisions() == []


def test_someone_under_a_table_backs_out_before_standing(film, table):
    seen = film([{"stand": 0}, {"crawl": [2, 0]}, {"lie": 0}, {"stand": 0}], table(2, 0, 0.75))
    assert seen.joint("pelvis")[:, 0].max() > 1.9
    assert seen.tops[-1] > 1.7
    assert seen.collisions() == []


def test_someone_may_begin_under_a_table_only_on_the_floor(film, table):
    seen = film([{"lie": 1}, {"crawl": [3, 0]}, {"stand": 0}], table(0, 0))
    assert (seen.tops[0] < 0.35, seen.tops[-1] > 1.7, seen.collisions()) == (True, True, [])
    with pytest.raises(SettingError, match=r"start: .* inside or under table"):
        film([{"stand": 1}], table(0, 0))


def test_a_box_is_held_between_the_hands_until_they_are_needed(film):
    seen = film([{"carry": [2, 0]}, {"turn": 90}, {"crouch": 0}], box=(0.3, 0.5, 0.2))
    (prop,) = seen.script.props
    held = np.array([prop.name in pose.props for pose in seen.poses])
    assert (held[0], held[-1], np.diff(held).sum()) == (True, False, 1)
    centres = np.array([pose.props[prop.name][:, 3] for pose in seen.poses[: held.sum()]])
    hands = seen.joint("left_hand")[held], seen.joint("right_hand")[held]
    assert np.linalg.norm(centres - sum(hands) / 2, axis=1).max() < 0.15
    assert np.linalg.norm(hands[0] - hands[1], axis=1) == pytest.approx(0.55, abs=0.03)
    assert centres[-1, :2] == pytest.approx((2, 0.27), abs=0.05)


def test_motion_respects_the_capsules_that_a_body_gives(film, box, monkeypatch):
    build = PersonSettings.build_body

    def padded(settings, user_files):
        body, skeleton = build(settings, user_files)
        return body, skeleton.with_capsules(skeleton.sizes + np.eye(7)[6] * 0.06)

    monkeypatch.setattr(PersonSettings, "build_body", padded)
    does = [{"walk": [3, 0]}, {"reach": [1.5, 0, 0.5]}, {"lie": 0}]
    seen = film(does, [box("crate", (1.5, 0, 0.5), (1, 1, 1))])
    assert seen.capsules[0, :, 6] == pytest.approx(Skeleton.of().sizes[:, 6] + 0.06)
    assert (seen.collisions(), seen.bottoms.min() > -0.005) == ([], True)


def test_a_script_of_hours_is_refused(film):
    with pytest.raises(SettingError, match=r"does.6: .* over 20 minutes"):
        film([{"walk": [99, 99]}, {"walk": [-99, -99]}] * 40)


def test_settings_survive_a_dump_and_give_the_same_behaviour():
    does = [{"Walk": [1, 0]}, 2, {"reach": [1, 1, 1], "hand": "Left"}, {"turn": [0, 0]}, "leave"]
    settings = PersonSettings(start=[4, 0], does=does, body="capsules")
    again = PersonSettings(**settings.model_dump(mode="json"))
    assert again == settings
    assert len({enact("ada", s, (), UserFiles.beside())[1] for s in (settings, again)}) == 1


@pytest.mark.parametrize(
    ("does", "message"),
    [
        ([{"wlak": [1, 0]}], "does.1.wlak: unknown key. Did you mean 'walk'?"),
        ([{"walk": [1, 0], "crouch": 1}], "does.1.crouch: this action is 'walk' already"),
        ([{"crouch": 1, "hand": "left"}], "does.1.hand: 'crouch' has no use for this"),
        ([{"seconds": 1}], "does.1: this says nothing to do"),
        ([{"turn": "left"}], "does.1.turn: this cannot be used. Write degrees"),
        (["leave", 1], "does.2: they have left by then"),
    ],
)
def test_a_wrong_action_is_named(does, message):
    with pytest.raises(ValidationError) as raised:
        PersonSettings(start=[0, 0], does=does)
    assert str(first_problem(raised.value)).startswith(message)
