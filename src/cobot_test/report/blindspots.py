"""A map of blind spots as a summary, as a table and in words."""

import csv
import io
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypedDict

import numpy as np

from cobot_test.analysis.blindspots import Patch
from cobot_test.campaign.plan import Plan
from cobot_test.core.outcome import Outcome
from cobot_test.core.scenario import Scenario, Value
from cobot_test.formats.csv_escaping import to_cell
from cobot_test.formats.words import counted, listed
from cobot_test.report.text import DISCLAIMER
from cobot_test.subjects.sight import Case, Sight, SightMap, States, over_postures, worst

SUMMARY, TABLE, WORDS = "blindspots.json", "blindspots.csv", "blindspots.txt"
PICTURES = {"posture": "blindspots.png", "moment": "blindspots-cycle.png"}
MOST_EXPLAINED, MOST_OUTSIDE = 12, 3
_MEANINGS = {
    Sight.HIDDEN: "hidden from every sensor",
    Sight.HIDDEN_AT_TIMES: "hidden for part of the cycle",
    Sight.MISSED: "in view, but missed by the system",
    Sight.ERROR: "tried, with an error",
    Sight.IN_VIEW: "in view, with no answer from the system",
    Sight.PARTLY_TRIED: "noticed at the moments that were tried",
    Sight.NOTICED: "noticed at every moment",
}


class Spot(TypedDict):
    """`kind` is ``hidden`` or ``missed``, and `area` is in m². `at`, `posture`, `phase`, `distance`
    and `reasons` are of its worst case. `distance` is below 0 within the protective distance.
    """

    kind: str
    within_protective_distance: bool
    area: float
    x: list[float]
    y: list[float]
    postures: list[str]
    at: list[float]
    posture: str
    phase: float
    distance: float
    reasons: list[str]
    words: str


class BlindSpots(TypedDict):
    """`within` and `outside` give the m² of floor in each state, by its worst posture.

    `cases` counts a person in view at a place, in a posture, at a moment; `tried` were shown to the
    system.
    """

    format: int
    name: str
    finding: str
    person: str
    features: dict[str, Value]
    spacing: float
    postures: list[str]
    moments: list[dict[str, Any]]
    sensors: list[str]
    within: dict[str, float]
    outside: dict[str, float]
    cases: int
    tried: int
    spots: list[Spot]
    warnings: list[str]
    files: list[str]


def summarise(
    plan: Plan,
    scenario: Scenario,
    sight: SightMap,
    states: States,
    patches: Sequence[Patch],
    reasons: Sequence[list[str]],
    controls: Sequence[Outcome],
    outcomes: Mapping[Case, Outcome],
) -> BlindSpots:
    each, near = worst(states, 2), sight.near.any(axis=1)
    within = _areas(sight, over_postures(np.where(sight.near, each, Sight.NO_ROOM))[near])
    spots = [_spot(sight, patch, why or []) for patch, why in zip_longest(patches, reasons)]
    return BlindSpots(
        format=1,
        name=plan.campaign.name,
        finding=_finding(within, spots),
        person=sight.person,
        features={name: scenario.features[name] for name in plan.campaign.space},
        spacing=sight.survey.spacing,
        postures=list(sight.postures),
        moments=[{"phase": round(phase, 6), "words": words} for phase, words in sight.moments],
        sensors=list(sight.sensors),
        within=within,
        outside=_areas(sight, over_postures(each)[~near]),
        cases=int((sight.states == Sight.IN_VIEW).sum()),
        tried=len(outcomes),
        spots=spots,
        warnings=[*_warnings(sight, controls, outcomes), *sight.notes],
        files=[*PICTURES.values(), TABLE, WORDS, SUMMARY],
    )


def lines(summary: BlindSpots) -> Iterator[str]:
    """All but the finding and the warnings."""
    parts = {"Within the protective distance": summary["within"], "Further out": summary["outside"]}
    for where, areas in parts.items():
        said = [f"{a:.2f} m² {words}" for s, words in _MEANINGS.items() if (a := areas[_key(s)])]
        if said:
            yield f"{where}: {'; '.join(said)}."
    inner = [spot for spot in summary["spots"] if spot["within_protective_distance"]]
    shown = summary["spots"][: min(len(inner) + MOST_OUTSIDE, MOST_EXPLAINED)]
    for number, spot in enumerate(shown, 1):
        yield f"{number:>3}. {spot['words']}"
    if more := len(summary["spots"]) - len(shown):
        yield f"     {SUMMARY} has {more} more."
    yield (
        f"'{summary['person']}' was placed every {summary['spacing']:g} m, "
        f"{listed([_doing(posture) for posture in summary['postures']])}, at "
        f"{counted(len(summary['moments']), 'moment')} of the cycle. The system was tried on "
        f"{summary['tried']} of the {summary['cases']} cases in view, in one set of conditions and "
        "with the person keeping still. Whether it stops the arm in time is for 'cobot-test run'."
    )


def as_text(summary: BlindSpots) -> str:
    conditions = ", ".join(f"{name} = {value}" for name, value in summary["features"].items())
    paragraphs = [
        f"{summary['name']}: {summary['finding']}",
        *(f"Warning: {warning}" for warning in summary["warnings"]),
        *lines(summary),
        f"Conditions: {conditions}.",
        DISCLAIMER,
    ]
    return "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in paragraphs) + "\n"


