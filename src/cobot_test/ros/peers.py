"""What the ROS graph says about other nodes."""

from collections.abc import Iterable
from typing import Any

from cobot_test.core.errors import CannotRunError
from cobot_test.ros.participant import Participant


def node_of(endpoint: Any) -> str:
    if "UNKNOWN" in endpoint.node_name:
        return "another node"
    return f"the node {endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def refuse_rivals(participant: Participant, topics: Iterable[str]) -> None:
    """Another source of camera, clock or joint data may be a real robot."""
    ours = participant.node.get_name(), participant.node.get_namespace()
    for topic in topics:
        found = participant.node.get_publishers_info_by_topic(topic)
        found.sort(key=lambda endpoint: (endpoint.node_name, endpoint.node_namespace) == ours)
        if len(found) > sum(p.topic_name == topic for p in participant.node.publishers):
            raise CannotRunError(
                f"{node_of(found[0])} already publishes {topic} in ROS domain "
                f"{participant.domain}, so real hardware may be listening. Use a private domain, "
                "and leave camera and robot drivers out of the stack."
            )
