"""Everything that happened in one episode."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cobot_test.core.arrays import Vector
from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.recording import Panel, Timeline
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.safety.mechanisms import Look
from cobot_test.world.safety.monitor import Moment, Monitor
from cobot_test.world.safety.requirements import findings
from cobot_test.world.signals import Sensors

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, eq=False)
class Trace:
    """Three sequences with one entry per tick.

    `cell` is as the scenario set it.
    `sensors` is None between frames. `looks` holds the system's newest answer, to that tick or to
    an earlier one, and is None until there is one.
    """

    cell: CellSettings
    scenario: Scenario
    outcome: Outcome
    moments: Sequence[Moment]
    sensors: Sequence[Sensors | None]
    looks: Sequence[Look | None]

    @classmethod
    def of(
        cls,
        cell: CellSettings,
        scenario: Scenario,
        outcome: Outcome,
        monitor: Monitor,
        sensors: Sequence[Sensors | None],
    ) -> "Trace":
        return cls(cell, scenario, outcome, monitor.moments, sensors, monitor.newest_looks())

    @property
    def hazard_time(self) -> float | None:
        time = self.outcome.measures.get("hazard_time")
        return None if time is None else float(time)

    @cached_property
    def breach(self) -> tuple[str, int] | None:
        """Where only a requirement failed the episode: its name, and the tick that broke it."""
        if self.hazard_time is not None or self.outcome.verdict is not Verdict.FAIL:
            return None
        name = self.outcome.mechanism.removeprefix("broke_")
        return name, findings(self.cell, self.moments, self.looks)[name].broken_at or 0

    @cached_property
    def clothing(self) -> Vector:
        return self.cell.clothing(self.cell.conditions_of(self.scenario))

    @cached_property
    def action(self) -> range:
        """The ticks from just before anything moves or a requirement is broken, to the end."""
        start = self.moments[0].snapshot.state.person
        for index, (snapshot, _) in enumerate(self.moments):
            broken = self.breach and self.breach[1] == index
            if snapshot.due or broken or (snapshot.state.person != start).any():
                return range(max(0, index - round(0.5 / self.cell.tick)), len(self.moments))
        return range(len(self.moments))

    def frames(self) -> Iterator[tuple["Image", float]]:
        from cobot_test.world.drawing.film import film

        return film(self)

    def timeline(self) -> Timeline:
        start = self.action.start
        readings = [moment.reading for moment in self.moments[start:]]
        looks = self.looks[start:]
        distances = {"person to arm": [reading.separation for reading in readings]}
        if self.cell.mode != "pfl":
            distances["zone reaches"] = [each.separation - each.distance for each in readings]
        system: dict[str, list[float | None]] = {
            "stop commanded": [look and float(look.stop) for look in looks]
        }
        if any(look and look.seen is not None for look in looks):
            system["person detected"] = [
                None if look is None or look.seen is None else float(look.seen) for look in looks
            ]
        panels = (
            Panel("Distance", "m", distances),
            Panel("System", "", system),
            Panel("Speed", "m/s", {"arm": [reading.speed for reading in readings]}),
        )
        events = {} if self.hazard_time is None else {"hazard": self.hazard_time}
        if self.breach:
            name, tick = self.breach
            events[f"'{name}' is broken"] = self.moments[tick].snapshot.time
        return Timeline([moment.snapshot.time for moment in self.moments[start:]], panels, events)
