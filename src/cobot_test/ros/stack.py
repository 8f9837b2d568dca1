"""A user's ROS 2 stack as a system under test."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from cobot_test.core.errors import CannotRunError
from cobot_test.ros import answers
from cobot_test.ros.domain import Domain
from cobot_test.ros.link import Link
from cobot_test.ros.publishers import Outlet
from cobot_test.ros.session import Session, stamp_of
from cobot_test.ros.spec import RosSpec
from cobot_test.ros.split_reference import controller_half, detect, perception_half
from cobot_test.usercode.user_files import UserFiles
from cobot_test.world.signals import Command, Detections, Sensors
from cobot_test.world.systems.specs import ReferenceSpec
from cobot_test.world.systems.system import Informed, Installation, SystemFaultError


class Stack:
    """Shows the stack each frame, and turns what it publishes into a command."""

    def __init__(
        self, spec: RosSpec, user_files: UserFiles, shortcuts: bool, link: Link, outlet: Outlet
    ) -> None:
        self._spec, self._user_files, self._link, self._outlet = spec, user_files, link, outlet
        self._session: Session | None = None
        self._healthy = False
        self.owned = ExitStack()
        reference = spec.reference()
        self._perception = reference and perception_half(reference, user_files, shortcuts)
        if isinstance(self._perception, Informed):
            self.reveal = self._perception.reveal
        self._relay, self._controller = controller_half(
            ReferenceSpec(stop=spec.stop, mode=spec.mode), user_files
        )

    def reset(self, installation: Installation) -> None:
        self._installation = installation
        self._outlet.install(installation)
        self._heard_at = 0.0
        self._controller.reset(installation)
        if self._perception:
            self._perception.reset(installation)

    def prepare(self, sensors: Sensors) -> None:
        """Resets the stack. After a fault it is restarted, whatever the campaign says."""
        period = 1 / self._installation.camera.rate
        reusable = self._healthy and self._spec.reset != "restart"
        self._healthy = False
        self._outlet.refuse_rivals()
        if not (reusable and self._try_reset(period)):
            self._restart(sensors, period)
        assert self._session is not None
        self._session.drain()
        if self._spec.answer.type == "PoseArray":  # loading compiled code is not the stack's time
            self._relay.detections = Detections(0.0, np.zeros((1, 7)))
            self._controller.step(sensors)
        self.reset(self._installation)
        self._outlet.clock.begin()
        self._healthy = True

    def step(self, sensors: Sensors) -> Command | None:
        assert self._session is not None
        self._healthy = False
        if self._spec.pacing == "lockstep":
            message, seen = self._ask(self._session, sensors)
        else:
            message, seen = self._listen(self._session, sensors)
        command = self._translate(message, sensors)
        if message is not None:
            self._heard_at = sensors.stamp
        self._healthy = sensors.stamp - self._heard_at <= self._spec.silence + 1e-9
        if not self._healthy and command is not None:  # our controller would cover for it
            raise SystemFaultError(f"gave no answer for {self._spec.silence:g} s")
        return replace(command, detections=seen) if command and seen else command

    def close(self) -> None:
        with self.owned:
            self._end()

    def _ask(self, session: Session, sensors: Sensors) -> tuple[Any, Detections | None]:
        """An answer belongs to the frame whose stamp it has; one with none, to the last frame."""
        topic, received = self._spec.answer.topic, session.answers
        self._link.poll()
        if any(not stamp_of(message) for message in received):
            raise SystemFaultError(f"answered a frame twice on {topic}", wall_clock=True)
        received.clear()
        seen = self._show(sensors)
        stamps = 0, self._outlet.clock.stamp(sensors.stamp)

        def matching() -> Any:
            return next((m for m in received if stamp_of(m) in stamps), None)

        self._link.wait(lambda: matching() is not None or session.ended, self._spec.answer_timeout)
        if session.ended:
            self._link.poll()
        if (message := matching()) is not None:
            received.remove(message)
            return message, seen
        if session.ended:
            raise SystemFaultError(f"the stack {session.ended}")
        what = "copied no frame's stamp into its answer" if received else "gave no answer"
        raise SystemFaultError(
            f"{what} on {topic} in {self._spec.answer_timeout:g} s of wall time", wall_clock=True
        )

    def _listen(self, session: Session, sensors: Sensors) -> tuple[Any, Detections | None]:
        """The newest message that arrived before this frame, so none acts before it was sent."""
        self._link.poll()
        start = self._outlet.clock.start
        fresh = [m for m in session.answers if not 0 < stamp_of(m) < start]
        session.answers.clear()
        if not fresh and session.ended:
            raise SystemFaultError(f"the stack {session.ended}")
        return fresh[-1] if fresh else None, self._show(sensors)

    def _show(self, sensors: Sensors) -> Detections | None:
        seen = detect(self._perception, sensors) if self._perception else None
        self._outlet.publish(sensors, seen)
        return seen

    def _translate(self, message: Any, sensors: Sensors) -> Command | None:
        answer, now = self._spec.answer, sensors.stamp
        stamp = stamp_of(message)
        stamped = (stamp - self._outlet.clock.start) / 1e9 if stamp else None
        if answer.type == "PoseArray":
            if message is not None:
                seen_at = now if stamped is None else min(stamped, now)
                camera = self._installation.camera
                self._relay.detections = answers.people(message, answer, camera, seen_at)
            # Until the first answer, our controller's stop would pass for the stack's.
            return self._controller.step(sensors) if self._relay.detections else None
        if message is None:
            return None
        if answer.type == "JointState":
            return answers.joint_command(message, self._installation.joint_names, now)
        if answer.type == "JointTrajectory":
            return answers.trajectory_command(message, self._installation.joint_names, now, stamped)
        return answers.guard_command(message, answer, now)

    def _try_reset(self, period: float) -> bool:
        if self._session is None or self._session.ended:
            return False
        try:
            self._session.reset(period)
        except CannotRunError:
            return False  # if a new stack fails too, that error is shown
        return True

    def _restart(self, sensors: Sensors, period: float) -> None:
        self._end()
        clock = self._outlet.clock
        program, folder = self._spec.program(self._user_files), self._user_files.folders[0]
        self._session = Session(self._spec, self._link, self._outlet, program, folder)
        order = sensors.order and replace(sensors.order, start=False)
        clock.begin()
        self._session.connect(
            lambda: self._show(replace(sensors, stamp=clock.idle(period), order=order)), period
        )
        if self._spec.reset != "restart":
            self._session.reset(period)

    def _end(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            session.close()


def private_stack(spec: RosSpec, user_files: UserFiles, shortcuts: bool) -> Stack:
    """A stack in a domain of its own, for an ordinary worker."""
    with ExitStack() as owned:
        domain = Domain()
        owned.callback(domain.close)
        link = Link("bridge", domain.id)
        owned.callback(link.close)
        stack = Stack(spec, user_files, shortcuts, link, Outlet(link, spec))
        stack.owned = owned.pop_all()
    return stack
