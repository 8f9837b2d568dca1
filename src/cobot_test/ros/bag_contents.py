"""The messages of an episode's bag, in their order. No ROS is needed."""

from collections.abc import Iterator

import numpy as np

from cobot_test.ros import messages
from cobot_test.ros import own_messages as own
from cobot_test.ros.description import description_of
from cobot_test.ros.frames import Frames
from cobot_test.ros.markers import Markers
from cobot_test.ros.messages import Fields
from cobot_test.ros.readings import Arrivals, listing
from cobot_test.ros.streams import stream
from cobot_test.ros.topics import STREAM_TYPES, Wiring, outputs_of
from cobot_test.world.loop.trace import Trace
from cobot_test.world.safety.snapshot import Answer
from cobot_test.world.signals import Detections, GuardCommand

STOP = "/cobot_test/command/stop"
SPEED_SCALE = "/cobot_test/command/speed_scale"
TRAJECTORY = "/cobot_test/command/trajectory"
MARKER_PERIOD, STILL_MARKER_PERIOD = 0.05, 1.0  # s; markers are the bulk of the work
_TYPES = {
    **messages.TYPES,
    **own.TYPES,
    STOP: "std_msgs/msg/Bool",
    SPEED_SCALE: "std_msgs/msg/Float64",
    TRAJECTORY: "trajectory_msgs/msg/JointTrajectory",
}
_DERIVED = ("points", "colour_compressed", "depth_compressed")  # they would repeat an image
_LONGEST = 2**31 - 1  # s that a Duration can hold


def contents(trace: Trace, seed: int) -> Iterator[tuple[int, str, str, Fields]]:
    """Each message's time in nanoseconds, its topic, its type and its fields."""
    episode, zero, now = _Episode(trace), messages.time(0), 0
    for topic, fields in (
        (messages.TF_STATIC, episode.frames.static(zero)),
        (messages.DESCRIPTION, {"data": description_of(trace.workplace.robot)}),
        (own.EPISODE, own.scenario(0, zero, trace.scenario, seed)),
    ):
        yield 0, topic, _TYPES[topic], fields
    for tick, moment in enumerate(trace.moments):
        now = round(moment.snapshot.time * 1e9)
        for topic, fields in episode.tick(tick, messages.time(now)):
            yield now, topic, episode.types[topic], fields
    verdict = own.verdict(messages.header(messages.time(now)), 0, trace.outcome)
    yield now, own.VERDICT, _TYPES[own.VERDICT], verdict


class _Episode:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._sensors = trace, trace.workplace.sensors
        self._outputs = outputs_of(self._sensors, Wiring())
        self.frames = Frames(trace.workplace.robot, self._sensors, self._outputs)
        self._markers, self._arrivals = Markers(trace.workplace), Arrivals()
        self._topics = {
            name: {
                its.topic(kind) or "": kind for kind in its.topics.values() if kind not in _DERIVED
            }
            for name, its in self._outputs.items()
        }
        kinds = (pair for topics in self._topics.values() for pair in topics.items())
        self.types = _TYPES | {topic: STREAM_TYPES[kind] for topic, kind in kinds}

    def tick(self, tick: int, stamp: Fields) -> Iterator[tuple[str, Fields]]:
        trace, header = self._trace, messages.header(stamp)
        snapshot, reading = trace.moments[tick]
        arm, names = snapshot.truth.arm, trace.workplace.robot.joint_names
        yield messages.CLOCK, messages.clock(stamp)
        yield messages.JOINTS, messages.joint_state(stamp, names, *arm[:2])
        yield messages.TF, self.frames.moving(stamp, arm.joint_positions)
        if (sensors := trace.sensors[tick]) is not None:
            new = self._arrivals(sensors)
            yield own.READINGS, listing(header, sensors.stamp, new)
            for name, taken in new.items():
                about = self._sensors[name], taken, self._outputs[name], round(taken.stamp * 1e9)
                for topic, kind in self._topics[name].items():
                    yield topic, stream(kind, *about)
        yield own.GROUND_TRUTH, own.ground_truth(header, snapshot)
        yield own.WORLD, own.world(header, snapshot)
        yield own.SAFETY_ZONE, own.safety_zone(header, snapshot, reading.sizes)
        following = trace.moments[tick + 1 : tick + 2]
        period = MARKER_PERIOD if tick >= trace.action.start else STILL_MARKER_PERIOD
        if tick % max(round(period / trace.rules.tick), 1) == 0 or not following:
            shown = snapshot.time, snapshot.truth, reading.sizes
            yield messages.MARKERS, self._markers.draw(stamp, *shown)
        if following and (answer := following[0].snapshot.answer):
            yield from _answer(answer, snapshot.time, header, names)


def _answer(
    answer: Answer, time: float, header: Fields, names: list[str]
) -> Iterator[tuple[str, Fields]]:
    yield STOP, {"data": bool(answer.stop)}
    if answer.detections is not None:
        yield own.DETECTIONS, own.detections(header, Detections(time, answer.detections))
    command = answer.command
    if isinstance(command, GuardCommand):
        yield SPEED_SCALE, {"data": command.scale}
    elif command is not None and not command.carries_on:
        points: list[Fields] = [{"velocities": command.velocities}]
        if command.positions is not None:
            times = [0.0] if command.times is None else command.times.clip(-_LONGEST, _LONGEST)
            rates = () if command.derivatives is None else command.derivatives
            columns = np.array([np.atleast_2d(command.positions), *rates], order="C")
            points = [
                dict(zip(("positions", "velocities", "accelerations"), columns[:, i], strict=False))
                | {"time_from_start": messages.time(round(seconds * 1e9))}
                for i, seconds in enumerate(times)
            ]
        yield TRAJECTORY, {"header": header, "joint_names": names, "points": points}
