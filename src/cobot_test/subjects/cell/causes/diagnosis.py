"""Which part is at fault for a hazard.

Many a change removes a failure for the wrong reason: less delay or harder braking makes up for
any stop that is a little late. So ground truth first says where the chain from sensor to brake
broke, and only the changes that bear on that place are tried. No part is named unless one worked.
"""

from collections.abc import Sequence
from dataclasses import replace

from cobot_test.core.outcome import Outcome, Verdict
from cobot_test.core.scenario import Scenario
from cobot_test.subjects.cell.causes import conditions, sensing, stopping, words
from cobot_test.subjects.cell.causes.account import Account
from cobot_test.subjects.cell.causes.case import Case, jointly
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.interventions import (
    Diagnosis,
    Inquiry,
    Part,
    Suspect,
    confirmed,
    first_confirmed,
    removed,
)
from cobot_test.world.sensing.lookout import OFF_PLANE
from cobot_test.world.systems.system import SystemSpec

Found = Inquiry[list[Suspect]]

PLAIN_VIEW = 0.6  # the share of a person that a sensor must have in sight
MISPLACED = 0.2  # m by which detections may be further than what the sensors saw
COVERED = 0.15  # m by which they may be further than the person, and still hold all of them
OVERHANG = 0.35  # m; a walker's body is never this far ahead of their legs
RAMP = 4  # speeds through which a stop must pass, to count as gradual
HOLD = 1.2  # s for which a system must wait for someone unseen, to count as remembering them

AGAIN = Suspect(Part.UNKNOWN, "", "nothing")
FICKLE = Suspect(
    Part.UNKNOWN,
    "the failure did not recur when it was run again",
    advice="The system or the simulator is not repeatable. 'cobot-test replay' shows one run.",
)


def diagnose(
    cell: CellSettings, system: SystemSpec, scenario: Scenario, failure: Outcome, what: str
) -> Inquiry[Diagnosis]:
    """`cell` is the one ``at`` the scenario, and `what` the failure's mechanism in words."""
    if failure.measures.get("hazard_time") is None:  # only a requirement was broken
        found = yield from confirmed(list(conditions.impairments(cell, scenario)))
        found = [replace(s, circumstance=f"{what}, when {s.circumstance}") for s in found]
        return Diagnosis(found or [Suspect(Part.UNKNOWN, what)])
    [again] = yield [AGAIN]
    if again.verdict is not Verdict.FAIL or not again.log:
        return Diagnosis([FICKLE if again.verdict.judged else Suspect(Part.UNKNOWN, what)])
    account = Account.from_log(again.log)
    found = yield from _find(Case(account, cell, system, scenario))
    told = words.told(account, cell.all_sensors)
    return Diagnosis(found or [_unknown(account, what)], told, words.details(account))


def _find(case: Case) -> Found:
    account = case.account
    if account.faulted:
        return (yield from confirmed([stopping.watchdog(case)]))
    in_time = account.stop is not None and account.stop <= account.needed
    after_the_command = [*stopping.brakes(case), *stopping.no_delay(case)] if in_time else []
    if found := (yield from _alone_or_jointly(after_the_command)):
        return found
    covered = account.detected and account.overstated + account.overhang < COVERED
    reached_over = account.in_sight and account.overhang > OVERHANG and not covered
    if _well_placed(account) and not reached_over:
        found = yield from _too_slow(case)
        if not found and not covered:
            found = yield from confirmed(sensing.whole_body(case))
        if found:
            return found + (yield from _rivals(case))
        if found := (yield from _stop_logic(case)):
            return found
    if found := (yield from confirmed(sensing.longer_curtains(case))):
        return found
    shares = [share for share, _ in account.sights.values()]
    plain = max(shares) >= PLAIN_VIEW if shares else account.tripped
    steps = [_impaired, _overlooked] if plain else [_hidden, _impaired]
    steps.append(_too_slow)
    if reached_over:
        steps.append(_reached_over)
    if not plain:
        steps.append(_overlooked)
    for step in steps:
        if found := (yield from step(case)):
            return found + (yield from _rivals(case))
    found = yield from _what_is_left(case)
    return (yield from _hidden(case)) if plain and not found else found


def _well_placed(account: Account) -> bool:
    return bool(account.detected) and account.overstated < MISPLACED


def _alone_or_jointly(candidates: Sequence[Suspect]) -> Found:
    """Those that suffice alone; failing that, the fewest that do together."""
    if (found := (yield from confirmed(candidates))) or len(candidates) < 2:
        return found
    outcomes = yield candidates  # they are known by now, and cost nothing
    gains = [outcome.margin or 0.0 for outcome in outcomes]
    needed = [s for _, s in sorted(zip(gains, candidates, strict=True), key=lambda p: -p[0])]
    if not (yield from confirmed([jointly(needed)])):
        return []
    for suspect in reversed(needed.copy()):
        rest = [other for other in needed if other is not suspect]
        if len(rest) > 1 and (yield from confirmed([jointly(rest)])):
            needed = rest
    return [jointly(needed)]


