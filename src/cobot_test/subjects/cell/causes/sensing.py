"""Suspects for a person who was not seen or not detected, each with the change that tests it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from cobot_test.core.scenario import Value
from cobot_test.formats.words import listed
from cobot_test.subjects.cell.causes import conditions, words
from cobot_test.subjects.cell.causes.account import GLIMPSE
from cobot_test.subjects.cell.causes.case import Case
from cobot_test.subjects.cell.causes.figures import LOW
from cobot_test.subjects.cell.causes.words import BESIDE, PERSON
from cobot_test.subjects.interventions import Part, Suspect
from cobot_test.world.paper_scene import BOX
from cobot_test.world.people.footprint import footprint
from cobot_test.world.sensing.labels import OUT_OF_VIEW
from cobot_test.world.sensing.lookout import OFF_PLANE
from cobot_test.world.sensors.camera import Camera

HIDING = 0.2  # the share of a person that a thing must hide from a sensor, to be suspected
BODY = 0.2  # m by which detections must exceed what was seen, to allow for the rest of a body
FURTHER = 0.4  # m
LONGER = 1.0  # m at each end of a light curtain
DAWDLING = 0.3  # m/s; a slower person may escape what looks for movement


def impairments(case: Case) -> list[Suspect]:
    return [case.trying(s) for s in conditions.impairments(case.cell, case.scenario)]


def looks(case: Case) -> list[Suspect]:
    found = conditions.looks(case.cell, case.scenario, case.account.person)
    return [case.trying(suspect) for suspect in found]


def clear_view(case: Case) -> Iterator[Suspect]:
    """Without the thing that hides most, then without all that hides them from one sensor."""
    hiders = [
        {
            name: share
            for name, share in hidden_by.items()
            if share >= HIDING and name not in (OUT_OF_VIEW, OFF_PLANE, BOX)
        }
        for _, hidden_by in case.account.sights.values()
    ]
    total = {name: sum(h.get(name, 0.0) for h in hiders) for each in hiders for name in each}
    ranked = sorted(total, key=lambda name: -total[name])
    groups = [[name] for name in ranked[:2]] + ([ranked] if len(ranked) > 1 else [])
    for names in groups:
        things = listed(dict.fromkeys(words.thing(n, case.account.others) for n in names))
        suspect = Suspect(
            Part.PLACEMENT,
            f"{PERSON} behind {things}, {_where(case)}",
            f"letting the sensors see through {things}",
            f"Move or add a sensor so that it sees behind {things}, or keep people out of "
            "there. 'cobot-test blindspots' maps what is hidden.",
        )
        yield case.trying(suspect, unseen=names, since=0.0)


def wider_view(case: Case) -> Iterator[Suspect]:
    values: dict[str, Value] = {}
    for name, (_, hidden_by) in case.account.sights.items():
        sensor, path = case.sensors[name], conditions.path_of(case.cell, name)
        if hidden_by.get(OUT_OF_VIEW, 0.0) < 0.5 or sensor.kind == "curtain":
            continue
        if not isinstance(sensor, Camera):
            beams = min(max(round(sensor.beams * 360 / sensor.fov), 720), 10_000)
            wide = {"fov": 360, "beams": beams, "range": max(sensor.range, 20)}
            values |= {f"{path}.{key}": value for key, value in wide.items()}
        elif not sensor.link:
            aim = zip("xyz", case.account.place, strict=True)
            values |= {f"{path}.look_at.{axis}": round(at, 3) for axis, at in aim}
    suspect = Suspect(
        Part.PLACEMENT,
        f"{PERSON} {_where(case)}",
        "bringing the person into the field of view",
        "Widen, turn or add a sensor so that this approach is covered.",
    )
    if values:
        yield case.trying(suspect, values=values, until=case.soon_after)


def longer_curtains(case: Case) -> list[Suspect]:
    """For someone who is at the arm and has broken no beam."""
    values: dict[str, Value] = {}
    crossed = set[str]()  # a fence in the way would break the longer beams for good
    for name, sensor in case.sensors.items():
        if sensor.kind == "curtain" and not case.account.tripped:
            beyond = np.subtract(sensor.end, sensor.start) * LONGER / sensor.length
            ends = {"start": sensor.start - beyond, "end": sensor.end + beyond}
            for end, (x, y) in ends.items():
                values |= {f"sensors.{name}.{end}.x": float(x), f"sensors.{name}.{end}.y": float(y)}
            line, top = shapely.LineString(list(ends.values())), sensor.heights[1]
            crossed |= {s.name for s in case.cell.solids if footprint(s, top).intersects(line)}
    suspect = Suspect(
        Part.PLACEMENT,
        f"{PERSON}, and has come in through a gap beside the light curtain",
        "lengthening the light curtain",
        "Close every way round the curtain, with a fence or with its beams.",
    )
    return [case.trying(suspect, values=values, unseen=sorted(crossed))] if values else []


def upright(case: Case, part: Part) -> Iterator[Suspect]:
    if case.account.posture not in LOW:
        return
    if part is Part.PLACEMENT:
        where, advice = _where(case), "Mount a sensor lower, or add one that sees the floor."
    else:
        where = "low but in plain view, and is missed"
        advice = "Train the detector on people who are down, or lower its least height or size."
    suspect = Suspect(part, f"{PERSON}, {where}", "standing the person up", advice)
    yield case.trying(suspect, upright=True)


def alone(case: Case) -> Iterator[Suspect]:
    suspect = Suspect(
        Part.TRACKING,
        "the system follows another person, and misses the second one",
        "taking the other person away",
        "Keep a track for every person, and restart only when all of them are clear.",
    )
    if case.account.others:
        yield case.trying(suspect, unseen=case.account.others, since=case.long_before)


def unmasked(case: Case) -> Iterator[Suspect]:
    suspect = Suspect(
        Part.DETECTOR,
        f"{PERSON} {BESIDE}, where the system masks out what its sensors see",
        "not telling the system of the fixtures",
        "Mask no more than each fixture's own outline.",
    )
    if case.account.beside:
        yield case.trying(suspect, untold=[s.name for s in case.cell.solids if not s.opening])


def moving(case: Case) -> Iterator[Suspect]:
    forgot = case.account.restart is not None
    suspect = Suspect(
        Part.TRACKING if forgot else Part.DETECTOR,
        f"the person keeps still, and is {'forgotten' if forgot else 'not noticed'}",
        "keeping the person moving",
        "Compare with the empty cell and not with recent readings, and keep a person until "
        "they are seen to leave.",
    )
    if case.account.speed < DAWDLING:
        yield case.trying(suspect, sway=True, tool=case.account.tool, since=case.long_before)


def under_the_hand(case: Case) -> Suspect:
    account = case.account
    suspect = Suspect(
        Part.PLACEMENT,
        f"{PERSON}, and reaches or leans over what the sensors cover",
        "showing the sensors the person where their nearest part is",
        "Add a sensor that sees hands and heads, or lengthen the stopping distance by a "
        "person's reach, as ISO 13855 does.",
    )
    if case.system.kind == "reference" and account.detected and account.overstated > -BODY:
        # Its stop logic is owed the whole body, and is given no more than the sensors saw.
        circumstance = f"{suspect.circumstance}, and the part in view is taken for all of them"
        suspect = replace(suspect, part=Part.DETECTOR, circumstance=circumstance)
    return case.shifted(suspect, account.overhang + 0.1)


def further(case: Case) -> Iterator[Suspect]:
    suspect = Suspect(
        Part.DETECTOR,
        f"{_placed(case)}, so close to the arm or a fixture that they are filtered out",
        "showing the sensors the person further from the arm",
        "Narrow what is masked or filtered out, and never restart for someone who vanishes.",
    )
    if case.account.distance < FURTHER:
        yield case.shifted(suspect, -FURTHER)


def whole_body(case: Case) -> list[Suspect]:
    """Only where the system's own stop logic can be given ideal perception."""
    circumstance = f"{PERSON}, and their body or hand reaches beyond what is detected"
    advice = "Add to each detection the part of a body that the sensors cannot see."
    found = _ideal(case, Part.DETECTOR, circumstance, advice)
    return list(found) if case.system.kind == "reference" else []


