"""What the nodes that follow the bridge's tick share: episodes, and messages joined by stamp."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cobot_test.processes.interrupts import raise_if_interrupted
from cobot_test.ros import graph, messages
from cobot_test.ros import own_messages as own
from cobot_test.ros.participant import Participant, header, nanoseconds
from cobot_test.ros.readings import images_of, read_listing
from cobot_test.ros.topics import STREAM_TYPES, Wiring, outputs_of
from cobot_test.world.loop.calls import describe_fault
from cobot_test.world.sensors.kinds import Sensor
from cobot_test.world.signals import Reading, Sensors, first_images

STATUS_TYPE = "diagnostic_msgs/msg/DiagnosticArray"
READY, FAULT, NOTHING_NEW = b"\0", b"\2", b"\3"  # DiagnosticStatus's OK, ERROR and STALE
SENSED = (messages.JOINTS, own.READINGS)


class Member:
    """Follows `topics`. The bridge waits, so one tick is under way."""

    def __init__(self, participant: Participant, *topics: str) -> None:
        self._participant, types = participant, messages.TYPES | own.TYPES
        self._inboxes = {topic: participant.inbox(topic, types[topic]) for topic in topics}
        self._status = participant.sender(graph.STATUS, STATUS_TYPE)
        self._episodes = participant.inbox(own.EPISODE, own.TYPES[own.EPISODE])
        self._by_topic: dict[str, deque[Any]] = {}
        self._images: dict[tuple[str, str], deque[Any]] = {}
        self.start = self.stamp = 0

    def episodes(self) -> Iterator[Any]:
        while self._participant.wait(lambda: self._episodes):
            episode = self._episodes.pop()
            self._episodes.clear()
            self.start = self.stamp = nanoseconds(episode.start)
            yield episode

    def follow(self, sensors: Mapping[str, Sensor]) -> None:
        """Begins an episode with these sensors."""
        self._sensors, self._readings, self._images = sensors, dict[str, Reading](), {}
        for name, outputs in outputs_of(sensors, Wiring()).items():
            for kind in images_of(sensors[name]):
                if (topic := outputs.topic(kind) or "") not in self._by_topic:
                    self._by_topic[topic] = self._participant.inbox(topic, STREAM_TYPES[kind])
                self._images[name, kind] = self._by_topic[topic]

    def ticks(self) -> Iterator[dict[str, Any]]:
        """Says that this node is ready, then gives each tick's messages until the next episode."""
        self.say(READY)
        episodes = self._episodes
        while self._participant.wait(lambda: episodes or self._whole()) and not episodes:
            tick = {topic: inbox[-1] for topic, inbox in self._inboxes.items()}
            for inbox in self._inboxes.values():
                inbox.clear()
            self.stamp = nanoseconds(next(iter(tick.values())).header.stamp)
            yield tick

    def say(self, level: bytes, text: str = "") -> None:
        status = {"level": level, "name": self._participant.node.get_name(), "message": text}
        self._status.send({"header": header(self.stamp), "status": [status]})

    def report(self, error: BaseException) -> None:
        """Passes on what the system under test raised, in the words of a run in one process."""
        raise_if_interrupted()
        self.say(FAULT, describe_fault(error).encode(errors="backslashreplace").decode())

    def sensors(self, tick: Mapping[str, Any]) -> Sensors:
        joints, listing = tick[messages.JOINTS], tick[own.READINGS]
        images = {key: inbox[-1] for key, inbox in self._images.items() if inbox}
        self._readings = readings = self._readings | read_listing(listing, self._sensors, images)
        state = np.array(joints.position), np.array(joints.velocity)
        return Sensors(listing.time, *first_images(readings), *state, None, readings)

    def _whole(self) -> bool:
        if not all(self._inboxes.values()):
            return False
        stamps = {nanoseconds(inbox[-1].header.stamp) for inbox in self._inboxes.values()}
        return len(stamps) == 1 and stamps.pop() >= self.start and self._has_images()

    def _has_images(self) -> bool:
        if not self._images:
            return True
        listing = self._inboxes[own.READINGS][-1]
        taken = dict(zip(listing.sensors, listing.stamps, strict=True))
        return all(
            inbox and nanoseconds(inbox[-1].header.stamp) == self.start + round(taken[name] * 1e9)
            for (name, _), inbox in self._images.items()
            if name in taken
        )
