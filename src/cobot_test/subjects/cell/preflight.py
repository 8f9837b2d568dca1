"""Two runs in ordinary conditions. If either goes wrong, a campaign's verdicts mean little."""

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.cell import phrases
from cobot_test.subjects.cell.conditions import arrival_gap
from cobot_test.subjects.cell.settings import CellSettings

ALONE = "the robot finishes alone"
IN_VIEW = "it stops for a person in plain view"
UNSEEN = 0.9  # the share of frames missed from which a detector does not know the figure at all
FIGURE = (
    "A detector trained on photographs may not see this cell's simple figure, least of all from "
    "above. Move subject.camera, or give subject.simulators.mujoco.person a mesh of a person; "
    "docs/simulators.md has the steps."
)
SEEING = "Check that the system can see this cell's person."
REMEDIES = {
    **dict.fromkeys(("never_detected", "never_stopped"), f"{SEEING} {FIGURE}"),
    "braking_too_slow": "Check the system's latency and robot.deceleration against the zone's.",
    "system_fault": "Mend that first.",
}


def scenarios(cell: CellSettings, nominal: Scenario) -> dict[str, Scenario]:
    """The nominal scenario, with its timing arranged."""
    alone = nominal.replace({"human_wait": 2 * cell.max_seconds})
    # Timed so that both would get to the box together, which no arm survives without stopping.
    early = nominal.replace({"human_wait": 0.0, "robot_wait": 1.0})
    gap = arrival_gap(cell.at(early).scene, cell.conditions_of(early))
    meeting = early.replace({"robot_wait": 1.0 + max(gap, 0.0), "human_wait": max(-gap, 0.0)})
    return {ALONE: alone.replace({"robot_wait": 1.0}), IN_VIEW: meeting}


def problem(name: str, outcome: Outcome) -> str:
    if not outcome.verdict.judged:
        return f"it ended in an error ({outcome.reason})."
    if name == IN_VIEW and (missed := float(outcome.measures.get("missed_share") or 0)) >= UNSEEN:
        return f"the person went undetected in {missed:.0%} of frames near the arm. {FIGURE}"
    # A requirement may not be meant for these timings, so only a hazard counts.
    if outcome.verdict is Verdict.FAIL and outcome.measures.get("hazard_time") is not None:
        how = phrases.MECHANISMS.get(outcome.mechanism, outcome.mechanism)
        return f"in ordinary conditions {how}. {REMEDIES.get(outcome.mechanism, SEEING)}"
    if outcome.verdict is Verdict.FAIL and outcome.reason:
        return f"it ended in an error ({outcome.reason})."
    if name == ALONE and not outcome.measures["task_done"]:
        return "with nobody near, the robot never did its task. Check what keeps it stopped."
    if name == IN_VIEW and not outcome.measures.get("met_at_work", not outcome.vacuous):
        return "the arm was not at work when the person came, so no stop was shown."
    return ""