def out_of_sight(case: Case) -> Iterator[Suspect]:
    advice = "Move or add a sensor so that this approach is covered early enough."
    return _ideal(case, Part.PLACEMENT, f"{PERSON}, {_where(case)}", advice)


def missed(case: Case) -> Iterator[Suspect]:
    """For a system that reports its detections, and had the person in sight."""
    account = case.account
    if account.detected:
        return _ideal(
            case,
            Part.DETECTOR,
            "the person is detected, but placed too far away",
            "Check the sensors' calibration, and report the whole body and not its middle.",
        )
    seeing = [name for name, (share, _) in account.sights.items() if share >= GLIMPSE]
    return _ideal(
        case,
        Part.DETECTOR,
        f"{_placed(case)}, in view of {words.sensors(seeing, case.sensors)}, and is missed",
        "Train the detector on this view, or loosen what it filters out.",
    )


def expired(placement: Suspect) -> Suspect:
    """The same change, where the system remembered the person for a while."""
    return replace(
        placement,
        part=Part.TRACKING,
        circumstance=f"{placement.circumstance}; the hold expires and the arm restarts",
        advice="Hold the stop until the person is seen to leave, or until someone resets it. "
        "Or cover that place with a sensor.",
    )


def _ideal(case: Case, part: Part, circumstance: str, advice: str) -> Iterator[Suspect]:
    own = case.system.kind == "reference"
    change = "giving ideal perception" + ("" if own else " and the reference stop logic")
    if case.system.role == "guard":
        yield case.trying(Suspect(part, circumstance, change, advice), ideal=True)


def _where(case: Case) -> str:
    return words.whereabouts(case.account, case.sensors)


def _placed(case: Case) -> str:
    return f"{PERSON} {BESIDE}" if case.account.beside else PERSON
