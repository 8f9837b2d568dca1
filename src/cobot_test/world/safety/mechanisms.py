"""Names how a hazard came about, from what the system saw and said before it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cobot_test.core.arrays import Array
from cobot_test.world.geometry import separation
from cobot_test.world.safety.rules import Rules
from cobot_test.world.workplace import Truth

SEEN_WITHIN = 0.1  # m between a detection and the person, for them to count as seen
MISPLACED_BY = 0.15  # m by which the detections overstate the person's distance from the arm

MECHANISMS = {
    "never_detected": "the person was not detected as they came near",
    "detected_late": "the person was detected too late",
    "lost_and_restarted": "the arm stopped, lost sight of the person, and restarted",
    "placed_wrongly": "the person was detected, but placed too far away",
    "braking_too_slow": "a stop was commanded in time, but the arm braked too late or too slowly",
    "seen_but_not_stopped": "the person was detected, but no stop was commanded in time",
    "not_slowed_enough": "the person was detected, but the arm was not slowed enough",
    "no_fresh_answer": "frames were lost or went unanswered just when a stop was due",
    "restarted_unchecked": "the arm restarted with the person still in view and near",
    "crept": "the arm never came to a standstill, but crept on with the person in its zone",
    "system_fault": "the system crashed or went silent while the arm moved",
    # What can be told of a system that shows only its commands:
    "never_stopped": "no stop was commanded",
    "stopped_late": "a stop was commanded too late",
    "restarted": "the arm stopped, and restarted with the person still near",
}


class Look(NamedTuple):
    """One answer of the system, as it concerns one person.

    `seen` and `detections` are None for a black box.
    """

    time: float
    due: bool
    stop: bool
    separation: float
    seen: bool | None
    truth: Truth
    detections: Array | None


def name_mechanism(looks: Sequence[Look], hazard: float, faulted: bool, rules: Rules) -> str:
    """One of the keys of ``MECHANISMS``.

    The frame that decides is the last at which a stop would have come in time for a system that
    reacts and brakes as the zone assumes.
    """
    deadline = hazard - rules.zone.reaction_time - rules.tick + 1e-9
    earlier = [look for look in looks if look.time < hazard - 1e-9]
    # The arm stands until it is let go, so for a hazard at the very start the first answer decides.
    before = [look for look in earlier if look.time <= deadline] or earlier[:1]
    if faulted or not before:
        return "system_fault"
    decisive = before[-1]
    lifted = _lifted(earlier, decisive, rules)
    if decisive.stop and not lifted:
        return "braking_too_slow"
    if lifted:
        released = lifted[-1]
        if released.seen is None:
            return "restarted"
        return "restarted_unchecked" if _placed_well(released) else "lost_and_restarted"
    after = [look for look in looks if look.time > deadline]
    skipped = deadline - decisive.time > rules.period - rules.tick / 2
    if skipped and (not after or after[0].stop):
        return "no_fresh_answer"
    if decisive.seen is None:
        return "stopped_late" if any(look.stop for look in after) else "never_stopped"
    if _placed_well(decisive):
        return "seen_but_not_stopped" if rules.mode == "srms" else "not_slowed_enough"
    if decisive.seen:
        return "placed_wrongly"
    return "detected_late" if any(look.seen for look in after) else "never_detected"


def _lifted(looks: Sequence[Look], decisive: Look, rules: Rules) -> list[Look]:
    """The answers that lifted a stop which was for this person, and so let the hazard happen."""
    reach, lifted = max(rules.near, decisive.separation + 0.3), []
    held = False  # this person was seen during the present stop
    for then, now in pairwise(looks):
        held = then.stop and (held or bool(then.seen))
        # After the deciding frame, a lift matters only to an arm that had come to rest.
        in_time = now.time <= decisive.time or now.truth.arm.speeds.max() < rules.oracle.still_speed
        if not (then.stop and not now.stop and then.due and in_time):
            continue
        close = max(then.separation, now.separation) < reach
        # With several people, the stop may have been for another one.
        theirs = held or now.seen is None or len(rules.people) == 1
        if (close and theirs) or (held and not now.seen and not decisive.seen):
            lifted.append(now)
    return lifted


def _placed_well(look: Look) -> bool:
    if not look.seen or look.detections is None:
        return False
    return separation(look.truth.arm.capsules, look.detections) < look.separation + MISPLACED_BY
