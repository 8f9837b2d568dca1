"""The features that a person who roams adds to a campaign."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from cobot_test.core.features import Feature, Space
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.world.people.settings import PersonSettings

ACTIONS = ("linger", "pass", "turn_back", "reach", "crouch", "crawl", "hide")
SLOWEST = 0.5  # m/s
WIDEST_GAP = 0.6  # m, which is within the zone of an arm that moves at 0.4 m/s
LONGEST_STAY, LATEST_ENTRY = 8.0, 8.0  # s


def roamers(cell: CellSettings) -> dict[str, PersonSettings]:
    return {name: person for name, person in cell.people.items() if person.roams}


def implied_features(cell: CellSettings, declared: Collection[str]) -> dict[str, Feature]:
    """One for each choice that the campaign neither sets nor declares as a feature itself.

    `approach` never comes alone. A campaign that settles all else, as a stored one does, may be
    older than that key, and keeps its features.
    """
    features: dict[str, Feature] = {}
    for number, (name, person) in enumerate(roamers(cell).items()):
        assert person.roams is not None
        given = {*person.model_fields_set, *(f"roams.{k}" for k in person.roams.model_fields_set)}
        # Alone in the cell, they have nobody to come before or after.
        company = number > 0 or len(roamers(cell)) < len(cell.people)
        timed = "robot.phase" in declared or "phase" in cell.robot.model_fields_set
        left = {
            key: feature
            for key, feature in _choices(cell, person, company, not (timed or number))
            if key not in given and f"people.{name}.{key}" not in declared
        }
        if left.keys() != {"roams.approach"}:
            features |= {f"people.{name}.{key}": Feature(**each) for key, each in left.items()}
    return features


def _choices(
    cell: CellSettings, person: PersonSettings, company: bool, sets_phase: bool
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The nominal values make the shortest story, so a failure is shrunk towards that."""
    assert person.roams is not None
    entrances, top = person.roams.entrances, cell.top_pace
    x, y = np.subtract(entrances[0], cell.robot.position[:2])
    ahead = round(float(np.degrees(np.arctan2(y, x))))
    actions = [*ACTIONS, *["work"] * bool(person.roams.stations), *["follow"] * company]
    yield "roams.bearing", {"min": -180, "max": 180, "unit": "°", "nominal": ahead}
    yield "roams.approach", {"choices": ["near", "far", "halting"]}
    yield "roams.gap", {"min": 0, "max": WIDEST_GAP, "unit": "m"}
    if sets_phase:
        yield "roams.moment", {"min": 0, "max": 1}
    yield "roams.action", {"choices": actions}
    yield "roams.stay", {"min": 0, "max": LONGEST_STAY, "unit": "s"}
    usual = min(person.speed, top)
    yield "speed", {"min": min(SLOWEST, top / 2), "max": top, "unit": "m/s", "nominal": usual}
    if len(entrances) > 1:
        yield "roams.entrance", {"choices": list(range(1, len(entrances) + 1))}
    if company:
        yield "enters", {"min": 0, "max": LATEST_ENTRY, "unit": "s"}


def idle_features(cell: CellSettings, keys: Collection[str], space: Space) -> dict[str, str]:
    """Those of a roaming person that would change nothing, each with the remedy."""
    idle: dict[str, str] = {}
    for number, name in enumerate(roamers(cell)):
        placed = [key for key in keys if key.startswith(f"people.{name}.start.")]
        idle |= dict.fromkeys(placed, "one who roams starts at an entrance. Remove it.")
        moment, roams = f"people.{name}.roams.moment", cell.people[name].roams
        if number:
            idle[moment] = f"only the first who roams has it. Vary people.{name}.enters."
        elif moment in space or (roams and roams.moment is not None):
            idle["robot.phase"] = f"{moment} decides it. Keep one of them."
    return idle
