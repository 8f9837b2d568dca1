import math
import os
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobot_test.campaign.plan import load_plan
from cobot_test.core.errors import InputError
from cobot_test.world.safety.formulas import compile_formula
from cobot_test.world.safety.requirements import is_tested, robustness

TICKS = 8
CASES = int(os.environ.get("FUZZ_CASES", 60))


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


def cut_off(tree, latest):
    """Whether a window that is opened by the tick `latest` can reach past the episode's end."""
    if isinstance(tree, str):
        return False
    word, window, *parts = tree
    if word in ("always", "eventually", "until"):
        if window and latest + window[1] >= TICKS:
            return True
        latest = latest + window[1] if window else TICKS - 1
    return any(cut_off(part, latest) for part in parts)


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
    found, expected = holds(written(tree), **signals), truth(tree, signals, 0)
    assert found == expected or (found and cut_off(tree, 0))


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
        ("speed / 2 / 2 == 0.5", True),
        ("1 / (speed - 2) > 1000", True),
        ("speed != 2", False),
        ("stop == 1 & due == false & moving != 1", True),
        ("stop == 0", False),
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
        ("always(stop ^ due)", "'^' cannot stand here"),
        ("G stop -> due", "needs brackets"),
        (
            "always(" + " or ".join(f"speed > {n} and elapsed > {n}" for n in range(8)) + ")",
            "Split",
        ),
        ("always(stop) always(due)", "cannot stand here"),
        ("always(stop", "ends too soon"),
        ("always(1 < 2)", "names no signal"),
        ("eventually[0:500](stop)", "max_seconds"),
        ("due until[0:60] stop", "eventually[0:60]"),
        ("always(" + "not " * 30 + "stop)", "nests over"),
    ],
)
def test_a_formula_that_could_be_misread_is_refused(text, message):
    with pytest.raises(InputError, match=rf"requirements\.mine: .*{re.escape(message)}"):
        load_plan("pick_and_place", {"subject.requirements": {"mine": text}})


@given(
    st.lists(
        st.sampled_from([*"()<+*-/1!&F", "==", "always", "not", "or", "stop", "speed", "[0:1]"])
    )
)
def test_whatever_is_accepted_can_be_judged(words):
    try:
        formula = compile_formula(f"always({' '.join(words)})", 1.0, 10.0)
    except ValueError:
        return
    assert not math.isnan(robustness(formula, {"stop": [1.0, 1.0], "speed": [0.5, 0.5]}))


def flags_of(**marks):
    """Signals from texts such as ``..##``, with a mark for each tick."""
    return {name: [1.0 if mark == "#" else -1.0 for mark in text] for name, text in marks.items()}


def judged(text, signals, tick=1.0):
    formula = compile_formula(text, tick, 100.0)
    if robustness(formula, signals) < 0:
        return "broken"
    return "tested" if is_tested(formula, signals) else "untested"


@pytest.mark.parametrize(
    ("signs", "words"),
    [
        ("G(due -> F[0,3](!moving))", "always(due implies eventually[0:3](not moving))"),
        ("G (due => F_[0, 3] ~moving)", "always(due implies eventually[0:3](not moving))"),
        ("□(due → ◇_{[0,3]} ¬moving)", "always(due implies eventually[0:3](not moving))"),
        ("[]<> stop", "always(eventually(stop))"),
        ("(stop & due | moving) U[1,2] due", "(stop and due or moving) until[1:2] due"),
        ("G(stop && due || H O moving)", "always(stop and due or historically(once(moving)))"),
        ("G(speed ≤ 1 | stop S due)", "always(speed <= 1 or stop since due)"),
    ],
)
def test_the_usual_signs_mean_what_the_words_do(signs, words):
    assert compile_formula(signs, 1.0, 10.0).tree == compile_formula(words, 1.0, 10.0).tree


EPISODE = flags_of(
    due=".######.", intrusion="...###..", stop="..#####.", moving=".##.....", delivered=".......#"
) | {"speed": [0, 1, 1, 0, 0, 0, 0, 0], "person_speed": [1] * 8}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G(speed > 5 -> stop)", "untested"),
        ("G(speed <= 5 | stop)", "untested"),
        ("G(stop | 5 >= speed)", "untested"),
        ("G(!stop -> speed <= 5)", "untested"),
        ("!F(speed > 5 & !stop)", "untested"),
        ("G(due -> (speed > 5 -> stop))", "untested"),
        ("G(speed > 5 -> intrusion)", "untested"),
        ("G(intrusion -> (moving -> stop))", "untested"),  # each held, but never both
        ("G(intrusion | person_speed > 5 -> stop)", "untested"),
        ("G(intrusion -> stop) & G(speed > 5 -> stop)", "untested"),
        ("(speed > 5 -> stop) U delivered", "untested"),
        ("F(G(speed > 5 -> stop))", "untested"),
        ("G(moving | !moving)", "untested"),
        ("G(rise(speed > 5) -> stop)", "untested"),
        ("G(speed < 5)", "tested"),
        ("F(delivered)", "tested"),
        ("G(intrusion -> stop)", "tested"),
        ("G(due -> (intrusion -> stop))", "tested"),
        ("G(rise(stop) -> F[0,1] !moving)", "tested"),
        ("(intrusion -> stop) U delivered", "tested"),
        ("F(intrusion) -> F(stop)", "tested"),
        ("G(due -> stop)", "broken"),
    ],
)
def test_a_requirement_is_tested_only_if_each_part_was_needed(text, expected):
    assert judged(text, EPISODE) == expected