def _hidden(case: Case) -> Found:
    """No sensor had a good view."""
    account = case.account
    upright = list(sensing.upright(case, Part.PLACEMENT))
    under = any(OFF_PLANE in hidden_by for _, hidden_by in account.sights.values())
    views = [*sensing.clear_view(case), *sensing.wider_view(case)]
    found = yield from first_confirmed([*upright, *views] if under else [*views, *upright])
    if not found and not account.in_sight and not account.tripped:
        found = yield from confirmed(list(sensing.out_of_sight(case)))
    if found and (account.unseen_for or 0.0) >= HOLD:
        return [sensing.expired(found[0]), *found]
    return found


def _impaired(case: Case) -> Found:
    """The light, or a fault of a sensor. A long delay may act together with those."""
    if not (case.account.in_sight or case.account.tripped):
        return []
    if not (impairments := sensing.impairments(case)):
        return []
    late = case.account.restart is None
    return (
        yield from _alone_or_jointly([*impairments, *(stopping.no_delay(case) if late else ())])
    )


def _overlooked(case: Case) -> Found:
    """Something about the person, or the presence of another."""
    account = case.account
    if not account.in_sight or account.detected:
        return []
    memory = [*sensing.alone(case), *sensing.moving(case)]
    filters = [*sensing.unmasked(case), *sensing.upright(case, Part.DETECTOR), *sensing.looks(case)]
    return (yield from first_confirmed([*memory, *filters]))


def _too_slow(case: Case) -> Found:
    """The system had what it needed in time, and its answer took too long to act."""
    account = case.account
    if account.restart is not None:
        return []
    if found := (yield from first_confirmed([*stopping.no_delay(case), *stopping.faster(case)])):
        return found
    for suspect in stopping.paused(case):
        [outcome] = yield [suspect]
        if removed(outcome):
            gradual = account.slowed and float(outcome.measures["steps"] or 0) >= RAMP
            return (yield from _gradual(case)) if gradual else [suspect]
    return []


def _gradual(case: Case) -> Found:
    found = yield from confirmed(list(stopping.overruled(case, "full_stop")))
    circumstance = "the system ramps the speed down, so the arm brakes more slowly than it could"
    advice = "Command a protective stop at once, or size the stopping distance for the ramp."
    return [replace(s, part=Part.BRAKING, circumstance=circumstance, advice=advice) for s in found]


def _reached_over(case: Case) -> Found:
    return (yield from confirmed([sensing.under_the_hand(case)]))


def _rivals(case: Case) -> Found:
    """Whatever gains a little time makes up for a stopping distance that is a little short.

    The stop logic is then blamed instead, if other failures show that it is at fault anyway.
    """
    account = case.account
    if account.detected:
        return (yield from confirmed(list(stopping.overruled(case, "reference"))))
    if account.detected is None and account.in_sight:
        return (yield from confirmed([next(stopping.nearer(case))]))
    return []


def _stop_logic(case: Case) -> Found:
    """The system knew where the person was, or nothing suggests that it did not."""
    account = case.account
    candidates = list(stopping.overruled(case, "reference")) if account.detected else []
    nearer = [] if account.detected else list(stopping.nearer(case))
    if account.restart is None:
        candidates += nearer
        candidates += stopping.overruled(case, "full_stop") if account.slowed else ()
    else:
        # Any restart is removed by holding the stop, so that shows something only if the system
        # has no way to tell that the person is gone, or no better test can be made.
        afresh = list(stopping.afresh(case)) if account.in_sight and not account.detected else []
        candidates += nearer[:1] if account.in_sight else []
        candidates += afresh or stopping.overruled(case, "hold")
    return (yield from first_confirmed(candidates))


def _what_is_left(case: Case) -> Found:
    account = case.account
    if not (account.in_sight or account.tripped):
        return []
    if account.detected is None or not account.in_sight:
        rest = [*sensing.further(case), *stopping.other_steps(case)] if account.in_sight else []
        return (yield from _stop_logic(case)) or (yield from first_confirmed(rest))
    if _well_placed(account) and (found := (yield from _stop_logic(case))):
        return found
    dropout = [] if account.detected else list(stopping.bridged(case))
    if dropout and len((yield from confirmed(dropout))) == len(dropout):
        return dropout[-1:]
    forgotten = [] if account.detected else list(stopping.afresh(case))
    return (yield from first_confirmed([*forgotten, *sensing.missed(case)]))


def _unknown(account: Account, what: str) -> Suspect:
    advice = "No change that was tried removed it. Watch the replay."
    if account.detected is None:
        advice += " If the system reports its detections, its parts can be told apart better."
    return Suspect(Part.UNKNOWN, what, advice=advice)
