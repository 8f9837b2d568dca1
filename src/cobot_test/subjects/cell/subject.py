"""The closed loop. The system and the monitor are in this process, or stand for other ones."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from cobot_test.core.errors import SettingError
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.cell.arrangement import LOOK, arrangement_of
from cobot_test.subjects.cell.assembly import assemble, channels_of, monitor_of
from cobot_test.subjects.cell.causes.account import account_of
from cobot_test.subjects.cell.causes.trial import Trial
from cobot_test.subjects.cell.feasibility import impossible
from cobot_test.subjects.cell.frame_hooks import FrameHooks
from cobot_test.subjects.cell.measures import INFORMED
from cobot_test.subjects.cell.recording import CellRecording
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.sight import Look
from cobot_test.world.loop.calls import Caller
from cobot_test.world.loop.episode import Episode
from cobot_test.world.loop.stored_readings import Reel
from cobot_test.world.safety.monitor import Monitor
from cobot_test.world.signals import Command, DriveCommand, GuardCommand, Sensors
from cobot_test.world.simulators.disguised import DisguisedSimulator
from cobot_test.world.simulators.interface import Simulator
from cobot_test.world.systems.pacing import FellBehindError, PacedSpec, with_recurrence
from cobot_test.world.systems.system import (
    Closes,
    Informed,
    Installation,
    Releases,
    System,
    SystemSpec,
)
from cobot_test.world.workplace import Workplace

if TYPE_CHECKING:
    from cobot_test.subjects.cell.blindspots.look import Looker

Keep = Callable[[Sensors | None], None]
Played = tuple[Outcome, Monitor, Workplace]
UNCHANGED = Trial()


class Cell:
    """`wrap_monitor` is given each episode's monitor, scenario and seed, as its clock starts."""

    def __init__(
        self,
        settings: CellSettings,
        spec: SystemSpec,
        simulator: Simulator,
        system: System,
        wrap_monitor: Callable[[Monitor, Scenario, int], Monitor] | None = None,
        hooks: FrameHooks | None = None,
    ) -> None:
        self._settings, self._spec = settings, spec
        self._simulator, self._system = simulator, system
        self._wrap_monitor, self._hooks = wrap_monitor, hooks
        self._repeats = 0
        if isinstance(spec, PacedSpec) and spec.pacing == "realtime":
            self._repeats = spec.repeats
            self._rehearse()

    def check(self, scenario: Scenario) -> str | None:
        return impossible(self._settings, scenario)

    def run(self, scenario: Scenario, seed: int) -> Outcome:
        if look := arrangement_of(scenario).get(LOOK):
            with self._releasing():
                return self._looker.take(scenario, Look(**look), seed, self._hooks)
        return self._test(scenario, seed, _drop)[0]

    def record(self, scenario: Scenario, seed: int) -> tuple[Outcome, CellRecording]:
        """The trace is of the first run, whose verdict the outcome has, and not of a repeat."""
        sensors = Reel()
        outcome, monitor, workplace = self._test(scenario, seed, sensors.append)
        return outcome, CellRecording.of(workplace, scenario, outcome, monitor, sensors)

    def run_changed(self, scenario: Scenario, seed: int, settings: Mapping[str, Any]) -> Outcome:
        """`settings` are those of a ``Trial``. With none, the log holds the hazard's account."""
        trial = Trial(**settings)
        try:
            outcome, monitor, workplace = self._play(scenario, seed, _drop, trial)
        except (SettingError, ValidationError) as error:  # as a taller person may find no way
            return Outcome(Verdict.INVALID, reason=f"the change cannot be made: {error}")
        if settings or monitor.hazard_time is None:
            return outcome
        account = account_of(monitor, workplace, self._settings.at(scenario))
        return replace(outcome, log=account.to_log())

    def close(self) -> None:
        try:
            if isinstance(self._system, Closes):
                self._system.close()
        finally:
            self._simulator.close()

    def _test(self, scenario: Scenario, seed: int, keep: Keep) -> Played:
        outcome, monitor, workplace = self._play(scenario, seed, keep)
        if self._repeats and outcome.verdict is Verdict.FAIL:
            repeats = [self._play(scenario, seed, _drop)[0] for _ in range(self._repeats)]
            outcome = with_recurrence(outcome, repeats)
        return outcome, monitor, workplace

    def _play(self, scenario: Scenario, seed: int, keep: Keep, trial: Trial = UNCHANGED) -> Played:
        with self._releasing():
            return self._episode(scenario, seed, keep, trial)

    @cached_property
    def _looker(self) -> "Looker":
        from cobot_test.subjects.cell.blindspots.look import Looker  # a search needs none of it

        return Looker(self._settings, self._spec, self._simulator, self._system)

    @contextmanager
    def _releasing(self) -> Iterator[None]:
        try:
            yield
        finally:  # a server that workers share is held for one episode at a time
            for part in (self._system, self._simulator):
                if isinstance(part, Releases):
                    part.release()

    def _episode(self, scenario: Scenario, seed: int, keep: Keep, trial: Trial) -> Played:
        cell, conditions = trial.setting(self._settings, scenario)
        spec, disguise = self._spec.model_copy(update=trial.system), trial.disguise(cell)
        simulator = DisguisedSimulator(self._simulator, disguise) if disguise else self._simulator
        workplace, task = assemble(cell, conditions, spec.role, trial.braking)
        hook = self._hooks(conditions, seed) if self._hooks else None
        channels = channels_of(cell, conditions, seed)
        episode = Episode(workplace, task, channels, simulator, spec, cell.step, hook)
        monitor = monitor_of(cell, conditions, spec.role)
        system = trial.stand_in(self._system, spec, cell)
        caller = Caller(system, spec, trial.installation(cell, seed, disguise))
        assert episode.sensors is not None  # every sensor's first reading arrives at once
        caller.start(episode.sensors, episode.snapshot.truth.people)
        if self._wrap_monitor:
            monitor = self._wrap_monitor(monitor, scenario, seed)
        try:
            while True:
                snapshot = episode.snapshot
                keep(episode.sensors)
                if monitor.observe(snapshot) or snapshot.time >= trial.until:
                    break
                command = caller.ask(snapshot.time, episode.sensors, snapshot.truth.people)
                episode.advance(command, caller.fault)
        except FellBehindError as error:
            return Outcome.error("harness", str(error), wall_clock=True), monitor, workplace
        if trial.hazard is not None:
            outcome = trial.outcome(monitor, trial.hazard)
            if caller.fault and trial.blames_system:
                outcome = replace(outcome, crashed_before=f"system: {caller.fault}")
            return outcome, monitor, workplace
        outcome = hook.mark(monitor.outcome()) if hook else monitor.outcome()
        if isinstance(self._system, Informed) and getattr(spec, "perception", "ideal") != "ideal":
            outcome = replace(outcome, measures={**outcome.measures, INFORMED: True})
        if caller.wall_clock:
            outcome = replace(outcome, wall_clock=True)
        return caller.pace.mark(outcome) if caller.pace else outcome, monitor, workplace

    def _rehearse(self) -> None:
        """Loads the compiled code now; in an episode that would put the simulator behind."""
        brief = self._settings.model_copy(update={"max_seconds": 2.0})
        spec = SystemSpec(kind="reckless", role=self._spec.role)
        at_once = Scenario({"human_wait": 0.0, "robot_wait": 0.0})
        Cell(brief, spec, self._simulator, _Reckless(), self._wrap_monitor).run(at_once, 0)


class _Reckless:
    def reset(self, installation: Installation) -> None:
        pass

    def step(self, sensors: Sensors) -> Command:
        if sensors.order is None:
            return GuardCommand(sensors.stamp, 1.0)
        return DriveCommand(sensors.stamp, positions=sensors.order.goal_joints)


def _drop(sensors: Sensors | None) -> None:
    pass
