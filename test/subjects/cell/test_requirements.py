import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test import Scenario
from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.subjects.cell import preflight
from cobot_test.world.drawing.view import RED
from cobot_test.world.safety.formulas import compile_formula
from cobot_test.world.safety.requirements import robustness

MEETING = Scenario({"human_wait": 1, "robot_wait": 4, "robot_speed": 0.1})
ALONE = Scenario({"human_wait": 100, "robot_wait": 1, "robot_speed": 0.5})
STOPS = "always(intrusion implies eventually[0:0.3](not moving))"
TICKS = 8


def holds(text, **signals):
    return robustness(compile_formula(text, 1.0, 100.0), signals) > 0


def truth(tree, signals, t):
    """Whether a formula holds at a tick, from the definitions."""
    if isinstance(tree, str):
        return signals[tree][t] > 0
    word, window, *parts = tree
    start, end = window or (0, TICKS)
    ahead = range(t + start, min(t + end, TICKS - 1) + 1)
    behind = range(max(t - end, 0), t - start + 1)

    def a(at):
        return truth(parts[0], signals, at)

    def b(at):
        return truth(parts[1], signals, at)

    return {
        "not": lambda: not a(t),
        "and": lambda: a(t) and b(t),
        "or": lambda: a(t) or b(t),
        "implies": lambda: not a(t) or b(t),
        "rise": lambda: a(t) and not (t and a(t - 1)),
        "always": lambda: all(map(a, ahead)),
        "eventually": lambda: any(map(a, ahead)),
        "historically": lambda: all(map(a, behind)),
        "once": lambda: any(map(a, behind)),
        "until": lambda: any(b(k) and all(map(a, range(t, k))) for k in ahead),
        "since": lambda: any(b(k) and all(map(a, range(k + 1, t + 1))) for k in behind),
    }[word]()


def written(tree):
    if isinstance(tree, str):
        return tree
    word, window, *parts = tree
    word += f"[{window[0]}:{window[1]}]" if window else ""
    texts = [f"({written(part)})" for part in parts]
    return f"{word}{texts[0]}" if len(parts) == 1 else f" {word} ".join(texts)


windows = st.none() | st.lists(st.integers(0, 10), min_size=2, max_size=2).map(sorted)
trees = st.recursive(
    st.sampled_from(["stop", "due"]),
    lambda part: st.one_of(
        st.tuples(st.sampled_from(["not", "rise"]), st.none(), part),
        st.tuples(st.sampled_from(["and", "or", "implies"]), st.none(), part, part),
        st.tuples(st.sampled_from(["always", "eventually", "historically", "once"]), windows, part),
        st.tuples(st.sampled_from(["until", "since"]), windows, part, part),
    ),
    max_leaves=3,
)
flags = st.lists(st.sampled_from([-1.0, 1.0]), min_size=TICKS, max_size=TICKS)


@settings(max_examples=60)
@given(trees, st.integers(0, TICKS - 1), flags, flags)
def test_a_formula_holds_exactly_where_its_definition_says(tree, at, stop, due):
    tree, signals = ("eventually", (at, at), tree), {"stop": stop, "due": due}
    assert holds(written(tree), **signals) == truth(tree, signals, 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("stop or due and moving", True),
        ("not stop or stop", True),
        ("due and due implies moving", True),
        ("due implies stop implies moving", True),
        ("speed - 1 - 1 > 0.5", False),
        ("1 + speed * 2 < 5.5", True),
        ("-speed + 3 > 0", True),
        ("abs(1 - speed) >= 1", True),
        ("speed <= 2 and speed >= 2", True),
        ("speed < 2 or speed > 2", False),
        ("NOT Stop -> due", True),
    ],
)
def test_operators_bind_as_in_arithmetic_and_logic(text, expected):
    signals = {"stop": [1.0] * 2, "due": [-1.0] * 2, "moving": [-1.0] * 2, "speed": [2.0] * 2}
    assert holds(f"always({text})", **signals) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speed < 1", "first tick alone"),
        ("intrusion implies eventually(stop)", "first tick alone"),
        ("historically(stop)", "first tick alone"),
        ("always intrusion implies stop", "needs brackets"),
        ("always(sped < 1)", "Did you mean 'speed'"),
        ("always(speed)", "given a number"),
        ("always(stop < 1)", "needs numbers"),
        ("always(speed < 0,5)", "',' cannot stand here"),
        ("always(speed = 1)", "'=' cannot stand here"),
        ("always(!stop)", "'!' cannot stand here"),
        ("always(stop) always(due)", "cannot stand here"),
        ("always(stop", "ends too soon"),
        ("always(1 < 2)", "names no signal"),
        ("eventually[0:0.33](stop)", "multiples of 0.05"),
        ("eventually[0:500](stop)", "max_seconds"),
        ("due until[0:60] stop", "eventually[0:60]"),
        ("always(" + "not " * 30 + "stop)", "nests over"),
    ],
)
def test_a_formula_that_could_be_misread_is_refused(text, message):
    with pytest.raises(InputError, match=rf"requirements\.mine: .*{re.escape(message)}"):
        load_plan("pick_and_place", {"subject.requirements": {"mine": text}})


