"""The ``roams`` section of a person: where they may go, and the choices left to the search."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from cobot_test.core.settings import NonNegative, Number, Settings, Share, Whole
from cobot_test.world.values import Length, Name, Spot

MOST_PLACES = 50
Deed = Literal[
    "linger", "pass", "turn_back", "reach", "crouch", "crawl", "hide", "work", "follow", "lie"
]


def _encloses_floor(corners: tuple[Spot, ...]) -> tuple[Spot, ...]:
    if len(corners) < 2 or any(min(axis) == max(axis) for axis in zip(*corners, strict=True)):
        raise ValueError(
            "this encloses no floor. Give two opposite corners of a rectangle, as "
            "[[1, 0], [2, 3]], or each corner of a polygon in turn."
        )
    return corners


def _list_of_corners(given: Any) -> Any:
    if not isinstance(given, list | tuple) or not all(isinstance(c, list | tuple) for c in given):
        raise ValueError("this is no area. Give its corners: off_limits: [[[1, 0], [2, 3]]].")
    return given


Area = Annotated[
    tuple[Spot, ...],
    Field(max_length=MOST_PLACES),
    BeforeValidator(_list_of_corners),
    AfterValidator(_encloses_floor),
]
Areas = Annotated[tuple[Area, ...], Field(max_length=MOST_PLACES)]


class Station(Settings):
    """A place to stand at, as [x, y], or a point to reach for, as [x, y, z]."""

    name: Name
    at: Annotated[tuple[Length, ...], Field(min_length=2, max_length=3)]


def _named(given: Any) -> Any:
    if isinstance(given, dict):
        return [{"name": name, "at": at} for name, at in given.items()]
    if not isinstance(given, list | tuple):
        return given
    return [
        {"name": f"station {number}", "at": each} if isinstance(each, list | tuple) else each
        for number, each in enumerate(given, 1)
    ]


Stations = Annotated[
    tuple[Station, ...],
    Field(max_length=MOST_PLACES),
    BeforeValidator(_named, json_schema_input_type=dict[str, list[float]] | list[Any]),
]


class Roams(Settings):
    """The search chooses each key from `entrance` on, unless it is given here.

    Attributes:
        entrances: the places at which they may come in.
        stations: the places at which people work, by name.
        off_limits: areas on which nobody sets foot, each as two opposite corners or a polygon.
        entrance: the one that they take, counted from 1.
        bearing: where they go, in degrees from the x axis as seen from the robot's base.
        approach: from where they head for the robot. With `near` they walk round it at about 2 m,
            pause, and turn in. With `far` they keep as far out as their entrance, up to 3 m more.
            `halting` is as `near`, with a longer stop on the way in.
        gap: how close they come to the arm, in metres, if it does not stop.
        moment: when they arrive, as a share of the time for which the programme moves the arm.
            Without it, the episode begins at ``robot.phase``.
        action: what they do there.
        stay: the seconds for which they do it.
    """

    entrances: Annotated[tuple[Spot, ...], Field(max_length=MOST_PLACES)]
    stations: Stations = ()
    off_limits: Areas = ()
    entrance: Annotated[Whole, Field(ge=1)] = 1
    bearing: Annotated[Number, Field(ge=-360, le=360)] = 0.0
    approach: Literal["near", "far", "halting"] = "near"
    gap: Annotated[NonNegative, Field(le=5)] = 0.2
    moment: Share | None = None
    action: Deed = "linger"
    stay: Annotated[NonNegative, Field(le=600)] = 1.0

    @field_validator("entrances", mode="before")
    @classmethod
    def _check_entrances(cls, given: Any) -> Any:
        if not isinstance(given, list | tuple) or not given:
            raise ValueError("give a list of the places where they come in, as [[4, 0], [0, 4]].")
        return given if isinstance(given[0], list | tuple) else [given]
