"""Criteria and generators, against a measure that lists every walk and shares no code with them."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from snakes import nets

from cobot_test import InputError
from cobot_test.petri import Net, coverage, explore, generate
from cobot_test.petri.counts import count_entities, length_for_pairs
from cobot_test.petri.criteria import CRITERIA
from cobot_test.petri.generation import request, suite_for

LEVELS = ("s", "_pairs", "_sequences")
SUBSUMES = [
    *((k + a, k + b) for k in ("transition", "event", "state") for b, a in pairwise(LEVELS)),
    *((f"event{level}", f"transition{level}") for level in LEVELS),
]
# These need the paper's assumption that at most one event leads from one state to another.
SUBSUMES_IF_SIMPLE = [("state_sequences", "event_sequences"), ("state_pairs", "events")]
THREE = ((1, 5), (4, 1), (5, 2))


def machine(edges):
    """A net from ``{(state, (transition, colour)): next state}``; an event can occur in several."""
    net = nets.PetriNet("machine")
    net.add_place(nets.Place("at", [0]))
    net.add_place(nets.Place("colours", [0, 1]))
    for name in "ab":
        table = {(s, c): after for (s, (t, c)), after in edges.items() if t == name}
        net.add_transition(nets.Transition(name, nets.Expression(f"(s, c) in {table}")))
        net.add_input("at", name, nets.Variable("s"))
        net.add_input("colours", name, nets.Test(nets.Variable("c")))
        net.add_output("at", name, nets.Expression(f"{table}[s, c]"))
    return explore(Net(net))


@st.composite
def graphs(draw):
    cyclic = draw(st.booleans())
    edges = {}
    for state in range(4):
        labels = st.tuples(st.sampled_from("ab"), st.integers(0, 1))
        for label in draw(st.lists(labels, max_size=2, min_size=state < 2, unique=True)):
            edges[state, label] = draw(st.integers(0 if cyclic else state + 1, 4))
    graph = machine(edges)
    return graph, max(length_for_pairs(graph), 1) if graph.cyclic else None


def walks(graph, bound, state=0):
    """Every walk of at most `bound` edges, each edge as its event and the state that follows."""
    yield ()
    for event, after in graph.edges[state].items() if bound else ():
        for rest in walks(graph, bound - 1, after):
            yield ((event, after), *rest)


def walk_of(graph, steps):
    state, walk = 0, []
    for step in steps:
        out = graph.edges[state]
        [event] = [e for e in out if step in (e.text, e.abridged(("robot", "other")))]
        state = out[event]
        walk.append((event, state))
    return walk


def seen(some_walks, name, bound=None):
    """The paper's wording: pairs include singles, and sequences include their beginnings."""
    kind, _, level = name.removesuffix("s").partition("_")
    found = set()
    for walk in some_walks:
        walk = walk[:bound] if level == "sequence" else walk
        word = {
            "transition": tuple(event.transition for event, _ in walk),
            "event": tuple(event for event, _ in walk),
            "state": (0, *(state for _, state in walk)),
        }[kind]
        if level == "sequence":
            found |= {word[:end] for end in range(len(word) + 1)}
        else:
            found |= {*zip(word), *(pairwise(word) if level else ())}
    return found


@settings(max_examples=40)
@given(graphs(), st.data())
def test_any_traces_are_measured_as_by_listing(case, data):
    graph, bound = case
    everything = list(walks(graph, bound or 9))
    chosen = data.draw(st.lists(st.sampled_from(everything), max_size=12))
    found = coverage(graph, [[event.text for event, _ in walk] for walk in chosen], bound)
    for name, criterion in CRITERIA.items():
        wanted, got = seen(everything, name, bound), seen(chosen, name, bound)
        assert found[name].met == (got == wanted)
        if criterion.level == "sequence":
            wanted -= {word[:-1] for word in wanted if word}
        else:
            wanted -= {(one,) for word in wanted if len(word) == 2 for one in word}
        assert (found[name].covered, found[name].total) == (len(got & wanted), len(wanted))


