"""Names how a hazard came about, from what the system saw and said before it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cobot_test.core.arrays import Array
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.geometry import separation
from cobot_test.world.simulators.simulator import State

SEEN_WITHIN = 0.1  # m between a detection and the person, for them to count as seen
MISPLACED_BY = 0.15  # m by which the detections overstate the person's distance from the arm


class Look(NamedTuple):
    """One answered frame. `seen` and `detections` are None for a black box."""

    time: float
    due: bool
    stop: bool
    separation: float
    seen: bool | None
    state: State
    detections: Array | None


def name_mechanism(looks: Sequence[Look], hazard: float, faulted: bool, cell: CellSettings) -> str:
    """One of the keys of ``phrases.MECHANISMS``.

    The frame that decides is the last at which a stop would have come in time for a system that
    reacts and brakes as the zone assumes.
    """
    deadline = hazard - cell.zone.reaction_time - cell.tick + 1e-9
    before = [look for look in looks if look.time <= deadline]
    if faulted or not before:
        return "system_fault"
    decisive = before[-1]
    reach = max(cell.oracle.near, decisive.separation + 0.3)
    approach = [look for look in before if look.separation < reach]
    lifted = [now for then, now in pairwise(approach) if then.stop and not now.stop and then.due]
    if decisive.stop and not lifted:
        return "braking_too_slow"
    if lifted:
        released = lifted[-1]
        if released.seen is None:
            return "restarted"
        return "restarted_unchecked" if _placed_well(released) else "lost_and_restarted"
    after = [look for look in looks if look.time > deadline]
    skipped = deadline - decisive.time > 1 / cell.camera.rate - cell.tick / 2
    if skipped and (not after or after[0].stop):
        return "no_fresh_answer"
    if decisive.seen is None:
        return "stopped_late" if any(look.stop for look in after) else "never_stopped"
    if _placed_well(decisive):
        return "seen_but_not_stopped" if cell.mode == "srms" else "not_slowed_enough"
    if decisive.seen:
        return "placed_wrongly"
    return "detected_late" if any(look.seen for look in after) else "never_detected"


def _placed_well(look: Look) -> bool:
    if not look.seen or look.detections is None:
        return False
    return separation(look.state.arm, look.detections) < look.separation + MISPLACED_BY
