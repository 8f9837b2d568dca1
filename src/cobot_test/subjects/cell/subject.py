"""The closed loop, in one process."""

from collections.abc import Callable

from cobot_test.core.errors import CobotTestError, describe
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.cell.commands import checked_command
from cobot_test.subjects.cell.kinematics import Kinematics
from cobot_test.subjects.cell.monitor import Monitor
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.cell.signals import Sensors
from cobot_test.subjects.cell.simulators.simulator import Simulator
from cobot_test.subjects.cell.systems.system import Informed, Installation, System, SystemSpec
from cobot_test.subjects.cell.trace import Trace
from cobot_test.subjects.cell.world import World


def installation_of(cell: CellSettings, seed: int) -> Installation:
    scene = cell.scene
    arm = Kinematics(scene.robot, scene.payload_radius)
    return Installation(scene.camera, arm, tuple(scene.robot.joint_names), cell.zone, seed)


class Cell:
    def __init__(
        self, settings: CellSettings, spec: SystemSpec, simulator: Simulator, system: System
    ) -> None:
        self._settings = settings
        self._spec = spec
        self._simulator = simulator
        self._system = system
        self._reveal = system.reveal if isinstance(system, Informed) else None

    def check(self, scenario: Scenario) -> str | None:
        return None

    def run(self, scenario: Scenario, seed: int) -> Outcome:
        return self._loop(scenario, seed, lambda sensors: None).outcome()

    def record(self, scenario: Scenario, seed: int) -> tuple[Outcome, Trace]:
        sensors: list[Sensors | None] = []
        monitor = self._loop(scenario, seed, sensors.append)
        outcome = monitor.outcome()
        return outcome, Trace.of(self._settings, scenario, outcome, monitor, sensors)

    def close(self) -> None:
        try:
            getattr(self._system, "close", lambda: None)()
        finally:
            self._simulator.close()

    def _loop(
        self, scenario: Scenario, seed: int, keep: Callable[[Sensors | None], None]
    ) -> Monitor:
        conditions = self._settings.conditions_of(scenario)
        world = World(self._settings, self._spec, self._simulator, conditions, seed)
        monitor = Monitor(self._settings, conditions)
        installation = installation_of(self._settings, seed)
        role, joints = self._spec.role, len(installation.joint_names)
        started = crashed = False
        while True:
            keep(world.sensors)
            if monitor.observe(world.snapshot):
                return monitor
            command = None
            if world.sensors is not None and not crashed:
                try:
                    if not started:
                        started = True
                        self._system.reset(installation)
                    if self._reveal:
                        self._reveal(world.snapshot.state.person)
                    command = checked_command(self._system.step(world.sensors), role, joints)
                except CobotTestError:
                    raise
                except (Exception, SystemExit) as error:  # noqa: BLE001 - it may raise anything
                    crashed = True
                    world.report_fault(describe(error))
            world.advance(command)
