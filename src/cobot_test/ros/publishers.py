"""Everything that the cell publishes in standard messages, and the clock that stamps it."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from cobot_test.core.arrays import Depth
from cobot_test.ros import messages, peers
from cobot_test.ros.link import LATCHED, STREAM, Link, Sender
from cobot_test.ros.spec import RosSpec, Topics
from cobot_test.world.paper_scene import Scene
from cobot_test.world.signals import Detections, Order, Sensors
from cobot_test.world.systems.system import Installation, SystemSpec

Fields = dict[str, Any]
SECOND = 10**9
MARKER_PERIOD = 0.1  # s of wall time; markers cost far more than a tick
TASK_TYPES = {
    "goal": "geometry_msgs/msg/PointStamped",
    "goal_joints": "sensor_msgs/msg/JointState",
    "speed": "geometry_msgs/msg/TwistStamped",
    "start": "std_msgs/msg/Bool",
}


class Clock:
    """Each episode counts from 0, but ``/clock`` only advances. Stamps are nanoseconds."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self.start = self.now = 10 * SECOND  # a stamp of 0 means "none" in ROS
        self._used = False
        self._published = 0

    def begin(self) -> None:
        """Starts an episode on a whole second, later than every stamp so far."""
        if self._used:
            self.start = self.now = (self.now // SECOND + 1) * SECOND
            self._used = False

    def stamp(self, seconds: float) -> int:
        stamp = self.start + round(seconds * SECOND)
        self.now, self._used = max(self.now, stamp), True
        return stamp

    def publish(self, seconds: float) -> int:
        if (stamp := self.stamp(seconds)) > self._published:
            self._published = stamp
            self._sender.send(messages.clock(messages.time(stamp)))
        return stamp

    def idle(self, period: float) -> float:
        """Lets time pass between episodes, and returns the seconds since `begin`."""
        seconds = (self.now - self.start) / SECOND + period
        self.publish(seconds)
        return seconds


class Outlet:
    """`senders` is by topic. A stack must read at least one of `inputs`."""

    def __init__(self, link: Link, spec: SystemSpec) -> None:
        self._link = link
        self._stack = spec if isinstance(spec, RosSpec) else None
        self._topics = topics = self._stack.topics if self._stack else Topics()
        self._sources = [messages.CLOCK, *_sensor_types(topics)]
        kinds = {messages.CLOCK: messages.TYPES[messages.CLOCK], **_sensor_types(topics)}
        self.inputs = [topics.colour, topics.depth, topics.points, topics.joint_states]
        if self._stack and self._stack.perception:
            kinds[topics.people] = "geometry_msgs/msg/PoseArray"
            self.inputs.append(topics.people)
        if spec.role == "driver":
            task = {getattr(topics, key): kind for key, kind in TASK_TYPES.items()}
            kinds |= task
            self.inputs += task
        if has_tf := find_spec("tf2_msgs") is not None:
            kinds[messages.TF] = messages.TYPES[messages.TF]
        # A stack must not be handed frames of an earlier episode; our nodes check the stamp.
        qos = STREAM if self._stack else LATCHED
        self.senders = {topic: link.sender(topic, kind, qos) for topic, kind in kinds.items()}
        self._static = has_tf and link.sender(messages.TF_STATIC, messages.TYPES[messages.TF])
        self._markers = link.sender(messages.MARKERS, messages.TYPES[messages.MARKERS], STREAM)
        self._drawn = 0.0
        self.clock = Clock(self.senders[messages.CLOCK])

    def refuse_rivals(self, defaults_too: bool = False) -> None:
        """A stack may use a default name that it has freed, as ros2_control does /joint_states."""
        defaults = _sensor_types(Topics()) if defaults_too else ()
        peers.refuse_rivals(self._link, dict.fromkeys([*self._sources, *defaults]))

    def install(self, installation: Installation) -> None:
        self._joints = installation.joint_names
        self._scene = Scene(robot=installation.robot, camera=installation.camera)
        if isinstance(self._static, Sender):
            self._static.send(messages.static_transforms(messages.time(0), self._scene))

    def publish(self, sensors: Sensors, people: Detections | None = None) -> None:
        """The colour image goes last: a node that acts on it has been sent all the rest."""
        stamp = messages.time(self.clock.publish(sensors.stamp))
        topics, scene, positions = self._topics, self._scene, sensors.joint_positions
        self._offer(messages.TF, lambda: messages.transforms(stamp, scene, positions))
        self._offer(topics.camera_info, lambda: messages.camera_info(stamp, scene.camera))
        if sensors.order:
            self._publish_order(stamp, sensors.order)
        self.senders[topics.joint_states].send(
            messages.joint_state(stamp, self._joints, positions, sensors.joint_velocities)
        )
        if people:
            self.senders[topics.people].send(_poses(stamp, people))
        self._offer(topics.points, lambda: messages.point_cloud(stamp, scene.camera, sensors.depth))
        self.senders[topics.depth].send(self._depth(stamp, sensors.depth))
        self.senders[topics.colour].send(messages.image(stamp, sensors.colour))

    def draw(self, markers: Callable[[], Fields]) -> None:
        if self._markers.heard and time.monotonic() - self._drawn >= MARKER_PERIOD:
            self._markers.send(markers())
            self._drawn = time.monotonic()

    def _offer(self, topic: str, fields: Callable[[], Fields]) -> None:
        """Makes the message only if someone subscribes."""
        if (sender := self.senders.get(topic)) and sender.heard:
            sender.send(fields())

    def _depth(self, stamp: Fields, metres: Depth) -> Fields:
        fields = messages.image(stamp, metres)
        if not (self._stack and self._stack.depth_encoding == "16uc1"):
            return fields
        whole = np.where(metres < 65.535, np.rint(metres * 1000), 0).astype("<u2")
        data = whole.view(np.uint8).ravel()
        return fields | {"encoding": "16UC1", "step": 2 * whole.shape[1], "data": data}

    def _publish_order(self, stamp: Fields, order: Order) -> None:
        topics, header = self._topics, messages.header(stamp)
        twist = {"linear": {"x": order.speed if order.start else 0.0}}
        self._offer(topics.start, lambda: {"data": order.start})
        self._offer(topics.speed, lambda: {"header": header, "twist": twist})
        self._offer(topics.goal, lambda: {"header": header, "point": _point(order.goal)})
        self._offer(
            topics.goal_joints,
            lambda: messages.joint_state(stamp, self._joints, order.goal_joints, np.empty(0)),
        )


def _sensor_types(topics: Topics) -> dict[str, str]:
    keys = ("colour", "depth", "camera_info", "points", "joint_states")
    return {getattr(topics, key): messages.TYPES[getattr(Topics(), key)] for key in keys}


def _poses(stamp: Fields, people: Detections) -> Fields:
    """One pose for each detected part of a person, at its first end: for ours, the top."""
    poses = [{"position": _point(capsule[:3])} for capsule in people.capsules]
    return {"header": messages.header(stamp), "poses": poses}


def _point(position: Any) -> Fields:
    return dict(zip("xyz", map(float, position), strict=True))