def table(sight: SightMap, states: States, outcomes: Mapping[Case, Outcome]) -> str:
    """One row for each place and posture."""
    text, each = io.StringIO(), worst(states, 2)
    writer, tried = csv.writer(text, lineterminator="\n"), Counter(case[:2] for case in outcomes)
    columns = ["x", "y", "posture", "state", "within_protective_distance", "distance", "moments"]
    columns += ["hidden", "tried", "noticed", "missed", *(f"seen_by_{n}" for n in sight.sensors)]
    writer.writerow(map(to_cell, columns))
    for place, posture in np.ndindex(each.shape):
        at, fits = (place, posture), sight.fits[place, posture]
        row = [*sight.places[place].tolist(), sight.postures[posture], _key(Sight(each.item(at)))]
        if fits.any():
            count = Counter(states[at].tolist())
            row += [bool(sight.near[at]), f"{sight.spare[at].min():.2f}", fits.sum()]
            row += [count[Sight.HIDDEN], tried[at], count[Sight.NOTICED], count[Sight.MISSED]]
            row += [f"{share:.2f}" for share in sight.seen[at][fits].min(axis=0)]
        writer.writerow(row + [""] * (len(columns) - len(row)))
    return text.getvalue()


def _key(state: Sight) -> str:
    return state.name.lower()


def _areas(sight: SightMap, states: States) -> dict[str, float]:
    square = sight.survey.spacing**2
    return {_key(state): round(square * int((states == state).sum()), 4) for state in Sight}


def _finding(within: Mapping[str, float], spots: Sequence[Spot]) -> str:
    total, hidden = sum(within.values()), within["hidden"] + within["hidden_at_times"]
    unknown = within["in_view"] + within["error"]
    floor = f"the {total:.2f} m² of floor within the protective distance"
    if not total:
        return (
            "no place within the protective distance had room for a person, so none was examined."
        )
    if blind := hidden + within["missed"]:
        return f"a person can go unseen on {blind:.2f} m² of {floor}."
    finding = f"no blind spot was found on {floor}."
    if unknown:
        finding = (
            f"geometry hides nobody on {floor}, but on {unknown:.2f} m² of it the system was not "
            "shown to notice them."
        )
    if spots:
        finding += f" A person can go unseen {spots[0]['distance']:.2f} m outside that distance."
    return finding


def _spot(sight: SightMap, patch: Patch, reasons: list[str]) -> Spot:
    place, posture, moment = patch.worst
    places = sight.places[patch.cases.any(axis=(1, 2))]
    postures = [sight.postures[n] for n in np.flatnonzero(patch.cases.any(axis=(0, 2)))]
    area = len(places) * sight.survey.spacing**2
    x, y = sight.stands[place, posture, :2].round(2).tolist()
    distance = float(sight.spare[place, posture].min())
    where = "within" if patch.within else f"{distance:.2f} m or more outside"
    what = "hidden from every sensor" if patch.state is Sight.HIDDEN else "in view but missed"
    any_posture = len(postures) == len(sight.postures) > 1 and not sight.survey.postures
    how = "in any posture" if any_posture else listed(map(_doing, postures), "or")
    always = (patch.cases[place, posture] == sight.fits[place, posture]).all()
    when = "all through the cycle" if always else f"at {sight.moments[moment].words}"
    if patch.state is Sight.MISSED and not always:  # the other moments may not have been tried
        when = f"tried {when}"
    words = (
        f"Someone {how} can be {what} on "
        f"{area:.2f} m², {where} the protective distance. The worst is "
        f"{_doing(sight.postures[posture])} at ({x:g}, {y:g}), {when}"
    )
    return Spot(
        kind=_key(patch.state),
        within_protective_distance=patch.within,
        area=round(area, 4),
        x=[float(places[:, 0].min()), float(places[:, 0].max())],
        y=[float(places[:, 1].min()), float(places[:, 1].max())],
        postures=postures,
        at=[x, y],
        posture=sight.postures[posture],
        phase=round(sight.moments[moment].phase, 6),
        distance=round(distance, 3),
        reasons=reasons,
        words=f"{words}: {'; '.join(reasons)}." if reasons else f"{words}.",
    )


def _warnings(
    sight: SightMap, controls: Sequence[Outcome], outcomes: Mapping[Case, Outcome]
) -> Iterator[str]:
    every = [*controls, *outcomes.values()]
    if broke := [o.crash or o.reason for o in every if o.crash or not o.verdict.judged]:
        yield f"{len(broke)} of {len(every)} tries ended in an error. The first: {broke[0]}."
    if ignored := sum(
        bool(o.measures.get("detected") and o.measures["endangered"]) for o in outcomes.values()
    ):
        yield (
            f"In {ignored} of the tries the system detected the person, and so counts as having "
            "noticed them, but let the arm go with them in its zone. Check its stop logic."
        )
    judged = [control for control in controls if control.verdict.judged]
    if judged and all(control.measures["detected"] is None for control in judged):
        yield (
            "The system shows no detections, so it is judged by its stops. Where it need not stop, "
            "the map cannot tell whether it noticed the person. Give its commands 'detections'."
        )
        if idle := sum(not control.measures["pace"] for control in judged):
            yield (
                f"With nobody there, the arm did not move at {idle} of {len(controls)} moments, "
                "so a stop shows nothing then. If the system starts slowly, raise --seconds."
            )
    untried = sight.near & (sight.states == Sight.IN_VIEW).any(axis=2)
    for place, posture, _ in outcomes:
        untried[place, posture] = False
    if untried.any():
        yield (
            f"The system was not tried on {untried.sum()} of the {sight.near.sum()} places and "
            "postures within the protective distance. Raise --budget."
        )


def _doing(posture: str) -> str:
    return "lying" if posture == "lie" else f"{posture}ing"
