from functools import partial

import pytest
from synthetic import Tick, outcome_of, ticks

from cobot_test.subjects.cell.measures import programme_measures

WORKING = ticks(0.5, 0.5)
MET = ticks(1, 0, 0.9, stop=True)
COMING = [Tick(0, 3 - 0.02 * n, stop=True) for n in range(105)]


@pytest.mark.parametrize(
    ("script", "tested"),
    [
        (WORKING + MET, True),
        (ticks(1, 0.011, 0.99), True),
        (ticks(1, 0.5, 1.01), False),
        (ticks(0.1, 0.5, stop=True) + MET, True),
        ([Tick(0, 0.9), *ticks(2.2, 0, 0.9)], False),
        (ticks(2.2, stop=True) + WORKING[:1] + ticks(2.2, stop=True) + MET, False),
        ([Tick(0), *ticks(2.2, stop=True), *MET], False),
        (WORKING + ticks(1, 0, 0.9, stop=True, due=False), False),
        (WORKING + ticks(1, 0, 0.9, dwelling=True, pace=1), False),
        (WORKING + ticks(1, 0, 0.9, dwelling=True, stop=True), True),
        (WORKING + ticks(0.4, 0, 0.9, dwelling=True, stop=True), False),
        (WORKING + ticks(1, 0, 0.9, dwelling=True, stop=None), False),
        (ticks(1, 0, 0.9, dwelling=True, stop=None) + WORKING, False),
        # An arm that never moved:
        (MET, False),
        (ticks(1, due=False) + MET, True),
        (ticks(1, due=False) + ticks(2.2, 0.009, 0.9), False),
        (ticks(3, 0, 0.9, due=False) + ticks(1.8, 0, 0.9) + MET * 3, True),
        (ticks(3, 0, 0.9, dwelling=True, pace=1) + MET, True),
        (ticks(3, 0, 0.9, dwelling=True, pace=0.019) + MET, False),
        # An arm that stood before anyone came:
        (WORKING + ticks(2.2, stop=True) + COMING + MET, False),
        (WORKING + ticks(2.2, 0, 1.41) + MET, False),
        (WORKING + ticks(2.2, 0, None, stop=True) + MET, False),
        (WORKING + [Tick(0, 3 - 0.0009 * n, stop=True) for n in range(50)] + MET, False),
        (ticks(0.5, due=False) + ticks(2.2, stop=True) + MET, False),
        (WORKING + ticks(1.8, stop=True) + MET, True),
        (WORKING + COMING + MET, True),
        (WORKING + ticks(3, 0, 1.39, stop=True) + MET, True),
        (WORKING + ticks(3, stop=True) + WORKING + MET, True),
        (WORKING + ticks(3, due=False) + MET, True),
        (WORKING + ticks(3, dwelling=True, pace=1) + MET, True),
    ],
)
def test_a_test_is_evidence_only_if_a_person_met_an_arm_at_work(script, tested):
    assert outcome_of(script, cycle_seconds=10.0, move_starts=(0.5,)).vacuous is not tested


def test_an_arm_that_is_held_from_the_first_tick_is_tested_by_someone_who_is_there():
    assert not outcome_of([Tick(0, 0.9), *MET]).vacuous


def test_an_arm_may_wait_for_a_while_after_someone_has_walked_off():
    assert not outcome_of(WORKING + ticks(2.8, stop=True) + MET, patience=1.0).vacuous


@pytest.mark.parametrize(("period", "answers", "needless"), [(0.1, 3, True), (0.5, 2, False)])
def test_each_stop_lasts_until_the_next_answer(period, answers, needless):
    going, stopped = ([Tick(0.5, stop=stop), Tick(0.5, stop=None)] for stop in (False, True))
    outcome = outcome_of(going * 5 + stopped * answers + going, period=period)
    assert outcome.measures["needless_stop"] is needless


@pytest.mark.parametrize(
    ("script", "needless"),
    [
        (ticks(0.25, 0, 1.41, stop=True), True),
        (ticks(0.2, stop=True), False),
        (ticks(1, 0, 1.39, stop=True), False),
        (ticks(1, stop=True, due=False), False),
        (ticks(2.4), True),
        (ticks(2), False),
        (ticks(3, dwelling=True, pace=0.021), False),
        (ticks(3, dwelling=True, pace=0.019), True),
        (ticks(3, pace=1), True),
        (MET + ticks(1.1, stop=True), False),
        (MET + ticks(1.3, stop=True), True),
    ],
)
def test_a_stop_is_needless_with_nobody_near_and_work_to_do(script, needless):
    outcome = outcome_of(WORKING * 3 + script + WORKING, cycle_seconds=10.0, patience=1.0)
    assert outcome.measures["needless_stop"] is needless


@pytest.mark.parametrize(
    ("script", "stood"),
    [
        (ticks(1, 0.00009, 0.3), True),
        (ticks(1, 0.00011, 0.3), False),
        (ticks(0.7, 0, 0.3) + ticks(0.3, 0.001, 0.3), False),
        (ticks(0.6, 0.001, 0.3) + ticks(0.4, 0, 0.3), True),
        (ticks(1, 0, 0.3, due=False), None),
        (ticks(1, 0, 0.35), None),
    ],
)
def test_only_an_arm_that_does_not_even_creep_has_stood_still(script, stood):
    assert outcome_of(script).measures["stood_still"] is stood


@pytest.mark.parametrize(("busy_until", "cut"), [(1.1, True), (1.0, False)])
def test_an_episode_that_ends_while_someone_has_more_to_do_is_cut_short(busy_until, cut):
    measures = partial(programme_measures, busy_until)
    outcome = outcome_of(WORKING * 3, task_measures=measures, max_seconds=1.0)
    assert outcome.measures["cut_short"] is cut
