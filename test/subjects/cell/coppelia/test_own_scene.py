import json
import re
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from ruamel.yaml import YAML
from scipy.spatial.transform import Rotation
from simulator_contract import BOX, HOME, RATES, SCENE, TICK, start_with
from stand_in_scene import CAPSULE, CUBOID, JOINT, LIGHT, SENSOR, SHAPE, pose_of

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.subjects.cell.selfcheck import check_simulator
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.simulators.adapter import SceneAdapter
from cobot_test.world.simulators.coppelia.simulator import CoppeliaSimulator
from cobot_test.world.simulators.scene_simulator import Actuation

CELL = replace(SCENE, camera=Camera(width=64, height=48))
Q = np.pi / 2
TABLE = [
    (0, 0.1625, Q),
    (-0.425, 0, 0),
    (-0.3922, 0, 0),
    (0, 0.1333, Q),
    (0, 0.0997, -Q),
    (0, 0, 0),
]
PATHS = {
    "joints": tuple(f"/arm/j{n}" for n in range(6)),
    "offsets": (0, Q, 0, 0, 0, 0),
    "camera": "eye",
    "box": "/crate",
}


def move(xyz=(0, 0, 0), **turn):
    matrix = np.eye(4)
    matrix[:3, 3] = xyz
    for axis, angle in turn.items():
        matrix[:3, :3] = Rotation.from_euler(axis, angle).as_matrix()
    return matrix


def users_scene():
    """A UR5e from its Denavit-Hartenberg table. At zero it stands up, and its elbow is reversed."""
    content, frame = {}, move((0, 0, 0.8), z=np.pi)
    for n, (a, d, alpha) in enumerate(TABLE):
        pose = pose_of(frame @ move(x=np.pi if n == 2 else 0))
        content[f"j{n}"] = {"type": JOINT, "pose": pose, "parent": f"j{n - 1}" if n else None}
        frame = frame @ move(z=-Q if n == 1 else 0)
        if n == 1:
            tube = {"form": CAPSULE, "sizes": [0.09, 0.09, 0.5], "dynamic": True, "parent": "j1"}
            pose = pose_of(frame @ move((a / 2, 0, 0.135), y=Q))
            content["upper_arm"] = {"type": SHAPE, "pose": pose, **tube}
        frame = frame @ move((a, 0, d), x=alpha)
    lens = {"resolution": [64, 48], "viewAngle": 2 * np.arctan(np.tan(np.radians(32.5)) * 4 / 3)}
    return content | {
        "floor": {"type": SHAPE, "form": CUBOID, "sizes": [9, 9, 0.01], "colour": [0.3, 0.6, 0.4]},
        "crate": {"type": SHAPE, "form": CUBOID, "sizes": [0.1] * 3, "dynamic": True},
        "eye": {"type": SENSOR, "pose": pose_of(move((1.3, 0, 3.4), y=np.pi)), **lens},
        "lamp": {"type": LIGHT, "pose": [1, 0, 4]},
        "window": {"type": LIGHT, "pose": [4, 0, 2]},
    }


@pytest.fixture
def adopt(serve, tmp_path):
    with ExitStack() as stack:

        def build(edits=(), scene=CELL, **settings):
            content = [
                {"alias": k, **v, **dict(edits).get(k, {})} for k, v in users_scene().items()
            ]
            (file := tmp_path / "cell.ttt").write_text(json.dumps(content))
            settings = {"address": (serve().address,), "file": file, **PATHS, **settings}
            return stack.enter_context(
                closing(CoppeliaSimulator(scene, TICK, timeout=60, **settings))
            )

        yield build


@pytest.mark.parametrize("settings", [{}, {"camera": None, "box": None}])
def test_a_scene_with_its_own_conventions_passes_the_selfcheck(adopt, settings):
    checks = check_simulator(
        SceneAdapter(lambda *_: adopt(**settings), CELL, TICK), CELL, TICK
    ).checks
    assert [check for check in checks if not check.passed] == []
    assert len(checks) == 7


