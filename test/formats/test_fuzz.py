"""Whatever a file that we parse ourselves holds, it is read or refused with a message.

``FUZZ_CASES=20000 pytest test/formats/test_fuzz.py`` searches for longer.
"""

import itertools
import json
import os
import random
import re

import numpy as np
import pytest

from cobot_test import InputError
from cobot_test.analysis.dataset import Dataset
from cobot_test.campaign.plan import load_plan, make_plan, shipped_campaigns
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.people.bvh import read_bvh
from cobot_test.world.robots.files.load import load_robot
from cobot_test.world.robots.programme.recording_file import read_recording
from cobot_test.world.scene.files.load import load
from cobot_test.world.scene.files.packages import Packages

CASES = int(os.environ.get("FUZZ_CASES", 100))

CAMPAIGN = """\
version: 1
name: fuzz
features:
  light_r: &unit {min: 0, max: 1, nominal: 0.5}
  light_g: {<<: *unit, mean: 0.5, std: 1e-1}
  human_wait:
    choices: [1, 2.5]
    weights: [1, 3]
constraints: ["light_r < light_g + 1"]
subject: {kind: cell, system: {perception: colour}}
search: {strategy: random, budget: 4}
"""
TABLE = """\
id,strategy,run,speed,mass,verdict,margin,mechanism
1,ga,0,0.25,"1,200.5",pass,0.5,
2,ga,0,1.5,980,fail,-1e-1,"late, dark"
3,sa,1,-0.125,15000,,,
"""
OWN_TABLE = """\
id,x,coat,verdict,margin,gap,mechanism,vacuous,wall_clock,duplicate_of,reason
0,0.5,'=bare,fail,-1.0,2,,False,False,,
1,0.5,'=bare,fail,-1.0,2,,False,False,0,
2,0.75,3,error,,,,False,False,,system: broke
"""
BVH = """\
HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 4 Xposition Yposition Zposition Zrotation
  JOINT Head
  {
    OFFSET 0 0.6 0
    CHANNELS 1 Xrotation
    End Site { OFFSET 0 0.1 0 }
  }
}
MOTION
Frames: 2
Frame Time: 0.1
0 0.9 0 0 5
0.1 0.9 0 10 5
"""
CAMERA_INFO = """\
image_width: 64
image_height: 48
camera_matrix: {rows: 3, cols: 3, data: [50, 0, 32, 0, 50, 24, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.1, 0.01, 0, 0, 0]}
roi: {width: 0, height: 0}
binning_x: 1
"""
URDF = """\
<robot name="arm">
<link name="base"><visual><geometry><box size="0.3 0.3 0.1"/></geometry>
<material name="m"><color rgba="1 0 0 1"/></material></visual></link>
<link name="boom"><collision><origin xyz="0.2 0 0" rpy="0 1.57 0"/>
<geometry><cylinder radius="0.05" length="0.4"/></geometry></collision>
<inertial><mass value="2"/></inertial></link>
<joint name="slew" type="revolute"><parent link="base"/><child link="boom"/>
<origin xyz="0 0 0.2"/><axis xyz="0 0 1"/><limit lower="-2" upper="2" velocity="1" effort="50"/>
</joint></robot>
"""
SDF = """\
<sdf version="1.9"><world name="hall"><model name="bench"><static>true</static>
<pose degrees="true">1 0 0.4 0 0 30</pose><frame name="top"><pose>0 0 0.4 0 0 0</pose></frame>
<link name="body"><visual name="a"><geometry><box><size>1 0.5 0.8</size></box></geometry>
<material><diffuse>0.2 0.3 0.4 1</diffuse></material></visual>
<visual name="b"><pose relative_to="top">0 0 0.1 0 0 0</pose>
<geometry><cylinder><radius>0.1</radius><length>0.2</length></cylinder></geometry></visual>
</link></model></world></sdf>
"""
TRAJECTORY = "time (ms),slew [deg]\n0,0\n500,10.5\n1000,-3\n1500,0\n"
PIECES = [
    *"\n\r\t ,;|:.-+#&*!?%@`'\"\\[]{}<>=~_\0\x1a\x85\xa0\u2028\ufeff²٣é",
    *("", "\n  ", "- ", ": ", "? ", "---\n", "...\n", "<<: ", "*unit", "&unit ", "|\n", ">9\n"),
    *("!!int ", "!!float ", "!!bool ", "!!null ", "!!set ", "!!binary ", "! ", "%YAML 1.1\n---\n"),
    *("0x", "0o9", "1e999", "1e-999", ".inf", ".nan", "inf", "nan", "null", "true", "9" * 400),
    *('"\\x00"', '"\\udfff"', "1,5", "1.234", "1 234", "total", "margin", "verdict", "id", "fail"),
]
VALUES = [
    *(None, True, 0, -1, 0.5, 1e-320, 1e308, -1e308, 10**400, float("nan"), float("inf")),
    *("", " ", "x", "1", ".", "/", "~nobody-at-all/a.b", "a:b", "os:", "x" * 5000 + ".a"),
    *([], [[]], [None], [0, 0], [0, 0, 0], ["a"], [{}], {}, {"a": 1}, {"a": {}}, {"kind": []}),
]


