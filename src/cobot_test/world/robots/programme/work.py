"""A programme at work in one episode, under a guard or a driver."""

import math

from cobot_test.core.arrays import Array
from cobot_test.world.robots.drives import DRIFT_GAIN, PROFILE_STEP, ServoDrive
from cobot_test.world.robots.programme.timetable import Span, Timetable
from cobot_test.world.robots.work import ArmState, Drive, Progress
from cobot_test.world.signals import Command, GuardCommand, Order

TOLERANCE = 0.01  # m within which a driver has brought the arm to a goal


class ProgrammeWork:
    """The arm begins at rest, at the share `phase` of the cycle. Below 0, a programme that does not
    repeat dwells until its start.

    A guard sets the rate at which the programme's time passes. A driver is given the end of each
    move as its goal, and waits, grips and doors take their time between the goals.
    """

    def __init__(
        self, plan: Timetable, phase: float, role: str, deceleration: float, tick: float
    ) -> None:
        self._plan = plan
        self._began = phase * plan.cycle_seconds
        self._pace = PathDrive(plan, self._began, deceleration, tick)
        self._driven = role != "guard"
        self._now = 0.0
        self.start: Array = plan.joints_at(self._began).copy()
        self.drive: Drive = ServoDrive(plan.arm, deceleration, tick) if self._driven else self._pace

    @property
    def order(self) -> Order:
        span = self._plan.span_at(self._pace.clock)
        goal = self._plan.arm.tool(span.goal)[:, 3].copy()
        return Order(self._moves(span), goal, span.goal.copy(), span.speed)

    @property
    def progress(self) -> Progress:
        plan, clock = self._plan, self._pace.clock
        span, finished = plan.span_at(clock), not plan.repeat and clock >= plan.cycle_seconds
        return Progress(
            due=not finished,
            dwelling=not (self._moves(span) or finished),
            carrying=span.carrying,
            cycles=(clock - self._began) / plan.cycle_seconds,
            finished=finished,
            step=span.step,
            openings=plan.openings_at(clock),
        )

    def advance(self, time: float, arm: ArmState) -> None:
        passed, self._now = time - self._now, time
        if not self._driven:
            return
        plan, clock = self._plan, self._pace.clock
        span = plan.span_at(clock)
        within = clock % plan.cycle_seconds if plan.repeat else clock
        left = (span.end if clock >= 0 else 0.0) - within + 1e-9
        if self._moves(span):
            passed = max(left - self._share_left(span, arm) * (span.end - span.start), 0.0)
        self._pace.skip(min(passed, left))

    def _moves(self, span: Span) -> bool:
        return span.moves and self._pace.clock >= 0

    def _share_left(self, span: Span, arm: ArmState) -> float:
        """A driver may reach a place in a posture of its own, unless the tool only turns there."""
        kinematics, joints = self._plan.arm, arm.joint_positions
        origin, goal = self._plan.joints_at(span.start), kinematics.tool(span.goal)[:, 3]
        whole = math.dist(kinematics.tool(origin)[:, 3], goal)
        left = math.dist(arm.capsules[-1, :3], goal)
        if whole < 2 * TOLERANCE and span.kind != "at":
            whole = kinematics.fastest(span.goal, span.goal - origin)
            left = kinematics.fastest(span.goal, span.goal - joints)
        return 0.0 if left <= TOLERANCE else left / max(whole, TOLERANCE)


class PathDrive:
    """With a guard: the programme's `clock` runs at the share of speed that the guard allows.

    That share changes only as fast as the fastest link can speed up or brake. Where the programme
    has the arm stand still, it changes at once.
    """

    def __init__(self, plan: Timetable, clock: float, deceleration: float, tick: float) -> None:
        self.clock = clock
        self._plan, self._deceleration, self._tick = plan, deceleration, tick
        self._end = math.inf if plan.repeat else plan.cycle_seconds
        self._steps = math.ceil(tick / PROFILE_STEP - 1e-9)
        self._scale = self._rate = 0.0
        self._joints = plan.joints_at(clock)

    def skip(self, seconds: float) -> None:
        self.clock = min(self.clock + seconds, self._end)

    def obey(self, command: Command | None, time: float, positions: Array) -> None:
        self._scale = min(command.scale, 1.0) if isinstance(command, GuardCommand) else 0.0

    def velocities(self, time: float, positions: Array) -> Array | None:
        before = self.clock
        self.skip(self._rate * self._tick if self._rate == self._scale else self._change_rate())
        if self.clock == before or self._plan.way_at(self.clock) == self._plan.way_at(before):
            return None
        start, self._joints = self._joints, self._plan.joints_at(self.clock)
        return (self._joints - start) / self._tick + DRIFT_GAIN * (start - positions)

    def is_stop(self, command: Command, positions: Array) -> bool:
        return isinstance(command, GuardCommand) and command.scale == 0.0

    def _change_rate(self) -> float:
        """The programme's seconds that pass in a tick."""
        plan, clock, scale, rate = self._plan, self.clock, self._scale, self._rate
        step = self._tick / self._steps
        change, way = self._deceleration * step**2, plan.way_at(clock)
        stride = way - plan.way_at(clock - rate * step)
        for done in range(self._steps):
            if rate == scale:
                clock += rate * step * (self._steps - done)
                break
            if scale > rate:
                rate = min(scale, max(rate, (plan.time_at(way + stride + change) - clock) / step))
            elif stride > change:
                rate = max(scale, min(rate, (plan.time_at(way + stride - change) - clock) / step))
            else:
                rate = scale
            clock += rate * step
            stride = plan.way_at(clock) - way
            way += stride
        self._rate = rate
        return clock - self.clock
