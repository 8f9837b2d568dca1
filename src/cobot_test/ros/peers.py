"""What the ROS graph says about other nodes: rivals, and whether a stack can talk to the cell."""

from collections.abc import Iterable, Mapping
from typing import Any

from rclpy.qos import QoSCompatibility, qos_check_compatible

from cobot_test.core.errors import CannotRunError
from cobot_test.ros.link import Link, Sender


def node_of(endpoint: Any) -> str:
    if "UNKNOWN" in endpoint.node_name:
        return "another node"
    return f"the node {endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def refuse_rivals(link: Link, topics: Iterable[str]) -> None:
    """Another source of camera, clock or joint data may be a real robot."""
    ours = link.node.get_name(), link.node.get_namespace()
    for topic in topics:
        found = link.node.get_publishers_info_by_topic(topic)
        found.sort(key=lambda endpoint: (endpoint.node_name, endpoint.node_namespace) == ours)
        if len(found) > sum(p.topic_name == topic for p in link.node.publishers):
            raise CannotRunError(
                f"{node_of(found[0])} already publishes {topic} in ROS domain {link.domain}, so "
                "real hardware may be listening. Use a private domain, and leave camera and robot "
                "drivers out of the stack."
            )


class Newcomers:
    """The endpoints that have appeared since this was made. DDS remembers a dead stack's."""

    def __init__(self, link: Link, answer: str, senders: Mapping[str, Sender]) -> None:
        self._node, self._answer, self._senders = link.node, answer, senders
        self._old: set[bytes] = set()
        before = [*self.answerers(), *(e for topic in senders for e in self.readers(topic))]
        self._old = {bytes(endpoint.endpoint_gid) for endpoint in before}

    def answerers(self) -> list[Any]:
        return self._new(self._node.get_publishers_info_by_topic(self._answer))

    def readers(self, topic: str) -> list[Any]:
        return self._new(self._node.get_subscriptions_info_by_topic(topic))

    def check(self, answer_type: str) -> None:
        """Raises if an endpoint is there, but could never exchange a message with ours."""
        for endpoint in self.answerers():
            if endpoint.topic_type != answer_type:
                raise CannotRunError(
                    f"{node_of(endpoint)} publishes {endpoint.topic_type} on {self._answer}, not "
                    f"{answer_type}. Correct subject.system.answer.type."
                )
        for topic, sender in self._senders.items():
            publisher = sender.publisher
            kind = (
                f"{publisher.msg_type.__module__.split('.')[0]}/msg/{publisher.msg_type.__name__}"
            )
            ours = self._node.get_publishers_info_by_topic(topic)
            for endpoint in self.readers(topic):
                if endpoint.topic_type != kind:
                    raise CannotRunError(
                        f"{node_of(endpoint)} expects {endpoint.topic_type} on {topic}, where the "
                        f"cell publishes {kind}. Correct subject.system.topics."
                    )
                verdict, why = qos_check_compatible(ours[0].qos_profile, endpoint.qos_profile)
                if verdict == QoSCompatibility.ERROR:
                    raise CannotRunError(
                        f"{node_of(endpoint)} subscribes to {topic} with incompatible QoS "
                        f"({why.removeprefix('ERROR: ').split(';')[0]}). The cell's topics are "
                        "reliable and volatile, with no deadline; ask for no more than that."
                    )

    def others_of_type(self, kind: str) -> list[str]:
        """Topics that the user may have meant."""
        return [
            topic
            for topic, kinds in self._node.get_topic_names_and_types()
            if kind in kinds and topic not in (self._answer, *self._senders)
        ]

    def _new(self, endpoints: list[Any]) -> list[Any]:
        return [e for e in endpoints if bytes(e.endpoint_gid) not in self._old]