def test_the_users_joints_and_box_are_moved_and_read_in_our_terms(adopt):
    simulator = adopt()
    start, _ = simulator.reset(start_with())
    assert start.box == pytest.approx(BOX)
    state, _ = simulator.step(Actuation(RATES, start.person, None), False)
    assert state.joint_positions == pytest.approx(HOME + TICK * RATES)
    assert state.box == pytest.approx(state.arm[-1, :3])


def test_the_scenario_dims_the_named_lights_from_their_own_colour(adopt):
    def floor(light, **settings):
        return adopt(**settings).reset(start_with((light,) * 3))[1].colour[0, -1, 1] / 255 / 0.6

    ambient = 0.2
    assert floor(0) == pytest.approx(ambient, abs=0.01)
    assert floor(0.5) == pytest.approx((ambient + floor(1)) / 2, abs=0.01)
    assert ambient + 0.1 < floor(0, lights=("lamp",)) < floor(1) - 0.1


@pytest.mark.parametrize(
    ("edits", "settings", "words"),
    [
        ({}, {"offsets": ()}, r"axis of '/arm/j2' is 0\.601 m .* number 2 of 'offsets'"),
        ({"j0": {"pose": [0.02, 0, 0.8]}}, {}, "0.020 m .* at the same place"),
        ({}, {"camera": "/lamp"}, "no vision sensor '/lamp'. It has: /eye"),
        ({}, {"lights": ("sun",)}, "no light 'sun'. It has: /lamp, /window"),
        ({"eye": {"parent": "j0"}}, {}, "not the campaign's camera"),
        ({"eye": {"perspective": False}}, {}, "not the campaign's camera"),
    ],
)
def test_a_scene_that_is_not_the_campaigns_cell_is_refused(adopt, edits, settings, words):
    with pytest.raises(InputError, match=words):
        adopt(edits, **settings).reset(start_with())


def test_another_camera_is_refused_with_the_settings_that_fit_it(adopt):
    pose = pose_of(move((2, -2, 2), z=0.3) @ move(x=-2.0) @ move(z=np.pi))
    edits = {"eye": {"pose": pose, "resolution": [30, 40], "viewAngle": 1.0}}
    with pytest.raises(InputError) as refusal:
        adopt(edits).reset(start_with())
    camera = Camera(**YAML(typ="safe").load(re.search("{.*}", str(refusal.value))[0]))
    assert camera.fov == pytest.approx(np.degrees(1.0), abs=0.01)
    assert adopt(edits, replace(CELL, camera=camera)).reset(start_with())[1].depth.shape == (40, 30)


def test_a_script_that_moves_the_arm_is_found_out(adopt):
    with pytest.raises(
        CannotRunError, match=r"'wrist_1_joint' is \+0\.05 rad from where it was put"
    ):
        adopt({"j3": {"scripted": True}}).reset(start_with())


def test_what_coppeliasim_refuses_is_passed_on(adopt, tmp_path):
    simulator = adopt()
    (tmp_path / "cell.ttt").write_text("not a scene")
    with pytest.raises(CannotRunError, match=r"refused sim\.loadScene: .*could not be read"):
        simulator.reset(start_with())


@pytest.mark.parametrize(
    ("settings", "feature", "words"),
    [
        ({"joints": ["a"]}, "light_r", "found 1. Give one for each of: shoulder_pan"),
        ({"file": None}, "light_r", "Name that in 'file'"),
        ({"address": "a:1", "command": "a {port}"}, "light_r", "Keep one"),
        ({}, "fixtures.conveyor.centre.x", "your CoppeliaSim scene decides that"),
        ({}, "camera.position.z", "or the key 'camera'"),
    ],
)
def test_what_cannot_work_is_refused_before_coppeliasim_is_asked(settings, feature, words):
    given = {"coppelia": {"file": __file__, **PATHS, **settings}}
    subject = {"kind": "cell", "simulator": "coppelia", "simulators": given}
    with pytest.raises(InputError, match=words):
        load_plan({"features": {feature: {"min": 0.5, "max": 1}}, "subject": subject})
