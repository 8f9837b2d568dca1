"""The forklift net, after Lill and Saglietti: robots that share one lane of segments."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from snakes.nets import (
    Expression,
    MultiArc,
    PetriNet,
    Place,
    Test,
    Transition,
    Tuple,
    Value,
    Variable,
    dot,
)

from cobot_test.core.settings import Count, first_problem
from cobot_test.petri.missions import Layout
from cobot_test.petri.net import Net

RETRIES = 5


def forklift_net(
    missions: Sequence[tuple[int, int]], segments: int, retries: Count = RETRIES
) -> Net:
    """Every variable is fixed by those that tell the paper's events apart, so none adds events."""
    try:
        missions = Layout.model_validate({"missions": missions, "segments": segments}).missions
    except ValidationError as error:
        raise first_problem(error) from None
    net = PetriNet("forklifts")
    starts = [start for start, _ in missions]
    for place, tokens in {
        "parked": [(robot, *mission) for robot, mission in enumerate(missions, 1)],
        "active": [],
        "free": [segment for segment in range(1, segments + 1) if segment not in starts],
        "blocked": starts,
        "log": [()],
        "running": [dot],
        "alarm": [],
    }.items():
        net.add_place(Place(place, tokens))

    def add(name: str, guard: str, takes: Mapping[str, Any], gives: Mapping[str, Any]) -> None:
        net.add_transition(Transition(name, Expression(guard)))
        for place, label in {"running": Test(Value(dot)), **takes}.items():
            net.add_input(place, name, label)
        for place, label in gives.items():
            net.add_output(place, name, label)

    add(
        "start",
        "True",
        {"parked": _pattern("robot segment target")},
        {"active": Expression("(robot, segment, target, 0)")},
    )
    for name, guard in (
        ("go_left", "target <= ahead == segment - 1"),
        ("go_right", "target >= ahead == segment + 1"),
    ):
        add(
            name,
            guard,
            {"active": _robot(), "free": Variable("ahead"), "blocked": Variable("segment")},
            {
                "active": Expression("(robot, ahead, target, 0)"),
                "free": Variable("segment"),
                "blocked": Variable("ahead"),
            },
        )
    add(
        "retry",
        f"tries < {retries} and (target <= ahead == segment - 1 or target >= ahead == segment + 1)",
        {"active": _robot(), "blocked": Test(Variable("ahead"))},
        {"active": Expression("(robot, segment, target, tries + 1)")},
    )
    swapped = ("(robot, ahead, target, 0)", "(other, segment, other_target, 0)")
    add(
        "switch",
        "target >= ahead == segment + 1 and other_target <= segment",
        {"active": MultiArc([_robot(), _pattern("other ahead other_target other_tries")])},
        {"active": MultiArc([Expression(token) for token in swapped])},
    )
    add(
        "holdup",
        f"tries == {retries}",
        {"active": Test(_robot()), "running": Value(dot)},
        {"alarm": Variable("robot")},
    )
    add(
        "finish",
        "segment == target",
        {"active": _robot(), "blocked": Variable("segment"), "log": Variable("log")},
        {"free": Variable("segment"), "log": Expression("log + (robot,)")},
    )
    return Net(net, {"start": 1, "switch": 1, "holdup": 1}, named_by=("robot", "other"))


def _robot() -> Any:
    return _pattern("robot segment target tries")


def _pattern(names: str) -> Any:
    return Tuple([Variable(name) for name in names.split()])
