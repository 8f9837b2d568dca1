"""What the nodes that follow the bridge's tick share: episodes, and messages joined by stamp."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cobot_test.core.errors import CobotTestError
from cobot_test.processes.interrupts import raise_if_interrupted
from cobot_test.ros import graph, messages
from cobot_test.ros import own_messages as own
from cobot_test.ros.link import Link, header, nanoseconds
from cobot_test.world.loop.calls import describe_fault
from cobot_test.world.signals import Sensors

STATUS_TYPE = "diagnostic_msgs/msg/DiagnosticArray"
READY, FAULT, NOTHING_NEW = b"\0", b"\2", b"\3"  # DiagnosticStatus's OK, ERROR and STALE
JOINT_TOPICS = {messages.JOINTS: "sensor_msgs/msg/JointState"}
IMAGE_TOPICS = dict.fromkeys((messages.COLOUR, messages.DEPTH), "sensor_msgs/msg/Image")


class Member:
    """Follows `topics`, given with their types. The bridge waits, so one tick is under way."""

    def __init__(self, link: Link, topics: Mapping[str, str]) -> None:
        self._link = link
        self._inboxes: dict[str, deque[Any]] = {
            topic: link.inbox(topic, kind) for topic, kind in topics.items()
        }
        self._status = link.sender(graph.STATUS, STATUS_TYPE)
        self._episodes = link.inbox(own.EPISODE, own.TYPES[own.EPISODE])
        self._shown: dict[str, tuple[Any, Any]] = {}
        self.start = self.stamp = 0

    def episodes(self) -> Iterator[Any]:
        while self._link.wait(lambda: self._episodes):
            episode = self._episodes.pop()
            self._episodes.clear()
            self.start = self.stamp = nanoseconds(episode.start)
            yield episode

    def ticks(self) -> Iterator[dict[str, Any]]:
        """Says that this node is ready, then gives each tick's messages until the next episode."""
        self.say(READY)
        while self._link.wait(lambda: self._episodes or self._whole()) and not self._episodes:
            tick = {topic: inbox[-1] for topic, inbox in self._inboxes.items()}
            for inbox in self._inboxes.values():
                inbox.clear()
            self.stamp = nanoseconds(next(iter(tick.values())).header.stamp)
            yield tick

    def say(self, level: bytes, text: str = "") -> None:
        status = {"level": level, "name": self._link.node.get_name(), "message": text}
        self._status.send({"header": header(self.stamp), "status": [status]})

    def report(self, error: BaseException) -> None:
        """Passes on what the system under test raised, in the words of a run in one process."""
        raise_if_interrupted()
        if isinstance(error, CobotTestError):
            raise error
        self.say(FAULT, describe_fault(error).encode(errors="backslashreplace").decode())

    def sensors(self, tick: Mapping[str, Any]) -> Sensors:
        joints = tick[messages.JOINTS]
        return Sensors(
            (self.stamp - self.start) / 1e9,
            self._image(tick, messages.COLOUR, np.uint8, (3,)),
            self._image(tick, messages.DEPTH, np.float32, ()),
            np.array(joints.position),
            np.array(joints.velocity),
        )

    def _image(self, tick: Mapping[str, Any], topic: str, kind: Any, pixel: tuple[int, ...]) -> Any:
        """An unchanged picture stays the same array, so that a perception may skip it."""
        if topic not in tick:
            return np.empty((0, 0, *pixel), kind)
        image = tick[topic]
        data = image.data.tobytes()
        if topic not in self._shown or self._shown[topic][0] != data:
            pixels = np.frombuffer(image.data, kind).reshape(image.height, image.width, *pixel)
            self._shown[topic] = data, pixels
        return self._shown[topic][1]

    def _whole(self) -> bool:
        if not all(self._inboxes.values()):
            return False
        stamps = {nanoseconds(inbox[-1].header.stamp) for inbox in self._inboxes.values()}
        return len(stamps) == 1 and stamps.pop() >= self.start
