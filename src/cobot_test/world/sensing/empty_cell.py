"""What the sensors read of a workplace with nobody in it, as a teach-in records it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.work import ArmState
from cobot_test.world.signals import Reading
from cobot_test.world.workplace import Staging, Truth, Workplace

if TYPE_CHECKING:
    from cobot_test.world.sensing.sensing import Sensing

_OUT_OF_SIGHT = -100.0  # m


class EmptyCell(Mapping[str, Reading]):
    """By the name of each of the fixed `sensors`. The doors are closed, and the arm is left out.

    Nothing is drawn until a reading is asked for.
    """

    def __init__(self, sensors: list[str], scene: Callable[[], tuple[Workplace, Staging]]) -> None:
        self._sensors, self._scene = sensors, scene

    def __getitem__(self, name: str) -> Reading:
        if name not in self._sensors:
            raise KeyError(name)
        return self._readings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sensors)

    def __len__(self) -> int:
        return len(self._sensors)

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        workplace, staging = self._scene()
        robot = replace(workplace.robot, position=(*workplace.robot.position[:2], _OUT_OF_SIGHT))
        rest, sensing = np.zeros(len(robot.joints)), _sensing()
        closed = {solid.name: np.eye(3, 4) for solid in workplace.fixtures if solid.opening}
        arm = ArmState(rest, rest, *Kinematics(robot).motion(rest, rest))
        sensing.reset(replace(workplace, robot=robot, people={}))
        truth = Truth(arm, {}, {**staging.poses, **closed})
        return {name: sensing.read(name, truth) for name in self._sensors}


@cache
def _sensing() -> "Sensing":
    """It keeps what it has drawn, for the next episode in the same cell."""
    from cobot_test.world.sensing.sensing import Sensing

    return Sensing()