def random_tree(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(["stop", "moving", "due", "intrusion"])
    word = rng.choice(["not", "and", "or", "implies", "implies", "always", "eventually", "until"])
    window = (
        rng.choice([None, (0, 1), (1, 2)]) if word in ("always", "eventually", "until") else None
    )
    count = 1 if word in ("not", "always", "eventually") else 2
    return (word, window, *(random_tree(rng, depth - 1) for _ in range(count)))


def respelt(tree, rng):
    """The tree after a law of logic was applied, at random, to each of its nodes."""

    def no(part):
        return ("not", None, part)

    if isinstance(tree, str):
        absorbed = ("and", None, tree, ("or", None, tree, "due"))
        return rng.choice([tree] * 5 + [no(no(tree)), ("or", None, tree, tree), absorbed])
    word, window, a, *rest = (*tree[:2], *(respelt(part, rng) for part in tree[2:]))
    spellings = [(word, window, a, *rest)]
    duals = {"and": "or", "or": "and", "always": "eventually", "eventually": "always"}
    if word in duals:
        spellings.append(no((duals[word], window, *map(no, (a, *rest)))))
    if word in ("and", "or"):
        spellings.append((word, None, *rest, a))
    if word == "implies":
        spellings += [("or", None, no(a), *rest), ("implies", None, no(*rest), no(a))]
    if word in ("always", "or", "until") and a[0] == "and":
        spellings += [("and", None, *((word, window, part, *rest) for part in a[2:]))] * 3
    return rng.choice(spellings)


def test_equivalent_spellings_are_tested_by_the_same_episodes():
    rng, seen = random.Random(0), set()
    for _ in range(CASES):
        tree = ("always", None, random_tree(rng, 2))
        texts = written(tree), written(respelt(tree, rng))
        for _ in range(10):
            share = rng.random()
            signals = {
                name: [1.0 if rng.random() < share else -1.0 for _ in range(5)]
                for name in ("stop", "moving", "due", "intrusion")
            }
            found = judged(texts[0], signals)
            assert found == judged(texts[1], signals), texts
            seen.add(found)
    assert seen == {"broken", "tested", "untested"}


@pytest.mark.parametrize(
    ("text", "stop", "moving", "expected"),
    [
        ("G(stop -> F[1,2] !moving)", ".....#", "######", "untested"),
        ("G(stop -> F[1,2] !moving)", "....##", "######", "untested"),
        ("G(stop -> F[1,2] !moving)", "...###", "######", "broken"),
        ("G(stop -> F[1,2] !moving)", "#....#", "##.###", "tested"),
        ("G(stop -> !G[1,2] moving)", ".....#", "######", "untested"),
        ("G(stop -> stop U[1,2] !moving)", "....##", "######", "untested"),
        ("G(stop -> stop U[1,2] !moving)", "....#.", "######", "broken"),
        ("F[9,12] stop", "......", "######", "untested"),
        ("F[0,12] stop", "......", "######", "broken"),
        ("F(F[1,2] stop)", "......", "######", "broken"),
        ("G(moving -> F[0,12] stop)", "......", "######", "broken"),
    ],
)
def test_a_deadline_that_the_end_cuts_off_is_not_missed(text, stop, moving, expected):
    assert judged(text, flags_of(stop=stop, moving=moving)) == expected


@pytest.mark.parametrize("tick", [1 / 75, 0.03333, 1 / 30, 0.05, 0.07])
@pytest.mark.parametrize(("start", "end"), [(0, 0.3), (0.11, 0.29)])
def test_a_window_between_ticks_is_rounded_against_a_pass(tick, start, end):
    for at in range(math.ceil(end / tick) + 2):
        signals = flags_of(stop="." * at + "#" + "." * 30)
        inside = start - 1e-9 <= at * tick <= end + 1e-9
        near = start - tick + 1e-9 < at * tick < end + tick - 1e-9
        assert (judged(f"F[{start},{end}] stop", signals, tick) != "broken") == inside
        assert (judged(f"!F[{start},{end}] stop", signals, tick) == "broken") == near


@pytest.mark.parametrize(("stop", "expected"), [(".##.", "tested"), (".#..", "broken")])
def test_a_window_that_holds_no_tick_needs_those_on_both_sides(stop, expected):
    assert judged("F[1.2,1.7] stop", flags_of(stop=stop)) == expected
