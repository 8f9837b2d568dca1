"""Motion that is played from BVH files."""

from pathlib import Path

import numpy as np
import pytest

from cobot_test.core.errors import SettingError
from cobot_test.world.people.bvh import read_bvh

MOTION = Path(__file__).parents[4] / "shared/data/motion"


def take(names=("{side}Hand", "{side}Foot"), up="y", unit=1.0, frames=31):
    """From a T pose, someone glides a leg's length forward and raises the left arm, in a second."""

    def vector(forward, left, height):
        x, y, z = (left, height, forward) if up == "y" else (forward, left, height)
        return f"{x * unit} {y * unit} {z * unit}"

    def chain(*joints):
        (name, *offset), rest = joints[0], joints[1:]
        inner = chain(*rest) if rest else "End Site\n{\nOFFSET 0 0 0\n}"
        return f"JOINT {name}\n{{\nOFFSET {vector(*offset)}\nCHANNELS 1 {axis}rotation\n{inner}\n}}"

    axis = "Z" if up == "y" else "X"
    limbs = [chain(("j1", 0, 0, 0.25), ("j2", 0, 0, 0.3), ("Head", 0, 0, 0.1))]
    for side, y in (("Left", 1), ("Right", -1)):
        hand, foot = (name.format(side=side, s=side[0]) for name in names)
        limbs.append(chain(("a", 0, 0.2 * y, 0.5), ("b", 0, 0.3 * y, 0), (hand, 0, 0.25 * y, 0)))
        limbs.append(chain(("c", 0, 0.1 * y, 0), ("d", 0, 0, -0.45), (foot, 0, 0, -0.45)))
    shares = np.linspace(0, 1, frames)
    rows = [f"{vector(0.9 * t, 0, 0.95)} 0 0 0 {90 * t}" + " 0" * 11 for t in shares]
    root = "ROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition"
    motion = f"MOTION\nFrames: {frames}\nFrame Time: {1 / (frames - 1)}"
    return "\n".join(["HIERARCHY", root, *limbs, "}", motion, *rows])


@pytest.mark.parametrize(
    "text",
    [
        take(),
        take(("{s}_Wrist", "{s}Ankle"), up="z", unit=100),
        "\ufeff" + take(("rig:hand.{s}", "Bip01 {s} Foot"), frames=241).replace("\n", "\r\n"),
        take()
        .replace("ROOT Hips", "ROOT World\n{\nOFFSET 0 0 -90\nCHANNELS 0\nJOINT Hips")
        .replace("MOTION", "}\nMOTION"),
    ],
    ids=["plain", "z up in cm", "other names", "a root that stays behind"],
)
def test_names_units_and_axes_make_no_difference(film, tmp_path, text):
    (tmp_path / "take.bvh").write_bytes(text.encode())
    seen = film([{"play": "take.bvh"}], start=(1, 1), facing=90, folder=tmp_path)
    assert seen.script.duration == pytest.approx(1)
    leg = np.linalg.norm(seen.joint("left_thigh") - seen.joint("left_foot"), axis=1)[0]
    assert seen.joint("pelvis")[-1, :2] == pytest.approx((1, 1 + leg), abs=0.005)
    left, right = (
        seen.joint(f"{s}_hand") - seen.joint(f"{s}_upper_arm") for s in ("left", "right")
    )
    turned = np.pi / 2 * seen.times
    expected = np.column_stack([-np.cos(turned), 0 * turned, np.sin(turned)])
    assert left / np.linalg.norm(left[0]) == pytest.approx(expected, abs=0.01)
    assert right[-1] / np.linalg.norm(right[0]) == pytest.approx((1, 0, 0), abs=0.01)
    assert np.abs(seen.bottoms.min(axis=1)).max() < 0.005


def test_a_fixture_ends_a_recording_and_the_script_goes_on(film, box, tmp_path):
    (tmp_path / "take.bvh").write_text(take())
    does = [1, {"play": "take.bvh"}, {"walk": [-1, 0]}]
    seen = film(does, [box("wall", (0.7, 0, 1), (0.1, 4, 2))], facing=0, folder=tmp_path)
    assert seen.script.notes[0].startswith(
        "action 2 (play): a fixture ends the recording after 0.5"
    )
    assert (seen.collisions(), seen.speeds.max() < 6) == ([], True)
    assert seen.joint("pelvis")[-1, :2] == pytest.approx((-1, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (take()[:-40], "its 31 frames need 558 numbers"),
        (take()[:300], "it has no MOTION section"),
        (take().replace("0.95", "nan"), "not finite"),
        (take().replace("Xposition", "Xscale"), "the channel 'xscale' is not known"),
        (take(("{side}Paw", "{side}Foot")), "no joint is named as the left hand. Call it LeftHand"),
        (take(unit=0), "is not at the end of a limb"),
    ],
    ids=["cut short", "no motion", "nan", "channel", "names", "no size"],
)
def test_a_broken_file_is_refused(film, tmp_path, text, message):
    (tmp_path / "take.bvh").write_text(text)
    with pytest.raises(SettingError, match=rf"does.1.play: .*take.bvh.*{message}"):
        film([{"play": "take.bvh"}], folder=tmp_path)


@pytest.mark.skipif(not MOTION.is_dir(), reason="the recordings in ../shared/data are absent")
@pytest.mark.parametrize(
    ("name", "prefix"), [("cmu-01_01.bvh", ""), ("mixamo-names.bvh", "mixamorig:")]
)
def test_real_recordings_keep_their_knee_angles(film, name, prefix):
    def bend(hip, knee, ankle):
        a, b = knee - hip, ankle - knee
        return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))

    seen, motion = film([{"play": name}], folder=MOTION), read_bvh(MOTION / name)
    theirs = dict(zip((joint.name for joint in motion.joints), motion.positions, strict=True))
    recorded = bend(*(theirs[f"{prefix}Left{joint}"] for joint in ("UpLeg", "Leg", "Foot")))
    played = bend(*(seen.joint(f"left_{bone}") for bone in ("thigh", "shin", "foot")))
    # Counted from the end, since a T pose at the start is left out.
    times = seen.script.duration - motion.period * np.arange(len(recorded))[::-1]
    assert played == pytest.approx(np.interp(seen.times, times, recorded), abs=2)
    assert seen.tops.min() > 1.2
    assert (seen.speeds.max() <= 6, seen.stretch < 1e-9) == (True, True)
    assert -0.005 < np.median(seen.bottoms.min(axis=1)) < 0.02
