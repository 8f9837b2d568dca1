"""One life of a user's stack: starting it, connecting to it, resetting it and ending it."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from cobot_test.core.errors import CannotRunError
from cobot_test.processes.children import Child, describe_exit
from cobot_test.ros.domain import confined
from cobot_test.ros.link import Link, message_class, nanoseconds
from cobot_test.ros.peers import Newcomers
from cobot_test.ros.publishers import Outlet
from cobot_test.ros.spec import RosSpec

RESET_TYPES = ("std_srvs/srv/Trigger", "std_srvs/srv/Empty")
SETTLE = 0.25  # s for which the stack must have had nothing to do, before it counts as idle
GRACE = 5.0  # s between asking the stack to end and killing it


def stamp_of(message: Any) -> int:
    """0 for a message without a stamp."""
    return nanoseconds(message.header.stamp) if hasattr(message, "header") else 0


class Session:
    """`answers` holds what the stack has published. `show` sends it a frame before an episode."""

    def __init__(
        self, spec: RosSpec, link: Link, outlet: Outlet, program: list[str], folder: Path
    ) -> None:
        self._spec, self._link, self._outlet = spec, link, outlet
        self._realtime = spec.pacing == "realtime"
        self._topic = spec.answer.topic
        self._peers = Newcomers(link, self._topic, outlet.senders)
        self.answers: deque[Any] = deque(maxlen=1000)
        self._client: Any = None
        environment = confined(os.environ, link.domain)
        try:
            self._child = Child(program, cwd=folder, env=environment, stdout=2)
        except OSError as error:
            raise CannotRunError(
                f"the stack that should publish {self._topic} could not be started: "
                f"'{program[0]}': {error.strerror}. Source its workspace, or correct "
                f"subject.system.{'command' if spec.command else 'launch'}."
            ) from None
        self._subscription = self._subscribe(ReliabilityPolicy.RELIABLE)

    @property
    def ended(self) -> str:
        """How the stack's process has ended; empty while it runs."""
        status = self._child.process.poll()
        return "" if status is None else describe_exit(status)

    def connect(self, show: Callable[[], object], period: float) -> None:
        """Returns once the stack has answered a frame; discovery alone does not show that."""
        deadline = time.monotonic() + self._spec.start_timeout
        idle = show if self._realtime else lambda: None
        if not self._await(lambda: not self._missing(), deadline, idle, period):
            raise self._gave_up(self._missing())
        if any(
            endpoint.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            for endpoint in self._peers.answerers()
        ):
            self._link.node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe(ReliabilityPolicy.BEST_EFFORT)
        self._await(lambda: False, time.monotonic() + SETTLE, idle, period)
        if not self._realtime:
            self._first_answer(show, deadline)
        # A driver may have no trajectory to send before it is told to start.
        elif self._spec.answer.type != "JointTrajectory" and not self._await(
            lambda: self.answers, deadline, show, period
        ):
            raise self._gave_up(f"said nothing on {self._topic}")

    def reset(self, period: float) -> None:
        """Calls the reset service. Whatever the stack said before it returned is dropped."""
        name, node = self._spec.reset, self._link.node
        deadline = time.monotonic() + self._spec.start_timeout

        def idle() -> None:
            if self._realtime:  # the service may be waiting for simulation time to pass
                self._outlet.clock.idle(period)

        def offered() -> list[str]:
            return dict(node.get_service_names_and_types()).get(name, [])

        if self._realtime:  # frames that it still holds must not be handled after the reset
            self._await(lambda: False, time.monotonic() + SETTLE, idle, period)
        if self._client is None:
            if not self._await(offered, deadline, idle, period):
                raise self._gave_up(f"did not offer the reset service {name}")
            if (kind := offered()[0]) not in RESET_TYPES:
                raise CannotRunError(
                    f"the reset service {name} is a {kind}. Use a Trigger or an Empty of "
                    "std_srvs, or write 'reset: restart'."
                )
            self._client = node.create_client(message_class(kind), name)
        self._await(self._client.service_is_ready, deadline, idle, period)
        future = self._client.call_async(self._client.srv_type.Request())
        if not self._await(future.done, deadline, idle, period):
            raise self._gave_up(f"did not answer on the reset service {name}")
        if not getattr(future.result(), "success", True):
            raise CannotRunError(
                f"the reset service {name} refused: '{future.result().message}'. Mend that, or "
                "write 'reset: restart'."
            )

    def drain(self) -> None:
        """Drops what the stack said before now."""
        self._link.pause(SETTLE if self._realtime else 0.0)
        self.answers.clear()

    def close(self) -> None:
        self._child.stop(GRACE, signal.SIGINT)
        self._link.node.destroy_subscription(self._subscription)
        if self._client is not None:
            self._link.node.destroy_client(self._client)

    def _first_answer(self, show: Callable[[], object], deadline: float) -> None:
        shown: list[int] = []
        self.answers.clear()
        while not self.answers:
            if (began := time.monotonic()) >= deadline:
                raise self._gave_up(f"did not answer a frame on {self._topic}")
            show()
            shown.append(self._outlet.clock.now)
            self._await(lambda: self.answers, min(deadline, began + 2.0 ** len(shown)))
        # An answer without a stamp is matched by counting, so none may still be on its way.
        now = time.monotonic()
        self._await(lambda: len(self.answers) >= len(shown), now + 2.0 + (now - began))
        self._link.pause(SETTLE)
        stamps = [stamp_of(answer) for answer in self.answers]
        if stamps.count(0) > len(shown):
            problem, remedy = "more than once for a frame", "Answer each frame once"
        elif not set(stamps) & {0, *shown}:
            problem, remedy = "with a stamp that no frame had", "Copy the frame's stamp"
        else:
            return
        raise CannotRunError(
            f"the stack published on {self._topic} {problem}, so its answers cannot be matched "
            f"to frames. {remedy}, or use 'pacing: realtime'."
        )

    def _await(
        self,
        until: Callable[[], object],
        deadline: float,
        idle: Callable[[], object] = lambda: None,
        period: float = 0.1,
    ) -> bool:
        while not until():
            if self.ended:
                raise CannotRunError(
                    f"the stack {self.ended} before it was ready to answer on {self._topic}. "
                    "Its own output is above; check that it starts on its own."
                )
            self._peers.check(self._spec.answer.full_type)
            self._outlet.refuse_rivals()
            if time.monotonic() >= deadline:
                return False
            idle()
            self._link.wait(until, period)
        return True

    def _missing(self) -> str:
        if not self._peers.answerers():
            others = self._peers.others_of_type(self._spec.answer.full_type)
            hint = f" (it has {', '.join(others)})" if others else ""
            return f"did not publish {self._topic}{hint}"
        if not any(self._peers.readers(topic) for topic in self._outlet.inputs):
            return f"subscribed to none of {', '.join(self._outlet.inputs)}"
        return ""

    def _gave_up(self, what: str) -> CannotRunError:
        return CannotRunError(
            f"in {self._spec.start_timeout:g} s the stack {what}. Correct the names in "
            "subject.system, or raise its start_timeout."
        )

    def _subscribe(self, reliability: ReliabilityPolicy) -> Any:
        qos = QoSProfile(depth=1 if self._realtime else 100, reliability=reliability)
        return self._link.subscribe(self._topic, self._spec.answer.full_type, qos, self.answers)
