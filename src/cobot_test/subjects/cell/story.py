"""What the people of a scenario do, in a sentence. Whatever is as usual is left out."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cobot_test.subjects.cell.conditions import Conditions, arrival_gap
from cobot_test.subjects.cell.encounters import side_of, step_at, stretch_in_words
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.people.roam_settings import Roams
from cobot_test.world.people.settings import Action, PersonSettings

if TYPE_CHECKING:
    from cobot_test.world.people.roaming.outing import Outing

SLOW, BRISK = 0.8, 1.35  # m/s
PAUSE = 3.0  # s; whoever stands for longer lingers
BESIDE = 0.55  # m from a fixture to someone's middle
MOST_TOLD = 5  # of a script's actions
_TO_PLACE = {"walk": "walks to", "carry": "carries a box to", "crawl": "crawls to"}
_TO_PLACE |= {"reach": "reaches for", "lean": "leans over"}
_VERBS = {"stand": "stands", "bend": "bends", "crouch": "crouches", "kneel": "kneels"}
_VERBS |= {"lie": "lies down", "leave": "leaves", "play": "moves as recorded"}


def story_of(cell: CellSettings, conditions: Conditions) -> str:
    """`cell` is the one ``at`` the scenario."""
    parts = [_race(cell, conditions)] if cell.is_race else []
    for name, person in cell.people.items():
        outing = cell.outings.get(name)
        parts.append(f"'{name}' {_roamed(cell, outing) if outing else _scripted(person)}")
    text = "; ".join(parts)
    return text and f"{text[0].upper()}{text[1:]}."


def _race(cell: CellSettings, conditions: Conditions) -> str:
    gap = arrival_gap(cell.scene, conditions)
    when = f"{abs(gap):.1f} s {'after' if gap > 0 else 'before'}" if abs(gap) >= 0.1 else "with"
    return f"the person walks to the box at {conditions.human_speed:.2g} m/s, {when} the robot"


def _roamed(cell: CellSettings, outing: "Outing") -> str:
    from cobot_test.world.people.roaming.outing import halts

    person, roams = outing.chosen, outing.chosen.roams
    assert roams is not None
    action = roams.action
    stay = f" for {roams.stay:.1f} s" * (roams.stay != Roams.model_fields["stay"].default)
    if outing.aim and action == "follow":
        return f"comes in close behind '{outing.aim}', and stays when they have gone"
    side = f"the robot's {side_of(cell.site.bearing(outing.place))} side"
    fixture = _nearest_fixture(cell, outing.place)
    beside, gap = f" beside '{fixture}'" * bool(fixture), _gap(outing.gap)
    verb = "crawls" if action == "crawl" else "walks"
    pace = " slowly" * (person.speed < SLOW) + " briskly" * (person.speed > BRISK)
    way = f"{verb}{pace * (action != 'crawl')} {'past' if action == 'pass' else 'up to'} {side}"
    way = "comes straight from afar, " * (roams.approach == "far") + way
    way = "halts on the way in, " * halts(roams) + way
    came = f"comes in after {person.enters:.1f} s, " * (person.enters >= 0.05)
    if roams.entrance > 1:
        came = f"{came[:-2] or 'comes in'} at {_place(roams.entrances[roams.entrance - 1])}, "
    when = "" if roams.moment == 0 else f" {stretch_in_words(cell, step_at(cell, outing.clock))}"
    stands = "lingers" if roams.stay > PAUSE else "pauses"
    deed = {
        "pass": f",{beside + ',' * bool(beside)} {gap}",
        "turn_back": f", walks off, and turns back to stand{beside} {gap}",
        "reach": f", and reaches in{stay}{beside}, with a hand {gap}",
        "crouch": f", and crouches{stay}{beside}, {gap}",
        "crawl": f", and stays on all fours{stay}{beside}, {gap}",
        "hide": f", and crouches{stay}{beside.replace('beside', 'close against')}, {gap}",
        "lie": f", and lies down{stay}{beside}, {gap}",
        "work": f", and works{stay} at '{outing.aim}'",
    }.get(action, f", and {stands}{stay}{beside}, {gap}")
    return f"{came}{way}{when}{deed}"


def _gap(metres: float) -> str:
    return "in the arm's way" if metres < 0.05 else f"{metres:.1f} m from the arm"


def _nearest_fixture(cell: CellSettings, place: tuple[float, float]) -> str:
    import shapely

    from cobot_test.world.people.footprint import footprint

    outlines = {solid.name: footprint(solid, 2.0) for solid in cell.solids}
    base = shapely.Point(cell.site.base)  # the robot's own stand says nothing of where they are
    others = {n: o for n, o in outlines.items() if not (o.is_empty or o.convex_hull.contains(base))}
    apart = {name: outline.distance(shapely.Point(place)) for name, outline in others.items()}
    return min((name for name in apart if apart[name] < BESIDE), key=apart.__getitem__, default="")


def _scripted(person: PersonSettings) -> str:
    deeds = list(_deeds(person.does))
    if not deeds:
        return f"stands at {_place(person.start)}"
    if len(deeds) > MOST_TOLD:
        deeds[MOST_TOLD - 1 :] = [f"does {len(deeds) - MOST_TOLD + 1} more things"]
    *first, last = f"starts at {_place(person.start)}", *deeds
    return f"{', '.join(first)} and {last}"


def _deeds(actions: Sequence[Action]) -> Iterator[str]:
    for action, after in zip(actions, [*actions[1:], None], strict=False):
        if action.kind == "walk" and after and after.kind == "walk" and not action.seconds:
            continue
        if action.kind in _TO_PLACE:
            yield f"{_TO_PLACE[action.kind]} {_place(getattr(action, action.kind))}"
        elif action.kind in _VERBS:
            yield _VERBS[action.kind]


def _place(point: Sequence[float]) -> str:
    return f"({', '.join(f'{round(value, 1) + 0.0:g}' for value in point)})"
