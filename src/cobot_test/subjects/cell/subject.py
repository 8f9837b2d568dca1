"""The closed loop. The system and the monitor are in this process, or stand for other ones."""

from collections.abc import Callable
from dataclasses import replace

from cobot_test.core.errors import CobotTestError, describe
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.cell.feasibility import impossible
from cobot_test.subjects.cell.frame_hooks import Taps
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.loop.commands import checked_command
from cobot_test.world.loop.episode import World
from cobot_test.world.loop.trace import Trace
from cobot_test.world.paper_scene import Scene
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.safety.monitor import Monitor
from cobot_test.world.signals import Command, DriveCommand, GuardCommand, Sensors
from cobot_test.world.simulators.simulator import Simulator
from cobot_test.world.systems.pacing import (
    PACES,
    FellBehindError,
    PacedSpec,
    with_recurrence,
)
from cobot_test.world.systems.system import (
    Informed,
    Installation,
    Remote,
    System,
    SystemFaultError,
    SystemSpec,
)

Keep = Callable[[Sensors | None], None]


def installation_of(cell: CellSettings, seed: int) -> Installation:
    """`cell` is the one ``at`` the episode's scenario."""
    scene = cell.scene
    arm = Kinematics(scene.robot, scene.payload_radius)
    names = tuple(scene.robot.joint_names)
    return Installation(scene.camera, arm, names, cell.zone, seed, scene.robot, cell.contact_limits)


def describe_fault(error: BaseException) -> str:
    return str(error) if isinstance(error, SystemFaultError) else describe(error)


class Cell:
    """`new_monitor` is called with the scenario and its seed as each episode's clock starts.

    `rebuild` gives a new simulator, for a scenario that changes what stands in the cell.
    """

    def __init__(
        self,
        settings: CellSettings,
        spec: SystemSpec,
        simulator: Simulator,
        system: System,
        new_monitor: Callable[[Scenario, int], Monitor] | None = None,
        rebuild: Callable[[Scene], Simulator] | None = None,
        taps: Taps | None = None,
    ) -> None:
        self._taps = taps
        self._settings = settings
        self._spec = spec
        self._simulator = simulator
        self._rebuild = rebuild
        self._furniture: tuple[object, ...] | None = settings.scene.furniture
        self._system = system
        self._new_monitor = new_monitor or (
            lambda scenario, seed: Monitor(settings.at(scenario), settings.conditions_of(scenario))
        )
        self._reveal = system.reveal if isinstance(system, Informed) else None
        self._prepare = system.prepare if isinstance(system, Remote) else None
        self._paced = spec if isinstance(spec, PacedSpec) else None
        self._repeats = 0
        if self._paced and self._paced.pacing == "realtime":
            self._repeats = self._paced.repeats
            self._rehearse()

    def check(self, scenario: Scenario) -> str | None:
        return impossible(self._settings, scenario)

    def run(self, scenario: Scenario, seed: int) -> Outcome:
        return self._test(scenario, seed, _drop)[0]

    def record(self, scenario: Scenario, seed: int) -> tuple[Outcome, Trace]:
        """The trace is of the first run, whose verdict the outcome has, and not of a repeat."""
        sensors: list[Sensors | None] = []
        outcome, monitor = self._test(scenario, seed, sensors.append)
        return outcome, Trace.of(self._settings.at(scenario), scenario, outcome, monitor, sensors)

    def close(self) -> None:
        try:
            getattr(self._system, "close", lambda: None)()
        finally:
            self._simulator.close()

    def _test(self, scenario: Scenario, seed: int, keep: Keep) -> tuple[Outcome, Monitor]:
        outcome, monitor = self._loop(scenario, seed, keep)
        if self._repeats and outcome.verdict is Verdict.FAIL:
            repeats = [self._loop(scenario, seed, _drop)[0] for _ in range(self._repeats)]
            outcome = with_recurrence(outcome, repeats)
        return outcome, monitor

    def _loop(self, scenario: Scenario, seed: int, keep: Keep) -> tuple[Outcome, Monitor]:
        try:
            return self._episode(scenario, seed, keep)
        finally:  # a server that workers share is held for one episode at a time
            for part in (self._system, self._simulator):
                getattr(part, "release", lambda: None)()

    def _episode(self, scenario: Scenario, seed: int, keep: Keep) -> tuple[Outcome, Monitor]:
        cell = self._settings.at(scenario)
        self._furnish(cell.scene)
        conditions = cell.conditions_of(scenario)
        tap = self._taps(conditions, seed) if self._taps else None
        world = World(cell, self._spec, self._simulator, conditions, seed, tap)
        installation = installation_of(cell, seed)
        role, joints = self._spec.role, len(installation.joint_names)
        pace = self._paced and PACES[self._paced.pacing](self._paced, self._system)
        step = (pace or self._system).step
        fault = self._start(world, installation)
        monitor = self._new_monitor(scenario, seed)
        while True:
            keep(world.sensors)
            if monitor.observe(world.snapshot):
                break
            command = None
            if world.sensors is not None and fault is None:
                try:
                    if self._reveal:
                        self._reveal(world.snapshot.state.person)
                    command = checked_command(step(world.sensors), role, joints)
                except FellBehindError as error:
                    return Outcome.error("harness", str(error), wall_clock=True), monitor
                except (Exception, SystemExit) as error:  # noqa: BLE001 - it may raise anything
                    fault = _report(error, world)
            world.advance(command)
        outcome = tap.mark(monitor.outcome()) if tap else monitor.outcome()
        if isinstance(fault, SystemFaultError) and fault.wall_clock:
            outcome = replace(outcome, wall_clock=True)
        return pace.mark(outcome) if pace else outcome, monitor

    def _furnish(self, scene: Scene) -> None:
        if scene.furniture == self._furniture:
            return
        if self._rebuild is None:
            raise ValueError("the scenario changes the scene, and the simulator cannot be rebuilt")
        self._furniture = None  # in case the new one cannot be built
        self._simulator.close()
        self._simulator, self._furniture = self._rebuild(scene), scene.furniture

    def _start(self, world: World, installation: Installation) -> BaseException | None:
        try:
            self._system.reset(installation)
            if self._reveal:
                self._reveal(world.snapshot.state.person)
            if self._prepare and world.sensors:
                self._prepare(world.sensors)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - it may raise anything
            return _report(error, world)
        return None

    def _rehearse(self) -> None:
        """Loads the compiled code now; in an episode that would put the simulator behind."""
        brief = self._settings.model_copy(update={"max_seconds": 2.0})
        spec = SystemSpec(kind="reckless", role=self._spec.role)
        at_once = Scenario({"human_wait": 0.0, "robot_wait": 0.0})
        Cell(brief, spec, self._simulator, _Reckless(), self._new_monitor).run(at_once, 0)


class _Reckless:
    def reset(self, installation: Installation) -> None:
        pass

    def step(self, sensors: Sensors) -> Command:
        if sensors.order is None:
            return GuardCommand(sensors.stamp, 1.0)
        return DriveCommand(sensors.stamp, positions=sensors.order.goal_joints)


def _report(error: BaseException, world: World) -> BaseException:
    """The episode goes on without a broken system, unless it could not be run at all."""
    if isinstance(error, CobotTestError):
        raise error
    world.report_fault(describe_fault(error))
    return error


def _drop(sensors: Sensors | None) -> None:
    pass