def mutated(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        words = re.findall(r"[\w.]+|\W", text)
        at = rng.randrange(len(words))
        words[at : at + rng.choice([0, 1, 1, 3])] = [rng.choice([*PIECES, *words[::4]])]
        text = "".join(words)
    return text


def use(plan):
    json.dumps([plan.resolved(), plan.fingerprint()], allow_nan=False, ensure_ascii=False).encode()
    space = plan.campaign.space
    for scenario in [plan.campaign.nominal, *space.sample(np.random.default_rng(0), 1)]:
        assert all(space[name].holds(value) for name, value in scenario.features.items())


def survive(cases, read):
    """Some of the cases must be read and some refused, or the fuzzing reaches nothing."""
    refused, crashes = [], {}
    for case in cases:
        try:
            read(case)
            refused.append(False)
        except InputError:
            refused.append(True)
        except Exception as error:  # noqa: BLE001 - reported together below
            crashes.setdefault(repr(error)[:60], repr(case)[:600])
    assert not crashes, "\n".join(f"{error}\n    {case}" for error, case in crashes.items())
    assert set(refused) == {True, False}


def test_the_text_of_a_campaign(tmp_path):
    def read(text):
        (tmp_path / "c.yaml").write_bytes(text.encode())
        use(load_plan(tmp_path / "c.yaml"))

    rng = random.Random(0)
    survive((mutated(CAMPAIGN, rng) for _ in range(CASES)), read)


@pytest.mark.parametrize("name", shipped_campaigns())
@pytest.mark.long
def test_every_setting_of_a_shipped_campaign(name):
    def keys(section, above=""):
        for key, value in section.items():
            yield above + key
            if isinstance(value, dict):
                yield from keys(value, f"{above}{key}.")

    plan = load_plan(name, {"search.strategy": "random"})
    campaign = plan.resolved()
    cases = [{key: value} for key in keys(campaign) for value in VALUES]
    chosen = random.Random(0).sample(cases, min(CASES, len(cases)))
    survive(
        [{}, *chosen], lambda case: use(make_plan(campaign, plan.user_files, plan.source, case))
    )


@pytest.mark.parametrize(
    "text", [TABLE, TABLE.replace("1,2", "12").replace(",", ";").replace(".", ","), OWN_TABLE]
)
def test_the_text_of_a_csv(tmp_path, text):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        dataset = Dataset.load(tmp_path / "t.csv")
        assert sum(dataset.counts().values()) == len(dataset.features) >= len(dataset.unique()) > 0
        assert all(np.isfinite(dataset.scaled(name)).all() for name in dataset.space)

    rng = random.Random(0)
    survive((mutated(text, rng) for _ in range(CASES // 2)), read)


def beside(path):
    return UserFiles.beside(path.parent)


def arm(path):
    return load_robot(path.name, Packages(beside(path), {}), None, {})


def numbers_of_motion(path):
    return read_bvh(path).positions


def numbers_of_camera(path):
    subject = {"kind": "cell", "camera": {"camera_info": str(path)}}
    plan = load_plan({"features": {"light_r": {"min": 0, "max": 1}}, "subject": subject})
    return plan.campaign.subject.camera.camera_matrix


def numbers_of_arm(path):
    return [[*joint.position, *joint.axis] for joint in arm(path).joints]


def numbers_of_fixture(path):
    meshes = load(path.name, {}, {}, 1000, beside(path)).meshes
    return np.concatenate([mesh.vertices for mesh in meshes])


def numbers_of_trajectory(path):
    (robot := path.with_name("arm.urdf")).write_text(URDF)
    return read_recording(path.name, None, arm(robot).joints, beside(path)).joints


@pytest.mark.parametrize(
    ("suffix", "text", "numbers"),
    [
        ("bvh", BVH, numbers_of_motion),
        ("yaml", CAMERA_INFO, numbers_of_camera),
        ("urdf", URDF, numbers_of_arm),
        ("urdf", URDF, numbers_of_fixture),
        ("sdf", SDF, numbers_of_fixture),
        ("csv", TRAJECTORY, numbers_of_trajectory),
    ],
    ids=["motion", "camera_info", "robot", "urdf fixture", "sdf fixture", "trajectory"],
)
def test_the_text_of_a_cell_s_file(tmp_path, suffix, text, numbers):
    names = (tmp_path / f"{n}.{suffix}" for n in itertools.count())  # files are cached by name

    def read(text):
        (path := next(names)).write_bytes(text.encode())
        assert np.isfinite(numbers(path)).all()

    rng = random.Random(0)
    survive([text, *(mutated(text, rng) for _ in range(CASES // 2))], read)
