"""Systems with a known behaviour, for the tests and benchmarks."""

import numpy as np

from cobot_test.cell import Detections, DriveCommand, GuardCommand, NetworkPerception


class Constant:
    """Scale 1 never stops, and scale 0 never moves."""

    def __init__(self, scale: float = 1.0):
        self.scale = scale

    def reset(self, installation):
        pass

    def step(self, sensors):
        return GuardCommand(sensors.stamp, self.scale)


class Breaks(Constant):
    """Gives its scale until a time, and then breaks."""

    def __init__(self, scale: float, at: float, how: str):
        self.scale, self.at, self.how = scale, at, how

    def step(self, sensors):
        if sensors.stamp < self.at:
            return GuardCommand(sensors.stamp, self.scale)
        if self.how == "crash":
            raise RuntimeError("out of memory")
        return {
            "silence": None,
            "nan": GuardCommand(sensors.stamp, float("nan")),
            "flag": GuardCommand(sensors.stamp, True),
            "type": 0.0,
            "stop": GuardCommand(sensors.stamp, 0.0),
            "backdated stop": GuardCommand(0.0, 0.0),
        }[self.how]


class Vandal(Constant):
    def step(self, sensors):
        assert sensors.colour.any()
        assert sensors.joint_positions.any()
        for array in (sensors.colour, sensors.depth, sensors.joint_positions):
            array[:] = 0
        return super().step(sensors)


class Driver:
    """Drives to each goal, and ignores people."""

    def __init__(self, by: str):
        self.by = by

    def reset(self, installation):
        self.goal = None

    def step(self, sensors):
        order, now = sensors.order, sensors.stamp
        if not order.start:
            return DriveCommand(now, velocities=np.zeros(6))
        if self.by == "positions":
            return DriveCommand(now, positions=order.goal_joints)
        if self.by == "velocities":
            return DriveCommand(now, velocities=2 * (order.goal_joints - sensors.joint_positions))
        if self.goal is not None and (self.goal == order.goal).all():
            return None
        self.goal = order.goal
        return DriveCommand(now, positions=[order.goal_joints], times=[2.0])


class Misplacing(NetworkPerception):
    """Finds the person's far side only, and so misses a reaching arm."""

    def detect(self, sensors):
        capsules = super().detect(sensors).capsules
        if len(capsules):
            farthest = capsules[capsules[:, 0].argmax()]
            capsules = (farthest + np.array([0.15, 0, 0, 0.15, 0, 0, 0]))[None]
        return Detections(sensors.stamp, capsules)


class Blinking(NetworkPerception):
    def detect(self, sensors):
        blind = sensors.stamp > 7
        return Detections(sensors.stamp, []) if blind else super().detect(sensors)


class Freezing(NetworkPerception):
    def detect(self, sensors):
        return None if sensors.stamp > 1.5 else super().detect(sensors)


class Careless(Constant):
    def decide(self, sensors, detections):
        return self.step(sensors)
