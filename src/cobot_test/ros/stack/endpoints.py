"""A stack's publishers and subscribers, and why one could not talk to the cell."""

from collections.abc import Iterator
from typing import Any

from rclpy.qos import QoSCompatibility, qos_check_compatible

from cobot_test.ros.participant import NAMESPACE, Participant
from cobot_test.ros.peers import node_of
from cobot_test.ros.publishers import Outlet
from cobot_test.ros.stack.answer_topic import ACTION, AnswerTopic


class Endpoints:
    """Those that have appeared since this was made. DDS remembers a dead stack's."""

    def __init__(
        self, participant: Participant, answers: tuple[AnswerTopic, ...], outlet: Outlet
    ) -> None:
        self._node, self._answers, self._outlet = participant.node, answers, outlet
        self._old: set[bytes] = set()
        topics = self.topics()
        before = [e for topic in topics for e in (*self.writers(topic), *self.readers(topic))]
        self._old = {bytes(endpoint.endpoint_gid) for endpoint in before}

    def topics(self) -> list[str]:
        return sorted(topic for topic, _ in self._node.get_topic_names_and_types())

    def writers(self, topic: str) -> list[Any]:
        return self._new(self._node.get_publishers_info_by_topic(topic))

    def readers(self, topic: str) -> list[Any]:
        return self._new(self._node.get_subscriptions_info_by_topic(topic))

    def answerers(self, answer: AnswerTopic) -> list[Any]:
        """An action's client shows as a reader of its status."""
        if answer.type == ACTION:
            return self.readers(f"{answer.topic}/_action/status")
        return self.writers(answer.topic)

    def absences(self) -> Iterator[str]:
        """What the stack has not done yet, in words that follow "the stack"."""
        for answer in self._answers:
            if not self.answerers(answer):
                verb = "call" if answer.type == ACTION else "publish"
                hint = f" (it has {', '.join(others)})" if (others := self._alike(answer)) else ""
                yield f"did not {verb} {answer.topic}{hint}"
        if not any(self.readers(topic) for topic in self._outlet.inputs):
            raw = [topic for topic in self._outlet.inputs if "/compressed" not in topic]
            yield f"subscribed to none of {', '.join(raw)}"

    def mismatches(self) -> Iterator[tuple[str, str]]:
        """Each endpoint that is there but could never talk to ours, as a kind and a sentence."""
        for answer in self._answers:
            for writer in self.writers(answer.topic):
                if writer.topic_type != answer.full_type:
                    found = f"{node_of(writer)} publishes {writer.topic_type} on {answer.topic}"
                    remedy = "Correct subject.system.answer.type."
                    yield "type", f"{found}, not {answer.full_type}. {remedy}"
        for topic, sender in self._outlet.senders.items():
            for reader in self.readers(topic):
                if reader.topic_type != sender.kind:
                    found = f"{node_of(reader)} expects {reader.topic_type} on {topic}"
                    remedy = "Correct subject.system.topics or subject.system.sensors."
                    yield "type", f"{found}, where the cell publishes {sender.kind}. {remedy}"
                elif why := self._incompatible(topic, reader):
                    found = f"{node_of(reader)} subscribes to {topic} with incompatible QoS ({why})"
                    remedy = "The cell is reliable and volatile, with no deadline; ask for no more."
                    yield "QoS", f"{found}. {remedy}"

    def _incompatible(self, topic: str, reader: Any) -> str:
        for writer in self._node.get_publishers_info_by_topic(topic):
            if writer.node_namespace == NAMESPACE:
                verdict, why = qos_check_compatible(writer.qos_profile, reader.qos_profile)
                if verdict == QoSCompatibility.ERROR:
                    return why.removeprefix("ERROR: ").split(";")[0]
        return ""

    def _alike(self, answer: AnswerTopic) -> list[str]:
        """Topics that the user may have meant."""
        if answer.type == ACTION:
            called = (t for t in self.topics() if t.endswith("/_action/status") and self.readers(t))
            return [topic.removesuffix("/_action/status") for topic in called]
        return [
            topic
            for topic in self.topics()
            if topic not in (*(other.topic for other in self._answers), *self._outlet.senders)
            and any(writer.topic_type == answer.full_type for writer in self.writers(topic))
        ]

    def _new(self, endpoints: list[Any]) -> list[Any]:
        theirs = (e for e in endpoints if e.node_namespace != NAMESPACE)
        return [e for e in theirs if bytes(e.endpoint_gid) not in self._old]
