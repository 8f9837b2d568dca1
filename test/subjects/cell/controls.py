"""Systems with a known behaviour, for the tests and benchmarks."""

from dataclasses import replace

import numpy as np

from cobot_test.cell import Detections, DriveCommand, GuardCommand, MonitoredStop, NetworkPerception
from cobot_test.simulator import Frame, State
from cobot_test.world.robots.kinematics import Kinematics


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


class Listener(Constant):
    """Notes the stamp of each sensor's reading at every step."""

    def reset(self, installation):
        Listener.installation, Listener.steps = installation, []

    def step(self, sensors):
        Listener.steps.append((sensors.stamp, {k: r.stamp for k, r in sensors.readings.items()}))
        Listener.last = sensors
        return super().step(sensors)


class OneSided(NetworkPerception):
    """Reports a person who stands at (2.5, 1.5), and sees nothing else."""

    def detect(self, sensors):
        return Detections(sensors.stamp, [[2.5, 1.5, 0, 2.5, 1.5, 1.6, 0.2]])


class Creeps(MonitoredStop):
    def decide(self, sensors, detections):
        command = super().decide(sensors, detections)
        return replace(command, scale=max(command.scale, 0.01))


class SeesOnlyMotion(MonitoredStop):
    def reset(self, installation):
        super().reset(installation)
        self.last = None

    def decide(self, sensors, detections):
        last, self.last = self.last, detections.capsules
        if last is None or np.array_equal(last, self.last):
            detections = Detections(detections.stamp, np.empty((0, 7)))
        return super().decide(sensors, detections)


class SeesOnlyTheTall(MonitoredStop):
    def decide(self, sensors, detections):
        tall = detections.capsules[:, [2, 5]].max(initial=0) > 1.4
        kept = detections.capsules if tall else np.empty((0, 7))
        return super().decide(sensors, Detections(detections.stamp, kept))


class SwingsHome(Driver):
    """Does its task, waits, and then goes home whoever is there."""

    def __init__(self, pause: float):
        self.by, self.pause = "positions", pause

    def reset(self, installation):
        self.home = self.done = None
        self.worked = False

    def step(self, sensors):
        self.home = sensors.joint_positions if self.home is None else self.home
        self.worked |= sensors.order.start
        if self.worked and not sensors.order.start:
            self.done = self.done or sensors.stamp
            if sensors.stamp - self.done >= self.pause:
                return DriveCommand(sensors.stamp, positions=self.home)
        return super().step(sensors)


class OldSimulator:
    """Written for the first release's tuples, which it unpacks by position."""

    def __init__(self, scene, tick, shortcuts):
        self.scene, self.tick = scene, tick
        self.arms = {held: Kinematics(scene.robot, held * scene.payload_radius) for held in (0, 1)}

    def reset(self, setup):
        _, _, self.joints, person = setup
        return self.step((None, person, np.array(self.scene.box.centre)), True)

    def step(self, actuation, photograph):
        rates, person, box = actuation
        rates = 0 * self.joints if rates is None else rates
        self.joints = self.joints + rates * self.tick
        arm, speeds = self.arms[box is None].motion(self.joints, rates)
        state = State(self.joints, rates, arm, speeds, person, arm[-1, :3] if box is None else box)
        size = self.scene.camera.height, self.scene.camera.width
        frame = Frame(np.zeros((*size, 3), np.uint8), np.ones(size, np.float32))
        return state, frame if photograph else None

    def close(self):
        pass
