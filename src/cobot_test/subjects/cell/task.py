"""The robot's job: from home to the box, and with it to the bucket."""

import math

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.path import plan_legs
from cobot_test.world.paper_scene import Scene
from cobot_test.world.signals import Order

TOLERANCE = 0.01  # m within which the tool has reached a waypoint


class Task:
    """Moves the goal on as the tool gets there. The robot cannot tell that the box has gone."""

    def __init__(self, scene: Scene, conditions: Conditions) -> None:
        self._scene = scene
        self._wait = conditions.robot_wait
        self.speed = conditions.robot_speed
        self.goal = 1
        self.started = False
        self.finished = False
        self.has_box = False

    @property
    def order(self) -> Order:
        joints = plan_legs(self._scene)[self.goal - 1].joints[-1]
        goal = np.array(self._scene.waypoints[self.goal])
        return Order(self.started and not self.finished, goal, joints.copy(), self.speed)

    def advance(self, time: float, tool: Array, box_is_there: bool) -> None:
        self.started = time >= self._wait - 1e-9
        if self.started and math.dist(tool, self._scene.waypoints[self.goal]) <= TOLERANCE:
            if self.goal == self._scene.pick and box_is_there:
                self.has_box = True
            if self.goal + 1 < len(self._scene.waypoints):
                self.goal += 1
            else:
                self.finished = True
