import pytest
from synthetic import Tick, outcome_of, ticks, watched, zone_size

from cobot_test.world.safety.episode_signals import signal_of

BOTH = ("ann", "bob")


def judged(text, script, **changes):
    return outcome_of(script, requirements={"r": text}, **changes)


def test_each_signal_is_what_happened_at_its_tick():
    script = [
        Tick(0.0, None, due=False, stop=None),
        Tick(0.4, 2.0, sees=("ann",), reported=0.3),
        Tick(0.0, 0.3, stop=True, sees=("ann",), ended_by="person"),
        Tick(0.0, 0.4, ended_by="robot"),
    ]
    monitor = watched(script, rest=1.0)
    looks = monitor.newest_looks(monitor.watches[0])
    distances = [1000, 2 - zone_size(0.4), 0.3 - zone_size(0), 0.4 - zone_size(0)]
    expected = {
        "elapsed": [0, 0.05, 0.1, 0.15],
        "speed": [0, 0.4, 0, 0],
        "tool_speed": [0, 0.3, 0, 0],
        "moving": [-0.01, 0.39, -0.01, -0.01],
        "person_speed": [0, 0, 34, 2],
        "separation": [1000, 2, 0.3, 0.4],
        "distance": distances,
        "intrusion": [-distance for distance in distances],
        "stop": [-1, -1, 1, 1],
        "detected": [-1, 1, 1, 1],
        "due": [-1, 1, 1, 1],
        "task_done": [-1, -1, -1, 1],
        "delivered": [-1, -1, 1, 1],
    }
    for name, values in expected.items():
        assert signal_of(monitor.rules, monitor.moments, looks, name) == pytest.approx(values), name


@pytest.mark.parametrize(("seconds", "verdict"), [(0.9, "fail"), (1.1, "pass")])
def test_a_programme_s_task_is_done_after_one_cycle(seconds, verdict):
    outcome = judged("eventually(task_done)", ticks(seconds, 0.5, pace=1), cycle_seconds=1.0)
    assert outcome.verdict == verdict


def test_the_fastest_person_gives_the_person_s_speed():
    script = [Tick(0, 3 - 0.01 * n, 3 - 0.1 * n) for n in range(4)]
    assert judged("always(person_speed < 1.5)", script, people=BOTH).margin == pytest.approx(-0.5)


def test_the_worst_broken_requirement_gives_the_margin_unless_there_is_a_hazard():
    texts = {"a": "always(speed < 2)", "b": "always(speed < 0.4999)", "c": "always(speed < 0.3)"}
    outcome = outcome_of(ticks(0.5, 0.5), requirements=texts)
    assert (outcome.verdict, outcome.mechanism) == ("fail", "broke_b")
    assert judged("always(speed < 0.6)", ticks(0.5, 0.5)).verdict == "pass"
    assert judged("always(speed < 0.4)", ticks(0.5, 0.5, 1.0)).margin == pytest.approx(-0.1)
    assert (outcome.margin, outcome.measures["margin_a"]) == pytest.approx((-0.2, 1.5))
    assert (outcome.measures["tested_b"], outcome.measures["met_at_work"]) == (True, False)
    hazard = outcome_of(ticks(0.5, 0.5, 0.6), requirements=texts)
    assert hazard.margin == pytest.approx(0.6 - zone_size(0.5))


def test_a_requirement_whose_premise_never_held_is_not_tested():
    text, working = "always(separation < 1 implies stop)", ticks(0.5, 0.5)
    assert not judged(text, working).measures["tested_r"]
    assert judged(text, working + ticks(0.5, 0, 0.9, stop=True)).measures["tested_r"]


@pytest.mark.parametrize("text", ["always(not detected)", "always(detected)"])
def test_a_requirement_on_detections_needs_them_to_be_shown(text):
    outcome = judged(text, ticks(0.5))
    assert outcome.verdict == "error"
    assert (outcome.measures["tested_r"], outcome.measures["margin_r"]) == (False, None)


@pytest.mark.parametrize(("sees", "verdict"), [("ann", "fail"), ("bob", "pass")])
def test_it_is_the_nearest_person_who_must_be_detected(sees, verdict):
    script = ticks(0.5, 0, 2.0, 0.9, sees=(sees,))
    assert judged("always(detected)", script, people=BOTH).verdict == verdict


def test_the_tick_that_breaks_a_requirement_is_found():
    script, texts = ticks(0.2) + ticks(0.2, 0.5), {"a": "always(not moving)", "b": "F(speed > 1)"}
    found = watched(script, requirements=texts).findings()
    assert (found["a"].broken_at, found["b"].broken_at) == (4, 7)


def test_a_system_that_answers_late_or_shows_detections_at_times_is_still_judged():
    script = ticks(0.1, stop=None) + ticks(0.1) + ticks(0.1, sees=())
    assert judged("eventually(detected)", script).verdict == "fail"


def test_the_first_tick_can_break_a_requirement():
    outcome = judged("always(speed < 0.4)", [Tick(0.5), *ticks(0.2)])
    assert (outcome.verdict, outcome.measures["tested_r"]) == ("fail", True)


def test_a_premise_that_was_narrowly_missed_has_tested_nothing():
    outcome = judged("always(separation < 1 implies speed < 0.1)", ticks(0.2, 0.05, 1.1))
    assert (outcome.verdict, outcome.measures["tested_r"]) == ("pass", False)


@pytest.mark.parametrize(
    "text",
    [
        "always[0:0.5](stop)",
        "eventually[0:5](stop)",
        "eventually(eventually[0:0.2](stop))",
        "eventually(due and eventually[0:0.2](eventually[0:0.1](stop)))",
        "not (due until[0:0.5] (not stop))",
        "always[0:0.45](elapsed > 0.4 implies always[0:0.2](stop))",
    ],
)
def test_the_end_of_an_episode_does_not_excuse_a_stop_that_never_came(text):
    assert judged(text, ticks(0.5)).verdict == "fail"