@given(st.lists(st.sampled_from([*"()<+*-1", "always", "not", "or", "stop", "speed", "[0:1]"])))
def test_whatever_is_accepted_can_be_judged(words):
    try:
        formula = compile_formula(f"always({' '.join(words)})", 1.0, 10.0)
    except ValueError:
        return
    assert not math.isnan(robustness(formula, {"stop": [1.0, 1.0], "speed": [0.5, 0.5]}))


def test_each_requirement_has_its_margin_and_a_broken_one_fails_the_scenario(cell):
    requirements = {
        "stops": STOPS,
        "in time": "eventually(task_done and elapsed <= 60)",
        "slow": "always(tool_speed < 0.4)",
    }
    outcome = cell(system={"perception": "ideal"}, requirements=requirements).run(ALONE, 0)
    assert (outcome.verdict, outcome.mechanism) == ("fail", "broke_slow")
    assert outcome.margin == outcome.measures["margin_slow"] == pytest.approx(0.4 - 0.5, abs=0.02)
    assert outcome.measures["margin_stops"] > 1
    assert outcome.measures["margin_in time"] == 1


def test_requirements_change_nothing_about_a_hazard_but_see_what_follows_it(cell):
    plain = cell("Constant").run(MEETING, 0)
    outcome, trace = cell(
        "Constant", requirements={"stops": STOPS, "ends": "eventually[0:60s](delivered)"}
    ).record(MEETING, 0)
    assert (outcome.verdict, outcome.mechanism) == ("fail", plain.mechanism)
    assert outcome.measures["hazard_time"] == plain.measures["hazard_time"]
    assert outcome.measures["margin_stops"] < 0 < outcome.measures["margin_ends"]
    assert np.isclose(trace.moments[-1].snapshot.time, 1 + 2.922 / 0.3, atol=0.05)


def test_a_requirement_on_detections_cannot_pass_for_a_system_that_shows_none(cell):
    requirements = {"reacts": "always(detected implies stop)"}
    outcome = cell("Constant", requirements=requirements).run(ALONE, 0)
    assert (outcome.verdict, outcome.measures["margin_reacts"]) == ("error", None)
    assert "shows no detections, which the requirement 'reacts' needs" in outcome.reason


def test_a_requirement_that_no_episode_put_to_the_test_is_named(cell):
    requirements = {
        "premise": STOPS,
        "window": "always[100:110](not moving)",
        "plain": "always(speed < 2)",
        "invoked": "always(moving implies speed < 2)",
    }
    outcome = cell("Constant", requirements=requirements).run(ALONE, 0)
    spec = load_plan(overrides={"subject.requirements": requirements}).campaign.subject
    named = re.findall(r"'(\w+)' was never put", " ".join(spec.review([outcome]).warnings))
    assert (outcome.verdict, named) == ("pass", ["premise", "window"])


@pytest.mark.parametrize(
    ("control", "options", "problem"),
    [
        ("Constant", {"scale": 0}, "no stop was shown"),
        ("Breaks", {"scale": 0, "at": 1, "how": "crash"}, "out of memory"),
    ],
)
def test_a_broken_requirement_hides_nothing_from_the_preflight(cell, control, options, problem):
    subject = cell(control, options, requirements={"works": "eventually(task_done)"})
    outcome = subject.run(MEETING.replace({"human_speed": 1.5, "robot_wait": 0}), 0)
    assert outcome.mechanism == "broke_works"
    assert problem in preflight.problem(preflight.IN_VIEW, outcome)


@pytest.mark.parametrize("text", ["always(elapsed < 0.22)", "always(due) or eventually(stop)"])
def test_a_recording_shows_when_a_requirement_was_broken(cell, text):
    _, trace = cell("Constant", max_seconds=1.5, requirements={"mine": text}).record(ALONE, 0)
    timeline = trace.timeline()
    assert timeline.events == {"'mine' is broken": 0.25 if "elapsed" in text else 1.5}
    assert timeline.times[0] <= timeline.events["'mine' is broken"]
    picture, _ = list(trace.frames())[-1]
    assert picture.getpixel((1, 1)) == RED
