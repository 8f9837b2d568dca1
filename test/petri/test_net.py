import shutil
from xml.etree import ElementTree

import pytest
from snakes import nets
from snakes.typing import Range

from cobot_test import InputError
from cobot_test.petri import Net, coverage, explore, forklift_net
from cobot_test.petri.counts import count_entities
from cobot_test.petri.picture import graph_source, net_source, write_picture

TWO = ((1, 5), (5, 1))
THREE = ((1, 5), (4, 1), (5, 2))
FOUR = ((1, 4), (2, 5), (4, 1), (5, 2))


def counter(guard="True", gives="n + 1", token=0, name="step"):
    net = nets.PetriNet("counter")
    net.add_place(nets.Place("count", [token]))
    net.add_transition(nets.Transition(name, nets.Expression(guard)))
    net.add_input("count", name, nets.Variable("n"))
    net.add_output("count", name, nets.Expression(gives))
    return net


@pytest.mark.parametrize(
    ("missions", "expected"),
    [
        (TWO, [18, 33, 48, 56, 140]),
        (THREE, [72, 261, 470, 449, 257_196]),
        (FOUR, [164, 830, 1452, 1208, 91_281_696]),
    ],
)
def test_the_forklift_net_has_the_published_counts(lane, missions, expected):
    """Events and states are Table 1 of Lill and Saglietti; the rest were computed apart."""
    found = count_entities(lane(*missions))
    names = ("events", "states", "state_pairs", "event_pairs", "event_sequences")
    assert [found[name] for name in names] == expected
    assert found["notes"] == []
    assert found["dead_transitions"] == (["retry", "holdup"] if missions == TWO else [])


def test_only_the_highest_enabled_priority_fires():
    net = counter("n < 3")
    net.add_transition(nets.Transition("jump", nets.Expression("n == 1")))
    net.add_input("count", "jump", nets.Variable("n"))
    net.add_output("count", "jump", nets.Value(3))

    def events(priorities):
        return sorted(e.text for out in explore(Net(net, priorities)).edges for e in out)

    assert events({}) == ["jump(n=1)", "step(n=0)", "step(n=1)", "step(n=2)"]
    assert events({"jump": 1}) == ["jump(n=1)", "step(n=0)"]
    assert events({"jump": -1}) == ["step(n=0)", "step(n=1)", "step(n=2)"]
    assert list(net.place("count")) == [0]


def test_inhibitor_and_flush_arcs_work():
    net = counter("n < 2")
    net.add_place(nets.Place("heap"))
    net.add_output("heap", "step", nets.Value("box"))
    net.add_place(nets.Place("done"))
    net.add_input("done", "step", nets.Inhibitor(nets.Variable("any")))
    net.add_transition(nets.Transition("clear", nets.Expression("len(boxes) > 0")))
    net.add_input("heap", "clear", nets.Flush("boxes"))
    net.add_output("done", "clear", nets.Expression("len(boxes)"))
    graph = explore(Net(net))
    ends = [
        graph.net.tokens(m) for m, out in zip(graph.markings, graph.edges, strict=True) if not out
    ]
    assert ends == [{"count": ["1"], "done": ["1"]}, {"count": ["2"], "done": ["2"]}]


def mixed():
    """Equal tokens, two from one place, a pattern with a constant, a test and a typed place."""
    net = nets.PetriNet("mixed")
    net.add_place(nets.Place("heap", [1, 1, 2, 3, (1, "x"), (2, "y")]))
    net.add_place(nets.Place("small", [], Range(0, 4)))
    a, b = nets.Variable("a"), nets.Variable("b")
    net.add_transition(nets.Transition("add", nets.Expression("type(a) is type(b) is int")))
    net.add_input("heap", "add", nets.MultiArc([a, b]))
    net.add_output("small", "add", nets.Expression("a + b"))
    net.add_transition(nets.Transition("twins"))
    net.add_input("heap", "twins", nets.Test(nets.MultiArc([a, a])))
    net.add_transition(nets.Transition("tagged"))
    net.add_input("heap", "tagged", nets.Tuple([a, nets.Value("y")]))
    net.add_input("small", "tagged", a)
    net.add_output("heap", "tagged", nets.MultiArc([a, a]))
    return net


def test_every_marking_has_the_events_and_successors_that_snakes_finds():
    net = mixed()
    graph = explore(Net(net))

    def marking(state):
        places = zip(net.place(), graph.markings[state], strict=True)
        held = {p.name: [t for t, n in tokens for _ in range(n)] for p, tokens in places if tokens}
        return nets.Marking({name: nets.MultiSet(tokens) for name, tokens in held.items()})

    for state, out in enumerate(graph.edges):
        net.set_marking(marking(state))
        expected = {}
        for transition, mode in [(t, mode) for t in net.transition() for mode in t.modes()]:
            net.set_marking(marking(state))
            transition.fire(mode)
            binding = tuple(sorted((name, repr(value)) for name, value in mode.items()))
            expected[transition.name, binding] = net.get_marking()
        assert {(e.transition, e.binding): marking(after) for e, after in out.items()} == expected
    assert count_entities(graph)["dead_transitions"] == []


def test_the_limit_on_states_is_exact_and_stops_an_endless_net():
    assert len(explore(Net(counter("n < 9")), max_states=10).edges) == 10
    with pytest.raises(InputError, match=r"over 10 states.*--max-states"):
        explore(Net(counter()), max_states=10)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Net("net"), "Give a snakes.nets.PetriNet"),
        (lambda: Net(counter(), {"stop": 1}), "Did you mean 'step'"),
        (lambda: Net(counter(), {"step": "high"}), "Use a whole number"),
        (lambda: Net(counter(name="a(b)")), "no trace could name"),
        (lambda: Net(counter("1 / n")), "'step' .* broke: ZeroDivisionError"),
        (lambda: Net(counter(gives="n", token=object())), "has no text of its own"),
        (lambda: forklift_net([(1, 5), (1, 2)], 5), "two robots start in segment 1"),
    ],
)
def test_a_bad_net_is_refused_with_the_reason(build, message):
    with pytest.raises(InputError, match=message):
        explore(build())


def test_a_step_may_be_spelt_loosely_but_not_vaguely(lane):
    graph = lane(*TWO)
    exact = coverage(graph, [["start(robot=2, segment=5, target=1)", "start(robot=1)"]])
    assert coverage(graph, ["START( Robot = 2 ); start"]) == exact
    assert exact["events"].covered == 2
    with pytest.raises(InputError, match=r"trace 0, step 1: 'start' may mean"):
        coverage(graph, ["start"])
    with pytest.raises(InputError, match=r"step 2: 'go right' cannot happen here"):
        coverage(graph, [["start(robot=1)", "go right"]])


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_pictures_show_names_and_tokens_as_text(tmp_path):
    token = '<b>"\\N&amp;'
    net = Net(counter("n != 'end'", "'end'", token))
    for source in (net_source(net), graph_source(net)):
        write_picture(tmp_path / "net.svg", source)
        text = " ".join(ElementTree.parse(tmp_path / "net.svg").getroot().itertext())
        assert repr(token) in text
        assert "step" in text