@settings(max_examples=40)
@given(graphs(), st.integers(0, 9))
def test_a_suite_meets_its_criterion_and_those_it_subsumes(case, seed):
    graph, bound = case
    everything = list(walks(graph, bound or 9))
    simple = all(len(set(out.values())) == len(out) for out in graph.edges)
    assert bool(count_entities(graph, bound)["notes"]) != simple
    for name in CRITERIA:
        tests = generate(graph, criterion=name, seed=seed, max_length=bound)
        own = [walk_of(graph, test) for test in tests]
        wanted = seen(everything, name, bound)
        assert seen(own, name, bound) == wanted
        for spare in range(min(len(own), 4)):
            assert seen(own[:spare] + own[spare + 1 :], name, bound) != wanted
        met = {name for name, found in coverage(graph, tests, bound).items() if found.met}
        assert name in met
        for strong, weak in SUBSUMES + SUBSUMES_IF_SIMPLE * simple:
            assert strong not in met or weak in met


@pytest.mark.parametrize(
    ("name", "count", "fewest"),  # the fewest tests are from the integer program in benchmarks/
    [
        ("transitions", 7, 1),
        ("events", 72, 12),
        ("event_pairs", 72 + 449, 134),
        ("states", 261, 46),
        ("state_pairs", 261 + 470, 112),
    ],
)
def test_the_forklifts_suites_are_complete_and_small(lane, name, count, fewest):
    graph = lane(*THREE)
    tests = generate(graph, criterion=name)
    own = [walk_of(graph, test) for test in tests]
    assert len(seen(own, name)) == count
    assert fewest <= len(tests) <= 1.05 * fewest
    assert not any(graph.edges[walk[-1][1]] for walk in own)


def test_state_pairs_do_not_subsume_event_pairs(lane):
    graph = lane((1, 5), (5, 1))
    found = coverage(graph, generate(graph, criterion="All State Pairs"))
    assert (found["state_pairs"].met, found["event_pairs"].met) == (True, False)


def test_cycles_need_a_bound_and_are_counted_without_listing():
    graph = machine({(0, ("a", 0)): 0, (0, ("a", 1)): 0, (0, ("b", 0)): 0})
    unbounded = coverage(graph, ["b b"])["event_sequences"]
    assert (unbounded.total, unbounded.met) == (None, False)
    assert "length bound" in unbounded.note
    found = count_entities(graph, 200)
    counts = [found[f"{kind}_sequences"] for kind in ("transition", "event", "state")]
    assert counts == [2**200, 3**200, 1]
    assert "A bound of 2 does" in count_entities(graph, 1)["notes"][-1]
    with pytest.raises(InputError, match="a suite may have 20,000 tests"):
        generate(graph, criterion="event_sequences", max_length=200)


def test_nsga2_improves_on_greedy_and_keeps_to_its_size(lane):
    graph = lane(*THREE)

    def suite(**asked):
        return suite_for(graph, request(tests=6, **asked), np.random.default_rng(0))

    greedy, searched = suite(), suite(generator="nsga2", evaluations=200)
    assert [size for size, _ in searched.front] == [1, 2, 3, 4, 5, 6]
    gains = [a[1] - b[1] for a, b in zip(searched.front, greedy.front, strict=True)]
    assert min(gains) >= 0 < max(gains)
    pairs = {pair for run in searched.runs for pair in pairwise(run)}
    assert (len(searched.runs), len(pairs)) == searched.front[-1]
    assert suite(generator="nsga2", evaluations=200) == searched


@pytest.mark.parametrize("generator", ["greedy", "nsga2"])
def test_a_share_is_met_by_the_smallest_suite_on_a_net_with_cycles(generator):
    graph = machine({(0, ("a", 0)): 1, (0, ("a", 1)): 2, (0, ("b", 0)): 3, (3, ("b", 0)): 3})
    asked = {"criterion": "events", "generator": generator, "evaluations": 100}
    assert [len(generate(graph, coverage=c, **asked)) for c in (0.5, 0.75, 1)] == [1, 2, 3]
