"""Checks that each feature of a campaign can act on the cell, over its whole range."""

from collections.abc import Mapping

from pydantic import ValidationError

from cobot_test.core.errors import SettingError, suggest
from cobot_test.core.features import Space
from cobot_test.core.scenario import Scenario
from cobot_test.core.settings import first_problem
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.setting_features import read_dials
from cobot_test.subjects.cell.settings import CellSettings


def check_features(cell: CellSettings, space: Space, ignored: Mapping[str, str]) -> None:
    """`ignored` are those that cannot act on the system, each with the remedy."""
    dials = read_dials(cell)
    idle = _idle(cell, dials) | {
        k: f"it cannot act on this system. {v}" for k, v in ignored.items()
    }
    for name, feature in space.items():
        key = ("features", name)
        if name not in Conditions.model_fields and name not in dials:
            raise SettingError(key, f"the cell has no such feature. {_remedy(name, dials)}")
        if name in idle:
            raise SettingError(key, idle[name])
        for value in feature.choices or feature.bounds:
            try:
                cell.at(alone := Scenario({name: value})).conditions_of(alone)
            except ValidationError as error:
                raise SettingError(key, first_problem(error).message) from None
    speeds = space.get("robot_speed")
    slowest = min(map(float, speeds.choices or speeds.bounds)) if speeds else None
    if (slowest or cell.conditions.robot_speed) <= cell.oracle.still_speed:
        raise SettingError(
            ("oracle", "still_speed"),
            f"at {cell.oracle.still_speed:g} m/s, the slowest robot would count as standing "
            "still and could never fail. Lower it, or raise robot_speed.",
        )


def _idle(cell: CellSettings, dials: Mapping[str, object]) -> dict[str, str]:
    """Features that would change nothing, and so would only pretend to have been tested."""
    idle = {}
    if cell.person.colour:
        idle["clothing"] = "subject.person.colour takes its place. Remove one of them."
    if cell.mode != "pfl":
        only_contact = [name for name in dials if name.startswith(("contact.", "box.mass"))]
        idle |= dict.fromkeys(only_contact, "it acts only in the mode 'pfl'. Remove it.")
    return idle


def _remedy(name: str, dials: Mapping[str, object]) -> str:
    if below := [dial for dial in dials if dial.startswith(f"{name}.")]:
        return f"A feature drives one value, such as '{below[0]}'."
    nearest = suggest(name, [*Conditions.model_fields, *dials])
    if "." not in name:
        listed = suggest("", Conditions.model_fields)
        return nearest if nearest.startswith("Did") else f"{listed} Or a key, such as camera.fov."
    unset = "A dotted name drives a key under 'subject', which must have a value."
    return f"{nearest} {unset}" if nearest.startswith("Did") else unset
