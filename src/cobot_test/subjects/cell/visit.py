"""Finds a place at which the preflight's own person is near a programme's arm, in plain view."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cobot_test.core.arrays import Array
from cobot_test.core.errors import SettingError
from cobot_test.subjects.cell.assembly import assemble, base_capsules, near_of, payload_radius
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.geometry import gaps, separation
from cobot_test.world.people.script import enact
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.people.timeline import Script
from cobot_test.world.robots.kinematics import Kinematics
from cobot_test.world.robots.work import ArmState
from cobot_test.world.sensing.sensing import Sensing
from cobot_test.world.signals import CurtainReading, ScanReading
from cobot_test.world.workplace import Truth

VISITOR = "visitor"
BEARINGS = 12
BESIDE = 0.55  # m from the arm's path to where the visitor stands
RUN_UP = 1.6  # m of walking before the visitor has come near
SPEED = 1.0  # m/s
SAMPLES = 100  # of the arm's postures over a cycle


class Visit(NamedTuple):
    """`person` walks up for `walk_seconds`, to `stand`. The arm is most dangerous there at
    `meeting`, in seconds of its programme.
    """

    person: dict[str, Any]
    stand: tuple[float, float]
    walk_seconds: float
    meeting: float


def plan_visit(cell: CellSettings) -> Visit | None:
    """The best seen of the ways that lead near the arm; None if there is no room for a person.

    The visitor looks like the campaign's first person.
    """
    plan, arm = cell.plan, Kinematics(cell.mounted, payload_radius(cell))
    times = np.linspace(0, plan.cycle_seconds, SAMPLES, endpoint=False)
    postures = [arm.capsules(plan.joints_at(time)) for time in times]
    speeds = np.interp(times, plan.times, plan.speeds)
    view, best = _Sensors(cell, arm), None
    for person, script in _ways(cell, np.vstack(postures)):
        pose = script.pose(script.duration)
        assert pose is not None
        apart = np.array([separation(posture, pose.capsules) for posture in postures])
        spare = np.where(speeds >= cell.oracle.still_speed, apart - cell.zone.size(speeds), np.inf)
        # Getting into the zone comes first: a view of someone who is safe anyway shows nothing.
        score = (min(-spare.min(), 0.0), view.clearness(person, script))
        if best is None or score > best[0]:
            x, y = script.route[-1]
            meeting = float(times[spare.argmin()])
            visit = Visit(
                person.model_dump(mode="json"), (float(x), float(y)), script.duration, meeting
            )
            best = score, visit
    return best and best[1]


def _ways(cell: CellSettings, swept: Array) -> Iterator[tuple[PersonSettings, Script]]:
    """From all round the robot, and from where the campaign's people start."""
    base, model = np.array(cell.robot.position[:2]), next(iter(cell.people.values()), None)
    looks = (
        model.model_dump(exclude={"start", "facing", "enters", "speed", "does"}) if model else {}
    )
    turns = np.arange(BEARINGS) * math.tau / BEARINGS
    starts = [np.subtract(person.start, base) for person in cell.people.values()]
    for way in [*np.column_stack([np.cos(turns), np.sin(turns)]), *starts]:
        given = not math.isclose(length := np.hypot(*way), 1.0)
        outwards = way / max(length, 1e-9)
        ends = np.vstack([swept[:, :2], swept[:, 3:5]])
        stand = ends[(ends @ outwards).argmax()] + BESIDE * outwards
        start = base + way if given else stand + (near_of(cell) + RUN_UP) * outwards
        places = {"start": start.round(3).tolist(), "does": [{"walk": stand.round(3).tolist()}]}
        person = PersonSettings(**looks, **places, speed=SPEED)
        try:
            _, script = enact(VISITOR, person, cell.solids, cell.user_files, base_capsules(cell))
        except SettingError:
            continue  # that side is walled off
        yield person, script


class _Sensors:
    """The cell's sensors, looking at a visitor by geometry alone."""

    def __init__(self, cell: CellSettings, arm: Kinematics) -> None:
        self._cell, self._sensing = cell, Sensing()
        self._workplace, task = assemble(
            cell.model_copy(update={"people": {}}), cell.conditions, "guard"
        )
        joints = task.work.start
        state = ArmState(joints, 0 * joints, *arm.motion(joints, 0 * joints))
        self._empty = Truth(state, {}, task.staging(0.0).poses)

    def clearness(self, person: PersonSettings, script: Script) -> float:
        """How well the sensors see them at the worst moment of coming near, and on the whole."""
        cell = self._cell
        body, _ = person.build_body(cell.user_files)
        self._sensing.reset(replace(self._workplace, people={VISITOR: body}))
        poses = (script.pose(time) for time in np.linspace(0, script.duration, 7))
        arm, reach = self._empty.arm.capsules, near_of(cell) + RUN_UP
        close = [pose for pose in poses if pose and gaps(pose.capsules, arm).min() < reach]
        seen = [self._seen(self._empty._replace(people={VISITOR: pose})) for pose in close]
        return min(seen, default=0.0) + 0.1 * sum(seen) / max(len(seen), 1)

    def _seen(self, truth: Truth) -> float:
        """Each sensor counts for up to 1."""
        seen = 0.0
        for name, sensor in self._workplace.sensors.items():
            if sensor.kind == "camera":
                seen += self._sensing.labels(name, truth)[VISITOR].visible
                continue
            empty, reading = (self._sensing.read(name, each) for each in (self._empty, truth))
            if isinstance(empty, ScanReading) and isinstance(reading, ScanReading):
                seen += bool((reading.ranges < empty.ranges).any())
            elif isinstance(reading, CurtainReading):
                seen += bool(reading.blocked.any())
        return seen
