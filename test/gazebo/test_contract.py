"""Real Gazebo keeps the simulator contract; and what shows that the work is Gazebo's own."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from simulator_contract import BOX, SCENE, TICK, AsScene, SimulatorContract, start_with

from cobot_test.world.simulators.gazebo.simulator import GazeboSimulator
from cobot_test.world.simulators.mujoco import MujocoSimulator
from cobot_test.world.simulators.scene_simulator import Actuation


@pytest.fixture(scope="module")
def build():
    return lambda scene: AsScene(GazeboSimulator(), scene, TICK)


class TestGazebo(SimulatorContract):
    surface_tolerance = 0.003
    colour_tolerance = 2

    def test_its_frame_is_the_ray_casters_but_for_outlines(self, simulator):
        _, drawn = simulator.reset(start_with())
        _, cast = MujocoSimulator(SCENE, TICK).reset(start_with())
        gaps = abs(drawn.colour.astype(int) - cast.colour).max(axis=2)
        assert (gaps > 12).mean() < 0.005
        assert gaps.mean() < 1.5


@pytest.fixture(scope="module")
def weak_and_shadowed():
    first, *others = SCENE.robot.joints
    robot = replace(SCENE.robot, joints=(replace(first, max_torque=0.5), *others))
    with closing(
        AsScene(GazeboSimulator(shadows=True), replace(SCENE, robot=robot), TICK)
    ) as simulator:
        yield simulator


def test_a_joint_at_its_torque_limit_gains_speed_evenly(weak_and_shadowed):
    start, _ = weak_and_shadowed.reset(start_with())
    told = Actuation(np.array([2.0, 0, 0, 0, 0, 0]), start.person, BOX)
    speeds = [weak_and_shadowed.step(told, False)[0].joint_velocities[0] for _ in range(4)]
    assert 0.01 < speeds[-1] < 0.5
    assert speeds == pytest.approx(speeds[0] * np.arange(1, 5), rel=0.01)


def test_with_shadows_the_person_darkens_the_floor_away_from_the_light(weak_and_shadowed):
    _, empty = weak_and_shadowed.reset(start_with(x=20.0))
    _, frame = weak_and_shadowed.reset(start_with(x=2.0))
    shade = (frame.depth == empty.depth) & (frame.colour < 0.5 * empty.colour).all(axis=2)
    x, y, _ = (SCENE.camera.position + frame.depth[shade, None] * SCENE.camera.rays[shade]).T
    assert shade.sum() > 10
    assert x.mean() > 2.0
    assert y.mean() > 0.0
