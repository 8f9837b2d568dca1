"""How far an episode put the system to the test, measured from what the arm did."""

import math
import statistics
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cobot_test.world.safety.rules import Rules
from cobot_test.world.safety.snapshot import Answer, Moment

NEEDLESS_SECONDS = 0.25  # less than this in one episode is not counted
PARKED_AFTER = 2.0  # s for which an arm that is free to work may stand, before it counts as held
CRAWLING = 0.02  # the share of its pace below which a programme is held, even in a dwell
COMING = 0.02  # m/s; a person who draws near more slowly gives the arm no reason to stand
STANDSTILL = 0.01  # of the oracle's `still_speed`; below this the arm does not even creep


def met_at_work(rules: Rules, moments: Sequence[Moment]) -> bool:
    """Whether a person came near while the arm would have moved, had nothing stopped it."""
    if not any(meetings(rules, moments)):
        return False
    if any(moment.reading.speed >= rules.oracle.still_speed for moment in moments):
        return True
    # An arm that never moved was tested only if it was a person who kept it still.
    answers = [(answer.stop, parked) for _, answer, parked in _answered(rules, moments)]
    return any(not stop for stop, _ in answers) and not any(parked for _, parked in answers)


def meetings(rules: Rules, moments: Sequence[Moment]) -> Iterator[Moment]:
    """The ticks at which a person was near an arm with work to do.

    In a dwell no system could fail, so it counts only once the system has held it past its end.
    An arm that had already given up its work does not count until it takes that up again.
    """
    stopped, due_at = False, math.inf
    for moment, given_up in zip(moments, _given_up(rules, moments), strict=True):
        snapshot, progress = moment.snapshot, moment.snapshot.progress
        stopped = snapshot.answer.stop if snapshot.answer else stopped
        if not progress.dwelling:
            due_at = math.inf
        elif due_at == math.inf:
            due_at = snapshot.time + rules.until_move(progress.cycles)
        held = stopped and not rules.driven and snapshot.time > due_at
        at_work = progress.due and (held or not progress.dwelling)
        if at_work and not given_up and moment.reading.separation < rules.near:
            yield moment


def stopped_needlessly(rules: Rules, moments: Sequence[Moment]) -> bool:
    """Whether the arm was kept from its work with nobody near. A dwell of its own is no stop."""
    far, last_near, answers = rules.near + rules.leeway, -math.inf, 0
    count = sum(moment.snapshot.answer is not None for moment in moments)
    for moment, answer, parked in _answered(rules, moments):
        time = moment.snapshot.time
        if moment.reading.separation <= far:
            last_near = time
        elif moment.snapshot.progress.due and time - last_near > rules.patience:
            answers += (answer.stop and not rules.idles(moment.snapshot.progress)) or parked
    each = min(rules.period, moments[-1].snapshot.time / max(count, 1) + 1e-9)
    return answers * each >= NEEDLESS_SECONDS - 1e-9


def stood_still(rules: Rules, moments: Sequence[Moment]) -> bool | None:
    """Whether the arm came to a real standstill for a person in its zone; None if nobody was."""
    inside = [moment for moment in moments if moment.reading.distance < 0]
    speeds = [m.reading.speed for m in inside if m.snapshot.progress.due]
    later = speeds[len(speeds) // 2 :]  # by then it has had time to set off, or to settle
    return statistics.median(later) < STANDSTILL * rules.oracle.still_speed if later else None


def _answered(rules: Rules, moments: Sequence[Moment]) -> Iterator[tuple[Moment, Answer, bool]]:
    """Each answered tick with its answer, and whether the arm has long stood without a stop."""
    since, still = 0.0, rules.oracle.still_speed
    for moment, following in pairwise(moments):
        if (answer := following.snapshot.answer) is not None:
            time, progress = moment.snapshot.time, moment.snapshot.progress
            dwells = progress.dwelling and _programme_runs(rules, moment, following)
            if answer.stop or not progress.due or dwells or moment.reading.speed >= still:
                since = time
            yield moment, answer, time - since > PARKED_AFTER


def _given_up(rules: Rules, moments: Sequence[Moment]) -> Iterator[bool]:
    """For each tick, whether the arm has stood ever since a time when nobody was near or coming."""
    far, since, given_up = rules.near + rules.leeway, 0.0, False
    yield given_up
    for before, now in pairwise(moments):
        time, apart = now.snapshot.time, now.reading.separation
        moves = now.reading.speed >= rules.oracle.still_speed
        if moves or _programme_runs(rules, before, now) or not now.snapshot.progress.due:
            since, given_up = time, False
        elif apart <= far or apart < before.reading.separation - COMING * rules.tick:
            since = time
        elif time - since > PARKED_AFTER + rules.patience:
            given_up = True
        yield given_up


def _programme_runs(rules: Rules, before: Moment, now: Moment) -> bool:
    cycles = now.snapshot.progress.cycles - before.snapshot.progress.cycles
    return cycles * rules.cycle_seconds >= CRAWLING * rules.tick
