"""A few runs in ordinary conditions. If one goes wrong, a campaign's verdicts mean little."""

import math
from typing import Any

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario, Value
from cobot_test.subjects.cell.arrangement import PREFLIGHT
from cobot_test.subjects.cell.conditions import arrival_gap, robot_arrival
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.safety.mechanisms import MECHANISMS

ALONE = "the robot finishes alone"
IN_VIEW = "it stops for a person in plain view"
STANDING = "it stops for a person who is already there, standing still"
LOW = "it stops for a low person"

LEAD = 1.5  # s of the programme before the arm is nearest to someone who is already there
WATCHED = 3.0  # s for which the arm is watched after it would have met the person
LONGEST_PAUSE = 60.0  # s for which a driver that has finished alone is watched at rest
HELD = 0.8  # of its programme's pace; an arm that did less was held back
SHORTEST = 1.0  # m; the race's figure cannot crouch, so it is made this small

UNSEEN = 0.9  # the share of frames missed from which a detector does not know the figure at all
FIGURE = (
    "A detector trained on photographs may not see the race's simple figure, least of all from "
    "above. Move subject.camera, or describe your cell with robot.programme and lifelike people; "
    "docs/your-cell.md has the steps."
)
BODY = "Look at the sensors' views with 'cobot-test preview', and move them or add one."
NO_WAY = (
    "no way was found for a person to come near the arm, so no stop was shown. Leave a gap of "
    "0.5 m or more in the fence, where a gate would be; a door is always in people's way."
)
REMEDIES = {
    "braking_too_slow": "Check the system's latency and robot.deceleration against the zone's.",
    "system_fault": "Mend that first.",
    "crept": "Command a real stop.",
}
UNNOTICED = {
    STANDING: "It must notice someone who does not move, and who was there before it started.",
    LOW: "It must notice someone who is low, such as a fitter who crouches.",
}


def scenarios(
    cell: CellSettings, nominal: Scenario, role: str, resizes: bool
) -> dict[str, Scenario]:
    """The nominal scenario, rearranged. `resizes` says that the race's figure can be made small."""
    if cell.is_race:
        return _of_race(cell, nominal, role, resizes)
    return _of_programme(cell.at(nominal), nominal)


def _of_race(
    cell: CellSettings, nominal: Scenario, role: str, resizes: bool
) -> dict[str, Scenario]:
    nominal = _arranged(nominal, {}, people={}) if cell.people else nominal
    alone = nominal.replace({"human_wait": 2 * cell.max_seconds, "robot_wait": 1.0})
    if role == "driver":
        alone = _arranged(alone, {}, people={}, rest=max(cell.oracle.rest, LONGEST_PAUSE))
    # Timed so that both would get to the box together, which no arm survives without stopping.
    early = nominal.replace({"human_wait": 0.0, "robot_wait": 1.0})
    at_early = cell.at(early)
    gap = arrival_gap(at_early.scene, cell.conditions_of(early))
    meeting = early.replace({"robot_wait": 1.0 + max(gap, 0.0), "human_wait": max(-gap, 0.0)})
    seconds = robot_arrival(at_early.scene, cell.conditions_of(early)) + WATCHED
    x, y = at_early.person.stand
    there: dict[str, Value] = {"person.start.x": x, "person.start.y": y, "human_wait": 2 * seconds}
    waiting = {STANDING: there} | ({LOW: there | {"person.height": SHORTEST}} if resizes else {})
    return {
        ALONE: alone,
        IN_VIEW: meeting,
        **{k: _arranged(early, v, people={}, max_seconds=seconds) for k, v in waiting.items()},
    }


def _of_programme(cell: CellSettings, nominal: Scenario) -> dict[str, Scenario]:
    from cobot_test.subjects.cell.preflight_place import VISITOR, plan_visit

    cycle = cell.plan.cycle_seconds
    empty = _arranged(nominal, {"robot.phase": 0.0}, people={}, max_seconds=4 * cycle + 5, cycles=1)
    if (visit := plan_visit(cell)) is None:
        return {ALONE: empty, IN_VIEW: empty}

    def meeting(after: float, **person: Any) -> Scenario:
        began = visit.meeting - after
        phase = (began % cycle if cell.plan.repeat else began) / cycle
        people = {VISITOR: visit.person | person}
        return _arranged(nominal, {}, phase=phase, people=people, max_seconds=after + WATCHED)

    if cell.only_curtains:  # they cannot notice someone who is already inside
        low = {LOW: meeting(visit.crawler[1], **visit.crawler[0])} if visit.crawler else {}
        return {ALONE: empty, IN_VIEW: meeting(visit.walk_seconds), **low}
    return {
        ALONE: empty,
        IN_VIEW: meeting(visit.walk_seconds),
        STANDING: meeting(LEAD, start=visit.stand, does=[]),
        LOW: meeting(LEAD, start=visit.stand, does=[{"crouch": 1}]),
    }


def _arranged(scenario: Scenario, features: dict[str, Value], **arrangement: Any) -> Scenario:
    return Scenario({**scenario.features, **features}, {PREFLIGHT: arrangement})


def problem(cell: CellSettings, name: str, outcome: Outcome) -> str:
    if not outcome.verdict.judged:
        return f"it ended in an error ({outcome.reason})."
    measures, view = outcome.measures, FIGURE if cell.is_race else BODY
    missed = 0.0 if cell.only_curtains else float(measures.get("missed_share") or 0)
    if name == IN_VIEW and missed >= UNSEEN:
        return f"the person went undetected in {missed:.0%} of frames near the arm. {view}"
    # A requirement may not be meant for these timings, so only a hazard counts.
    if outcome.verdict is Verdict.FAIL and measures.get("hazard_time") is not None:
        how, remedy = outcome.mechanism, "Check that the system can see this cell's person."
        if how in ("never_detected", "never_stopped"):
            remedy += f" {view}"
        remedy = REMEDIES.get(how) or UNNOTICED.get(name, remedy)
        return f"in ordinary conditions {MECHANISMS.get(how, how)}. {remedy}"
    if outcome.verdict is Verdict.FAIL and outcome.reason:
        return f"it ended in an error ({outcome.reason})."
    finished = measures["task_done"] if cell.is_race else float(measures["cycles"] or 0) > 0.999
    if name == ALONE and not finished:
        return "with nobody near, the robot never did its task. Check what keeps it stopped."
    rest = cell.oracle.rest + cell.step + 1e-9
    if name == ALONE and (pause := float(measures.get("longest_pause") or 0)) > rest:
        return (
            f"after its task the arm rested for {pause:.1f} s and then moved again. Tests end "
            f"after {cell.oracle.rest:g} s of rest, so that motion would not be judged. "
            f"Set subject.oracle.rest to {math.ceil(pause) + 1} or more."
        )
    if name == IN_VIEW and not cell.is_race and measures["closest"] is None:
        return NO_WAY
    met = measures.get("met_at_work", not outcome.vacuous)
    if name == IN_VIEW and not (met or _held(cell, outcome)):
        return "the arm was not at work when the person came, so no stop was shown."
    if cell.mode != "pfl" and measures.get("stood_still") is False:
        return f"the arm crept on with the person in its zone. {REMEDIES['crept']}"
    return ""


def _held(cell: CellSettings, outcome: Outcome) -> bool:
    """A wary system stops a programme before its visitor is near, even from the very start."""
    if cell.is_race:
        return False
    return float(outcome.measures["cycles_per_hour"] or 0) < HELD * 3600 / cell.plan.cycle_seconds
