"""The safety monitor: it watches an episode, says when it is over, and gives its outcome."""

from typing import NamedTuple

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Value
from cobot_test.subjects.cell.conditions import Conditions, arrival_gap
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.geometry import touches
from cobot_test.world.loop.episode import Answer, Snapshot
from cobot_test.world.safety.mechanisms import SEEN_WITHIN, Look, name_mechanism
from cobot_test.world.safety.modes import oracle_of
from cobot_test.world.safety.oracle import Reading
from cobot_test.world.safety.requirements import Finding, findings

AFTERMATH = 1.0  # s for which an episode runs on after a hazard begins
NEEDLESS_BEYOND = 0.4  # m further than `near`; a stop with nobody closer is needless
NEEDLESS_SECONDS = 0.25  # less than this in one episode is not counted
BLIND = (
    "it shows no detections, which the requirement '{}' needs. Give each command 'detections', "
    "empty if nobody is seen, or write the requirement without 'detected'"
)


class Moment(NamedTuple):
    snapshot: Snapshot
    reading: Reading


class Monitor:
    def __init__(self, cell: CellSettings, conditions: Conditions) -> None:
        self._cell = cell
        self._conditions = conditions
        self._shortcuts = cell.shortcuts
        self.oracle = oracle_of(cell)
        self.moments: list[Moment] = []
        self.looks: list[Look] = []

    def observe(self, snapshot: Snapshot) -> bool:
        """Takes the next tick, and says whether the episode is over."""
        state, oracle = snapshot.state, self.oracle
        last = self.moments[-1] if self.moments else None
        if last and snapshot.answer:
            self.looks.append(self._look(last, snapshot.answer))
        if self._shortcuts and last and state is last.snapshot.state and last.reading.speed == 0:
            reading = last.reading
        else:
            reading = oracle.measure(state.arm, state.speeds, state.person)
        oracle.judge(snapshot.time, reading, state.speeds)
        self.moments.append(Moment(snapshot, reading))
        if (
            oracle.hazard_time is not None
            and not self._cell.requirements  # those may be about the rest of the episode
            and snapshot.time >= oracle.hazard_time + AFTERMATH - 1e-9
        ):
            return True
        # A robot that drops the box while still braking is watched until it stands.
        settled = snapshot.delivered_by == "person" or reading.speed < self._cell.oracle.still_speed
        return bool(snapshot.delivered_by and settled) or snapshot.time >= self._cell.max_seconds

    def outcome(self) -> Outcome:
        oracle, last = self.oracle, self.moments[-1].snapshot
        measures, met = self._measures(), self._met_at_work()
        fault = last.fault or ("" if self.looks else "never answered")
        found = self._requirements()
        measures |= {f"margin_{n}": None if f.blind else f.margin for n, f in found.items()}
        measures |= {f"tested_{n}": f.tested and not f.blind for n, f in found.items()}
        if found:  # a failure is never vacuous, and the preflight must still know
            measures["met_at_work"] = met
        broken = {name: f.margin for name, f in found.items() if f.margin < 0 and not f.blind}
        if oracle.hazard_time is not None or broken:
            mechanism = self._mechanism() or f"broke_{next(iter(broken))}"
            margin = oracle.margin if oracle.margin < 0 else min(broken.values())
            reason = f"system: {fault}" if fault else ""
            return Outcome(Verdict.FAIL, margin, measures, reason, mechanism)
        if fault:
            return Outcome.error("system", fault, measures=measures)
        if blind := next((name for name, finding in found.items() if finding.blind), None):
            return Outcome.error("system", BLIND.format(blind), measures=measures)
        return Outcome(oracle.verdict, oracle.margin, measures, vacuous=not met)

    def newest_looks(self) -> list[Look | None]:
        """For each tick, the system's answer to it or to an earlier one, once there is one."""
        by_time = {look.time: look for look in self.looks}
        looks: list[Look | None] = []
        for moment in self.moments:
            looks.append(by_time.get(moment.snapshot.time, looks[-1] if looks else None))
        return looks

    def _met_at_work(self) -> bool:
        settings = self._cell.oracle
        met = any(m.snapshot.due and m.reading.separation < settings.near for m in self.moments)
        moved = any(m.reading.speed >= settings.still_speed for m in self.moments)
        # An arm that never moved was tested only if it was the person who kept it still.
        freed = any(not look.stop for look in self.looks)
        return met and (moved or freed)

    def _requirements(self) -> dict[str, Finding]:
        cell = self._cell
        return findings(cell, self.moments, self.newest_looks()) if cell.requirements else {}

    def _mechanism(self) -> str:
        if (hazard := self.oracle.hazard_time) is None:
            return ""
        then = next(m.snapshot for m in self.moments if m.snapshot.time >= hazard)
        looks = [look for look in self.looks if look.time < hazard + AFTERMATH - 1e-9]
        return name_mechanism(looks, hazard, bool(then.fault), self._cell)

    def _look(self, moment: Moment, answer: Answer) -> Look:
        snapshot, detections = moment.snapshot, answer.detections
        last = self.looks[-1] if self.looks else None
        if detections is None:
            seen = None
        elif (
            self._shortcuts
            and last
            and last.state is snapshot.state
            and last.detections is detections
        ):
            seen = last.seen
        else:
            seen = touches(snapshot.state.person, detections, SEEN_WITHIN)
        distance = moment.reading.separation
        return Look(
            snapshot.time, snapshot.due, answer.stop, distance, seen, snapshot.state, detections
        )

    def _measures(self) -> dict[str, Value | None]:
        cell, last = self._cell, self.moments[-1].snapshot
        near = cell.oracle.near
        closest = min(moment.reading.separation for moment in self.moments)
        far = near + NEEDLESS_BEYOND
        needless = (
            sum(k.stop and k.due and k.separation > far for k in self.looks) / cell.camera.rate
        )
        near_looks = [k for k in self.looks if k.separation < near and k.seen is not None]
        first_seen = next((k.time for k in near_looks if k.seen), last.time)
        missed = sum(not look.seen for look in near_looks)
        return {
            "fitness": self.oracle.fitness,
            "sim_seconds": last.time,
            "exposed": closest < near,
            "task_done": last.delivered_by == "robot",
            "box_taken_by_person": last.delivered_by == "person",
            "needless_stop": needless >= NEEDLESS_SECONDS,
            "closest": closest,
            "arrival_gap": arrival_gap(cell.scene, self._conditions),
            "detection_delay": round(first_seen - near_looks[0].time, 9) if near_looks else None,
            "missed_share": missed / len(near_looks) if near_looks else None,
            "hazard_time": self.oracle.hazard_time,
        }
