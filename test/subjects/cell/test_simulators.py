"""MuJoCo keeps the simulator contract; and what is particular to its ray caster."""

import mujoco
import numpy as np
import pytest
from simulator_contract import TICK, SimulatorContract, person_at, start_with

from cobot_test.world.paper_scene import Scene
from cobot_test.world.sensors.camera import Camera
from cobot_test.world.simulators.mujoco import MujocoSimulator
from cobot_test.world.simulators.scene_simulator import Actuation


@pytest.fixture(scope="module", params=[True, False], ids=["shortcuts", "no shortcuts"])
def build(request):
    return lambda scene: MujocoSimulator(scene, TICK, request.param)


class TestMujoco(SimulatorContract):
    pass


@pytest.mark.parametrize(
    "camera",
    [Camera(), Camera(position=(2.0, -0.4, 1.3), look_at=(0.3, 0, 0.9), fov=110, width=64)],
    ids=["overhead", "among the shapes"],
)
def test_the_patched_image_equals_one_cast_ray_by_ray(camera):
    simulator, rng = MujocoSimulator(Scene(camera=camera), 0.05), np.random.default_rng(0)
    simulator.reset(start_with())
    geom = np.zeros(1, np.int32)
    for _ in range(6):
        person = person_at(rng.uniform(1, 2.5), rng.uniform(-1, 1), rng.random())
        _, frame = simulator.step(Actuation(rng.normal(0, 1, 6), person, None), True)
        scene, eye = (simulator.model, simulator.data), np.array(camera.position)
        rays = camera.rays.reshape(-1, 3)
        cast = np.array([mujoco.mj_ray(*scene, eye, ray, None, True, -1, geom) for ray in rays])
        np.testing.assert_allclose(frame.depth.ravel(), np.where(cast < 0, np.nan, cast), atol=1e-5)
