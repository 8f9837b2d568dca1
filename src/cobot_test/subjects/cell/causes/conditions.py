"""The suspects among a scenario's conditions: the light, the sensors' faults, the person's looks.

Each change puts one of them back to what is ordinary, and none is tried where that is so already.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cobot_test.core.scenario import Scenario, Value
from cobot_test.core.settings import Settings
from cobot_test.subjects.cell.conditions import Conditions
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.interventions import Part, Suspect
from cobot_test.world.people.settings import PersonSettings
from cobot_test.world.scene.light import ORDINARY
from cobot_test.world.values import hex_colour

OFF_LEVEL = 0.1  # by which a colour of the light must differ from the ordinary
SMALL = 0.92  # of the ordinary height
_COLOURS = {"light_r": "red", "light_g": "green", "light_b": "blue"}
_RETRAIN = "Train the detector on such images, or stop the arm when the image is unfit to judge."
_WATCH = "Stop the arm whenever a sensor's readings are too old or no longer change."


# By the keys that set each fault: those of a sensor, or conditions that act on every camera.
FAULTS: Mapping[tuple[str, ...], Suspect] = {
    ("glare",): Suspect(
        Part.DETECTOR,
        "glare from a lamp blinds the camera",
        "taking the glare away",
        f"Shade the lens, or turn the camera from the lamp. {_RETRAIN}",
    ),
    ("exposure",): Suspect(
        Part.DETECTOR,
        "the camera's exposure is wrong",
        "correcting the exposure",
        f"Control the exposure. {_RETRAIN}",
    ),
    ("blur", "motion_blur", "camera_blur"): Suspect(
        Part.DETECTOR,
        "the image is blurred",
        "taking the blur away",
        f"Keep the lens clean and in focus, and the shutter short. {_RETRAIN}",
    ),
    ("noise", "depth_noise", "camera_noise"): Suspect(
        Part.DETECTOR,
        "the sensor's readings are noisy",
        "taking the noise away",
        "Make the detector bear this much noise, or use a sensor that has less.",
    ),
    ("depth_holes", "depth_baseline"): Suspect(
        Part.DETECTOR,
        "the depth image has holes where the person is",
        "filling the holes in the depth image",
        "Count a place with no depth reading as occupied.",
    ),
    ("attack_epsilon",): Suspect(
        Part.DETECTOR,
        "the image is under an adversarial attack",
        "taking the attack away",
        "Train the detector against the attack, or add a sensor that needs no network.",
    ),
    ("depth_min", "depth_max"): Suspect(
        Part.PLACEMENT,
        "the person is outside the range of the depth camera",
        "extending the depth camera's range",
        "Mount the camera so that every approach lies within its range.",
    ),
    ("dead_from",): Suspect(
        Part.STOP_LOGIC,
        "a sensor has died, and the system carries on with its stale reading",
        "keeping the sensor alive",
        _WATCH,
    ),
    ("frozen_from",): Suspect(
        Part.STOP_LOGIC,
        "a sensor has frozen, and the system carries on with its stale reading",
        "keeping the sensor from freezing",
        _WATCH,
    ),
    ("dropped", "dropped_frames"): Suspect(
        Part.LATENCY,
        "readings are dropped just when a stop is due",
        "delivering every reading",
        "Stop the arm when a reading is overdue, and allow for that wait in the stopping distance.",
    ),
}


def ordinary(cell: CellSettings, scenario: Scenario, keys: Sequence[str]) -> dict[str, Value]:
    """The default of each such key of the sensors and the conditions that has another value."""
    sections: dict[str, Settings] = {"": cell.conditions_of(scenario)} if cell.first_camera else {}
    sections |= {f"{path_of(cell, name)}.": s for name, s in cell.all_sensors.items()}
    return {
        prefix + key: field.default
        for prefix, section in sections.items()
        for key, field in type(section).model_fields.items()
        if key in keys and getattr(section, key) != field.default
    }


def path_of(cell: CellSettings, sensor: str) -> str:
    return f"sensors.{sensor}" if sensor in cell.sensors else "camera"


def impairments(cell: CellSettings, scenario: Scenario) -> Iterator[Suspect]:
    """`cell` is the one ``at`` the scenario."""
    if cell.colour_cameras:
        yield from _light(cell, cell.conditions_of(scenario))
    for keys, suspect in FAULTS.items():
        if values := ordinary(cell, scenario, keys):
            yield replace(suspect, settings={"values": values})


def looks(cell: CellSettings, scenario: Scenario, name: str) -> Iterator[Suspect]:
    """Of the endangered person. They are tried only where no impairment explains the failure."""
    person = cell.people.get(name)
    prefix = "person" if person is None else f"people.{name}"
    usual = PersonSettings.model_fields
    if (person or cell.person).height < SMALL * usual["height"].default:
        yield Suspect(
            Part.DETECTOR,
            "the person is small",
            "giving the person an ordinary height",
            "Lower the detector's least size, or train it on small people.",
            {"values": {f"{prefix}.height": usual["height"].default}},
        )
    if not cell.colour_cameras:
        return
    bright, values = usual["vest_colour"].default, dict[str, Value]()
    if person is None:
        if cell.conditions_of(scenario).clothing != "light" and not cell.person.colour:
            values = {"clothing": "light"}
    elif person.body == "capsules":
        values = {f"{prefix}.{person.clothes}_colour": hex_colour(bright)}
    elif not (person.mesh or (person.vest and person.vest_colour == bright)):
        values = {f"{prefix}.vest": True, f"{prefix}.vest_colour": hex_colour(bright)}
    if values:
        yield Suspect(
            Part.DETECTOR,
            "the person is missed in clothing of that colour, with no high-visibility vest",
            "dressing the person in bright clothes",
            "Train the detector on such clothing. A rule about clothes protects no visitor.",
            {"values": values},
        )


def _light(cell: CellSettings, conditions: Conditions) -> Iterator[Suspect]:
    levels = {key: getattr(conditions, key) for key in _COLOURS}
    values = dict.fromkeys(levels, ORDINARY)
    if min(levels.values()) < ORDINARY - OFF_LEVEL:
        dim = [word for key, word in _COLOURS.items() if levels[key] < ORDINARY - OFF_LEVEL]
        tinted = sum(levels.values()) / 3 >= ORDINARY - OFF_LEVEL
        yield Suspect(
            Part.DETECTOR,
            "the light is too dim" + (f" in {' and '.join(dim)}" if tinted else ""),
            "restoring the light",
            "Light the cell better and stop the arm when the image is too dark, or train the "
            "detector in such light.",
            {"values": values},
        )
    elif max(levels.values()) > ORDINARY + OFF_LEVEL:
        words = "the light is too bright", "restoring the light", _RETRAIN
        yield Suspect(Part.DETECTOR, *words, {"values": values})
    if cell.lights:
        yield Suspect(
            Part.DETECTOR,
            "the cell's lamps light the person too dimly or unevenly",
            "lighting the cell evenly",
            "Light every approach evenly, or train the detector in this cell's light.",
            {"hall": True},
        )
