"""The embedded simulator of a workplace: MuJoCo moves the arm, and our own sensors see it all."""

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.world.robots.robot import Robot
from cobot_test.world.sensing.sensing import Sensing
from cobot_test.world.signals import Reading
from cobot_test.world.simulators.arm_physics import ArmPhysics
from cobot_test.world.workplace import Staging, Truth, Workplace


class EmbeddedSimulator:
    def __init__(self, shortcuts: bool = True) -> None:
        self._shortcuts = shortcuts
        self.sensing = Sensing(shortcuts)
        self._built_for: tuple[Robot, float] | None = None

    def reset(self, workplace: Workplace, tick: float, joints: Array, staging: Staging) -> Truth:
        if self._built_for != (workplace.robot, tick):
            self._arm, self._built_for = ArmPhysics(workplace.robot, tick), (workplace.robot, tick)
        self._payload = workplace.payload_radius
        self._arm.reset(joints)
        self.sensing.reset(workplace)
        return self._read(staging)

    def step(self, velocities: Array | None, staging: Staging, due: tuple[str, ...]) -> Truth:
        rests = velocities is None and self._arm.resting
        if self._shortcuts and rests and staging is self._staging:
            return self._truth
        self._arm.step(velocities)
        return self._read(staging)

    def read(self, sensor: str) -> Reading:
        return self.sensing.read(sensor, self._truth)

    def close(self) -> None:
        pass

    def _read(self, staging: Staging) -> Truth:
        arm, poses = self._arm.state(self._payload if staging.carried else 0.0), staging.poses
        if staging.carried:
            held = np.column_stack([self._arm.frames()[-1, :, :3], arm.capsules[-1, :3]])
            poses = {**poses, staging.carried: held}
        self._staging, self._truth = staging, Truth(arm, staging.people, poses)
        return self._truth
