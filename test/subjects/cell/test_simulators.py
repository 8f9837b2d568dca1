"""The contract that every simulator keeps, and what is particular to the ray caster."""

from contextlib import closing

import mujoco
import numpy as np
import pytest

from cobot_test.subjects.cell.camera import Camera
from cobot_test.subjects.cell.geometry import separation
from cobot_test.subjects.cell.kinematics import Kinematics
from cobot_test.subjects.cell.path import plan_legs
from cobot_test.subjects.cell.person import Stance, body, grip_point
from cobot_test.subjects.cell.scene import CLOTHING, Scene
from cobot_test.subjects.cell.simulators.mujoco import MujocoSimulator
from cobot_test.subjects.cell.simulators.simulator import SIMULATORS, Actuation, Setup

SCENE = Scene()
HOME = plan_legs(SCENE)[0].joints[0]
BOX = np.array(SCENE.box.centre)


def person_at(x, y=0.0, reach=0.0):
    return body(Stance(x, y, np.pi, reach), grip_point(SCENE))


def setup(light=(0.8, 0.8, 0.8), x=1.3):
    return Setup(light, CLOTHING["light"], HOME, person_at(x))


@pytest.fixture(params=SIMULATORS.built_in)
def simulator(request):
    with closing(SIMULATORS.load(request.param)(SCENE, 0.05, True)) as built:
        yield built


def test_the_arm_follows_its_actuators_and_is_read_back(simulator):
    start, _ = simulator.reset(setup())
    rates = np.array([-0.3, 0.1, -0.1, 0.2, 0.1, 0.3])
    for _ in range(20):
        state, frame = simulator.step(Actuation(rates, start.person, BOX), False)
    assert frame is None
    assert state.joint_positions == pytest.approx(HOME + rates, abs=0.01)
    assert state.joint_velocities == pytest.approx(rates, abs=0.01)
    links, speeds = Kinematics(SCENE.robot).motion(state.joint_positions, state.joint_velocities)
    assert state.arm[:, :3] + state.arm[:, 3:6] == pytest.approx(links[:, :3] + links[:, 3:6])
    assert state.speeds == pytest.approx(speeds)


def test_the_person_is_where_they_were_put(simulator):
    simulator.reset(setup())
    person = person_at(1.2, 0.3, reach=0.7)
    state, _ = simulator.step(Actuation(None, person, BOX), False)
    for read, put in zip(state.person, person, strict=True):
        assert read == pytest.approx(put) or read[[3, 4, 5, 0, 1, 2, 6]] == pytest.approx(put)


def test_a_carried_box_joins_the_arm(simulator):
    start, _ = simulator.reset(setup())
    state, _ = simulator.step(Actuation(None, start.person, None), False)
    assert state.box == pytest.approx(SCENE.waypoints[0], abs=1e-6)
    assert (start.arm[-1, 6], state.arm[-1, 6]) == pytest.approx((0, np.sqrt(3) * 0.05))


def test_pixels_follow_the_light_and_depth_does_not(simulator):
    _, red = simulator.reset(setup((1, 0, 0)))
    _, blue = simulator.reset(setup((0, 0, 1)))
    assert red.colour.shape == (96, 128, 3)
    assert red.colour[..., 0].mean() > 10 * blue.colour[..., 0].mean()
    assert blue.colour[..., 2].mean() > 10 * red.colour[..., 2].mean()
    assert np.array_equal(red.depth, blue.depth)


def test_depth_is_along_the_axis_and_registered_and_the_person_hides_the_floor(simulator):
    _, empty = simulator.reset(setup(x=20.0))
    state, frame = simulator.reset(setup())
    assert frame.depth[0, -1] == pytest.approx(3.4)
    assert frame.depth[48, 64] == pytest.approx(3.4 - 1.75, abs=0.01)  # the top of the head
    hidden = frame.depth < empty.depth
    assert not (frame.colour != empty.colour)[~hidden].any()
    for point in SCENE.camera.position + frame.depth[hidden, None] * SCENE.camera.rays[hidden]:
        assert abs(separation(state.person, np.array([[*point, *point, 0]]))) < 1e-3


@pytest.mark.parametrize(
    "camera",
    [Camera(), Camera(position=(2.0, -0.4, 1.3), look_at=(0.3, 0, 0.9), fov=110, width=64)],
    ids=["overhead", "among the shapes"],
)
def test_the_patched_image_equals_one_cast_ray_by_ray(camera):
    simulator, rng = MujocoSimulator(Scene(camera=camera), 0.05), np.random.default_rng(0)
    simulator.reset(setup())
    geom = np.zeros(1, np.int32)
    for _ in range(6):
        person = person_at(rng.uniform(1, 2.5), rng.uniform(-1, 1), rng.random())
        _, frame = simulator.step(Actuation(rng.normal(0, 1, 6), person, None), True)
        scene, eye = (simulator.model, simulator.data), np.array(camera.position)
        rays = camera.rays.reshape(-1, 3)
        cast = np.array([mujoco.mj_ray(*scene, eye, ray, None, True, -1, geom) for ray in rays])
        np.testing.assert_allclose(frame.depth.ravel(), np.where(cast < 0, np.nan, cast), atol=1e-5)
